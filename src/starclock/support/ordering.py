"""Sorting whole numbers."""

import numpy as np


def stable_order(numbers: np.ndarray) -> np.ndarray:
    """A stable sort. NumPy's is a radix sort, ten times faster, if the numbers fit 16 bits."""
    if numbers.size and np.ptp(numbers) < 2**16:
        numbers = (numbers - numbers.min()).astype(np.uint16)
    return np.argsort(numbers, kind="stable")
