"""Summaries of posteriors that are given as sorted samples, of shape (stars, samples)."""

import numpy as np
from scipy.special import ndtri

_BANDWIDTH, _STEPS, _THINNED = 1.0, 5, 50


def quantiles(samples: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """(stars, levels). `levels` is one row for all stars, or a row for each."""
    count = samples.shape[1]
    position = np.clip(np.atleast_2d(levels) * count - 0.5, 0, count - 1.001)
    left = position.astype(np.intp)
    if len(left) == 1:
        low, high = (samples.take(left[0] + step, axis=1) for step in (0, 1))
    else:
        index = left + count * np.arange(len(samples))[:, None]
        low, high = (samples.ravel()[step:].take(index) for step in (0, 1))
    return np.asarray(low + (position - left).astype(np.float32) * (high - low))


def even_levels(count: int) -> np.ndarray:
    """The levels that `count` sorted samples stand for."""
    return (np.arange(count) + 0.5) / count


def share_below(samples: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The probability integral transform of each star's value."""
    return np.asarray((samples < values[:, None]).mean(1))


def widened(samples: np.ndarray, error: float) -> np.ndarray:
    """With a normal `error` of their logarithm, added in quadrature at each level."""
    median = quantiles(samples, np.array([0.5]))
    added = (error * ndtri(even_levels(samples.shape[1]))).astype(np.float32)
    return np.asarray(
        median * np.exp(np.sign(added) * np.sqrt(np.log(samples / median) ** 2 + added**2))
    )


def mode(samples: np.ndarray) -> np.ndarray:
    """The peak of a Gaussian kernel density estimate, climbed to from the median."""
    points = quantiles(samples, even_levels(_THINNED))
    peak = points[:, _THINNED // 2].copy()
    sharpness = -0.5 / ((_BANDWIDTH * points.std(1, keepdims=True)) ** 2 + 1e-12)
    for _ in range(_STEPS):
        weight = np.exp(sharpness * (points - peak[:, None]) ** 2)
        peak = (weight * points).sum(1) / weight.sum(1)
    return peak
