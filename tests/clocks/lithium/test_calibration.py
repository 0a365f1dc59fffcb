"""Stars and groups outside the calibration."""

import numpy as np
import pandas as pd
import pytest
from mocks import simulated

from starclock import estimate_ages, estimate_group_ages
from starclock.clocks.tabulated.gravity import MAIN_SEQUENCE
from starclock.stellar_models.mist import EEPS, TURN_OFF, load_isochrones


@pytest.mark.parametrize(
    ("star", "status"),
    [
        ({"teff": 5772, "liew": 2, "logg": 4.44, "feh": 0}, "ok"),
        ({"teff": 5400, "liew": 70, "logg": 3.8}, "subgiant"),
        ({"teff": 6200, "liew": 110, "logg": 3.7}, "subgiant"),
        ({"teff": 5500, "liew": 60, "feh": -1.7}, "feh_out_of_range"),
        ({"teff": 5500, "liew": 300, "feh": 0.8}, "feh_out_of_range"),
        ({"teff": 5900, "liew": 60, "logg": 4.0}, "ok"),
        ({"teff": 5900, "liew": 60, "feh": -0.66}, "ok"),
        ({"teff": 5900, "liew": 60, "logg": 4.0, "feh": -0.66}, "feh_out_of_range"),
        ({"teff": 5400, "liew": 270, "logg": 3.8}, "ok"),
        ({"teff": 4300, "liew": 520, "logg": 3.2}, "ok"),
        ({"teff": 4300, "liew": "<520", "logg": 3.2}, "giant"),
        ({"teff": 4900, "liew": 60, "logg": 3.2}, "giant"),
        ({"teff": 4900, "liew": 400, "logg": 3.2, "gamma": 1.02}, "giant"),
        ({"teff": 4600, "liew": 450, "logg": 2.5}, "giant"),
        ({"teff": 4600, "liew": 450, "logg": 2.5, "gamma": 0.89}, "ok"),
        ({"teff": 4600, "liew": 450, "logg": 2.5, "p_member": 0.95}, "ok"),
        ({"teff": 3500, "liew": 10, "logg": 3.6}, "ok"),
    ],
)
def test_who_is_dated(star, status):
    (row,) = estimate_ages(
        pd.DataFrame([star]), columns={"gamma": "gamma" if "gamma" in star else None}
    ).itertuples()
    assert row.status == status
    assert np.isnan(row.log_age_p50) == (status != "ok")


def test_mist_dwarfs_are_dated_and_its_subgiants_are_not():
    rng = np.random.default_rng(0)
    values = load_isochrones().at(rng.uniform(-0.3, 0.2, 300), rng.uniform(8, 10.1, 300))
    stars = pd.DataFrame({"teff": 10 ** values[..., 2].ravel(), "logg": values[..., 3].ravel()})
    stars = stars.assign(eep=np.tile(EEPS, 300), liew=40).query("3000 < teff < 6500")
    dated = estimate_ages(stars).status == "ok"
    assert dated[stars.eep < 400].mean() > 0.99
    assert dated[stars.eep > TURN_OFF + 10].mean() < 0.02

    (young,) = load_isochrones().at(np.zeros(1), np.full(1, 8.8))[:, EEPS < 330]
    logg = np.interp(list(MAIN_SEQUENCE)[1:], 10 ** young[:, 2], young[:, 3])
    np.testing.assert_allclose(list(MAIN_SEQUENCE.values())[1:], logg, atol=0.02)


def test_a_group_is_judged_by_its_mean_member():
    table, rng = simulated("ann", 100, 8.6, groups=1), np.random.default_rng(0)
    dwarf = np.interp(table.teff, list(MAIN_SEQUENCE), list(MAIN_SEQUENCE.values()))
    noise = rng.normal(size=100)
    cases = {
        "ok": {"feh": -0.2 + 0.15 * noise, "logg": dwarf + 0.25 * noise[::-1]},
        "feh_out_of_range": {"feh": -0.6 + 0.05 * noise},
        "subgiant": {"logg": dwarf - 0.45 + 0.05 * noise},
    }
    groups = pd.concat(table.assign(group=status, **columns) for status, columns in cases.items())
    found, stars = estimate_group_ages(groups), estimate_ages(groups, group_by="group")
    assert list(found.status) == list(cases)
    assert (stars.status == "ok").mean() > 0.85
    assert stars.p_coeval[(stars.status != "ok") | (stars.group != "ok")].isna().all()


def test_stars_outside_do_not_bear_on_their_groups_age():
    table = simulated("ann", 30, 7.5, groups=1)
    strays = pd.DataFrame({"teff": 5400, "liew": [70] * 60, "liew_err": 5, "logg": 3.7, "group": 0})
    alone, among = (estimate_group_ages(t) for t in (table, pd.concat([table, strays])))
    pd.testing.assert_frame_equal(among, alone, rtol=1e-3)


def test_old_gaia_eso_clusters_are_seldom_confidently_young(data):
    stars = pd.read_csv(data / "lithium/ges_abundances.csv").drop(columns="teff_err")
    columns = {"liew": "liew_from_cog", "liew_is_limit": "probably_upper_limit"}
    groups = estimate_group_ages(stars, columns=columns).set_index("group")
    age = stars.groupby("group").age_myr.median()[groups.index]
    assert groups.status["Br36"] == "subgiant"
    assert (groups.age_myr_hi < age / 10**0.2)[age > 1000].mean() < 0.25
    assert (groups.status == "ok")[(age < 1000) & (groups.n_stars >= 10)].mean() > 0.9
