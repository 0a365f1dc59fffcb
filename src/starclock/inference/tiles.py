"""Adding up stars' log likelihoods by group, with one logarithm for every few stars."""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import mul
from typing import NamedTuple

import numpy as np
from jax import Array
from scipy.sparse import csr_array

from starclock.inference import normal

TILE = 8
"""Stars multiplied before each logarithm. Factors from 1e-4 to 1e4 stay within single precision."""


def group_sums(group: np.ndarray) -> tuple[np.ndarray, csr_array]:
    """The distinct values of the ascending `group`, and the matrix that sums the rows of each."""
    is_edge = np.ones(len(group) + 1, bool)
    is_edge[1:-1] = group[1:] != group[:-1]
    edges, rows = np.flatnonzero(is_edge), np.arange(len(group))
    shape = len(edges) - 1, len(rows)
    return group[edges[:-1]], csr_array((np.ones(len(rows), np.float32), rows, edges), shape)


class Tiles(NamedTuple):
    """Stars in rows of `TILE`, each row from one group."""

    star: np.ndarray
    """(tiles, TILE): the index of each star, or -1 for padding."""
    group: np.ndarray
    groups: np.ndarray
    """The distinct values of `group`."""
    sums: csr_array

    def add(self, total: np.ndarray, by_tile: Array) -> None:
        """Add values of shape (tiles, ...) to their groups' rows of `total`."""
        flat = np.asarray(by_tile).reshape(len(self.group), -1)[: self.sums.shape[1]]
        first, last = self.groups[[0, -1]]
        rows = slice(first, last + 1) if last - first < len(self.groups) else self.groups
        total[rows] += (self.sums @ flat).reshape(-1, *total.shape[1:])


def tile(rows: np.ndarray, group: np.ndarray, size: int) -> Iterator[Tiles]:
    """`rows`, whose `group` numbers ascend, in batches of exactly `size` tiles."""
    counts = np.bincount(group)
    tiles = -(-counts // TILE)
    padding, missing = tiles * TILE - counts, -tiles.sum() % size
    star = np.full((tiles.sum() + missing) * TILE, -1, np.intp)
    star[np.arange(len(rows)) + (padding.cumsum() - padding)[group]] = rows
    tiles[-1] += missing
    of_tile = np.repeat(np.arange(len(counts), dtype=np.intp), tiles)
    for stars, groups in zip(star.reshape(-1, size, TILE), of_tile.reshape(-1, size), strict=True):
        # Empty tiles are left out of the sums, since our logarithm of 1 is not quite 0.
        yield Tiles(stars, groups, *group_sums(groups[stars[:, 0] >= 0]))


def log_product(factor: Callable[[int], Array]) -> Array:
    """The sum over a tile of the logarithm of the `factor` of the star in each place."""
    return normal.log(reduce(mul, map(factor, range(TILE))))
