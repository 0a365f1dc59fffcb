"""One table of stars: opening it, checking it, and reading it in batches."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from pathlib import Path

import numpy as np
import pyarrow as pa

from starclock.catalogues import cells, identifiers
from starclock.catalogues.canonical import Converter, Layout, merged
from starclock.catalogues.joins import attach
from starclock.catalogues.mapping import LIMIT_WORD, Mapping
from starclock.catalogues.opened import Opened, with_joined_columns
from starclock.catalogues.request import Request, lacking
from starclock.catalogues.row_files import RowFiles
from starclock.catalogues.sources import reading
from starclock.catalogues.sources.base import Source, Span
from starclock.support.intake import LOWER_LIMIT

log = logging.getLogger("starclock")

type Matches = Sequence[RowFiles]
_ROWS_CHECKED = Span(0, 50_000)


class Reader:
    """Gives canonical stars. A table with joins needs their `matches`, from `write_matches`."""

    def __init__(
        self, source: Path | Source | Opened, request: Request, name: str | None = None
    ) -> None:
        opened = source if isinstance(source, Opened) else Opened(source, request)
        self._where, self.source, self.joins = opened.where, opened.source, opened.joins
        self.request = request = with_joined_columns(request)
        parts = dict(request.parts) or {"": request}
        self._blank = [*lacking(part, opened.units) for part in parts.values() if part.is_optional]
        units, joined = opened.units | dict.fromkeys(self._blank, ""), [t.added for t in self.joins]
        with reading(self._where):
            self.mappings = {clock: Mapping(part, units, *joined) for clock, part in parts.items()}
            self._unread_flags = [*self._find_flag(each) for each in self.mappings.values()]
        self._converters = {
            clock: Converter(name or opened.name, part, self.mappings[clock])
            for clock, part in parts.items()
        }

        needed = [
            n for each in self.mappings.values() for n in each.columns if n not in self._blank
        ]
        needed, self.taken = list(dict.fromkeys(needed)), list[list[str]]()
        """The columns that each join supplies."""
        for table in reversed(self.joins):
            self.taken.insert(0, [name for name in needed if name in table.added])
            needed = list(dict.fromkeys([*(n for n in needed if n not in table.added), table.key]))
        self._own = needed

    @cached_property
    def layout(self) -> Layout:
        """The optional fields that this table has, and the carried columns."""
        first, *_ = mappings = self.mappings.values()
        with reading(self._where):
            kinds = {name: self._kind_of(column) for name, column in first.carried.items()}
        given = (each.request.fields[name] for each in mappings for name in each.fields)
        optional = [field.name for field in given if field.kept == "if_given"]
        for each in mappings:
            if each.sets and each.sets[-1].stands_in:
                optional.append(each.request.intake.measurements[-1].field.name)
        return Layout(list(dict.fromkeys(optional)), kinds)

    def count(self) -> int:
        """The number of rows."""
        with reading(self._where):
            return self.source.count()

    def check(self) -> None:
        """Stop if the first rows show that a column is in another unit than it is taken to be."""
        first, *_ = mappings = self.mappings.values()
        unused = (
            name
            for each in mappings
            for name in each.request.intake.inputs.names
            if name not in each.fields and not each.request.fields[name].derived_from
        )
        if names := ", ".join([*unused, *first.untested]):
            log.warning("%s has no column %s, so that is not used", self._where, names)
        for name in self._unread_flags:
            log.warning("%s: %s is not read as limits, as it is not yes or no", self._where, name)
        sample, column = self._with_blanks(self._sample), first.fields.get("id")
        if column and identifiers.is_rounded(cells.plain(sample[column])).any():
            log.warning("%s: ids in %s lost digits as floats, so are left out", self._where, column)
        with reading(self._where):
            for converter in self._converters.values():
                converter.quantities.check(sample)

    def batches(
        self,
        span: Span = Span(),
        layout: Layout | None = None,
        matches: Matches = (),
        first_row: int = 0,
    ) -> Iterator[pa.Table]:
        """Canonical stars, with the columns of `layout` even if null; at least one batch.

        `span` begins at `first_row` of the catalogue that the `matches` are of.
        """
        layout, row = layout or self.layout, span.start
        first, *_ = self._converters.values()
        with reading(self._where):
            for raw in map(self._with_blanks, self._read(span, matches, first_row)):
                screened = {n: each.screen(raw, layout) for n, each in self._converters.items()}
                columns = merged(screened, self.request) if self.request.parts else screened[""]
                yield first.finish(columns, raw, row, layout)
                row += len(raw)

    def keys(self, span: Span, earlier: Matches, first_row: int) -> Iterator[pa.Array]:
        """The keys of the join that follows those whose matches are `earlier`."""
        key = self.joins[len(earlier)].key
        with reading(self._where):
            for raw in self._read(span, earlier, first_row, only=key):
                yield self.joins[len(earlier)].keys_in(raw[key], key)

    def score(self, joined: pa.Table) -> np.ndarray:
        """Ranks the rows of a joined table: by a measurement, or by the values that they lack."""
        for converter in self._converters.values():
            if (score := converter.score(joined)) is not None:
                return score
        return np.sum([cells.is_blank(cells.plain(c)) for c in joined.columns], axis=0, dtype=float)

    def _with_blanks(self, raw: pa.Table) -> pa.Table:
        for name in dict.fromkeys(self._blank):
            raw = raw.append_column(name, pa.nulls(len(raw), pa.float64()))
        return raw

    def _column(self, name: str, span: Span = Span()) -> Iterator[pa.Array]:
        """One column of whichever table has it, in at least one batch."""
        for table in reversed(self.joins):
            if name in table.added:
                return (found[name].combine_chunks() for _, found in table.scan([name], span))
        tables = _at_least_one(self.source.read([name], span), [name])
        return (cells.plain(table[name]) for table in tables)

    def _kind_of(self, column: str) -> str:
        """How it is carried. Text is read to its end, or until a cell is no number."""
        kind = None
        for batch in self._column(column):
            kind = cells.kind_of(batch) or kind
            if kind == "string" or not cells.is_text(batch):
                break
        return kind or "string"

    def _find_flag(self, mapping: Mapping) -> list[str]:
        """Take a column of yes and no with a telling name for the limits. Returns those left."""
        left = []
        for name in mapping.likely_flags():
            column = next(self._column(name, _ROWS_CHECKED))
            says_so = bool(re.search(LIMIT_WORD, name, re.IGNORECASE))
            if np.isin(cells.flags(column), (0, 1, LOWER_LIMIT)).all() and (
                says_so or cells.has_limit_sign(column).any()
            ):
                mapping.sets[0] = mapping.sets[0]._replace(limit=name)
                return []
            left += [name] * says_so
        return left

    def _read(
        self, span: Span, matches: Matches, first_row: int, only: str = ""
    ) -> Iterator[pa.Table]:
        own = [only] if only in self._own else self._own
        tables = _at_least_one(self.source.read(own, span), own)
        for rows, columns in zip(matches, self.taken, strict=False):
            pairs = zip(rows.beside(tables, first_row), repeat(columns))
            tables = (attach(raw, found, columns) for (raw, found), columns in pairs)
        return tables

    @cached_property
    def _sample(self) -> pa.Table:
        """The first rows of each table, side by side. Checks of columns need no matching."""
        with reading(self._where):
            tables = [next(self._read(_ROWS_CHECKED, (), 0))]
            for table, columns in zip(self.joins, self.taken, strict=True):
                tables.append(next(table.scan(columns, _ROWS_CHECKED))[1])
        rows = np.arange(max(map(len, tables)))
        padded = (table.take(pa.array(rows, mask=rows >= len(table))) for table in tables)
        return pa.table({name: table[name] for table in padded for name in table.column_names})


def write_matches(
    pieces: Callable[[], Iterable[tuple[Reader, Span, int]]], earlier: list[RowFiles], path: Path
) -> None:
    """Match the next join of a catalogue, whose `pieces` are spans with their first row in it."""
    columns: dict[str, None] = {}
    for reader, _, _ in pieces():
        columns |= dict.fromkeys(reader.taken[len(earlier)])
    keys = (*each.keys(span, earlier, first_row) for each, span, first_row in pieces())
    reader.joins[len(earlier)].write_matches(keys, list(columns), reader.score, path)


def _at_least_one(tables: Iterator[pa.Table], columns: list[str]) -> Iterator[pa.Table]:
    first = next(tables, None)
    yield pa.table(dict.fromkeys(columns, pa.array([], pa.string()))) if first is None else first
    yield from tables
