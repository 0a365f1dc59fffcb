"""Finding keys in a table that is too large to hold."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

CHUNK_ROWS = 1_000_000
"""Keys looked up in one pass over the other table, and rows of it that are searched at once."""


def chunks(tables: Iterable[pa.Table]) -> Iterator[list[pa.Table]]:
    """`tables`, gathered until they reach `CHUNK_ROWS`."""
    held: list[pa.Table] = []
    for table in tables:
        held.append(table)
        if sum(map(len, held)) >= CHUNK_ROWS:
            yield held
            held = []
    if held:
        yield held


def matching(keys: pa.Array, tables: Iterable[pa.Table], column: str) -> pa.Table:
    """The rows of at least one table whose `column` is among the distinct `keys`, in order.

    In the result, `column` holds each row's index in `keys`.
    """
    found = []
    for chunk in chunks(tables):
        table = pa.concat_tables(chunk)
        index = pc.index_in(table[column], keys, skip_nulls=True)
        table = table.set_column(table.column_names.index(column), column, index)
        found.append(table.filter(index.is_valid()))
    return pa.concat_tables(found)


def lowest(index: np.ndarray, score: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` keys, its first row with the lowest score, or -1 if it has none."""
    least = np.full(count, np.inf)
    np.minimum.at(least, index, score)
    rows = np.flatnonzero(score == least[index])[::-1]
    best = np.full(count, -1)
    best[index[rows]] = rows
    return best
