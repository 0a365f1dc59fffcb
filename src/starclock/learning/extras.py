"""Extra inputs, which shift a model's mean and scale its scatter for the stars that have them."""

from typing import Any, NamedTuple

import numpy as np

from starclock.support.interpolation import hats

KNOTS = 5
"""An extra input's effect is linear between this many values of it, and constant beyond."""


class Extra(NamedTuple):
    """The effect of one extra input on a star that has it."""

    name: str
    knots: np.ndarray
    shifts: np.ndarray
    """(KNOTS, temperatures, ages): added to the mean."""
    log_factor: np.ndarray
    """(temperatures, ages): added to the logarithm of the scatter."""


def is_usable(values: Any, knots: Any) -> Any:
    """Where an extra input is known. Far beyond the training range it can only be a null marker."""
    return abs(values - knots[KNOTS // 2]) < 10 * (knots[-1] - knots[0])


def knot_weights(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """(stars, KNOTS): the weights of linear interpolation, all zero where a value is unusable."""
    return np.where(is_usable(values, knots)[..., None], hats(knots, values), 0)


def find_knots(values: np.ndarray) -> list[float]:
    """`KNOTS` increasing values that span an extra input, evenly in rank."""
    present = values[np.isfinite(values)].astype(float)
    knots = np.quantile(present if present.size else [0.0], np.linspace(0.01, 0.99, KNOTS))
    gap = 1e-3 * (np.ptp(knots) or 1) + 1e-5 * np.abs(knots).max()
    return list(map(float, knots + gap * np.cumsum(np.diff(knots, prepend=-np.inf) < gap)))
