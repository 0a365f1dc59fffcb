"""Spreading over threads the work that cannot be cut into jobs."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat, takewhile

import pyarrow as pa

_MAX_THREADS = 8


def map_in_threads[S, T](function: Callable[[S], T], items: Iterable[S]) -> Iterator[T]:
    """`map`, on as many threads as pyarrow may use, with one item in memory for each."""
    with ThreadPoolExecutor(threads := min(pa.cpu_count(), _MAX_THREADS)) as pool:
        yield from pool.map(function, items, buffersize=threads)


def made_ahead[T](items: Iterable[T]) -> Iterator[T]:
    """`items`, none of which is None, with the next being made on any other core."""
    if pa.cpu_count() == 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        made = pool.map(next, repeat(iter(items)), repeat(None), buffersize=1)
        yield from takewhile(lambda item: item is not None, made)
