"""Sorting whole numbers."""

import numpy as np


def stable_order(numbers: np.ndarray) -> np.ndarray:
    """A stable sort. NumPy's is a radix sort, ten times faster, for 16 bits at a time."""
    above = numbers - (numbers.min() if numbers.size else 0)
    order = np.argsort(above.astype(np.uint16), kind="stable")
    for shift in range(16, int(above.max(initial=0)).bit_length(), 16):
        order = order[np.argsort((above >> shift).astype(np.uint16)[order], kind="stable")]
    return order
