"""From a table's own columns to canonical stars, each with a status."""

from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues import arrays, cells, identifiers
from starclock.catalogues.joins import UNMATCHED
from starclock.catalogues.mapping import Mapping
from starclock.catalogues.quantities import Quantities
from starclock.catalogues.request import Request
from starclock.catalogues.schema import LABEL, assemble, encode
from starclock.catalogues.sources.base import MALFORMED
from starclock.catalogues.statuses import best_of, first_fault
from starclock.support.declarations import Field


class Layout(NamedTuple):
    """The columns that the files of a catalogue have between them, beyond those all have."""

    optional: list[str]
    carried: dict[str, str]


def badness(value: np.ndarray, error: np.ndarray, is_limit: np.ndarray) -> np.ndarray:
    """Ranks measurements: detections by error, those with no error, limits by depth, no value."""
    score = np.where(is_limit, 2e4 + value, np.where(error >= 0, error, 1e4))
    return np.where(np.isnan(value), 1e9, score)


class Converter:
    """Turns batches of the table `name` into canonical stars."""

    def __init__(self, name: str, request: Request, mapping: Mapping) -> None:
        self._name, self._mapping, self._schema = name, mapping, request.schema
        self._intake, self.quantities = request.intake, Quantities(request, mapping)
        self._markers = request.null_values
        self._fields = [field for field in request.fields.values() if field.name != "id"]

    def screen(self, raw: pa.Table, layout: Layout) -> dict[str, pa.Array]:
        """The columns of the clock's fields, and the status."""
        stars, malformed = self.quantities.values(raw, layout.optional), _marked(raw, MALFORMED)
        needed = {f.name: self._column_of(f) for f in self._fields if f.required}
        if measurement := self._intake.measurement:
            needed[measurement.field.name] = self._mapping.sets[0].value
        for name in needed.keys() & stars.keys():
            stars[name][malformed] = np.nan
        screened = self._intake.screen(stars)
        unmatched = np.zeros(len(raw), bool)
        for name, column in needed.items():
            if UNMATCHED + column in raw.column_names:
                unmatched |= np.isnan(stars[name]) & _marked(raw, UNMATCHED + column)
        faults = {"malformed_row": malformed, "unmatched": unmatched}
        for status, tests in self._mapping.tests.items():
            faults[status] = ~np.all([test.passes(raw, self._markers) for test in tests], axis=0)

        columns = {n: _to_arrow(stars[n]) for n, *_ in self._intake.columns if n in stars}
        for field in self._fields:
            is_kept = field.kept in ("always", "until_dated") or field.name in layout.optional
            if is_kept and field.name not in columns:
                given = self._labels(raw, field) if field.is_text else _to_arrow(stars[field.name])
                columns[field.name] = given
        columns["status"] = first_fault(len(raw), faults | screened)
        return columns

    def finish(self, columns: dict, raw: pa.Table, first_row: int, layout: Layout) -> pa.Table:
        """Canonical stars, from the screened `columns` of `raw`, which begins at `first_row`."""
        columns |= self._identity(raw, first_row)
        taken = {*self._schema.names, *columns}
        for name, column in self._mapping.carried.items():
            values = cells.as_kind(cells.plain(raw[column]), layout.carried[name])
            while name.casefold() in taken or name in columns:
                name = f"input_{name}"
            columns[name] = values
        return assemble(self._schema, columns)

    def score(self, joined: pa.Table) -> np.ndarray | None:
        """The `badness` of the rows of a joined table, if it has the measurement."""
        for columns in self._mapping.sets:
            if columns.value in joined.column_names:
                value, error, flag, _ = self.quantities.measure(joined, columns)
                return badness(value, error, flag == 1)
        return None

    def _column_of(self, field: Field) -> str:
        columns = map(self._mapping.fields.get, (field.name, *field.derived_from))
        return next(filter(None, columns))

    def _labels(self, raw: pa.Table, field: Field) -> pa.Array:
        column = self._mapping.fields.get(field.name)
        return cells.labels(cells.plain(raw[column])) if column else pa.nulls(len(raw), LABEL)

    def _identity(self, raw: pa.Table, first_row: int) -> dict[str, pa.Array]:
        rows = pa.array(np.arange(first_row, first_row + len(raw)))
        column = self._mapping.fields.get("id")
        ids = identifiers.ids(cells.plain(raw[column]), self._markers) if column else None
        if ids is None or ids.null_count:
            made = pc.binary_join_element_wise(self._name, rows.cast(pa.string()), ":")
            ids = made if ids is None else pc.coalesce(ids, made)
        source = encode(np.zeros(len(raw), np.int32), [self._name])
        return {"id": ids, "source_file": source, "source_row": rows}


def merged(screened: dict[str, dict[str, pa.Array]], request: Request) -> dict[str, pa.Array]:
    """The columns that several clocks have screened, as one set."""
    columns = {**each for each in reversed(screened.values())}
    for clock, part in request.parts:
        own, measurement = screened[clock], part.intake.measurement
        columns |= {name: own[name] for name in (measurement.names if measurement else ())}
        # Each clock puts the temperature of a colour on its own scale.
        differing = ["status", "error_assumed", *["teff"] * ("teff_from_colour" in own)]
        columns |= {f"{clock}_{name}": own[name] for name in differing if name in own}
    if assumed := [own["error_assumed"] for own in screened.values() if "error_assumed" in own]:
        columns["error_assumed"] = reduce(pc.or_, assumed)
    return columns | {"status": best_of([own["status"] for own in screened.values()])}


def _to_arrow(values: np.ndarray) -> pa.Array:
    return pa.array(values) if values.dtype == bool else arrays.nullable(values)


def _marked(raw: pa.Table, column: str) -> np.ndarray:
    """A boolean column that the source may have added."""
    return arrays.to_bool(raw[column]) if column in raw.column_names else np.zeros(len(raw), bool)
