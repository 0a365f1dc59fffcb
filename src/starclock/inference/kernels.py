"""What the kernels are written with: JAX's operations in the forms that XLA makes fast."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast

import jax
import numpy as np

from starclock.inference.executables import Kept

LANES = 16
"""Numbers in the widest vector. What is left over of an axis is computed one at a time."""
_OPTIONS = {
    "xla_cpu_prefer_vector_width": 32 * LANES,
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",  # a batch is too small to share out
}
compiled = partial(Kept, compiler_options=_OPTIONS)
exact = partial(jax.numpy.matmul, precision="highest")
"""GPUs multiply matrices with ten bits by default, too few for a log likelihood."""


@compiled
def times(a: jax.Array, b: jax.Array) -> jax.Array:
    """The product of matrices."""
    return exact(a, b)


def single_precision[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Run `function` with JAX's 32-bit types, which the kernels rely on, whatever the user's."""

    @wraps(function)
    def narrowed(*arguments: P.args, **keywords: P.kwargs) -> T:
        with jax.enable_x64(False):
            return function(*arguments, **keywords)

    return narrowed


def to_device(array: np.ndarray) -> jax.Array:
    """`array` in single precision on JAX's device, without compiling a conversion."""
    return jax.device_put(np.asarray(array, np.float32))


def stored[T](values: T) -> T:
    """`values`, worked out once. Otherwise XLA works them out again in all that reads them."""
    return cast(T, jax.lax.optimization_barrier(values))


def stage[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """A part of a kernel whose results are `stored`."""
    return wraps(function)(lambda *arguments, **keywords: stored(function(*arguments, **keywords)))


def pick(table: jax.Array, index: jax.Array) -> jax.Array:
    """`table[index]` without the bounds checks, which stop XLA from vectorising."""
    return table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def each_at(values: jax.Array, index: jax.Array) -> jax.Array:
    """`values[index[..., s], s]` for every star s."""
    stars = values.shape[1]
    return pick(values.ravel(), (index * stars + jax.lax.iota(np.int32, stars)).astype(np.uint32))


def row_at(values: jax.Array, index: jax.Array) -> jax.Array:
    """`values[index]` inside a loop."""
    return jax.lax.dynamic_index_in_dim(values, index, 0, False, allow_negative_indices=False)


def fold[T](step: Callable[[jax.Array, T], T], start: T, count: Any, unroll: int = 4) -> T:
    """Apply `step` for each number below `count`. On whole vectors, this beats XLA's reductions."""
    return cast(T, jax.lax.fori_loop(0, count, step, start, unroll=unroll))


def larger(a: jax.Array, b: jax.Array) -> jax.Array:
    """`jnp.maximum`, without the cost of passing NaN on."""
    return jax.numpy.where(a > b, a, b)


def is_cpu() -> bool:
    """Whether kernels run on a CPU, where loops are cheap, and not on an accelerator."""
    return jax.default_backend() == "cpu"
