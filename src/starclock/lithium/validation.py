"""Nested cross-validation over whole groups.

To score a fold, its settings and its systematic error are chosen from fits that saw neither it nor
the fold that they are judged on. One fit without folds i and j serves both i and j.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from starclock.lithium.examples import Calibration
from starclock.lithium.grid import build_grid
from starclock.lithium.groups import GroupClock
from starclock.lithium.model import LithiumModel
from starclock.lithium.posterior import StarClock
from starclock.lithium.settings import LOG_AGE_RANGE, MIN_GROUP_STARS, StarSettings, TrainSettings
from starclock.lithium.training import train

_DRAWS = 100
_LARGEST_ERROR = 0.5
"""In choosing settings, no group counts as wrong by more than this many dex."""
_SYSTEMATICS = np.geomspace(0.05, 1, 200)
"""Errors tried (dex). Few literature ages are known better than the least of them."""
_SMOOTHING_DEX, _FAR_WEIGHT = 0.3, 0.05
_SHARPNESS = 6
"""Softens the step from missing to holding, so that the error is a smooth function of age."""


def assign_folds(known: Calibration, folds: int) -> np.ndarray:
    """Each star's fold, or -1 for a field star. Groups of like age go to different folds."""
    stars = pd.DataFrame({"log_age": known.log_age, "untrained": known.weight == 0})
    groups = stars.groupby(known.group).agg({"untrained": "all", "log_age": "median"})
    order = (
        groups.drop(0, errors="ignore").sort_values(["untrained", "log_age"], kind="stable").index
    )
    rank, fold = np.arange(len(order)), np.full(known.group.max() + 1, -1)
    fold[order] = (rank + rank // folds) % folds
    return fold[known.group]


def fit_without(known: Calibration, held_out: np.ndarray, settings: TrainSettings) -> LithiumModel:
    """A model that has not seen the stars where `held_out` is true."""
    return build_grid(train(known.take(~held_out), settings)[0], _DRAWS, settings.seed)


def date_groups(model: LithiumModel, known: Calibration) -> pd.DataFrame:
    """The large enough groups of `known`, dated with default settings."""
    large = np.bincount(known.group)[known.group] >= MIN_GROUP_STARS if len(known.group) else []
    known = known.take(np.flatnonzero(large))
    known = known.take(np.argsort(known.group, kind="stable"))
    numbers, group = np.unique(known.group, return_inverse=True)
    ages = GroupClock(model).date(known.stars, group, count=len(numbers))
    sizes = np.bincount(group)
    columns = {
        "group": numbers,
        "n_stars": sizes,
        "log_age": pd.Series(known.log_age).groupby(group).median(),
        "trained_on": np.bincount(group, known.weight) > 0,
        "has_age": ~np.any(list(ages.failures.values()), axis=0),
        "log_age_peak": np.log10(ages.summary.ages_myr[0]) + 6,
    }
    for suffix, summary in (("", ages.summary), ("_stat", ages.statistical)):
        names = (f"log_age_p{percent}{suffix}" for percent in (16, 50, 84))
        columns |= dict(zip(names, summary.quantiles[1:4], strict=True))
    return pd.DataFrame(columns)


def date_stars(model: LithiumModel, known: Calibration) -> pd.DataFrame:
    """Each star's residual at its known age, and its own age under both priors."""
    stars = known.stars
    mean, scatter = model.predict(stars.teff, known.log_age, stars.extras)
    sigma = np.hypot(scatter, stars.liew_err)
    columns = {"sigma": sigma, "residual": (stars.liew - mean) / sigma}
    for prior in ("age", "log-age"):
        quantiles = StarClock(model, StarSettings(prior=prior)).date(stars).summary.quantiles
        names = (f"p{percent:02}_{prior}" for percent in (5, 16, 50, 84, 95))
        columns |= dict(zip(names, quantiles, strict=True))
    return pd.DataFrame(columns)


def try_settings(
    known: Calibration,
    fold: np.ndarray,
    datable: np.ndarray,
    settings: TrainSettings,
    pair: tuple[int, int],
) -> pd.DataFrame:
    """The groups of two folds, dated by one network that saw neither.

    Each row's `serves` is the other fold: the one whose choices the row may inform.
    """
    model = fit_without(known, np.isin(fold, pair), replace(settings, ensemble=1))
    return pd.concat(
        date_groups(model, known.take((fold == judged) & datable)).assign(serves=other)
        for judged, other in (pair, pair[::-1])
    )


def settings_errors(trials: pd.DataFrame) -> pd.Series:
    """By `candidate`, the mean error (dex) of the groups that are trained on."""
    errors = (trials.log_age_p50_stat - trials.log_age).abs().clip(upper=_LARGEST_ERROR)
    return (
        errors.where(trials.has_age, _LARGEST_ERROR)[trials.trained_on]
        .groupby(trials.candidate)
        .mean()
    )


def fit_systematic(groups: pd.DataFrame) -> tuple[tuple[float, float], ...]:
    """By lithium age, the error (dex) with which 68% of held-out groups' intervals hold their age.

    Groups count by how near they are. Those of a validation-only table may be on another scale or
    selected differently, so they speak only for the known ages that the table covers.
    """
    groups = groups[groups.has_age]
    estimate, truth = groups.log_age_p50_stat.to_numpy(), groups.log_age.to_numpy()
    bound = np.where(truth > estimate, groups.log_age_p84_stat, groups.log_age_p16_stat)
    reach = np.hypot(bound - estimate, _SYSTEMATICS[:, None])
    holds = 1 / (1 + (np.abs(truth - estimate) / reach) ** _SHARPNESS)

    log_age, place = np.linspace(*LOG_AGE_RANGE, 42), np.where(groups.trained_on, estimate, truth)
    nearest = np.clip(log_age, place.min(initial=np.inf), place.max(initial=0))
    weight = np.exp(-0.5 * ((place[:, None] - nearest) / _SMOOTHING_DEX) ** 2)
    weight += _FAR_WEIGHT * groups.trained_on.to_numpy()[:, None]
    too_small = holds @ weight < 0.68 * weight.sum(0)
    sigma = _SYSTEMATICS[too_small[:-1].sum(0)]
    return tuple(zip(log_age.round(3).tolist(), sigma.round(4).tolist(), strict=True))
