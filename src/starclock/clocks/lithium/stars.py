"""The measurements of a set of stars."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from starclock.clocks.tabulated.stars import as_columns, besides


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
        columns = as_columns("fff?f", teff, liew, liew_err, is_limit, teff_err, extras=extras)
        return cls._make(columns)

    @classmethod
    def from_fields(cls, fields: Any, inputs: tuple[str, ...]) -> Self:
        """From a mapping of screened columns, for a model with those extra `inputs`."""
        teff, liew, error = fields["teff"], fields["liew"], fields["liew_err"]
        return cls.of(teff, liew, error, fields["liew_is_limit"], *besides(fields, inputs))

    @property
    def measured(self) -> tuple[np.ndarray, np.ndarray]:
        """The value and its error."""
        return self.liew, self.liew_err

    def take(self, rows: np.ndarray | slice | list[int]) -> "Stars":
        """The stars at `rows`."""
        return Stars(*(column[rows] for column in self))
