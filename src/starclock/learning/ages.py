"""The ages that a star is summed over, when its own is uncertain or unknown."""

import numpy as np
from scipy.special import ndtr, ndtri

from starclock.inference.settings import LOG_AGE_RANGE

NODES = 8
FIELD_MYR = 10_000.0
"""A field is flat in age up to this."""
_SHARES = (np.arange(NODES) + 0.5) / NODES
_ENDS_MYR = 10 ** (np.array(LOG_AGE_RANGE) - 6)


def likely_ages(age_myr: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """(stars, NODES): equally likely ages (Myr), given a median or mode and its 68% bounds.

    Each side is half a Gaussian, cut off where the range of ages ends. A star whose age is NaN has
    a field's ages, and one whose bounds are has its own, over and over.
    """
    age = age_myr[:, None]
    below, above = np.fmax(age - low[:, None], 1e-6), np.fmax(high[:, None] - age, 1e-6)
    age = np.clip(age, *_ENDS_MYR)
    first, last = ndtr((_ENDS_MYR[0] - age) / below), ndtr((_ENDS_MYR[1] - age) / above)
    sigmas = ndtri(first + (last - first) * _SHARES)
    bounded = age + sigmas * np.where(sigmas < 0, below, above)
    is_exact = ~(low < age_myr) & ~(high > age_myr)
    ages = np.where(is_exact[:, None], age_myr[:, None], bounded)
    return np.where(np.isnan(age), FIELD_MYR * _SHARES, ages)
