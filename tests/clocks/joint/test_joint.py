import numpy as np
import pandas as pd
import pytest
from population import random_shares, survey
from reference import LOG_AGE, log_likelihood, posterior, quantiles

from starclock import (
    StarclockError,
    estimate_age_distribution,
    estimate_ages,
    estimate_group_ages,
    estimate_masses,
)
from starclock.cli import main
from starclock.clocks.lithium.model import analytic_model
from starclock.clocks.lithium.simulation import draw_log_ages
from starclock.clocks.rotation.model import load_model
from starclock.inference.census import UNIT, Cells, Census, codes_of, reference_prior
from starclock.inference.population import infer

MIDDLE = ["log_age_p16", "log_age_p50", "log_age_p84"]


@pytest.fixture(scope="module")
def stars():
    rng = np.random.default_rng(0)
    log_age = draw_log_ages("log-age", 6000, rng)
    return survey(log_age, rng).drop(columns=["logg", "logg_err"]).assign(log_age=log_age)


@pytest.fixture(scope="module")
def ages(stars):
    return estimate_ages(stars, clocks="all", prior="log-age")


def test_joint_ranges_hold_and_beat_each_clock(stars, ages):
    every = ages[ages.clocks_used == "lithium+rotation+isochrone"]
    errors = every.filter(like="log_age_p50").sub(stars.log_age, axis=0).abs().median()
    assert errors.pop("log_age_p50") < 0.85 * errors.min()
    holds = stars.log_age.between(ages.log_age_p16, ages.log_age_p84)[ages.status == "ok"]
    assert holds.mean() == pytest.approx(0.68, abs=0.025)
    assert ages.clocks_disagree[~stars.true_binary].mean() < 0.01


@pytest.mark.parametrize("clock", ["lithium", "rotation"])
def test_each_clock_keeps_its_own_result_and_serves_alone(stars, ages, clock):
    own = estimate_ages(stars, clocks=clock, prior="log-age")
    assert list(ages[f"{clock}_status"]) == list(own.status)
    np.testing.assert_array_equal(ages[[f"{clock}_{name}" for name in MIDDLE]], own[MIDDLE])
    alone, results = ages.clocks_used == clock, ["kind", "age_myr_lo", "age_myr_hi", *MIDDLE]
    assert alone.sum() > 50
    pd.testing.assert_frame_equal(ages.loc[alone, results], own.loc[alone, results])


def test_a_star_with_no_clock_has_a_status_and_nothing_else(ages):
    none = ages[ages.filter(regex=".+_status").ne("ok").all(axis=1)]
    assert len(none) > 50
    assert (none.status != "ok").all()
    assert none[["clocks_used", "kind", "log_age_p50"]].isna().all(axis=None)


def test_a_shared_teff_error_is_summed_after_the_product():
    """At 6000 K, lithium and rotation are not correlated."""
    star = {"teff": 6150, "teff_err": 80, "liew": 90, "liew_err": 8, "prot": 5.5, "prot_err": 0.2}
    found = estimate_ages(pd.DataFrame([star]), clocks="all", model="analytic", prior="log-age")
    gyro, like = load_model("gyro"), np.zeros(len(LOG_AGE))
    for offset in np.linspace(-3, 3, 31):
        teff = 6150 + 80 * offset
        lithium = np.exp(log_likelihood(analytic_model(), teff, 90, 8))
        mean, scatter = gyro.predict(teff, LOG_AGE)
        share, drop, width = map(gyro.interpolator(teff, LOG_AGE), gyro.tail)
        rotation = 0.003 / 760
        for part, centre, spread in ((1 - share, mean, scatter), (share, mean - drop, width)):
            sigma = np.hypot(spread, 100 * 0.2 / 5.5)
            z = (100 * np.log(0.55) - centre) / sigma
            rotation += 0.997 * part * np.exp(-z * z / 2) / sigma / np.sqrt(2 * np.pi)
        both = (0.995 * lithium + 0.005 * lithium.mean()) * (
            0.99 * rotation + 0.01 * rotation.mean()
        )
        like += np.exp(-(offset**2) / 2) * both
    expected = quantiles(posterior(np.log(like)), (0.16, 0.5, 0.84))
    np.testing.assert_allclose(found[MIDDLE].iloc[0], expected, atol=0.01)


def test_a_locked_binary_comes_out_old_and_flagged():
    rng = np.random.default_rng(1)
    drawn = {"teff": (5500, 6000), "prot": (1, 6), "liew": (-5, 10), "kmag": (6.9, 7.3)}
    stars = pd.DataFrame({name: rng.uniform(*span, 30) for name, span in drawn.items()})
    ages = estimate_ages(stars.assign(feh=0, parallax=10, liew_err=5), clocks="all")
    assert ages.clocks_disagree.all()
    assert ages.log_age_p16.min() > 9.3
    assert set(ages.kind) <= {"peak", "lower_limit"}
    assert ages.age_myr.min() > 2000
    assert ages.rotation_log_age_p50.max() < 8.9


def test_so_does_one_whose_gravity_keeps_rotation_from_dating_it():
    stars = pd.DataFrame(
        {"teff": 5600, "logg": 3.8, "logg_err": 0.05, "feh": 0, "liew": 0, "prot": [2, 30]}
    )
    ages = estimate_ages(stars, clocks="all")
    assert list(ages.clocks_used) == ["isochrone"] * 2
    assert list(ages.clocks_disagree) == [True, False]


def test_giants_take_the_mass_clocks_age():
    stars = pd.DataFrame({"teff": [4750, 5800], "logg": [2.45, 4.1], "feh": 0.0, "alpha_m": 0.03})
    ages = estimate_ages(stars)
    assert list(ages.clocks_used) == ["mass", "isochrone"]
    assert list(ages.mass_status) == ["ok", "not_a_giant"]
    np.testing.assert_array_equal(ages[MIDDLE][:1], estimate_masses(stars)[MIDDLE][:1])


def test_lithium_alone_is_the_default_and_says_what_it_leaves_out(stars, caplog):
    ages = estimate_ages(stars[:5])
    pd.testing.assert_frame_equal(ages, estimate_ages(stars[:5].filter(regex="^teff|liew|^feh$")))
    assert ages.filter(regex="clock|prot|parallax").empty
    assert caplog.text.count("rotation and isochrone") == 1
    with pytest.raises(StarclockError, match="no column prot"):
        estimate_ages(stars.drop(columns="prot"), clocks="lithium,rotation")


def test_a_group_is_dated_by_stars_that_have_different_clocks():
    rng = np.random.default_rng(2)
    log_age = np.r_[np.full(80, 8.1), draw_log_ages("age", 40, rng), np.full(30, 8.9)]
    stars = (
        survey(log_age, rng).filter(regex="^teff|liew|prot").assign(group=[*"a" * 120, *"b" * 30])
    )
    stars.loc[120:, "liew"] = np.nan
    groups = estimate_group_ages(stars, clocks="all")
    assert list(groups.clocks_used) == ["lithium+rotation", "rotation"]
    assert groups.log_age_p50[0] == pytest.approx(8.1, abs=0.08)
    widths = groups.filter(regex="p84$").iloc[0].to_numpy() - groups.filter(regex="p16$").iloc[0]
    assert 0.15 < widths.iloc[0] < widths.iloc[1:].min()  # the systematic errors stay
    assert groups.log_age_p50[1] == pytest.approx(groups.rotation_log_age_p50[1], abs=1e-3)


def test_repeats_keep_the_row_with_most_clocks():
    rows = {"liew": [100, 110, 120], "liew_err": [2, 10, 10], "prot": [None, 6, 7], "prot_err": 0.2}
    ages = estimate_ages(pd.DataFrame(rows).assign(id="a", teff=5200), clocks="all", repeats="mean")
    assert list(ages.status) == list(ages.lithium_status) == ["repeat", "ok", "repeat"]
    assert (ages.liew[1], ages.prot[1]) == pytest.approx(
        (np.average(rows["liew"], weights=[25, 1, 1]), 6.5)
    )


def test_the_distribution_of_gaussian_likelihoods_is_recovered():
    rng, edges, hits = np.random.default_rng(3), np.linspace(6, 10.1, 42), []
    centres, prior = (edges[1:] + edges[:-1]) / 2, reference_prior(edges)
    for _ in range(3):
        true = rng.choice(41, 3000, p=random_shares(rng).reshape(41, -1).sum(1))
        read = centres[true] + 0.15 * rng.normal(size=len(true))
        mass = np.exp(-0.5 * ((read[:, None] - centres) / 0.15) ** 2) * prior
        mass *= UNIT / mass.sum(1, keepdims=True)
        selected = Cells(np.zeros(1), prior[None] * UNIT * len(true))
        _, low, high = infer(
            Census(Cells.merged([(codes_of(mass), mass)]), selected), edges
        ).fraction
        shares = np.bincount(true, minlength=41) / len(true)
        hits += [(low <= shares) & (shares <= high)]
    assert 0.6 < np.mean(hits) < 0.9


def test_the_population_is_a_prior_that_a_table_repeats(stars, tmp_path):
    few = stars[stars.log_age < 8.3].filter(regex="^teff|liew|prot")
    keys = {"clocks": "all", "distribution_out": (path := tmp_path / "ages.csv")}
    ages = estimate_ages(few, prior="population", **keys)
    assert pd.read_csv(path).fraction.sum() == pytest.approx(1)
    assert pd.read_csv(path).fraction_younger[23] > 0.97
    assert (ages.log_age_p50 > 8.4).mean() < 0.01
    again = estimate_ages(few, clocks="all", prior=path)
    np.testing.assert_allclose(again[MIDDLE], ages[MIDDLE], atol=1e-4)


def test_isochrones_recover_the_young_share(stars):
    found = estimate_age_distribution(stars, clocks="all")
    assert found.fraction_younger[22] == pytest.approx((stars.log_age < 8.3).mean(), abs=0.03)


def test_a_long_catalogue_is_sampled_evenly(stars, monkeypatch):
    lithium = stars.sort_values("log_age").filter(regex="^teff|liew")
    whole = estimate_age_distribution(lithium)
    monkeypatch.setattr("starclock.pipeline.population.MOST_COUNTED", len(stars) // 2)
    half = estimate_age_distribution(lithium)
    counted = [int(each.attrs["starclock.stars"]) for each in (half, whole)]
    assert counted[0] == pytest.approx(counted[1] / 2, rel=0.05)
    assert half.fraction_younger[22] == pytest.approx(whole.fraction_younger[22], abs=0.03)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("8,9,-1", "0 or more"), ("8,9,1\n8.5,9.5,1", "overlap"), ("100,200,1", "no probability")],
)
def test_a_bad_prior_is_refused(stars, tmp_path, rows, cause):
    (path := tmp_path / "prior.csv").write_text(f"log_age_lo,log_age_hi,fraction\n{rows}\n")
    with pytest.raises(StarclockError, match=cause):
        estimate_ages(stars[:1], prior=path)


def test_a_prior_with_a_gap_keeps_ages_out_of_it(tmp_path):
    (path := tmp_path / "prior.csv").write_text("log_age_lo,log_age_hi,fraction\n9,10,3\n7,8,1\n")
    (star,) = estimate_ages(
        pd.DataFrame({"teff": [5000], "liew": ["<700"]}), prior=path
    ).itertuples()
    assert (star.log_age_p05, star.log_age_p84) == pytest.approx((7.2, 9.79), abs=0.15)


def test_one_star_shows_each_clock(tmp_path, capsys):
    words = ["star", "--teff", "5200", "--prot", "9.8", "--liew", "60", "--liew-err", "8", "--plot"]
    assert main([*words, str(tmp_path / "star.svg")]) == 0
    assert capsys.readouterr().out.count("alone") == 2
    assert "rotation likelihood" in (tmp_path / "star.svg").read_text()
