"""The numbers of each field, in its own unit, from a table's columns."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from starclock.catalogues import cells, numerals
from starclock.catalogues.colours import teff_from
from starclock.catalogues.mapping import Mapping
from starclock.catalogues.request import Request
from starclock.errors import StarclockError
from starclock.support.declarations import Field
from starclock.support.intake import LOWER_LIMIT, ColumnSet, Sample, Values

_IN_THOUSANDS = ("teff", "age_myr", "age_myr_lo", "age_myr_hi")
_IN_WORDS: dict[str, Callable[[pa.Array], np.ndarray]] = {
    "ra": partial(numerals.degrees, is_in_hours=True),
    "dec": partial(numerals.degrees, is_in_hours=False),
}
"""How the cells of some fields are read if they are no numbers."""


class Quantities:
    """Reads the fields of a request, other than text, from the columns of a mapping."""

    def __init__(self, request: Request, mapping: Mapping) -> None:
        self._request, self._mapping = request, mapping
        numeric = {n: f for n, f in request.fields.items() if n != "id" and not f.is_text}
        self._fields = {numeric[n]: column for n, column in mapping.fields.items() if n in numeric}
        self._errors_in_cells = {
            name: mapping.fields[field.error_of]
            for name, field in numeric.items()
            if name not in mapping.fields and field.error_of in mapping.fields
        }

    def values(self, raw: pa.Table, optional: Collection[str] = ()) -> Values:
        """Those of each field that has a column, and of a stand-in that is among `optional`."""
        stars, (settings, _, intake, *_) = Values(len(raw), {}), self._request
        for field in self._fields:
            values = stars[field.name] = self._field(raw, field)
            if field.possible:
                values[~_is_possible(values, field.possible)] = np.nan
        for name, column in self._errors_in_cells.items():
            if (errors := self._numbers(raw, column)[1]) is not None:
                stars[name] = errors
        if settings.colour and "colour" in stars:
            excess = np.nan_to_num(stars["reddening"], nan=settings.reddening)
            estimate = teff_from(settings.colour, stars["colour"] - excess)
            stars["teff_from_colour"] = ~(stars["teff"] > 0) & ~np.isnan(estimate)
            stars["teff"] = np.where(stars["teff_from_colour"], estimate, stars["teff"])
        for stands_in, measurement in enumerate(intake.measurements):
            sets = [each for each in self._mapping.sets if each.stands_in == stands_in]
            if not sets and stands_in and measurement.field.name not in optional:
                continue
            best, *others = (self.measure(raw, columns) for columns in sets or [ColumnSet("")])
            for other in others:
                best = [np.where(np.isnan(best[0]), b, a) for a, b in zip(best, other, strict=True)]
            names = (*measurement.names, f"{measurement.field.name}_corrected")
            stars.update(zip(names, best, strict=True))
        return stars

    def measure(self, raw: pa.Table, columns: ColumnSet) -> list[np.ndarray]:
        """The value, the error, the limit flag and `is_corrected` of one set of columns."""
        (value, beside), (error, _) = (self._numbers(raw, name) for name in columns[:2])
        error = error if beside is None else np.where(np.isnan(error), beside, error)
        flag, preset = np.zeros(len(raw)), self._request.preset
        if not columns.value:
            return [value, error, flag, np.broadcast_to(columns.is_corrected, len(raw))]
        if columns.upper_error:
            upper, _ = self._numbers(raw, columns.upper_error)
            error = (np.fmin(error, upper) + np.fmax(error, upper)) / 2
        if columns.limit in raw.column_names:
            flag = cells.flags(cells.plain(raw[columns.limit]))
        flag[cells.has_limit_sign(given := cells.plain(raw[columns.value]))] = 1
        if (lower := cells.lower_limits(given)) is not None:
            rows = np.flatnonzero(~np.isnan(lower))
            value[rows], flag[rows] = (
                lower[rows] * (self._mapping.sizes.get(columns.value) or 1),
                LOWER_LIMIT,
            )
        if preset.no_value_flag is not None:
            value[flag == preset.no_value_flag] = np.nan
        if preset.zero_error_is_missing:
            error[error == 0] = np.nan
        return [value, error, flag, np.broadcast_to(columns.is_corrected, len(raw))]

    def check(self, raw: pa.Table) -> None:
        """Stop if the first rows show that a column cannot be read, or is in another unit."""
        for field, column in self._fields.items():
            _check_readable(raw, column, values := self._field(raw, field))
            _check_scale(field, column, np.unique(values[~np.isnan(values)]))
        sets, units = self._mapping.sets, self._mapping.units
        for column in filter(None, (name for each in sets for name in each[:3])):
            if cells.lower_limits(cells.plain(raw[column])) is None:
                _check_readable(raw, column, self._numbers(raw, column)[0])
        samples = [Sample(s, units.get(s.value, ""), *self.measure(raw, s)[:2]) for s in sets]
        self._request.intake.check(samples)

    def _field(self, raw: pa.Table, field: Field) -> np.ndarray:
        column = self._fields[field]
        values: np.ndarray = self._numbers(raw, column, field.name in _IN_THOUSANDS)[0]
        in_words = cells.yes_or_no if field.is_flag else _IN_WORDS.get(field.name)
        if in_words and cells.is_text(text := cells.plain(raw[column])):
            rows = np.flatnonzero(np.isnan(values))
            values[rows] = in_words(text.take(rows))
        return values

    def _numbers(self, raw: pa.Table, column: str | None, thousands: bool = False) -> list[Any]:
        """A column as floats, and the errors in its cells or None, in their field's unit.

        They are NaN for null markers, and if there is no such column.
        """
        if not column or column not in raw.column_names:
            return [np.full(len(raw), np.nan), None]
        values, errors = cells.with_errors(cells.plain(raw[column]), thousands)
        cells.clear(values, self._request.null_values)
        if (size := self._mapping.sizes.get(column) or 1) != 1:
            return [values * size, None if errors is None else errors * size]
        return [values, errors]


def _is_possible(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return (values >= limits[0]) & (values <= limits[1] * 1.001)


def _check_readable(raw: pa.Table, column: str, values: np.ndarray) -> None:
    if np.isnan(values).all():
        given = cells.plain(raw[column])
        for word in given.filter(~cells.is_blank(given) & np.isnan(cells.numbers(given)))[:1]:
            raise StarclockError(
                f"column {column} holds no number, but text like {str(word)[:30]!r}; correct it, "
                "or name another under columns"
            )


def _check_scale(field: Field, column: str, distinct: np.ndarray) -> None:
    if field.name == "teff" and np.any(distinct > 0) and distinct[-1] <= 100:
        raise StarclockError(f"column {column} is not in kelvin: it peaks at {distinct[-1]:g}")
    percentages = distinct[(distinct > 1.001) & (distinct <= 100)]
    if field.name == "p_member" and (len(percentages) > 1 or 100 in percentages):
        raise StarclockError(f"column {column} is not a probability from 0 to 1")
    if field.possible and len(distinct) > 2 and not _is_possible(distinct, field.possible).any():
        raise StarclockError(
            f"column {column} runs from {distinct[0]:g} to {distinct[-1]:g}, but {field.name} "
            f"lies between {field.possible[0]} and {field.possible[1]}"
        )
