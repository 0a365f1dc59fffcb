"""What every kind of table offers: its columns, its length, and any span of its rows."""

import gzip
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from starclock.errors import StarclockError

BATCH_ROWS = 256_000
MALFORMED = "__malformed__"
"""A boolean column that a source adds to a batch in which some rows could not be split."""

_UNIT_IN_NAME = re.compile(r"(.+?)\s+[(\[](.+)[)\]]")


class Span(NamedTuple):
    """Rows `start` to `stop` of a table."""

    start: int = 0
    stop: int = 2**62
    byte: int = 0
    byte_row: int = 0
    """In a text file: where a row at or before `start` begins, and its number."""


class Source(ABC):
    """A table that is read in batches."""

    units: dict[str, str]
    """The declared unit of each column, or '', in the table's order."""

    @abstractmethod
    def count(self) -> int:
        """The number of rows."""

    def describe(self) -> list[str]:
        """The format and the tables, in a line each."""
        return [f"{self.count():,} rows"]

    def span(self, start: int, stop: int) -> Span:
        """What `read` needs to find these rows. Call `count` first."""
        return Span(start, stop)

    @abstractmethod
    def read(self, columns: list[str], span: Span) -> Iterator[pa.Table]:
        """The rows of `span`, in order."""


def name_key(name: str) -> str:
    """A column's name without letter case, padding or a unit in brackets; `a b` is `a_b`."""
    return "_".join(split_unit(name)[0].casefold().split())


def split_unit(name: str) -> tuple[str, str]:
    """'Teff (K)' as ('Teff', 'K')."""
    match = _UNIT_IN_NAME.fullmatch(name.strip())
    return (match[1], match[2]) if match else (name.strip(), "")


def find_column(candidates: Iterable[str | None], columns: Collection[str]) -> str | None:
    """The column for the first candidate that has one, in any letter case."""
    for name in filter(None, candidates):
        if name in columns:
            return name
        found = [column for column in columns if name_key(column) == name_key(name)]
        if len(found) > 1:
            raise StarclockError(f"{name} could be {' or '.join(found)}; name one under columns")
        if found:
            return found[0]
    return None


def matches(names: Iterable[str], wanted: frozenset[str]) -> int:
    """How many of the `name_key`s in `wanted` are among `names`."""
    return len(wanted & set(map(name_key, names)))


def within(tables: Iterable[pa.Table], first_row: int, span: Span) -> Iterator[pa.Table]:
    """The part of `tables`, which begin at `first_row`, that lies in `span`."""
    for table in tables:
        start, stop = max(span.start - first_row, 0), min(span.stop - first_row, len(table))
        for offset in range(start, stop, BATCH_ROWS):
            yield table.slice(offset, min(BATCH_ROWS, stop - offset))
        first_row += len(table)
        if first_row >= span.stop:
            return


def is_gzip(path: Path) -> bool:
    """Whether the file is compressed with gzip."""
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def open_bytes(path: Path) -> BufferedIOBase:
    """The file's bytes, decompressed."""
    return gzip.open(path) if is_gzip(path) else path.open("rb")
