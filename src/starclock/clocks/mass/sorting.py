"""Sorting every star's samples at once, by Batcher's bitonic network.

XLA's own sort takes one star at a time on a CPU, and is some twenty times slower.
"""

from collections.abc import Iterator
from functools import cache
from itertools import zip_longest

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from starclock.inference.kernels import larger, pick, stored


def sort(samples: Array) -> Array:
    """(samples, stars), ascending along the first axis. None may be NaN."""
    sources, takes_lesser, order = map(jnp.asarray, _network(len(samples)))

    def two_rounds(rows: Array, plan: tuple[Array, Array]) -> tuple[Array, None]:
        (a, b, c, d), (left, right, last) = (pick(rows, index) for index in plan[0]), plan[1]
        return stored(_either(last, _either(left, a, b), _either(right, c, d))), None

    # Unrolled once, two buffers take turns and nothing is copied.
    return pick(lax.scan(two_rounds, samples, (sources, takes_lesser), unroll=2)[0], order)


def _either(takes_lesser: Array, a: Array, b: Array) -> Array:
    return jnp.where(takes_lesser[:, None], jnp.where(a < b, a, b), larger(a, b))


@cache
def _network(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The plan of each pass, and the order of the rows at the end.

    A pass makes two rounds, since memory limits the speed. It has (4, count) rows to read, and
    (3, count) choices of the lesser. Wires that read the same rows are written next to each other,
    while those are in the cache, so the wires move from row to row.
    """
    wires, rounds = np.arange(count), _partners(count)
    row, sources, takes_lesser = wires, [], []
    for first, second in zip_longest(rounds, rounds, fillvalue=wires):
        read = np.array([wires, first, second, first[second]])
        written = np.argsort(read.min(0), stable=True)
        sources.append(row[read[:, written]])
        takes_lesser.append((read[[0, 2, 0]] < read[[1, 3, 2]])[:, written])
        row = np.argsort(written)
    return np.array(sources, np.int32), np.array(takes_lesser), row


def _partners(count: int) -> Iterator[np.ndarray]:
    """Each wire's partner in each round, or itself. The lower wire takes the lesser value."""
    wires = np.arange(count)
    for bits in range(1, max(count - 1, 1).bit_length() + 1):
        for flipped in (2**bits - 1, *(2**bit for bit in reversed(range(bits - 1)))):
            yield np.where(wires ^ flipped < count, wires ^ flipped, wires)
