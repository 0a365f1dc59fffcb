"""What users give the isochrone clock, and real stars."""

import isochrone_ages
import numpy as np
import pandas as pd
import pytest
from isochrone_ages import date, group_ages

from starclock import StarclockError
from starclock.clocks.isochrone import tables
from starclock.clocks.isochrone.clock import IsochroneClock
from starclock.clocks.isochrone.model import IsochroneModel, bundled_model
from starclock.stellar_models.mist import ALL_EEPS, load_grid

SUBGIANT = {"teff": 5700, "feh": 0.0, "feh_err": 0.05, "kmag": 11.9, "kmag_err": 0.02}
SUBGIANT |= {"parallax": 1.0, "parallax_err": 0.01}
LEVELS = ["log_age_p16", "log_age_p50", "log_age_p84"]


def variants(*changes, **keys):
    return date(pd.DataFrame([SUBGIANT | change for change in changes]), **keys)


def test_each_star_gets_its_status():
    expected = {
        "ok": {},
        "missing_teff": {"teff": None},
        "missing_feh": {"feh": -999},
        "missing_luminosity": {"parallax": None},
        "teff_out_of_range": {"teff": 40_000},
        "invalid_error": {"parallax_err": -1},
        "feh_out_of_range": {"feh": -2.6},
        "inconsistent": {"teff": 9000, "kmag": 22},
    }
    found = variants(*expected.values())
    assert list(found.status) == list(expected)
    assert list(found.kind.notna()) == [True] + [False] * 7


def test_a_missing_error_is_assumed_and_flagged():
    found = variants({}, {"parallax_err": None}, {"parallax_err": 0.1}, {"teff_err": 300})
    assert list(found.error_assumed) == [False, True, False, False]
    assert list(found.loc[1, LEVELS]) == list(found.loc[2, LEVELS])
    widths = found.log_age_p84 - found.log_age_p16
    assert min(widths[1], widths[3]) > 1.2 * widths[0]


def test_a_useless_parallax_gives_the_age_that_no_parallax_does():
    changes = [{"parallax": value, "parallax_err": 30} for value in (None, -5, 0, 5)]
    found = variants(*(change | {"logg": 3.9, "logg_err": 0.05} for change in changes))[LEVELS]
    np.testing.assert_allclose(found, found.iloc[[0] * 4], atol=0.005)


def test_extinction_alpha_and_gaia_g_are_the_same_star_in_other_words():
    found = variants(
        {},
        {"kmag": 11.95, "a_k": 0.05},
        {"kmag": 11.959, "a_v": 0.5},
        {"feh": -0.2135, "alpha_fe": 0.3},
        {"kmag": None, "gmag": 13.3, "a_g": 0},  # the Sun's G - Ks is 1.4
    )
    assert list(found.log_age_p50) == pytest.approx([found.log_age_p50[0]] * 5, abs=0.015)


def test_the_prior_chooses_between_a_subgiant_and_a_contracting_star():
    (old,), (young,) = (variants({}, prior=prior).itertuples() for prior in ("age", "log-age"))
    assert 4000 < old.age_myr_lo < old.age_myr < old.age_myr_hi < 10_000
    assert young.age_myr_lo < young.age_myr < 15


def test_a_binary_gets_no_confident_youth():
    twins = {"teff": 4900, "kmag": 14.25 - 0.75}
    found = variants(twins, twins | {"kmag": 12.3}, isochrone_details=True)
    assert found.log_age_p50[0] > 9.3
    assert not found.age_myr_hi[0] < 1000
    assert found.age_myr_young[1] < 10 < 5000 < found.age_myr_old[1]
    assert found.p_young[1] + found.p_old[1] == pytest.approx(1)


def test_details_follow_a_table_as_the_prior(tmp_path):
    edges = np.linspace(6, 10.1, 42)
    rows = {"log_age_lo": edges[:-1], "log_age_hi": edges[1:], "fraction": np.diff(10**edges)}
    pd.DataFrame(rows).to_csv(path := tmp_path / "flat-in-age.csv")
    subgiant, names = {"teff": 4900, "kmag": 12.3}, ["mass_p16", "mass_p50", "age_myr_old", "p_old"]
    named, table = (variants(subgiant, isochrone_details=True, prior=p) for p in ("age", path))
    np.testing.assert_allclose(table[names], named[names], rtol=0.01)


def test_a_list_of_unevolved_stars_gets_no_narrow_age():
    truth = {"log_age": 8.3, "feh": 0.0, "parallax": 5.0}
    drawn = IsochroneClock.draw(
        {n: np.full(900, v) for n, v in truth.items()}, np.random.default_rng(0)
    )
    stars = pd.DataFrame(drawn).query("4500 < teff < 6200").eval("teff = teff - 100")
    (row,) = group_ages(stars.assign(group="a", age_myr=200)).itertuples()
    assert row.log_age_p16 < 8.3 < row.log_age_p84


def test_a_users_files_are_tabulated_once(tmp_path, monkeypatch):
    grid = load_grid()
    lines = ["#  Yinit Zinit [Fe/H] [a/Fe] v/vcrit", "# 0.27 0.01 0 0 0.4"]
    names = "# EEP log10_isochrone_age_yr initial_mass star_mass log_Teff log_g log_L"
    for log_age, values in zip(grid.log_age, grid.values[8], strict=True):
        rows = [
            " ".join(map(str, (e, log_age, *v)))
            for e, v in zip(ALL_EEPS, values, strict=True)
            if v[0] > 0
        ]
        lines += [f"# number of EEPs, cols = {len(rows)} 7", "# 1 2 3 4 5 6 7", names, *rows]
        if log_age == 9:
            (tmp_path / "young.iso").write_text("\n".join(lines))
    (path := tmp_path / "solar.iso").write_text("\n".join(lines))
    found = variants({}, {"feh": -0.5}, isochrones=str(path))
    assert found.log_age_p50[0] == pytest.approx(variants({}).log_age_p50[0], abs=0.02)
    assert found.status[1] == "feh_out_of_range"
    with pytest.raises(StarclockError, match=r"young\.iso: the isochrone clock needs"):
        variants({}, isochrones=str(tmp_path / "young.iso"))
    monkeypatch.delattr(tables, "build")
    assert IsochroneModel(str(path)).tables.feh.tolist() == [0]
    assert IsochroneModel(str(path)).digest != bundled_model().digest


def test_a_preset_keeps_fitted_columns_from_counting_twice():
    row = {"sobject_id": 1, "teff": 5700, "fe_h": 0.0, "e_fe_h": 0.05, "ks_m": 11.95, "a_ks": 0.05}
    row |= {"parallax": 1.0, "parallax_error": 0.01, "logg": 4.4, "e_logg": 0.01, "mass": 0.9}
    found = date(pd.DataFrame([row]), preset="galah-dr4")
    assert found.log_age_p50[0] == pytest.approx(variants({}).log_age_p50[0], abs=0.005)


def test_real_stars_match_their_seismic_ages_and_jaxstars(data):
    scores = isochrone_ages.stars(data)
    for name in ("seismic, Ks", "seismic, log g"):
        assert scores[name]["median error"] <= 0.085
        assert 0.6 <= scores[name]["68% holds"] <= 0.8
    assert scores["jaxstar"]["median error"] <= 0.03


def test_real_old_clusters_match_their_ages(data):
    members = pd.read_csv(data / "isochrones/cluster_members.csv")
    found = group_ages(members.query("age_myr > 1000"))
    scores = isochrone_ages.score(found, found.known)
    assert scores["median error"] <= 0.12
    assert scores["68% holds"] > 0.5
