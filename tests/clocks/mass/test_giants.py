"""The bundled model on real stars."""

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from starclock import estimate_masses
from starclock.clocks.mass.model import load_mass_model
from starclock.clocks.mass.training import TEST, split

COLUMNS = ["teff", "logg", "feh", "alpha_m"]
STRANGERS = {
    "the Sun": (5772, 4.44, 0, 0),
    "nu Ind": (5320, 3.46, -1.46, 0.3),
    "a cool subgiant of M67": (5000, 3.6, 0, 0.02),
    "a warm one": (5700, 3.9, 0, 0.02),
    "a K dwarf": (4700, 4.6, 0, 0.02),
    "hot, metal-rich and of low gravity": (5100, 1.7, 0.3, 0),
    "poor in metals and in alpha": (4700, 2.0, -1.2, -0.02),
}


@pytest.mark.parametrize("c_n", [None, -0.3, 0.0])
def test_only_stars_like_the_training_giants_get_a_mass(c_n):
    stars = pd.DataFrame(STRANGERS | {"Arcturus": (4286, 1.66, -0.52, 0.25)}, COLUMNS).T
    found = estimate_masses(stars.assign(c_n=c_n))
    assert set(found.status[list(STRANGERS)]) == {"outside_training"}
    assert found.mass_mode.dropna().to_dict() == pytest.approx({"Arcturus": 1.0}, abs=0.2)
    # Its range meets that of isochrone fits, which is about 6 to 8.5 Gyr.
    assert found.age_myr_lo["Arcturus"] < 8500
    assert found.age_myr_hi["Arcturus"] > 6000


def test_sagittarius_and_the_dwarfs_toward_m67_are_refused(data):
    sagittarius = Table.read(data / "catalogues/apogee_sgr.fits")
    assert np.mean(estimate_masses(sagittarius, preset="apogee")["status"] == "ok") < 0.02
    field = pd.read_csv(data / "catalogues/galah_dr3_allstar_m67_lite.csv").dropna(subset="fe_h")
    is_ok = estimate_masses(field.assign(alpha_m=0.03)).status == "ok"
    assert not is_ok[field.logg > 3.6].any()
    assert is_ok[field.logg.between(2, 3.3) & (field.fe_h > -0.4)].mean() > 0.7


@pytest.mark.parametrize("name", ["apok2", "apokasc2_dr17"])
def test_age_ranges_hold_the_seismic_ages_in_both_fields(data, name):
    stars = pd.read_parquet(data / f"seismic/{name}.parquet")
    if name != "apok2":
        stars = stars[split(len(stars), load_mass_model("giants").settings) == TEST]
    found = estimate_masses(stars)
    assert found.mass_mode.notna().mean() >= 0.95
    found = found[found.log_age_p50.notna() & (stars.age < 13.8)]
    age_myr = 1e3 * stars.age[found.index]
    assert (
        0.60 < (np.log10(age_myr) + 6).between(found.log_age_p16, found.log_age_p84).mean() < 0.76
    )
    assert 0.60 < age_myr.between(found.age_myr_lo, found.age_myr_hi).mean() < 0.76
