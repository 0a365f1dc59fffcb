"""Three of SciPy's functions, whose import would add a sixth to a run on a few stars."""

import math
from functools import cache
from statistics import NormalDist

import numpy as np


def normal_quantiles(levels: np.ndarray) -> np.ndarray:
    """As `scipy.special.ndtri`."""
    return np.array([NormalDist().inv_cdf(level) for level in levels])


@cache
def chi2_beyond(freedom: int, share: float) -> float:
    """As `scipy.special.chdtri`: the value of chi-squared that this `share` of draws exceed."""

    def tail(half: float) -> float:
        powers = (step + freedom % 2 / 2 for step in range(freedom // 2))
        terms = (math.exp(p * math.log(half) - half - math.lgamma(p + 1)) for p in powers)
        return sum(terms, math.erfc(math.sqrt(half)) * (freedom % 2))

    low, high = 0.0, 2 * freedom - 4 * math.log(share)  # Chernoff's bound is below this
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if tail(middle / 2) > share else (low, middle)
    return high


def smoothed(values: np.ndarray, axis: int, sigma: int, reach: int) -> np.ndarray:
    """As `scipy.ndimage.gaussian_filter1d`, cut `reach` cells from the centre and mirrored."""
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    mirrored = np.pad(np.eye(count := values.shape[axis]), ((reach, reach), (0, 0)), "symmetric")
    matrix = sum(w * mirrored[i : i + count] for i, w in enumerate(weights / weights.sum()))
    return np.moveaxis(np.tensordot(matrix, values, (1, axis)), 0, axis).astype(values.dtype)
