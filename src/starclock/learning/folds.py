"""Nested cross-validation over whole groups: the folds, and what is learnt from them.

To score a fold, its settings and its systematic error are chosen from fits that saw neither it nor
the fold that they are judged on. One fit without folds i and j serves both i and j.
"""

from typing import Any

import numpy as np
import pandas as pd

from starclock.inference.settings import LOG_AGE_RANGE, Systematic

MIN_GROUP_STARS = 10
"""A smaller group is held out like any other, but its age is not scored."""
_LARGEST_ERROR = 0.5
"""In choosing settings, no group counts as wrong by more than this many dex."""
_SYSTEMATICS = np.geomspace(0.05, 1, 200)
"""Errors tried (dex). Few literature ages are known better than the least of them."""
_SMOOTHING_DEX, _FAR_WEIGHT = 0.3, 0.05
_SHARPNESS = 6
"""Softens the step from missing to holding, so that the error is a smooth function of age."""


def assign_folds(
    group: np.ndarray, log_age: np.ndarray, weight: np.ndarray, folds: int
) -> np.ndarray:
    """Each star's fold, or -1 for a field star. Groups of like age go to different folds."""
    stars = pd.DataFrame({"log_age": log_age, "untrained": weight == 0})
    groups = stars.groupby(group).agg({"untrained": "all", "log_age": "median"})
    groups = groups.drop(0, errors="ignore")
    order = groups.sort_values(["untrained", "log_age"], kind="stable").index
    rank, fold = np.arange(len(order)), np.full(group.max() + 1, -1)
    fold[order] = (rank + rank // folds) % folds
    return fold[group]


def settings_errors(trials: pd.DataFrame) -> pd.Series:
    """By `candidate`, the mean error (dex) of the groups that are marked to choose."""
    errors = (trials.log_age_p50_stat - trials.log_age).abs().clip(upper=_LARGEST_ERROR)
    errors = errors.where(trials.has_age, _LARGEST_ERROR)[trials.chooses]
    return errors.groupby(trials.candidate).mean()


def fit_systematic(groups: pd.DataFrame) -> Systematic:
    """By estimated age, the error (dex) with which 68% of held-out intervals hold the known age.

    Groups count by how near they are. Those of a validation-only table may be on another scale or
    selected differently. So they speak for the known ages that the table covers, and close to the
    ages that they are taken for they widen the older side.
    """
    groups = groups[groups.has_age]
    estimate, truth = groups.log_age_p50_stat.to_numpy(), groups.log_age.to_numpy()
    bound = np.where(truth > estimate, groups.log_age_p84_stat, groups.log_age_p16_stat)
    log_age, trained_on = np.linspace(*LOG_AGE_RANGE, 42), groups.trained_on.to_numpy()

    def holding(sigma: np.ndarray) -> np.ndarray:
        reach = np.hypot(bound - estimate, sigma)
        return np.asarray(1 / (1 + (np.abs(truth - estimate) / reach) ** _SHARPNESS))

    def least(holds: np.ndarray, place: np.ndarray, reach: Any = _SMOOTHING_DEX) -> np.ndarray:
        nearest = np.clip(log_age, place.min(initial=np.inf), place.max(initial=0))
        weight = np.exp(-0.5 * ((place[:, None] - nearest) / reach) ** 2)
        weight += _FAR_WEIGHT * trained_on[:, None]
        too_small = holds @ weight < 0.68 * weight.sum(0)
        return np.asarray(_SYSTEMATICS[too_small[:-1].sum(0)])

    tried = _SYSTEMATICS[:, None]
    errors = [either := least(holding(tried), np.where(trained_on, estimate, truth))]
    if not trained_on.all():
        sigma = np.where(truth > estimate, tried, np.interp(estimate, log_age, either))
        reach = _SMOOTHING_DEX * np.where(trained_on, 1, 0.5)[:, None]
        errors.append(np.maximum(either, least(holding(sigma), estimate, reach)))
    return tuple(map(tuple, np.transpose([log_age, *errors]).round(4).tolist()))
