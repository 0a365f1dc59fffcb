"""Whether a star, or a group, is among the kinds of star that calibrate a clock.

Each quantity has a range, and a star's distance from all of them together is measured in its
errors. A group is judged as its mean member, whose errors fall with the root of their number.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from starclock.support.intake import Arrays

MAX_SIGMAS = 2.0


class Range(NamedTuple):
    """A quantity of each star, NaN where it is unknown, and the calibration's range of it."""

    values: np.ndarray
    low: float
    high: float
    error: float | np.ndarray
    """Typical of one star's value."""

    def beyond(self) -> np.ndarray:
        """How far each value is outside the range; negative inside it."""
        return np.asarray(np.fmax(self.low - self.values, self.values - self.high))

    def sigmas_outside(self) -> np.ndarray:
        """0 inside the range, and where the value is unknown."""
        return np.asarray(np.fmax(self.beyond(), 0) / self.error)

    def of_groups(self, total: Callable[[np.ndarray], np.ndarray]) -> "Range":
        """The same for groups, given a function that sums over each one's members.

        Where few members have a value, they count for less, as they may not be typical.
        """
        is_known = ~np.isnan(self.values)
        with np.errstate(divide="ignore", invalid="ignore"):
            known, members = total(is_known), total(np.ones(len(is_known)))
            mean, error = total(np.nan_to_num(self.values)) / known, np.sqrt(members) / known
        return self._replace(values=mean, error=self.error * np.where(known > 0, error, 1))


def outside(ranges: dict[str, Range]) -> Arrays:
    """Those that are outside, each under the status of the range that it is farthest from."""
    if not ranges:
        return {}
    sigmas = [each.sigmas_outside() for each in ranges.values()]
    is_outside, farthest = sum(s * s for s in sigmas) > MAX_SIGMAS**2, reduce(np.maximum, sigmas)
    return {status: is_outside & (s == farthest) for status, s in zip(ranges, sigmas, strict=True)}


def is_flagged(ranges: dict[str, Range], count: int) -> np.ndarray:
    """The flag `outside_calibration`: [Fe/H] is outside its range by more than a rounding."""
    feh = ranges.get("feh_out_of_range")
    return feh.beyond() > 1e-6 if feh else np.zeros(count, bool)
