"""Running compiled code over any number of stars, in batches of one fixed size."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import jax
import numpy as np

T = TypeVar("T")

LANES = 16
"""Numbers in the widest vector. What is left over of an axis is computed one at a time."""
_OPTIONS = {
    "xla_cpu_prefer_vector_width": 32 * LANES,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",  # a batch is too small to share out
}
compiled = partial(jax.jit, compiler_options=_OPTIONS)
"""`jax.jit`, for a function that no other compiled function calls."""


def batch_size(on_cpu: int) -> int:
    """`on_cpu`, which is chosen to stay in cache, or enough work to fill an accelerator."""
    return on_cpu if jax.default_backend() == "cpu" else 64 * on_cpu


def map_batches(function: Callable[[Any], T], inputs: Any, size: int, axis: int = -1) -> T:
    """Apply `function` to slices of a tree of arrays, and join its results on `axis`, 0 or -1.

    The last batch is padded with its last row. One shape means one compilation, and a row's result
    is the same, bit for bit, in whichever batch it falls. The loop is in Python because XLA's CPU
    backend does not vectorise these kernels inside `lax.map`.
    """
    leaves, structure = jax.tree.flatten(inputs)
    rows = len(leaves[0])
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


def _resized(shape: tuple[int, ...], axis: int, length: int) -> tuple[int, ...]:
    return (length, *shape[1:]) if axis == 0 else (*shape[:-1], length)
