"""Single stars that make sense."""

import numpy as np
import pandas as pd
import pytest
from helpers import star_ages

from starclock import estimate_ages
from starclock.clocks.lithium.model import analytic_model, load_model
from starclock.clocks.lithium.stars import Stars
from starclock.inference.age_grid import cell_centres
from starclock.inference.settings import StarSettings


def dated(rows, columns=("teff", "liew", "liew_err"), **options):
    return estimate_ages(pd.DataFrame(rows, columns=columns), **options)


@pytest.mark.parametrize("model", ["analytic", "ann"])
def test_a_star_far_from_every_isochrone_has_no_age(model):
    ages = dated([(5000, -190, 2), (6400, 700, 5), (5000, -190, 150), (5000, 200, 10)], model=model)
    assert list(ages.status) == ["inconsistent", "inconsistent", "ok", "ok"]
    assert ages.log_age_p50[:2].isna().all()


def test_a_high_limit_is_consistent_and_says_nothing():
    (star,) = dated(
        [(6400, 700, 5, True)], ("teff", "liew", "liew_err", "liew_is_limit"), prior="log-age"
    ).itertuples()
    assert (star.kind, star.prior_dominated) == ("unconstrained", True)
    assert star.log_age_p50 == pytest.approx(8.05, abs=0.01)


def test_both_edges_high_is_unconstrained():
    (star,) = dated([(6500, 50, 60)], model="analytic", prior="log-age").itertuples()
    assert star.kind == "unconstrained"
    assert np.isnan([star.age_myr, star.age_myr_lo, star.age_myr_hi]).all()


@pytest.mark.parametrize("prior", ["age", "log-age"])
@pytest.mark.parametrize("error", [2, 10, 40])
def test_less_lithium_never_gives_a_younger_age(prior, error):
    teff, liew = np.meshgrid(np.arange(3000, 6501, 50), np.arange(60, -100, -2), indexing="ij")
    clock = star_ages(load_model("ann"), prior=prior)
    quantiles = clock.date(Stars.of(teff.ravel(), liew.ravel(), error)).summary.quantiles
    steps = np.diff(quantiles.reshape(5, *teff.shape))
    assert steps[..., liew[0, 1:] < 0].min() >= -1e-4
    assert steps[2].min() > -0.02


def test_prior_dominated_marks_stars_that_say_little():
    ages = dated([(4000, 0, 10), (3500, 550, 10), (5357, 225, 7)])
    assert list(ages.prior_dominated) == [True, False, False]


def test_metallicity_outside_the_calibration_is_flagged_but_dated():
    rows = [(5000, 200, feh) for feh in (-0.7, -0.5, 0.4, 0.5, None, -999)]
    ages = dated(rows, ("teff", "liew", "[Fe/H]"))
    assert list(ages.outside_calibration) == [True, False, False, True, False, False]
    assert (ages.status == "ok").all()


def test_the_age_range_bounds_the_posterior():
    options = {"model": "analytic", "log_age_min": 6, "log_age_max": 6.6, "prior": "log-age"}
    (star,) = dated([(4000, 550, 10)], **options).itertuples()
    assert (star.log_age_p05, star.log_age_p95) == pytest.approx((6.03, 6.57), abs=1e-3)


def test_stored_posteriors_give_the_quantiles(survey):
    survey.loc[0, "teff"] = 100
    ages = estimate_ages(survey, store_posteriors=True, log_age_min=6.5)
    assert ages.posterior[0] is None
    centres = cell_centres(StarSettings(log_age_min=6.5))
    step = centres[1] - centres[0]
    for star in ages[ages.status == "ok"].itertuples():
        below = np.cumsum(star.posterior) * step
        assert below[-1] == pytest.approx(1, abs=1e-3)
        assert np.interp(0.5, below, centres + step / 2) == pytest.approx(
            star.log_age_p50, abs=0.004
        )


def test_analytic_keeps_its_exact_likelihood_below_zero():
    clock = star_ages(analytic_model(), prior="log-age")
    assert clock.date(Stars.of(4500, -60, 10)).summary.ages_myr[0, 0] == pytest.approx(
        113, rel=0.03
    )
