"""The rows that a network is fitted to."""

from typing import Any, NamedTuple

import numpy as np


class Examples(NamedTuple):
    """Rows to fit."""

    inputs: np.ndarray
    """(rows, 2): Teff (K) and log10(age/yr)."""
    value: np.ndarray
    error: np.ndarray
    is_limit: np.ndarray
    weight: np.ndarray
    group: np.ndarray
    non_member: np.ndarray
    """The chance that the row's age is not its star's."""
    background: np.ndarray
    """The likelihood of the row if so."""
    knot_weights: np.ndarray
    """(rows, extra inputs, KNOTS): see `extras.knot_weights`."""

    def take(self, rows: Any) -> "Examples":
        """The examples at `rows`."""
        return Examples(*(column[rows] for column in self))

    def followed_by(self, others: "Examples") -> "Examples":
        """These rows, and then the `others`."""
        return Examples(*map(np.concatenate, zip(self, others, strict=True)))

    def padded(self, multiple: int) -> "Examples":
        """With rows of no weight added, so that tables of about one size share compiled code."""
        rows = np.arange(-(-len(self.value) // multiple) * multiple)
        longer = self.take(rows % len(self.value))
        return longer._replace(weight=longer.weight * (rows < len(self.value)))
