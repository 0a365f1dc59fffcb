"""EAGLES's cluster fit: the plain product of all rows, with optional clipping."""

import numpy as np
import pyarrow as pa

from starclock.clocks.columns import age_results
from starclock.clocks.lithium.model import LithiumModel
from starclock.clocks.lithium.settings import LIEW_RANGE
from starclock.clocks.lithium.stars import Stars
from starclock.inference.groups import GroupPosteriors
from starclock.pipeline.stars import result_columns

_MAX_ROUNDS = 10


def fit_cluster(
    stars: Stars, model: LithiumModel, posteriors: GroupPosteriors, clip: float
) -> tuple[pa.Table, np.ndarray]:
    """The cluster's output row, and which stars it was fitted to.

    With `clip`, every star is tested again after each fit, so a rejected one can come back.
    """
    eligible = (stars.liew > LIEW_RANGE[0]) & (stars.liew < LIEW_RANGE[1]) | (not clip)
    following = eligible if eligible.any() else ~eligible
    for _ in range(_MAX_ROUNDS):
        kept = following
        ages = posteriors.date(stars.take(kept), np.zeros(kept.sum(), int))
        peak = np.log10(ages.summary.ages_myr[0]) + 6
        log_age = np.where(np.isnan(peak), ages.summary.quantiles[2], peak)
        mean, scatter = model.predict(stars.teff, log_age)
        sigmas = (stars.liew - mean) / np.hypot(scatter, stars.liew_err)
        distance = np.where(stars.is_limit, -sigmas, np.abs(sigmas))
        following = eligible & (distance < (clip or np.inf))
        if not following.any() or (following == kept).all():
            break
    results = age_results(*ages.summary) | {"chi2": ages.chi2_reduced, "posterior": ages.posterior}
    return pa.table(result_columns(results, np.ones(1, bool))), kept
