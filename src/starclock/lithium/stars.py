"""The measurements of a set of stars."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Stars(NamedTuple):
    """One array of shape (stars,) for each measurement."""

    teff: np.ndarray
    """K."""
    liew: np.ndarray
    """mÅ."""
    liew_err: np.ndarray
    """mÅ."""
    is_limit: np.ndarray
    """True where `liew` is an upper limit."""
    teff_err: np.ndarray
    """K, beyond what the model's scatter already holds; 0 for none."""
    extras: np.ndarray
    """(stars, inputs): a model's extra inputs, NaN where unknown. With no columns, all are."""

    @classmethod
    def of(
        cls,
        teff: ArrayLike,
        liew: ArrayLike,
        liew_err: ArrayLike,
        is_limit: ArrayLike = False,
        teff_err: ArrayLike = 0.0,
        extras: ArrayLike | None = None,
    ) -> "Stars":
        """Stars from arrays or scalars, in the kernel's types."""
        values = (teff, liew, liew_err, is_limit, teff_err)
        types = (np.float32, np.float32, np.float32, bool, np.float32)
        arrays = (np.atleast_1d(np.asarray(v, t)) for v, t in zip(values, types, strict=True))
        columns = np.broadcast_arrays(*arrays)
        more = np.zeros((len(columns[0]), 0)) if extras is None else extras
        return cls._make([*columns, np.asarray(more, np.float32)])

    def take(self, rows: np.ndarray | slice | list[int]) -> "Stars":
        """The stars at `rows`."""
        return Stars(*(column[rows] for column in self))
