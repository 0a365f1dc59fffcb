"""The measurements of a set of stars."""

from typing import Any, NamedTuple, Self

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
    ) -> Self:
        """Stars from arrays or scalars, in the kernel's types."""
        values = (teff, liew, liew_err, is_limit, teff_err)
        types = (np.float32, np.float32, np.float32, bool, np.float32)
        columns: Any = np.broadcast_arrays(*np.atleast_1d(*map(np.asarray, values, types)))
        more = np.zeros((len(columns[0]), 0)) if extras is None else extras
        return cls._make([*columns, np.asarray(more, np.float32)])

    @classmethod
    def from_fields(cls, fields: Any, inputs: tuple[str, ...]) -> Self:
        """From a mapping of screened columns, for a model with those extra `inputs`."""
        teff_err = np.fmax(fields["teff_err"], 0) if "teff_err" in fields else 0.0
        extras = np.transpose([fields[name] for name in inputs]) if inputs else None
        teff, liew, error = fields["teff"], fields["liew"], fields["liew_err"]
        return cls.of(teff, liew, error, fields["liew_is_limit"], teff_err, extras)

    def take(self, rows: np.ndarray | slice | list[int]) -> "Stars":
        """The stars at `rows`."""
        return Stars(*(column[rows] for column in self))
