"""Simulated stars, drawn from a model's own likelihood."""

import numpy as np

from starclock.clocks.lithium.model import LithiumModel, analytic_model
from starclock.clocks.lithium.settings import TEFF_RANGE
from starclock.clocks.lithium.stars import Stars
from starclock.inference.settings import LOG_AGE_RANGE, Prior
from starclock.support.intake import Arrays

_LIMIT_SHARE, _DETECTION_LIMIT = 0.2, 20.0
"""This share of a survey's spectra cannot measure a line below this many mÅ."""


def draw_log_ages(prior: Prior, count: int, rng: np.random.Generator) -> np.ndarray:
    """log10(age/yr) of `count` stars from a prior."""
    if prior == "log-age":
        return rng.uniform(*LOG_AGE_RANGE, count)
    return np.asarray(np.log10(rng.uniform(10 ** LOG_AGE_RANGE[0], 10 ** LOG_AGE_RANGE[1], count)))


def draw_stars(
    model: LithiumModel,
    log_age: np.ndarray,
    rng: np.random.Generator,
    *,
    teff_err: float = 0.0,
    detection_limit: float | np.ndarray = -np.inf,
    extras: np.ndarray | None = None,
    teff: np.ndarray | None = None,
) -> Stars:
    """Stars of 3000 to 6500 K at the given ages, with errors of 4 to 25 mÅ.

    One that reads below `detection_limit` (mÅ) becomes an upper limit at that value.
    """
    count = len(log_age)
    teff = rng.uniform(*TEFF_RANGE, count) if teff is None else teff
    error = rng.uniform(4, 25, count)
    mean, scatter = model.predict(teff + teff_err * rng.normal(size=count), log_age, extras)
    liew = mean + rng.normal(size=count) * np.hypot(scatter, error)
    is_limit = liew < detection_limit
    return Stars.of(teff, np.maximum(liew, detection_limit), error, is_limit, teff_err, extras)


def draw_columns(
    truth: Arrays,
    rng: np.random.Generator,
    model: LithiumModel | None = None,
    extras: np.ndarray | None = None,
) -> Arrays:
    """Those of a survey, by default from the analytic model."""
    log_age, teff = truth["log_age"], truth.get("teff")
    limit = np.where(rng.random(len(log_age)) < _LIMIT_SHARE, _DETECTION_LIMIT, -np.inf)
    stars = draw_stars(
        model or analytic_model(), log_age, rng, detection_limit=limit, teff=teff, extras=extras
    )
    return dict(zip(("teff", "liew", "liew_err", "liew_is_limit"), stars, strict=False))
