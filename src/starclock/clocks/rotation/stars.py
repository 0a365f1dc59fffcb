"""The measurements of a set of rotating stars."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from starclock.clocks.tabulated.stars import as_columns, besides


def from_days(prot: ArrayLike) -> np.ndarray:
    """A period as models take it: 100 ln(P / 10 days), so that a scatter is in per cent."""
    return np.asarray(100 * np.log(np.divide(prot, 10)))


def to_days(value: ArrayLike) -> np.ndarray:
    """The inverse of `from_days`."""
    return np.asarray(10 * np.exp(np.divide(value, 100)))


class Rotators(NamedTuple):
    """One array of shape (stars,) for each measurement."""

    teff: np.ndarray
    """K."""
    value: np.ndarray
    """The period, by `from_days`."""
    error: np.ndarray
    is_limit: np.ndarray
    side: np.ndarray
    """1 if a limit is an upper one, and -1 if it is a lower one."""
    teff_err: np.ndarray
    """K, beyond what the model's scatter already holds; 0 for none."""
    extras: np.ndarray
    """(stars, inputs): a model's extra inputs, NaN where unknown."""

    @classmethod
    def of(
        cls,
        teff: ArrayLike,
        prot: ArrayLike,
        prot_err: ArrayLike,
        limit: ArrayLike = 0,
        teff_err: ArrayLike = 0.0,
        extras: ArrayLike | None = None,
    ) -> Self:
        """From arrays or scalars in days. `limit` is a `side`, or 0 for a measured period."""
        with np.errstate(all="ignore"):
            measured = from_days(np.asarray(prot, "f4")), 100 * np.asarray(prot_err) / prot
        limits = limit, np.where(np.asarray(limit) < 0, -1, 1)
        return cls._make(as_columns("fff?ff", teff, *measured, *limits, teff_err, extras=extras))

    @classmethod
    def from_fields(cls, fields: Any, inputs: tuple[str, ...]) -> Self:
        """From a mapping of screened columns, for a model with those extra `inputs`."""
        limit = np.subtract(fields["prot_is_limit"], fields["prot_is_lower_limit"], dtype=np.int8)
        measured = fields["teff"], fields["prot"], fields["prot_err"]
        return cls.of(*measured, limit, *besides(fields, inputs))

    @property
    def measured(self) -> tuple[np.ndarray, np.ndarray]:
        """The value and its error."""
        return self.value, self.error
