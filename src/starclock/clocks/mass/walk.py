"""Walking stars down a forest's trees, in JAX. All stars take each step together."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from starclock.clocks.mass.forest import Features, Forest
from starclock.clocks.mass.rows import STARS_PER_BATCH, map_rows, power_of_two
from starclock.inference.batches import map_batches
from starclock.inference.kernels import compiled, each_at, pick, row_at, single_precision, stored

_FEATURE_SHIFT = 26
"""The six bits above it name one of 64 features, and those below a node of a tree 24 deep."""
_FEW_FEATURES, _TOP_LEVELS = 8, 3
_LEAST_WINDOW, _BLOCK = 2**11, 2**17


class _Tables(NamedTuple):
    """A `Forest` in the form that takes the fewest reads from memory: two a step."""

    number: Array
    """A split's threshold, or a leaf's mass."""
    link: Array
    """Twice the left child, plus 1 at a split, with the feature in the highest bits.

    Adding 1 to go right and then halving gives the next node, and leaves a leaf where it is.
    """
    start: Array
    depth: Array
    noise: Array


class Trees:
    """A forest on JAX's device."""

    def __init__(self, forest: Forest) -> None:
        starts, count = forest.starts, len(forest.child)
        # With rounded lengths, forests of about one size share their compiled code.
        self._window = power_of_two(max(int(np.diff(starts).max()), _LEAST_WINDOW))
        length = -(-(count + self._window) // _BLOCK) * _BLOCK
        number, link = np.zeros(length, np.float32), np.zeros(length, np.uint32)
        depth = np.empty(len(forest.noise), np.int32)
        for tree, nodes in enumerate(map(slice, starts[:-1], starts[1:])):
            child, feature = forest.child[nodes], forest.feature[nodes].astype(np.uint32)
            is_split = child != np.arange(len(child))
            number[nodes] = forest.number[nodes]
            np.exp(number[nodes], out=number[nodes], where=~is_split)
            link[nodes] = (feature << _FEATURE_SHIFT) + 2 * child + is_split
            depth[tree] = _depth(is_split)
        tables = number, link, starts[:-1].astype(np.int32), depth, forest.noise
        self._tables = _Tables(*jax.device_put(tables))

    @single_precision
    def samples(self, stars: Features) -> Array:
        """(trees, stars): the masses that the trees give one batch."""
        values, errors = (np.ascontiguousarray(array.T, np.float32) for array in stars)
        return _walk(self._tables, values, errors, self._window)


def tree_samples(forest: Forest, stars: Features) -> np.ndarray:
    """(stars, trees), for any number of stars."""
    return np.ascontiguousarray(map_batches(Trees(forest).samples, stars, STARS_PER_BATCH).T)


def _depth(is_split: np.ndarray) -> int:
    """Of a tree in breadth-first order, where the splits so far say how far the next level goes."""
    splits, end, depth = is_split.cumsum(), 1, 0
    while end < len(is_split):
        end, depth = 1 + 2 * splits.item(end - 1), depth + 1
    return depth


@partial(compiled, static_argnames="window")
def _walk(tables: _Tables, values: Array, errors: Array, window: int) -> Array:
    """From (features, stars). No tree has over `window` nodes, a power of two."""
    mask = window - 1

    def descend(tree: tuple[Array, Array, Array]) -> Array:
        start, depth, noise = tree
        number, link = (lax.dynamic_slice_in_dim(table, start, window) for table in tables[:2])
        # The choice stops a fused multiply-add, whose rounding could cross a threshold.
        noisy = values + jnp.where(errors == 0, 0, noise[:, None] * errors)

        def top(node: Array, levels: int) -> Array:
            """Near the root, trying every split on all stars is faster than looking them up."""
            if not levels:
                return node
            here = row_at(link, node & mask)
            is_right = row_at(noisy, here >> _FEATURE_SHIFT) > row_at(number, node & mask)
            left, right = (top((here + side) >> 1, levels - 1) for side in (0, 1))
            return jnp.where(is_right, right, left)

        def step(node: Array) -> Array:
            node &= mask
            here = pick(link, node)
            return (here + (_named_by(here, noisy) > pick(number, node))) >> 1

        # With two steps a turn, two buffers take turns and nothing is copied.
        turns, node = (depth - _TOP_LEVELS + 1) // 2, top(jnp.uint32(0), _TOP_LEVELS)
        leaf = lax.fori_loop(0, turns, lambda _, node: step(stored(step(node))), node)
        return pick(number, leaf & mask)

    return map_rows(descend, (tables.start, tables.depth, tables.noise))


def _named_by(link: Array, features: Array) -> Array:
    """Each star's value of the feature in its `link`."""
    if len(features) > _FEW_FEATURES:
        return each_at(features, (link >> _FEATURE_SHIFT).astype(jnp.int32))
    # Choosing among whole vectors, by one bit at a time, beats reading star by star.
    rows, bit = list(features), _FEATURE_SHIFT
    while len(rows) > 1:
        is_set = lax.bitcast_convert_type(link << 31 - bit, jnp.int32) < 0
        chosen = [lax.select(is_set, b, a) for a, b in zip(rows[::2], rows[1::2], strict=False)]
        rows, bit = chosen + rows[2 * len(chosen) :], bit + 1
    return rows[0]
