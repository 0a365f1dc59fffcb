"""Linear interpolation between ascending nodes, with the ends held."""

import numpy as np


def locate(nodes: np.ndarray, values: np.ndarray, dtype: str = "f8") -> tuple[np.ndarray, ...]:
    """The node left of each value, and the share of the way to the next."""
    steps = np.diff(nodes)
    if steps.size and np.ptp(steps) < 1e-9:  # even nodes need no search
        position = np.clip((np.asarray(values, float) - nodes[0]) / steps.mean(), 0, len(steps))
    else:
        position = np.interp(values, nodes, np.arange(len(nodes)))
    left = np.minimum(position.astype(np.intp), max(len(nodes) - 2, 0))
    return left, (position - left).astype(dtype, copy=False)


def hats(nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(values, nodes): the weight of each node in each value."""
    position = np.interp(values, nodes, np.arange(len(nodes)))
    return np.maximum(1 - np.abs(position[..., None] - np.arange(len(nodes))), 0)
