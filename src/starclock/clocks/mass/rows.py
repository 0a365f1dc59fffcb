"""How the mass kernels lay out their work: a row for each tree or sample, and stars along it.

A vector then holds several stars, and each is rounded alike wherever it falls in a batch.
"""

from collections.abc import Callable

from jax import Array, lax

from starclock.inference.batches import batch_size

STARS_PER_BATCH = 1024
"""On a CPU. With fewer, more of the time goes in bringing each tree into the cache."""


def map_rows[T](function: Callable[[T], Array], rows: T) -> Array:
    """`function` of each row: in turn on a CPU, and many at once on an accelerator."""
    together = batch_size(1)
    return lax.map(function, rows, batch_size=together if together > 1 else None)


def power_of_two(least: int) -> int:
    """The first that is `least` or more.

    An index masked to such a length needs no bounds check, so XLA reads a table much faster.
    """
    return 1 << (least - 1).bit_length()
