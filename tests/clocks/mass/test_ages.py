"""Isochrones, the step from mass to age, and the mock disk."""

import numpy as np
import pandas as pd
import pytest

from starclock.clocks.mass.ages import mass_to_age
from starclock.clocks.mass.disk import draw_disk
from starclock.clocks.mass.rows import STARS_PER_BATCH
from starclock.clocks.mass.settings import DiskSettings, MassOptions
from starclock.inference.batches import map_batches
from starclock.inference.settings import PERCENTILES
from starclock.stellar_models.mist import equivalent_feh, load_isochrones

MEDIAN = PERCENTILES.index(50)


@pytest.fixture(scope="module")
def to_age():
    return mass_to_age(None, "initial")


def disk(count=3000, **settings):
    return pd.DataFrame(
        draw_disk(count, DiskSettings(**settings), load_isochrones(), np.random.default_rng(0))
    )


def dated(to_age, mass, teff, logg, spread=0.05):
    logs = np.log(mass) + spread * np.sort(np.random.default_rng(0).normal(size=(1, 250)))
    stars = logs.astype("f4"), to_age.tracks.place(*np.array([[teff], [logg], [0.0]]))
    return map_batches(lambda some: to_age.date(some[0].T, some[1]), stars, STARS_PER_BATCH)


@pytest.mark.parametrize("stage", ["all", "red_clump"])
def test_age_to_mass_to_age(to_age, stage):
    stars = disk(stage=stage, luminosity_power=1).query("true_eep >= 454")
    observed = stars[["true_teff", "true_logg", "true_feh"]].to_numpy().T
    log_age = to_age.median_log_age(stars.true_mass.to_numpy(), *observed)
    assert np.median(np.abs(10 ** (log_age - 6) / stars.true_age_myr - 1)) < 0.025


def test_a_solar_mass_giant_is_as_old_as_the_sun_will_be(to_age):
    assert dated(to_age, 1.0, 4700, 3.0, spread=0.005).ages_myr[0, 0] == pytest.approx(
        11_300, rel=0.05
    )


def test_alpha_rich_giants_match_their_seismic_ages_as_the_others_do(data):
    stars = pd.read_parquet(data / "seismic/apokasc2_dr17.parquet").query("evstate == 'RGB'")
    teff, logg, feh, alpha = stars[["teff", "logg", "feh", "alpha_m"]].to_numpy().T
    current, gaps = mass_to_age(None, "current"), []
    mass = stars.mass.to_numpy()
    for strength in (0, MassOptions.alpha_strength, 1):
        log_age = current.median_log_age(mass, teff, logg, equivalent_feh(feh, alpha, strength))
        error = log_age - 9 - np.log10(stars.age)
        gaps.append(error[alpha > 0.15].median() - error[alpha < 0.07].median())
    none, ours, salaris = gaps
    assert abs(ours) < min(-none, salaris, 0.015)


def test_a_clump_star_has_lost_mass(to_age):
    current = mass_to_age(None, "current")
    assert (
        dated(current, 1.05, 4700, 2.4).quantiles[MEDIAN]
        < dated(to_age, 1.05, 4700, 2.4).quantiles[MEDIAN] - 0.01
    )


@pytest.mark.parametrize(
    ("mass", "teff", "logg", "kind"),
    [
        (0.7, 4500, 4.65, 3),
        (1.0, 5772, 4.44, 1),
        (1.5, 7000, 4.25, 1),
        (1.5, 4800, 2.8, 0),
        (0.92, 4600, 2.8, 2),
    ],
)
def test_kinds_follow_the_stage(to_age, mass, teff, logg, kind):
    ages = dated(to_age, mass, teff, logg)
    assert ages.kind[0] == kind
    assert (ages.quantiles <= np.log10(13.81e9)).all()


def test_the_mock_has_the_papers_noise_and_its_control_no_chemical_clock():
    stars, control = disk(), disk(shuffle_ages=True)
    noise = [
        stars.teff / stars.true_teff,
        stars.logg - stars.true_logg,
        stars.feh - stars.true_feh,
        np.log10(stars.mass / stars.true_mass),
    ]
    assert np.std(noise, axis=1) == pytest.approx([0.02, 0.1, 0.05, 0.04], rel=0.05)
    assert stars.mg_fe.corr(stars.true_age_myr) > 0.6
    assert abs(control.mg_fe.corr(control.true_age_myr)) < 0.05
    assert stars.radius_kpc.between(5, 13).all()
    assert disk(stage="red_clump").true_logg.median() == pytest.approx(2.45, abs=0.15)
