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
    age_steps: np.ndarray
    """(rows, ages.NODES): equally likely offsets (dex) from its age; 0 if that is exact."""
    age_error: np.ndarray
    """Dex, of its group's age."""
    source: np.ndarray
    """Rows with one number above 0 share a zero point."""
    detection_limit: np.ndarray
    """A row with a lower value would not be here. NaN if any would."""

    @classmethod
    def exact(cls, inputs: np.ndarray, value: Any, weight: Any, like: "Examples") -> "Examples":
        """Detections with no error or doubt, that can follow `like`."""
        blank = cls(*(np.zeros((len(value), *column.shape[1:]), column.dtype) for column in like))
        given = blank._replace(inputs=inputs, value=value, weight=weight)
        return given._replace(background=blank.background + 1, detection_limit=value * np.nan)

    def take(self, rows: Any) -> "Examples":
        """The examples at `rows`."""
        return Examples(*(column[rows] for column in self))

    def followed_by(self, others: "Examples") -> "Examples":
        """These rows, and then the `others`."""
        return Examples(*map(np.concatenate, zip(self, others, strict=True)))

    def padded(self, multiple: int, least: int = 1) -> "Examples":
        """With rows of no weight added, so that tables of about one size share compiled code."""
        rows = np.arange(-(-max(len(self.value), least) // multiple) * multiple)
        longer = self.take(rows % len(self.value))
        return longer._replace(weight=longer.weight * (rows < len(self.value)))

    def by_age(self) -> tuple["Examples", "Examples"]:
        """Those of exact age, with one step each, and the others. The first is never empty."""
        is_exact = ~self.age_steps.any(1)
        exact = (
            self.take(is_exact) if is_exact.any() else self.take([0])._replace(weight=np.zeros(1))
        )
        return exact._replace(age_steps=exact.age_steps[:, :1]), self.take(~is_exact)
