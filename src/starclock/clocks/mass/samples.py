"""Summaries of posteriors that are given as sorted samples, of shape (samples, stars), in JAX."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jax import Array

from starclock.clocks.mass.levels import even_levels
from starclock.clocks.mass.rows import map_rows
from starclock.clocks.mass.special import normal_quantiles
from starclock.inference.kernels import each_at, fold, pick, stored
from starclock.inference.settings import PERCENTILES

LEVELS = np.array(PERCENTILES) / 100
_BANDWIDTH, _STEPS, _THINNED = 1.0, 5, 50


def quantiles(samples: Array, levels: Array | np.ndarray) -> Array:
    """(levels, stars). `levels` is one vector for all stars, or has a column for each."""
    count, xp = len(samples), levels.__array_namespace__()  # fixed levels are located just once
    position = xp.clip(levels * count - 0.5, 0, count - 1.001)
    left = xp.floor(position)
    index, share = left.astype(np.int32), position - left

    def between(at: Callable[[Array, Array], Array], index: Array, share: Array) -> Array:
        low, high = at(samples, index), at(samples, index + 1)
        return low + share * (high - low)

    if levels.ndim == 1:
        return stored(between(pick, index, share[:, None]))
    return map_rows(lambda level: between(each_at, *level), (index, share))


def widened(logs: Array, median: Array, error: Array) -> Array:
    """Samples' `logs` about that of their `median`, with a normal `error` added in quadrature."""
    sigmas = normal_quantiles(even_levels(len(logs)))[:, None]
    return stored(median + np.sign(sigmas) * jnp.sqrt((logs - median) ** 2 + (error * sigmas) ** 2))


def mode(samples: Array) -> Array:
    """The peak of a Gaussian kernel density estimate, climbed to from the median."""
    points = quantiles(samples, even_levels(_THINNED))
    start = points[_THINNED // 2]
    points -= start  # which keeps the precision of a narrow posterior
    variance = points.var(0)
    sharpness = -0.5 / (_BANDWIDTH**2 * variance + 1e-12)

    def climb(_: Array, peak: Array) -> Array:
        weight = jnp.exp(sharpness * (points - peak) ** 2)
        return (weight * points).sum(0) / weight.sum(0)

    return start + fold(climb, jnp.zeros_like(start), _STEPS, unroll=1)
