"""The curve of growth: the equivalent width that a lithium abundance, in 1D LTE, gives.

A weak line is proportional to the abundance, and a saturated one grows as a small power of it.
"""

import json
from functools import cache
from typing import NamedTuple

import numpy as np

from starclock.support import installation

COOLEST = 4000.0
"""K. The curve is fitted down to here, and cooler stars take this temperature's."""
LEAST_SURE_WIDTH = 200.0
"""mÅ. In those cooler stars molecular bands can mimic a weaker line, so that is only a limit."""
SCALE_ERROR = 0.1
"""Dex, for a source's own model atmospheres and any correction for departures from LTE."""


class Curve(NamedTuple):
    """Polynomials, from the highest power down, are in 5040 K / Teff - 1."""

    weak: list[float]
    """log10 of the width (mÅ) that A(Li) = 0 would have, if the line never saturated."""
    knee: list[float]
    """log10 of the width at which it does."""
    power: float
    """Of the abundance, beyond the knee."""
    sharpness: float
    error: float = 0.0
    """mÅ from the curve, within which 68% of measured widths lie."""

    def at(self, teff: np.ndarray, a_li: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The width (mÅ), and its change with A(Li) (mÅ per dex)."""
        theta = 5040 / np.maximum(teff, COOLEST) - 1
        log_weak = a_li + np.polyval(self.weak, theta)
        excess = 10 ** (self.sharpness * (log_weak - np.polyval(self.knee, theta)))
        width = 10**log_weak / (1 + excess) ** ((1 - self.power) / self.sharpness)
        return width, np.log(10) * width * (1 + self.power * excess) / (1 + excess)


@cache
def fitted_curve() -> Curve:
    """That of `scripts/fit_growth.py`."""
    return Curve(**json.loads((installation.RESOURCES / "growth.json").read_bytes())["curve"])


def width_of(teff: np.ndarray, a_li: np.ndarray, a_li_err: np.ndarray) -> tuple[np.ndarray, ...]:
    """The equivalent width, its error with the conversion's (mÅ), and whether it is a limit."""
    curve = fitted_curve()
    width, slope = curve.at(teff, a_li)
    error = np.hypot(slope * np.hypot(a_li_err, SCALE_ERROR), curve.error)
    return width, error, (teff < COOLEST) & (width < LEAST_SURE_WIDTH)
