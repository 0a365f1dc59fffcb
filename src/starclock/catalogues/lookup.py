"""Finding keys in a table that is too large to hold."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

CHUNK_ROWS = 1_000_000
"""Keys looked up in one pass over the other table."""
_SIEVE_BITS, _HASHED_BYTES = 24, 32
_LAST_BYTES = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)], np.uint64)


def chunks(tables: Iterable[pa.Table], times: int = 1) -> Iterator[list[pa.Table]]:
    """`tables`, gathered until they reach `times` `CHUNK_ROWS`."""
    held: list[pa.Table] = []
    for table in tables:
        held.append(table)
        if sum(map(len, held)) >= times * CHUNK_ROWS:
            yield held
            held = []
    if held:
        yield held


def matching(keys: pa.Array, tables: Iterable[pa.Table], column: str) -> pa.Table:
    """The rows of at least one table whose `column` is among the distinct `keys`, in order.

    In the result, `column` holds each row's index in `keys`.
    """
    # A sieve of hashes drops most rows at a fraction of the cost of looking them up.
    sieve = np.zeros(1 << _SIEVE_BITS, bool)
    sieve[_holes(keys)] = True
    sifted = (table.filter(sieve[_holes(table[column].combine_chunks())]) for table in tables)
    found = []
    for chunk in chunks(sifted, 2):
        table = pa.concat_tables(chunk)
        index = pc.index_in(table[column], keys, skip_nulls=True)
        table = table.set_column(table.column_names.index(column), column, index)
        found.append(table.filter(index.is_valid()))
    return pa.concat_tables(found)


def _holes(text: pa.Array) -> np.ndarray:
    return (hashes(text) >> np.uint64(64 - _SIEVE_BITS)).view(np.intp)


def hashes(text: pa.Array) -> np.ndarray:
    """64 bits from the last `_HASHED_BYTES` of each string. pyarrow offers no hash."""
    if not len(text):
        return np.zeros(0, np.uint64)
    offsets = np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)
    characters = np.frombuffer(text.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    padded = np.concatenate([np.zeros(_HASHED_BYTES, np.uint8), characters])
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)
    lengths, ends = np.diff(offsets), (offsets[1:] - offsets[0]).astype(np.intp)
    total = np.zeros(len(text), np.uint64)
    for back in range(8, min(lengths.max(), _HASHED_BYTES) + 8, 8):
        word = words[_HASHED_BYTES - back :][ends]
        if lengths.min() < back:  # keep only the string's own bytes
            word &= _LAST_BYTES.take(lengths - (back - 8), mode="clip")
        word ^= word >> np.uint64(29)
        total += word * np.uint64(0x9E3779B97F4A7C15 * (back + 1) % 2**64)
    return total


def lowest(index: np.ndarray, score: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` keys, its first row with the lowest score, or -1 if it has none."""
    least = np.full(count, np.inf)
    np.minimum.at(least, index, score)
    rows = np.flatnonzero(score == least[index])[::-1]
    best = np.full(count, -1)
    best[index[rows]] = rows
    return best
