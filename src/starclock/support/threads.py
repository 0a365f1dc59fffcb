"""Spreading over threads the work that cannot be cut into jobs."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import pyarrow as pa

_MAX_THREADS = 8


def map_in_threads[S, T](function: Callable[[S], T], items: Iterable[S]) -> Iterator[T]:
    """`map`, on as many threads as pyarrow may use, with one item in memory for each."""
    threads = min(pa.cpu_count(), _MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[T]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) >= threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def made_ahead[T](items: Iterable[T]) -> Iterator[T]:
    """`items`, none of which is None, with the next being made on another thread."""
    stream = iter(items)
    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(next, stream, None)
        while (item := following.result()) is not None:
            following = pool.submit(next, stream, None)
            yield item
