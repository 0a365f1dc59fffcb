"""Several tables read as one: those of a file, or the parts of a folder."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues.sources.base import (
    MALFORMED,
    Source,
    Span,
    find_column,
    matches,
    name_key,
    split_unit,
    typed,
)
from starclock.catalogues.sources.units import factor
from starclock.errors import StarclockError

_LISTED = 30


class Stack(Source):
    """`tables` in turn, with each column in the first unit declared, and null where one lacks it.

    `listed` also holds the tables that are passed over.
    """

    def __init__(self, tables: Sequence[Source], listed: Sequence[Source] = ()) -> None:
        self._tables, self._listed = tables, listed or tables
        units: dict[str, str] = {}
        for layout in dict.fromkeys(tuple(table.units.items()) for table in tables):
            known = {name_key(name): name for name in units}
            for name, unit in layout:
                first = name if name in units else known.get(name_key(name), name)
                if first not in units:
                    units[first] = unit
                elif not (units[first] or split_unit(first)[1]):
                    units[first] = unit or split_unit(name)[1]
        super().__init__("tables", list(units), units.values())

    def describe(self) -> list[str]:
        lines = [
            line + ("" if table in self._tables else f" (not read: {_some(list(table.units))})")
            for table in self._listed[:_LISTED]
            for line in table.describe()
        ]
        more = len(self._listed) - _LISTED
        return lines + [f"and {more:,} more"] * (more > 0)

    def count(self) -> int:
        return sum(table.count() for table in self._tables)

    def _batches(self, columns: list[str], span: Span) -> Iterator[pa.Table]:
        plans = [{name: self._plan(table, name) for name in columns} for table in self._tables]
        first_row = 0
        for table, plan in zip(self._tables, plans, strict=True):
            start, stop = max(span.start - first_row, 0), min(span.stop - first_row, table.count())
            first_row += table.count()
            own = list(dict.fromkeys(name for name, _ in plan.values() if name))
            if start < stop:
                for raw in table.read(own or list(table.units)[:1], Span(start, stop)):
                    flags = {MALFORMED: raw[MALFORMED]} if MALFORMED in raw.column_names else {}
                    yield pa.table({name: _column(raw, *plan[name]) for name in columns} | flags)

    def _plan(self, table: Source, name: str) -> tuple[str | None, float]:
        """How `table` spells a column, and what its values must be multiplied by."""
        if not (own := find_column([name], table.units)):
            return None, 1
        unit, target = _unit_of(table, own), _unit_of(self, name)
        if size := factor(unit, target):
            return own, size
        raise StarclockError(
            f"column {name} has {f'the unit {unit}' if unit else 'no unit'} in {table.kind} "
            f"{table.name} but {target} in another; give them one unit, or read them apart"
        )


def _unit_of(table: Source, name: str) -> str:
    return table.units[name] or split_unit(name)[1]


def _some(names: list[str]) -> str:
    return ", ".join(names[:8] + ["..."] * (len(names) > 8))


def _column(raw: pa.Table, name: str | None, size: float) -> pa.ChunkedArray | pa.Array:
    if name is None:
        return pa.nulls(len(raw))
    if size == 1:
        return raw[name]
    values = typed(raw[name].cast(pa.string()), pa.float64())
    if values.type == pa.string():
        raise StarclockError(f"column {name} holds text, and its unit differs between the tables")
    return pc.multiply(values, size)


def choose(
    tables: Sequence[Source],
    wanted: frozenset[str],
    name: str | None = None,
    usual_name: str | None = None,
) -> Stack:
    """The tables of a file that have the `wanted` columns; see `open_source`."""
    if not tables:
        raise StarclockError("it holds no table")
    named = [t for t in tables if t.name.casefold() == (name or usual_name or "").casefold()]
    if name and not named:
        names = ", ".join(table.name for table in tables)
        raise StarclockError(f"it has no table named {name}, only {names}")
    best = max(matches(table.units, wanted) for table in named or tables)
    return Stack([t for t in named or tables if matches(t.units, wanted) == best], tables)
