"""EAGLES's cluster fit: the plain product of all rows, with optional clipping."""

import numpy as np
import pyarrow as pa

from starclock.catalogues.canonical import LIEW_RANGE
from starclock.dating import posterior_column, summary_columns
from starclock.lithium.groups import GroupClock
from starclock.lithium.stars import Stars

_MAX_ROUNDS = 10


def fit_cluster(stars: Stars, clock: GroupClock, clip: float) -> tuple[pa.Table, np.ndarray]:
    """The cluster's output row, and which stars it was fitted to.

    With `clip`, every star is tested again after each fit, so a rejected one can come back.
    """
    eligible = (stars.liew > LIEW_RANGE[0]) & (stars.liew < LIEW_RANGE[1]) | (not clip)
    following = eligible if eligible.any() else ~eligible
    for _ in range(_MAX_ROUNDS):
        kept = following
        ages = clock.date(stars.take(kept), np.zeros(kept.sum(), int))
        peak = np.log10(ages.summary.ages_myr[0]) + 6
        log_age = np.where(np.isnan(peak), ages.summary.quantiles[2], peak)
        mean, scatter = clock.model.predict(stars.teff, log_age)
        sigmas = (stars.liew - mean) / np.hypot(scatter, stars.liew_err)
        following = eligible & (
            np.where(stars.is_limit, -sigmas, np.abs(sigmas)) < (clip or np.inf)
        )
        if not following.any() or (following == kept).all():
            break
    dated = np.ones(1, bool)
    columns = summary_columns(ages.summary, dated)
    columns |= {
        "chi2_reduced": ages.chi2_reduced,
        "posterior": posterior_column(ages.posterior, dated),
    }
    return pa.table(columns), kept
