"""From a table's own columns to canonical stars, each with a status."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues import cells
from starclock.catalogues.colours import teff_from
from starclock.catalogues.joins import UNMATCHED
from starclock.catalogues.mapping import Mapping, Request
from starclock.catalogues.schema import LABEL, assemble, encode
from starclock.catalogues.sources.base import MALFORMED
from starclock.catalogues.statuses import first_fault
from starclock.errors import StarclockError
from starclock.support.declarations import Field
from starclock.support.intake import ColumnSet, Sample, Values

_IN_THOUSANDS = ("teff", "age_myr")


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
        self._settings, self._preset, self._intake = request[:3]
        self._fields = [field for field in request.fields.values() if field.name != "id"]

    def convert(self, raw: pa.Table, first_row: int, layout: Layout) -> pa.Table:
        """The canonical stars of `raw`, which begins at `first_row` of its file."""
        stars, malformed = self._values(raw), _marked(raw, MALFORMED)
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
            faults[status] = ~np.all([test.passes(raw) for test in tests], axis=0)

        columns = {n: _to_arrow(stars[n]) for n, *_ in self._intake.columns if n in stars}
        for field in self._fields:
            is_kept = field.kept in ("always", "until_dated") or field.name in layout.optional
            if is_kept and field.name not in columns:
                given = self._labels(raw, field) if field.is_text else _to_arrow(stars[field.name])
                columns[field.name] = given
        columns["status"] = first_fault(len(raw), faults | screened)
        columns |= self._identity(raw, first_row)
        taken = {*self._schema.names, *columns}
        for name, column in self._mapping.carried.items():
            values = cells.as_kind(cells.plain(raw[column]), layout.carried[name])
            columns[f"input_{name}" if name.casefold() in taken else name] = values
        return assemble(self._schema, columns)

    def check(self, raw: pa.Table) -> None:
        """Stop if the first rows show that a column is in another unit than it is taken to be."""
        fields, units = self._mapping.fields, self._mapping.units
        sets = self._mapping.sets
        samples = [Sample(s, units[s.value], *self._measure(raw, s)[:2]) for s in sets]
        self._intake.check(samples)
        teff = self._numbers(raw, fields.get("teff"), thousands=True)
        if np.any(teff > 0) and not np.any(teff > 100):
            peak = np.nanmax(teff)
            raise StarclockError(f"column {fields['teff']} is not in kelvin: it peaks at {peak:g}")
        chance = self._numbers(raw, fields.get("p_member"))
        if len(np.unique(chance[(chance > 1.001) & (chance <= 100)])) > 1 or np.any(chance == 100):
            raise StarclockError(f"column {fields['p_member']} is not a probability from 0 to 1")

    def score(self, joined: pa.Table) -> np.ndarray:
        """Ranks the rows of a joined table, by `badness` or else by the values that they lack."""
        for columns in self._mapping.sets:
            if columns.value in joined.column_names:
                value, error, flag, _ = self._measure(joined, columns)
                return badness(value, error, flag == 1)
        blank = (cells.labels(cells.plain(column)).is_null() for column in joined.columns)
        return np.sum([cells.to_bool(each) for each in blank], axis=0, dtype=float)

    def _values(self, raw: pa.Table) -> Values:
        stars = Values(len(raw), {})
        for field in self._fields:
            if (column := self._mapping.fields.get(field.name)) and not field.is_text:
                values = stars[field.name] = self._numbers(raw, column, field.name in _IN_THOUSANDS)
                if field.possible:
                    low, high = field.possible
                    values[(values < low) | (values > high * 1.001)] = np.nan
        if self._settings.colour and "colour" in stars:
            excess = np.nan_to_num(stars["reddening"], nan=self._settings.reddening)
            estimate = teff_from(self._settings.colour, stars["colour"] - excess)
            stars["teff_from_colour"] = ~(stars["teff"] > 0) & ~np.isnan(estimate)
            stars["teff"] = np.where(stars["teff_from_colour"], estimate, stars["teff"])
        if measurement := self._intake.measurement:
            best, *others = (self._measure(raw, columns) for columns in self._mapping.sets)
            for other in others:
                best = [np.where(np.isnan(best[0]), b, a) for a, b in zip(best, other, strict=True)]
            names = (*measurement.names, f"{measurement.field.name}_corrected")
            stars.update(zip(names, best, strict=True))
        return stars

    def _numbers(self, raw: pa.Table, column: str | None, thousands: bool = False) -> np.ndarray:
        """A column as floats, NaN for null markers and if there is no such column."""
        if column not in raw.column_names:
            return np.full(len(raw), np.nan)
        values = cells.numbers(cells.plain(raw[column]), thousands=thousands)
        for marker in (*self._preset.null_values, *self._settings.null_values):
            values[np.abs(values - marker) <= 1e-6 * abs(marker)] = np.nan
        return values

    def _measure(self, raw: pa.Table, columns: ColumnSet) -> list[np.ndarray]:
        """The value, the error, the limit flag and `is_corrected` of one set of columns."""

        def converted(column: str | None) -> np.ndarray:
            values, measurement = self._numbers(raw, column), self._intake.measurement
            size = column and measurement and measurement.size_of(self._mapping.units[column])
            return values * size if size and size != 1 else values

        value, error, flag = converted(columns.value), converted(columns.error), np.zeros(len(raw))
        if columns.upper_error:
            upper = converted(columns.upper_error)
            error = (np.fmin(error, upper) + np.fmax(error, upper)) / 2
        if columns.limit in raw.column_names:
            flag = cells.flags(cells.plain(raw[columns.limit]))
        flag[cells.has_limit_sign(cells.plain(raw[columns.value]))] = 1
        if self._preset.no_value_flag is not None:
            value[flag == self._preset.no_value_flag] = np.nan
        if self._preset.zero_error_is_missing:
            error[error == 0] = np.nan
        return [value, error, flag, np.broadcast_to(columns.is_corrected, len(raw))]

    def _column_of(self, field: Field) -> str:
        columns = map(self._mapping.fields.get, (field.name, *field.derived_from))
        return next(filter(None, columns))

    def _labels(self, raw: pa.Table, field: Field) -> pa.Array:
        column = self._mapping.fields.get(field.name)
        return cells.labels(cells.plain(raw[column])) if column else pa.nulls(len(raw), LABEL)

    def _identity(self, raw: pa.Table, first_row: int) -> dict[str, pa.Array]:
        rows = pa.array(np.arange(first_row, first_row + len(raw)))
        column = self._mapping.fields.get("id")
        ids = cells.names(cells.plain(raw[column])) if column else None
        if ids is None or ids.null_count:
            made = pc.binary_join_element_wise(self._name, rows.cast(pa.string()), ":")
            ids = made if ids is None else pc.coalesce(ids, made)
        source = encode(np.zeros(len(raw), np.int32), [self._name])
        return {"id": ids, "source_file": source, "source_row": rows}


def _to_arrow(values: np.ndarray) -> pa.Array:
    return pa.array(values) if values.dtype == bool else cells.nullable(values)


def _marked(raw: pa.Table, column: str) -> np.ndarray:
    """A boolean column that the source may have added."""
    return cells.to_bool(raw[column]) if column in raw.column_names else np.zeros(len(raw), bool)
