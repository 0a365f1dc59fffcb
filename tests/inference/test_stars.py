from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest
import reference
from helpers import star_ages

from starclock import estimate_ages, estimate_group_ages
from starclock.clocks.lithium.depletion import Depletion
from starclock.clocks.lithium.model import analytic_model, load_model
from starclock.clocks.lithium.simulation import draw_log_ages, draw_stars
from starclock.clocks.lithium.stars import Stars
from starclock.inference.settings import KINDS

MODELS = pytest.mark.parametrize("name", ["analytic", "ann"])


PRIORS = pytest.mark.parametrize("prior", ["age", "log-age"])


def drawn(model, count, prior="log-age", seed=0, **options):
    rng = np.random.default_rng(seed)
    log_age = draw_log_ages(prior, count, rng)
    return log_age, draw_stars(model, log_age, rng, **options)


@MODELS
@PRIORS
@pytest.mark.parametrize("teff_err", [0, 120])
def test_kernel_matches_a_direct_calculation(name, prior, teff_err):
    model = load_model(name)
    _, stars = drawn(model, 25 if teff_err else 250, teff_err=teff_err, detection_limit=50)
    summary, _ = star_ages(model, prior=prior, bounds="posterior").date(stars)
    exact = [
        reference.posterior(reference.log_likelihood(model, *s), prior)
        for s in zip(*Depletion(model).censor(stars)[:5], strict=True)
    ]
    errors = np.abs(summary.quantiles.T - [reference.quantiles(mass) for mass in exact])
    assert np.quantile(errors, 0.98) < (0.01 if teff_err else 0.002)
    assert errors.max() < 0.03

    peaks = np.flatnonzero(summary.kind == KINDS.index("peak"))
    found = np.log10(summary.ages_myr.T[peaks]) + 6
    assert np.quantile(np.abs(found - [reference.peak(exact[i]) for i in peaks]), 0.9) < 0.01


@pytest.mark.parametrize(("prior", "suffix"), [("log-age", "p0"), ("age", "p1")])
def test_analytic_model_matches_eagles(data, prior, suffix):
    eagles = pd.read_csv(data / "eagles/stars.csv")
    ours = estimate_ages(eagles, model="analytic", prior=prior, bounds="posterior")
    assert ((ours.log_age_p50 - eagles[f"lMed_{suffix}"]).abs() <= 0.01).mean() >= 0.98
    assert (ours.kind == eagles[f"kind_{suffix}"]).mean() >= 0.97

    for kind, column, theirs in [
        ("peak", "age_myr", eagles[f"lApk_{suffix}"]),
        ("peak", "age_myr_lo", eagles[f"lApk_{suffix}"] - eagles[f"siglo_{suffix}"]),
        ("peak", "age_myr_hi", eagles[f"lApk_{suffix}"] + eagles[f"sighi_{suffix}"]),
        ("upper_limit", "age_myr_hi", eagles[f"limup_{suffix}"]),
        ("lower_limit", "age_myr_lo", eagles[f"limlo_{suffix}"]),
    ]:
        both = (ours.kind == kind) & (eagles[f"kind_{suffix}"] == kind)
        if both.any():
            assert np.quantile(np.abs(np.log10(ours[column]) + 6 - theirs)[both], 0.95) < 0.015


@MODELS
@PRIORS
def test_quantiles_cover(name, prior):
    model = load_model(name)
    log_age, stars = drawn(model, 100_000, prior)
    p05, p16, _, p84, p95 = star_ages(model, prior=prior).date(stars).summary.quantiles
    assert np.mean((p16 < log_age) & (log_age < p84)) == pytest.approx(0.68, abs=0.01)
    assert np.mean((p05 < log_age) & (log_age < p95)) == pytest.approx(0.90, abs=0.01)


@MODELS
def test_quantiles_cover_with_limits_and_teff_errors(name):
    model = load_model(name)
    log_age, stars = drawn(model, 40_000, teff_err=150, detection_limit=40)
    quantiles = star_ages(model, prior="log-age").date(stars).summary.quantiles
    below = (log_age < quantiles).mean(axis=1)
    np.testing.assert_allclose(below, [0.05, 0.16, 0.5, 0.84, 0.95], atol=0.01)


def test_bundled_network_knows_old_and_young_m_dwarfs():
    table = pd.DataFrame({"teff": 3500, "liew": [0, 550], "liew_err": 10})
    old, young = estimate_ages(table, prior="log-age", bounds="posterior").itertuples()
    assert old.kind == "lower_limit"
    assert old.age_myr_lo > 20
    assert 10 ** (young.log_age_p50 - 6) < 20


def test_a_star_that_would_underflow_is_still_finite():
    settings = {"prior": "log-age", "log_age_min": 9.5}
    summary, inconsistent = star_ages(analytic_model(), **settings).date(Stars.of(4000, 800, 3))
    assert inconsistent.all()
    assert ((summary.quantiles >= 9.5) & (summary.quantiles < 9.52)).all()


def test_a_model_with_little_scatter_is_resolved():
    tight = replace(analytic_model(), scatter=analytic_model().scatter / 5)
    _, stars = drawn(tight, 100)
    stars = Stars.of(stars.teff, np.maximum(stars.liew, 30), 1)
    summary, inconsistent = star_ages(tight, prior="log-age").date(stars)
    exact = [
        reference.quantiles(reference.posterior(reference.log_likelihood(tight, *s)))
        for s in zip(*stars[:5], strict=True)
    ]
    assert np.abs(summary.quantiles.T - exact)[~inconsistent].max() < 0.005


def test_a_result_does_not_depend_on_the_other_stars():
    _, stars = drawn(analytic_model(), 9000, detection_limit=0)
    clock, some = star_ages(analytic_model()), np.random.default_rng(1).permutation(9000)[:1234]
    for whole, part in zip(
        clock.date(stars).summary, clock.date(stars.take(some)).summary, strict=True
    ):
        np.testing.assert_array_equal(whole[..., some], part)


@MODELS
@PRIORS
def test_results_are_ordered_and_match_their_kind_for_any_measurement(name, prior):
    rng = np.random.default_rng(3)
    teff, liew, error = rng.uniform([3000, -300, 0], [6500, 900, 300], (6000, 3)).T
    teff_err = rng.choice([0, 0, 5, 1000], 6000)
    stars = Stars.of(teff, liew, error * (rng.random(6000) < 0.8), rng.random(6000) < 0.3, teff_err)
    summary, _ = star_ages(load_model(name), prior=prior).date(stars)
    assert (np.diff(summary.quantiles, axis=0) >= 0).all()
    assert ((summary.quantiles >= 6) & (summary.quantiles <= 10.1001)).all()
    given = np.array([[1, 1, 1], [0, 0, 1], [0, 1, 0], [0, 0, 0]], bool)
    np.testing.assert_array_equal(np.isfinite(summary.ages_myr.T), given[summary.kind])
    age, low, high = summary.ages_myr[:, summary.kind == 0]
    assert ((low <= age) & (age <= high)).all()


def test_double_precision_in_jax_changes_nothing(survey):
    survey = survey.assign(teff_err=[0, 80] * 150, group=np.log10(survey.age_myr).round())

    def results():
        return [
            estimate_ages(survey, group_by="group", store_posteriors=True),
            estimate_group_ages(survey),
            estimate_group_ages(survey, group_method="product"),
        ]

    with jax.enable_x64():
        wide = results()
    for found, expected in zip(wide, results(), strict=True):
        assert expected.log_age_p50.count() > 0.7 * len(expected)
        pd.testing.assert_frame_equal(found, expected, check_exact=True)
