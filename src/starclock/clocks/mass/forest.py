"""A probabilistic random forest as it is stored, and its input. Each tree gives one sample."""

from typing import Any, NamedTuple

import numpy as np


def columns_of(subset: int) -> list[int]:
    """The features in a bit mask, by their places."""
    return [i for i in range(subset.bit_length()) if subset >> i & 1]


class Features(NamedTuple):
    """Measurements and their errors, each of shape (stars, features)."""

    values: np.ndarray
    errors: np.ndarray

    @classmethod
    def from_fields(cls, fields: Any, names: tuple[str, ...]) -> "Features":
        """From a mapping of columns, where `x` has the error `e_x`."""
        return cls(*(np.column_stack([fields[e + name] for name in names]) for e in ("", "e_")))

    def take(self, rows: np.ndarray | slice) -> "Features":
        """The stars at `rows`."""
        return Features(self.values[rows], self.errors[rows])

    def only(self, subset: int) -> "Features":
        """The features in a bit mask."""
        columns = columns_of(subset)
        return Features(self.values[:, columns], self.errors[:, columns])


class Forest(NamedTuple):
    """All trees' nodes end to end, each tree's in breadth-first order. A leaf is its own child."""

    starts: np.ndarray
    """(trees + 1,): where each tree's nodes begin."""
    feature: np.ndarray
    number: np.ndarray
    """A split's threshold, or a leaf's log mass."""
    child: np.ndarray
    """The left child, counted from the tree's start."""
    noise: np.ndarray
    """(trees, features): the errors, in sigmas, that each tree adds to every star it is given.

    Sharing them between stars leaves each star's samples as they would be, and makes them the same
    in whichever shard the star falls.
    """
