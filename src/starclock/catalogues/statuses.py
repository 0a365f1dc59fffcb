"""The `status` column, and the statuses that a row can get whatever the clock."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from starclock.catalogues.schema import encode
from starclock.support.declarations import Status

ROW_STATUSES = {
    "ok": Status("The star has an age or a limit."),
    "malformed_row": Status(
        "The row has more cells than the header, or is cut short.",
        "Look for a stray separator or quote in it.",
    ),
    "unmatched": Status(
        "The joined table, which holds a value that it needs, has no row with its key.",
        "Check that both tables spell the key alike.",
    ),
    "filtered": Status("It fails a test under `keep`.", "Loosen the test if you want these rows."),
    "bad_quality": Status(
        "It fails the survey's own quality flags.",
        "To date these anyway, copy the preset and change `quality`.",
    ),
    "repeat": Status(
        "Another row of the same id was dated, by the rule under `repeats`.", "Use that row."
    ),
}


def first_fault(count: int, faults: dict[str, np.ndarray]) -> pa.Array:
    """The status of each of `count` rows: the first of `faults` that it has, or `ok`."""
    codes = np.zeros(count, np.int32)
    for code, has_it in reversed(list(enumerate(faults.values(), 1))):
        codes[has_it] = code
    return encode(codes, ["ok", *faults])


def decode(column: pa.ChunkedArray) -> tuple[np.ndarray, list[str]]:
    """The arguments of `encode` that give a column of labels; -1 stands for null."""
    array = column.combine_chunks()
    return array.indices.fill_null(-1).to_numpy(), array.dictionary.to_pylist()


def is_ok(table: pa.Table, column: str = "status") -> np.ndarray:
    """Which rows have no fault."""
    codes, words = decode(table[column])
    return codes == [*words, "ok"].index("ok")


def with_faults(table: pa.Table, faults: dict[str, np.ndarray], column: str = "status") -> pa.Array:
    """The table's statuses, with further `faults` of rows that were `ok`."""
    codes, words = decode(table[column])
    for name, has_it in faults.items():
        words = list(dict.fromkeys([*words, name]))
        codes = np.where(has_it, words.index(name), codes)
    return encode(codes, words)


def best_of(statuses: list[pa.Array]) -> pa.Array:
    """By several clocks: `ok` if any says so, or else the first reason that is no missing value."""
    words = list(dict.fromkeys(word for each in statuses for word in each.dictionary.to_pylist()))
    rank = np.array([(word != "ok") + word.startswith("missing_") for word in words], np.int8)
    best, *others = (
        np.array([*map(words.index, each.dictionary.to_pylist())])[each.indices.to_numpy()]
        for each in statuses
    )
    for other in others:
        best = np.where(rank[other] < rank[best], other, best)
    return encode(best, words)


def counting(tables: Iterable[pa.Table], counts: Counter[str]) -> Iterator[pa.Table]:
    """Pass `tables` on, adding their statuses to `counts`."""
    for table in tables:
        codes, words = decode(table["status"])
        counts += Counter(dict(zip(words, np.bincount(codes).tolist(), strict=False)))
        yield table
        del table  # or it would stay in memory while the next is made


def describe_counts(counts: Counter[str]) -> str:
    """'1,000 rows: 75 ok, 925 giant'."""
    ranked = sorted(counts.most_common(), key=lambda pair: pair[0] != "ok")
    parts = ", ".join(f"{count:,} {status}" for status, count in ranked)
    return f"{counts.total():,} rows: {parts or 'none to date'}"
