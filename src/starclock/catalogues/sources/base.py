"""What every kind of table offers: its columns, its length, and any span of its rows."""

import re
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues import cells
from starclock.errors import StarclockError

BATCH_ROWS = 256_000
MALFORMED = "__malformed__"
"""A boolean column that a source adds to a batch in which some rows could not be split."""
CUT_SHORT = "the file is cut short"

_MASK = ".mask"
"""astropy saves the mask of a column `x` as a column `x.mask`."""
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

    def __init__(
        self, kind: str, names: Sequence[str], units: Iterable[str], name: str = ""
    ) -> None:
        self.kind, self.name, self._times = kind, name, Counter(names)
        added = {MALFORMED, *(name + _MASK for name in names)}
        self.units = {n: unit for n, unit in zip(names, units, strict=True) if n not in added}
        """The declared unit of each column, or '', in the table's order."""

    @abstractmethod
    def count(self) -> int:
        """The number of rows."""

    def describe(self) -> list[str]:
        """The format and the tables, in a line each."""
        title = f"{self.kind} {self.name}".strip()
        return [f"{title}: {self.count():,} rows, {len(self.units)} columns"]

    def span(self, start: int, stop: int) -> Span:
        """What `read` needs to find these rows. Call `count` first."""
        return Span(start, stop)

    def read(self, columns: list[str], span: Span) -> Iterator[pa.Table]:
        """The rows of `span`, in order, with one value a cell, and null where it is masked."""
        for name in columns:
            if self._times[name] > 1:
                raise StarclockError(f"two columns are named {name}")
        added = [n for n in (*(name + _MASK for name in columns), MALFORMED) if n in self._times]
        for table in self._batches([*columns, *added], span):
            kept = [*columns, *{MALFORMED}.intersection(table.column_names)]
            yield pa.table({name: _values(table, name) for name in kept})

    @abstractmethod
    def _batches(self, columns: list[str], span: Span) -> Iterator[pa.Table]:
        """The rows of `span` as they are stored, with at least these columns."""


def _values(table: pa.Table, name: str) -> pa.ChunkedArray:
    values = table[name]
    if pa.types.is_fixed_size_list(values.type) and values.type.list_size == 1:
        values = pc.list_element(values, 0)
    if pa.types.is_nested(values.type):
        raise holds_arrays(name)
    if name + _MASK not in table.column_names:
        return values
    is_masked = cells.flags(cells.plain(_values(table, name + _MASK))) == 1
    return pc.if_else(is_masked, None, values)


def holds_arrays(name: str) -> StarclockError:
    """The refusal of a vector or nested column."""
    return StarclockError(f"column {name} holds arrays, not one value a row")


def typed(text: pa.Array, kind: pa.DataType, *nulls: str) -> pa.Array:
    """Text as the type that its file declares, or still as text if some cell is not of it."""
    text = _without(pc.ascii_trim_whitespace(text), ["", *nulls])
    if kind == text.type:
        return text
    try:
        values = pc.ascii_ltrim(text, "+").cast(kind)
    except pa.ArrowInvalid:
        return text
    for null in nulls:  # a null of -99 may be written -99.0
        with suppress(pa.ArrowInvalid):
            values = _without(values, pa.array([null]).cast(kind))
    return values


def _without(values: pa.Array, nulls: Iterable) -> pa.Array:
    return pc.if_else(pc.is_in(values, pa.array(nulls, values.type)), None, values)


def cause_of(error: Exception) -> str:
    """A library's error in one short line."""
    words = (getattr(error, "strerror", None) or str(error)).split()
    return "".join(filter(str.isprintable, " ".join(words)[:160])) or type(error).__name__


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Around a library's parser, which may warn of anything and raise anything."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except StarclockError:
        raise
    except Exception as error:
        raise StarclockError(f"{CUT_SHORT} or is not valid {kind} ({cause_of(error)})") from error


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
