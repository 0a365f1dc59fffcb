"""Adding up stars' log likelihoods by group, with few logarithms."""

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import mul
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from starclock.inference import normal
from starclock.inference.batches import take
from starclock.inference.kernels import fold, is_cpu, row_at, stored

TILE = 8
"""Stars multiplied at once. Factors from 1e-4 to 1e4 stay within single precision."""


class Tiles(NamedTuple):
    """Stars in rows of `TILE`, each row from one group."""

    star: np.ndarray
    """(tiles, TILE): the index of each star, or -1 for padding."""
    group: np.ndarray
    groups: np.ndarray
    """The distinct values of `group`."""
    edges: np.ndarray
    """The first tile of each of `groups`, and from there on the end of the last."""

    def add(self, total: np.ndarray, sums: Array) -> None:
        """Add the result of `log_products` to its groups' rows of `total`."""
        first, last = self.groups[[0, -1]]
        rows = slice(first, last + 1) if last - first < len(self.groups) else self.groups
        total[rows] += np.asarray(sums)[: len(self.groups)]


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
        used = np.count_nonzero(stars[:, 0] >= 0)
        starts = np.flatnonzero(np.diff(groups[:used], prepend=-1))
        # The sums have a row for each edge, and clearing many takes a while.
        edges = np.full(1 + (size if len(starts) > size // 8 else size // 8), used, np.int32)
        edges[: len(starts)] = starts
        yield Tiles(stars, groups, groups[starts], edges)


def log_products(factor: Callable[..., Array], inputs: tuple, edges: Array) -> Array:
    """For each group, the sum of the logarithms of its stars' `factor`. Further rows are 0.

    `inputs` are arrays of (tiles, TILE, ...), and `factor` takes one star's part of each.
    """

    def product(tile: tuple) -> Array:
        return reduce(mul, (factor(*take(tile, star)) for star in range(TILE)))

    size = len(edges) - 1
    if not is_cpu():
        group = jnp.searchsorted(edges, jnp.arange(len(inputs[0])), side="right") - 1
        logs = normal.log(jax.vmap(product)(inputs))
        return jax.ops.segment_sum(logs, group, size, indices_are_sorted=True)

    # Keeping the exponent of a running product apart costs a third as much as a logarithm.
    def multiply(number: Array, so_far: tuple[Array, Array]) -> tuple[Array, Array]:
        tile = stored(jax.tree.map(partial(row_at, index=number), inputs))
        mantissa, exponent = normal.split(stored(product(tile) * so_far[0]))
        return mantissa, so_far[1] + exponent

    def add(group: Array, sums: Array) -> Any:
        one = jnp.ones(shape), jnp.zeros(shape, jnp.int32)
        mantissa, exponent = lax.fori_loop(edges[group], edges[group + 1], multiply, one)
        logs = stored(normal.log(mantissa) + exponent * math.log(2))
        return lax.dynamic_update_index_in_dim(sums, logs, group, 0, allow_negative_indices=False)

    shape = jax.eval_shape(product, take(inputs, 0)).shape
    return fold(add, jnp.zeros((size, *shape)), (edges < edges[-1]).sum(), unroll=1)
