"""The levels of probability at which samples stand."""

import numpy as np


def even_levels(count: int) -> np.ndarray:
    """The levels that `count` sorted samples stand for."""
    return (np.arange(count) + 0.5) / count


def share_below(samples: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The probability integral transform of each star's value, among (stars, samples)."""
    return np.asarray((samples < values[:, None]).mean(1))
