import numpy as np
import pandas as pd
import pytest

from starclock import estimate_ages, estimate_group_ages
from starclock.cli import main
from starclock.clocks.lithium.growth import fitted_curve, width_of
from starclock.errors import StarclockError

AGES = ["log_age_p16", "log_age_p50", "log_age_p84"]


@pytest.fixture(scope="module")
def ges(data):
    names = {"ali": "a_li", "ali_err": "a_li_err", "probably_upper_limit": "a_li_is_limit"}
    return pd.read_csv(data / "lithium/ges_abundances.csv").rename(columns=names)


def test_the_curve_rises_with_abundance_and_its_slope_is_its_derivative():
    teff, a_li = np.random.default_rng(0).uniform([2900, -3], [6600, 6], (2000, 2)).T
    (width, slope), (more, _) = (fitted_curve().at(teff, a_li + step) for step in (0, 1e-6))
    assert (slope > 0).all()
    np.testing.assert_allclose((more - width) / 1e-6, slope, rtol=1e-3)


def test_the_curve_gives_the_widths_of_the_sun_and_of_published_curves(ges):
    assert fitted_curve().at(5772, 1.05)[0] == pytest.approx(4, abs=2)
    some = ges.query("20 < liew_from_cog < 250")
    ratio = fitted_curve().at(some.teff, some.a_li)[0] / some.liew_from_cog
    assert np.quantile(np.abs(ratio - 1), 0.9) < 0.12


def test_a_stars_abundance_and_its_width_give_one_age(data, ges):
    stars = pd.read_csv(data / "lithium/stars.csv").query("caution.isna()")
    both = ges.reset_index().merge(stars.reset_index(), left_on="star_id", right_on="id")
    by_width = estimate_ages(stars.loc[both.index_y].filter(regex="^(teff$|liew)").reset_index())
    by_abundance = estimate_ages(ges.loc[both.index_x].filter(regex="^(teff$|a_li)").reset_index())
    assert len(both) > 250
    assert (by_abundance.log_age_p50 - by_width.log_age_p50).abs().median() < 0.1


def test_m_dwarfs_date_a_cluster_by_their_abundances(ges):
    cool = ges.query("source == 'Franciosini2022' and teff < 4000").filter(
        regex="^(group|teff$|a_li)"
    )
    found = estimate_group_ages(cool).set_index("group").log_age_p50
    assert found["Gamma_Vel_A"] == pytest.approx(np.log10(19e6), abs=0.15)
    assert found["NGC_2547"] == pytest.approx(np.log10(35e6), abs=0.25)


def test_a_width_comes_first_and_an_abundance_stands_in_for_it():
    width, error, _ = width_of(np.array([5200.0]), np.array([2.5]), np.array([0.05]))
    stars = {"teff": 5200, "liew": [30, None, width[0], None], "liew_err": [5, 5, error[0], 5]}
    found = estimate_ages(pd.DataFrame(stars | {"a_li": [2.5, 2.5, None, -999], "a_li_err": 0.05}))
    assert found.liew[0] == 30
    assert found.liew_from_abundance.tolist() == [False, True, False, False]
    assert found.status.tolist() == ["ok", "ok", "ok", "missing_liew"]
    assert found.loc[1, AGES].tolist() == found.loc[2, AGES].tolist()
    assert found.liew_err[1] > fitted_curve().at(5200, 2.5)[1] * 0.1


def test_limits_errors_and_bad_rows_of_a_file(tmp_path):
    rows = [
        "5200;2.5;0.05",
        "5200;<1.5;",
        "5200;2.5;",
        "5200;2.5;-1",
        "5200;>2;0.1",
        "3500;0.2;0.1",
    ]
    (tmp_path / "stars.csv").write_text("\n".join(["Teff;A(Li);e_A(Li)", *rows]))
    assert main(["ages", str(tmp_path / "stars.csv"), "-o", str(tmp_path / "ages.csv")]) == 0
    found = pd.read_csv(tmp_path / "ages.csv")
    assert found.status.tolist() == [*["ok"] * 3, "invalid_error", "invalid_limit", "ok"]
    assert found.liew_is_limit.tolist() == [False, True, False, False, False, True]
    assert found.error_assumed.tolist() == [False, True, True, False, False, False]
    assert found.kind[1] == "lower_limit"


def test_a_column_of_any_name_serves_and_can_be_left_out():
    stars = pd.DataFrame({"teff": [5200], "nli": 2.5, "nli_lim": 1, "liew": 300, "prot": 4})
    found = estimate_ages(stars, columns={"a_li": "nli", "liew": None}, clocks="all")
    assert found.loc[0, ["clocks_used", "a_li", "liew_is_limit"]].tolist() == [
        "lithium+rotation",
        2.5,
        True,
    ]
    assert "a_li" not in estimate_ages(stars.assign(a_li=1), columns={"a_li": None})


def test_widths_are_not_taken_for_abundances():
    with pytest.raises(StarclockError, match=r"no A\(Li\)"):
        estimate_ages(pd.DataFrame({"teff": 5200, "a_li": [20, 80, 150, 220, 300]}))


def test_one_star_by_its_abundance(capsys):
    main(["star", "--teff", "5200", "--a-li", "2.5", "--a-li-err", "0.05"])
    assert "liew_from_abundance" in capsys.readouterr().out
