"""A catalogue's likelihoods of age, summed in a table whose size does not grow with it.

Stars whose posteriors have the same four quantiles, to a bin, share a row. Its sums are whole
numbers, so they depend neither on the stars' order nor on how they were cut into shards.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple, Self, cast

import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.sparse import csr_array

from starclock.inference.age_grid import padded
from starclock.inference.batches import map_batches, take
from starclock.inference.kernels import compiled, exact, single_precision
from starclock.inference.likelihood import Likelihood
from starclock.inference.settings import AgeRange

UNIT = 2**20
"""What each star adds to its row."""
_BIN_DEX, _LEVELS = 0.1, (0.05, 0.35, 0.65, 0.95)
_BATCH, _CHUNK = 4000, 100_000
_YOUNG = 8.5
"""log10(age/yr), below which a field has few stars."""


def bin_edges(ages: AgeRange) -> np.ndarray:
    """log10(age/yr)."""
    bins = max(round((ages.log_age_max - ages.log_age_min) / _BIN_DEX), 2)
    return np.linspace(ages.log_age_min, ages.log_age_max, bins + 1).round(6)


def reference_prior(edges: np.ndarray) -> np.ndarray:
    """The one that the posteriors are under: half flat in age, and half in log age."""
    in_age = np.diff(10**edges)
    return np.asarray((in_age / in_age.sum() + 1 / len(in_age)) / 2)


class Cells(NamedTuple):
    """Sums of posteriors, (rows, bins), and the code of each row."""

    codes: np.ndarray
    sums: np.ndarray

    @classmethod
    def merged(cls, parts: Iterable[Any]) -> Self:
        """With one row for each code."""
        codes, sums = map(np.concatenate, zip(*parts, strict=True))
        distinct, row = np.unique(codes, return_inverse=True)
        shape = len(distinct), len(row)
        return cls(
            distinct, csr_array((np.ones(len(row)), (row, np.arange(len(row)))), shape) @ sums
        )


def codes_of(mass: Any, levels: tuple[float, ...] = _LEVELS) -> Any:
    """For each row of `mass`, one number for the bins in which it reaches those shares."""
    below = mass.cumsum(1)
    return sum((below < level * below[:, -1:]).sum(1) * 64**n for n, level in enumerate(levels))


class Census(NamedTuple):
    """Of some stars."""

    stars: Cells
    selected: Cells
    """The same of `Likelihood.selection`."""

    @classmethod
    def merged(cls, parts: Iterable[Self]) -> Self:
        """Of the stars of all the `parts`, which are taken one at a time."""
        total = next(parts := iter(parts))
        for part in parts:
            total = cls._make(map(Cells.merged, zip(total, part, strict=True)))
        return total


@compiled
def _posteriors(like: Array, to_bins: Array) -> Cells:
    mass = exact(like + 1e-30, to_bins)
    mass = jnp.round(mass * (UNIT / mass.sum(1, keepdims=True)))
    return Cells(codes_of(mass), cast(Any, mass))


@compiled
def _is_young(like: Array, signs: Array) -> Array:
    return exact(like, signs) > 0


class CensusTaker:
    """For one likelihood."""

    def __init__(self, likelihood: Likelihood, ages: AgeRange) -> None:
        edges = bin_edges(ages)
        halves = np.linspace(edges[0], edges[-1], 4 * len(edges) - 3)[1::2]
        self._log_age, self._likelihood = padded(halves), likelihood
        self._tables = likelihood.tabulate(self._log_age)
        to_bins = np.diag(reference_prior(edges)).repeat(2, axis=0)
        self._to_bins = np.pad(to_bins, ((0, len(self._log_age) - len(halves)), (0, 0))).astype(
            "f4"
        )
        self._signs = self._to_bins.sum(1) * np.sign(_YOUNG - self._log_age).astype("f4")

    @single_precision
    def count(self, stars: Any, where: np.ndarray, weights: np.ndarray) -> Census:
        """Of the stars `where` is true, each of which stands for a whole number of `weights`."""
        none = Cells(np.zeros(0, np.int32), np.zeros((0, self._to_bins.shape[1])))
        total, stars = Census(none, none), self._likelihood.prepare(stars)
        for case, rows in self._likelihood.by_case(stars, where):
            for some in np.split(rows, range(_CHUNK, len(rows), _CHUNK)):
                found = map_batches(partial(self._each, case), take(stars, some), _BATCH, axis=0)
                weighed = (Cells(codes, sums * weights[some, None]) for codes, sums in found)
                total = Census.merged([total, Census._make(weighed)])
        return total

    @single_precision
    def are_young(self, stars: Any, where: np.ndarray) -> np.ndarray:
        """Which of the stars `where` is true are more likely young than not."""

        def judge(case: Any, some: Any) -> Any:
            return _is_young(self._likelihood.density(self._tables, some, case), self._signs)

        found, stars = np.zeros_like(where), self._likelihood.prepare(stars)
        for case, rows in self._likelihood.by_case(stars, where):
            found[rows] = map_batches(partial(judge, case), take(stars, rows), _BATCH)
        return found

    def _each(self, case: Any, stars: Any) -> Census:
        like = self._likelihood.density(self._tables, stars, case)
        selection = self._likelihood.selection(self._log_age, stars)
        selection = np.ones(like.shape, np.float32) if selection is None else selection
        return Census(_posteriors(like, self._to_bins), _posteriors(selection, self._to_bins))
