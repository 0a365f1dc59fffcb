"""Running compiled code over any number of stars, in batches of one fixed size."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import jax
import numpy as np

from starclock.inference.kernels import fold, is_cpu, row_at, stored

GROUPS_PER_BATCH = 128
_STRIP = 128


def in_strips[T](function: Callable[[Any], T], inputs: Any, count: Any = None) -> T:
    """Within a kernel, apply `function` to a few stars at a time, whose arrays stay in the cache.

    Stars are on the first axis of `inputs`, and on the last of the results. Those beyond the first
    `count` are padding, and may be left out.
    """
    width = math.gcd(size := count_of(inputs), _STRIP)
    if width in (size, 1) or not is_cpu():
        return function(inputs)
    strips = jax.tree.map(lambda a: a.reshape(size // width, width, *a.shape[1:]), inputs)
    function = jax.jit(function)  # so that it is traced just once

    def step(number: jax.Array, found: T) -> T:
        strip = function(stored(jax.tree.map(partial(row_at, index=number), strips)))
        put = partial(jax.lax.dynamic_update_slice_in_dim, start_index=number * width, axis=-1)
        return cast(T, jax.tree.map(put, found, stored(strip)))

    shapes = jax.eval_shape(function, take(strips, 0))
    room = jax.tree.map(lambda a: jax.lax.empty((*a.shape[:-1], size), a.dtype), shapes)
    return fold(step, room, -(-(size if count is None else count) // width), unroll=1)


def take[T](stars: T, rows: np.ndarray | slice | int) -> T:
    """The `rows` of each array in a tree."""
    return cast(T, jax.tree.map(lambda column: column[rows], stars))


def quickest_index(rows: np.ndarray, count: int) -> np.ndarray | slice:
    """One for the ascending `rows` of `count`. A slice copies nothing, and a mask whole runs."""
    if len(rows) == count:
        return slice(None)
    if len(rows) < 0.95 * count:
        return rows
    mask = np.zeros(count, bool)
    mask[rows] = True
    return mask


def count_of(stars: Any) -> int:
    """The number of rows in a tree of arrays."""
    return len(jax.tree.leaves(stars)[0])


def batch_size(on_cpu: int) -> int:
    """`on_cpu`, which is chosen to stay in cache, or enough work to fill an accelerator."""
    return on_cpu if is_cpu() else 64 * on_cpu


def map_batches[T](function: Callable[[Any], T], inputs: Any, on_cpu: int, axis: int = -1) -> T:
    """Apply `function` to slices of a tree of arrays, and join its results on `axis`, 0 or -1.

    The last batch is padded with its last row. One shape means one compilation, and a row's result
    is the same, bit for bit, in whichever batch it falls.
    """
    leaves, structure = jax.tree.flatten(inputs)
    rows, size = len(leaves[0]), batch_size(on_cpu)
    joined: list[np.ndarray] = []
    if not rows:
        leaves = [np.ones((size, *leaf.shape[1:]), leaf.dtype) for leaf in leaves]
    for start in range(0, max(rows, 1), size):
        part = slice(start, start + size)
        index = part if part.stop <= rows else np.minimum(np.arange(start, part.stop), rows - 1)
        result = function(jax.tree.unflatten(structure, [leaf[index] for leaf in leaves]))
        # Copying each batch out at once keeps the next from pushing it out of the cache.
        arrays, kind = jax.tree.flatten(result)
        joined = joined or [np.empty(_resized(a.shape, axis, rows), a.dtype) for a in arrays]
        where = (slice(rows - start),) if axis == 0 else (..., slice(rows - start))
        for whole, array in zip(joined, arrays, strict=True):
            whole[part if axis == 0 else (..., part)] = np.asarray(array)[where]
    return cast(T, jax.tree.unflatten(kind, joined))


def map_strips[T](function: Callable[[Any, np.int32], T], inputs: Any, on_cpu: int) -> T:
    """`map_batches` for a kernel that works `in_strips`, and so is given each batch's count."""
    on_cpu *= 8 if is_cpu() else 1  # where padding costs nothing
    size, rows = batch_size(on_cpu), count_of(inputs)
    counts = iter(np.minimum(rows - np.arange(0, rows + 1, size), size).astype(np.int32))
    return map_batches(lambda some: function(some, next(counts)), inputs, on_cpu)


def _resized(shape: tuple[int, ...], axis: int, length: int) -> tuple[int, ...]:
    return (length, *shape[1:]) if axis == 0 else (*shape[:-1], length)
