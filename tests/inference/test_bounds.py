from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import reference
from helpers import star_ages

from starclock import estimate_ages, estimate_group_ages
from starclock.clocks.lithium.model import analytic_model, load_model
from starclock.clocks.lithium.simulation import draw_log_ages, draw_stars
from starclock.report.scores import bound_scores


def drawn(model, count, prior):
    rng = np.random.default_rng(0)
    log_age = draw_log_ages(prior, count, rng)
    return log_age, draw_stars(model, log_age, rng, detection_limit=10)


@pytest.mark.parametrize("prior", ["age", "log-age"])
def test_bounds_match_a_direct_calculation(prior):
    _, stars = drawn(model := analytic_model(), 300, "log-age")
    summary, _ = star_ages(model, prior=prior).date(stars)
    errors, kinds = [], []
    for star, ages, kind in zip(
        zip(*stars[:5], strict=True), summary.ages_myr.T, summary.kind, strict=True
    ):
        log_like = reference.log_likelihood(model, *star)
        mass, sigmas = (
            reference.posterior(log_like, prior),
            np.sqrt(2 * (log_like.max() - log_like)),
        )
        edges = [np.searchsorted(reference.LOG_AGE, model.plateau_log_age), -1]
        is_open = (sigmas[edges] < 1) | (mass[edges] > np.exp(-0.5) * mass.max())
        is_open |= is_open.any() & (sigmas[edges] < 1.96)
        kinds.append(kind == is_open @ [1, 2])
        allowed = reference.LOG_AGE[sigmas < (1.96 if kind else 1)]
        mode, *bounds = reference.peak(mass)
        low, *_, high = sorted([*bounds, *reference.quantiles(mass, [0.05, 0.95] if kind else [])])
        exact = np.clip(mode, allowed[0], allowed[-1]), min(low, allowed[0]), max(high, allowed[-1])
        errors += list(np.abs(np.log10(ages) + 6 - exact))
    assert np.mean(kinds) > 0.98
    assert np.nanquantile(errors, 0.95) < 0.01


@pytest.mark.parametrize("name", ["analytic", "ann"])
def test_bounds_are_never_tighter_than_either_priors_and_leave_the_percentiles(name):
    _, stars = drawn(model := load_model(name), 20_000, "log-age")
    data, posterior = (
        star_ages(model, bounds=b).date(stars).summary for b in ("data", "posterior")
    )
    np.testing.assert_array_equal(data.quantiles, posterior.quantiles)
    assert (data.kind & posterior.kind == posterior.kind).all()
    assert not (data.ages_myr[1] > 1.001 * posterior.ages_myr[1]).any()
    assert not (data.ages_myr[2] < 0.999 * posterior.ages_myr[2]).any()
    peak, low, high = data.ages_myr[:, data.kind == 0]
    assert ((low <= peak) & (peak <= high)).all()


@pytest.mark.parametrize("name", ["analytic", "ann"])
@pytest.mark.parametrize("prior", ["age", "log-age"])
def test_default_bounds_hold_about_as_often_as_they_claim(name, prior):
    log_age, stars = drawn(model := load_model(name), 50_000, prior)
    _, low, high = map(pd.Series, star_ages(model).date(stars).summary.ages_myr)
    found = bound_scores(low, high, 10 ** (log_age - 6))
    assert found["peaks_that_hold"] >= (0.68 if prior == "age" else 0.66)
    assert found["limits_that_hold"] >= 0.95


def test_the_systematic_error_adds_in_quadrature():
    _, stars = drawn(plain := analytic_model(), 2000, "log-age")
    models = plain, replace(plain, systematic=((6.0, 0.1), (10.1, 0.1)))
    before, after = (np.log10(star_ages(m).date(stars).summary.ages_myr) for m in models)
    peaks = ~np.isnan(after[0]) & (after[2] < 4)
    assert peaks.sum() > 300
    expected = np.hypot(before[1:] - before[0], 0.1)[:, peaks]
    np.testing.assert_allclose(np.abs(after[1:] - after[0])[:, peaks], expected, atol=1e-4)


@pytest.mark.parametrize("prior", ["age", "log-age"])
def test_a_measurement_that_says_nothing_gives_no_bound(prior):
    table = pd.DataFrame({"teff": [3500, 5000, 6400], "liew": ["<700", "<600", "<300"], "group": 1})
    assert set(estimate_ages(table, prior=prior).kind) == {"unconstrained"}
    assert set(estimate_group_ages(table, prior=prior).kind) == {"unconstrained"}


def test_real_members_taken_singly(data):
    stars = pd.read_csv(data / "lithium/stars.csv").dropna(subset="group").query("caution.isna()")
    found, before = (estimate_ages(stars, bounds=bounds) for bounds in ("data", "posterior"))

    def scores(these):
        return bound_scores(found.age_myr_lo[these], found.age_myr_hi[these], stars.age_myr[these])

    overall = scores(stars.age_myr > 0)
    assert overall["limits_that_hold"] >= 0.9
    assert overall["peaks_that_hold"] >= 0.62
    assert overall["peaks"] >= 0.7 * (before.kind == "peak").sum()
    for band in [(10, 30), (30, 300), (300, np.inf)]:
        assert scores(stars.age_myr.between(*band))["limits_that_hold"] >= 0.8
    cha = found[(stars.group == "Cha I") & (found.age_myr_lo.notna() | found.age_myr_hi.notna())]
    assert len(cha) > 80
    assert (~(cha.age_myr_lo > 1.8)).mean() >= 0.6
