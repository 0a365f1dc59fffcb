"""From a table's own columns to canonical stars, each with a status."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues import carried, cells
from starclock.catalogues.colours import teff_from
from starclock.catalogues.mapping import Mapping, milliangstroms_in
from starclock.catalogues.schema import LABEL, STARS, assemble, encode
from starclock.catalogues.settings import Measurement, Preset, ReadSettings
from starclock.catalogues.sources.base import MALFORMED
from starclock.catalogues.sources.joined import UNMATCHED
from starclock.catalogues.statuses import STATUSES

TEFF_RANGE = (3000.0, 6500.0)
LIEW_RANGE = (-300.0, 800.0)
MAX_LIEW_ERR, MAX_TEFF_ERR = 300.0, 1000.0

_POSSIBLE = {
    "ra": (-360, 360),
    "dec": (-90, 90),
    "logg": (-1.5, 9),
    "gamma": (0, 2),
    "feh": (-8, 3),
    "p_member": (0, 1),
    "colour": (-2, 9.9),
    "reddening": (-1, 9.9),
}
"""A value outside these ranges can only be a null marker such as -999."""
_LABELS = ("group", "caution")


class Layout(NamedTuple):
    """The columns that the files of a catalogue have between them, beyond those all have."""

    optional: list[str]
    carried: dict[str, carried.Kind]


class Lithium(NamedTuple):
    """Equivalent widths in mÅ."""

    value: np.ndarray
    error: np.ndarray
    flag: np.ndarray
    """1 for an upper limit, 0 for a detection."""
    blend: np.ndarray
    """What the iron line adds to `value`."""


def badness(liew: np.ndarray, error: np.ndarray, is_limit: np.ndarray) -> np.ndarray:
    """Ranks measurements: detections by error, those with no error, limits by depth, no value."""
    score = np.where(is_limit, 2e4 + liew, np.where(error >= 0, error, 1e4))
    return np.where(np.isnan(liew), 1e9, score)


@dataclass(frozen=True)
class Converter:
    """Turns batches of one table into canonical stars."""

    name: str
    settings: ReadSettings
    preset: Preset
    mapping: Mapping
    teff_range: tuple[float, float]

    def numbers(self, raw: pa.Table, column: str | None, *, thousands: bool = False) -> np.ndarray:
        """A column as floats, NaN for null markers and if there is no such column."""
        if column not in raw.column_names:
            return np.full(len(raw), np.nan)
        values = cells.numbers(cells.plain(raw[column]), thousands=thousands)
        for marker in (*self.preset.null_values, *self.settings.null_values):
            values[np.abs(values - marker) <= 1e-6 * abs(marker)] = np.nan
        return values

    def field(self, raw: pa.Table, field: str) -> np.ndarray:
        """A numeric field."""
        column = self.mapping.fields.get(field)
        values = self.numbers(raw, column, thousands=field in ("teff", "age_myr"))
        if column and field in _POSSIBLE:
            low, high = _POSSIBLE[field]
            values[(values < low) | (values > high * 1.001)] = np.nan
        return values

    def measurement(self, raw: pa.Table, columns: Measurement) -> Lithium:
        """One of the table's sets of equivalent widths."""

        def widths(column: str | None) -> np.ndarray:
            size = milliangstroms_in(self.mapping.liew_units.get(column or "", "mA"))
            return self.numbers(raw, column) if size == 1 else self.numbers(raw, column) * size

        value, error, flag = widths(columns.liew), widths(columns.liew_err), np.zeros(len(raw))
        if columns.liew_err_upper:
            upper = widths(columns.liew_err_upper)
            error = (np.fmin(error, upper) + np.fmax(error, upper)) / 2
        if columns.liew_is_limit in raw.column_names:
            flag = cells.flags(cells.plain(raw[columns.liew_is_limit]))
        flag[cells.has_limit_sign(cells.plain(raw[columns.liew]))] = 1
        if self.preset.no_value_flag is not None:
            value[flag == self.preset.no_value_flag] = np.nan
        if self.preset.zero_error_is_missing:
            error[error == 0] = np.nan
        blend = np.broadcast_to(0.0 if columns.deblended else self.settings.fe_blend, len(raw))
        return Lithium(value, error, flag, blend)

    def score(self, joined: pa.Table) -> np.ndarray:
        """Ranks the rows of a joined table, by `badness` or else by the values that they lack."""
        for columns in self.mapping.measurements:
            if columns.liew in joined.column_names:
                value, error, flag, _ = self.measurement(joined, columns)
                return badness(value, error, flag == 1)
        blank = (cells.labels(cells.plain(column)).is_null() for column in joined.columns)
        return np.sum([cells.to_bool(each) for each in blank], axis=0, dtype=float)

    def convert(self, raw: pa.Table, first_row: int, layout: Layout) -> pa.Table:
        """The canonical stars of `raw`, which begins at `first_row` of its file."""
        numeric = {"teff", "teff_err", "logg", "gamma", *layout.optional}.difference(_LABELS)
        values = {field: self.field(raw, field) for field in numeric}
        teff, columns = values["teff"], {}
        if self.settings.colour:
            excess = np.nan_to_num(self.field(raw, "reddening"), nan=self.settings.reddening)
            estimate = teff_from(self.settings.colour, self.field(raw, "colour") - excess)
            columns["teff_from_colour"] = ~(teff > 0) & ~np.isnan(estimate)
            np.copyto(teff, estimate, where=columns["teff_from_colour"])
        liew, error, flag, blend = self._lithium(raw)
        malformed = self.marked(raw, MALFORMED)
        teff[malformed] = liew[malformed] = np.nan

        measured = ~np.isnan(liew)
        is_limit = measured & (flag == 1)
        if self.settings.fe_blend:
            liew -= blend * ((teff > 4000) & ~is_limit)
        assumed = measured & np.isnan(error)
        share = self.settings.assumed_error_fraction * np.abs(liew[assumed])
        error[assumed] = np.maximum(self.settings.assumed_error, share)
        error[~measured] = np.nan
        if cool := self.preset.pseudo_continuum:
            is_limit |= (teff < cool.teff_below) & (liew < cool.liew_below)

        columns |= {
            "teff": cells.nullable(teff),
            "liew": cells.nullable(liew),
            "liew_err": cells.nullable(error),
            "liew_is_limit": is_limit,
            "error_assumed": assumed,
            "status": self._status(raw, values, Lithium(liew, error, flag, blend)),
        }
        for field in layout.optional:
            columns[field] = (
                cells.nullable(values[field]) if field in values else self.labels(raw, field)
            )
        return assemble(STARS, columns | self.common(raw, first_row, layout, STARS))

    def common(
        self, raw: pa.Table, first_row: int, layout: Layout, schema: pa.Schema
    ) -> dict[str, pa.Array]:
        """The columns that say which row a star is, and the carried ones."""
        rows = pa.array(np.arange(first_row, first_row + len(raw)))
        source = encode(np.zeros(len(raw), np.int32), [self.name])
        columns = {"id": self._ids(raw, rows), "source_file": source, "source_row": rows}
        for name in filter(layout.carried.get, self.settings.carry):
            is_taken = name.casefold() in {*schema.names, *layout.optional}
            column = carried.as_kind(
                cells.plain(raw[self.mapping.carried[name]]), layout.carried[name]
            )
            columns[f"input_{name}" if is_taken else name] = column
        return columns

    def status(
        self, raw: pa.Table, unmatched: np.ndarray, faults: dict[str, np.ndarray]
    ) -> pa.Array:
        """Each row's first fault: one of the row itself, or else one of the clock's `faults`."""
        tests = {
            reason: ~np.all([test.passes(raw) for test in tests], axis=0)
            for reason, tests in self.mapping.tests.items()
            if tests
        }
        reasons = {
            "malformed_row": self.marked(raw, MALFORMED),
            "unmatched": unmatched,
            **tests,
            **faults,
        }
        status = np.zeros(len(raw), np.int32)
        for reason in reversed(reasons):
            status[reasons[reason]] = list(STATUSES).index(reason)
        return encode(status, list(STATUSES))

    def _status(self, raw: pa.Table, values: dict[str, np.ndarray], lithium: Lithium) -> pa.Array:
        teff, logg, teff_err = values["teff"], values["logg"], values["teff_err"]
        liew, error, flag, _ = lithium
        fields, first = self.mapping.fields, self.mapping.measurements[0].liew
        no_teff, no_liew = np.isnan(teff), np.isnan(liew)
        unmatched = no_liew & self.marked(raw, UNMATCHED + first)
        unmatched |= no_teff & self.marked(
            raw, UNMATCHED + fields.get("teff", fields.get("colour", ""))
        )
        faults = {
            "missing_teff": no_teff,
            "missing_liew": no_liew,
            "teff_out_of_range": (teff < self.teff_range[0]) | (teff > self.teff_range[1]),
            "giant": (logg < 2.5)
            | ((logg < 3.4) & (teff > 4000))
            | (np.isnan(logg) & (values["gamma"] > 1.01) & (teff < 5400)),
            "invalid_error": (error < 0)
            | (error > MAX_LIEW_ERR)
            | (teff_err < 0)
            | (teff_err > MAX_TEFF_ERR),
            "invalid_limit": (flag != 0) & (flag != 1),
            "liew_out_of_range": (liew + error < LIEW_RANGE[0]) | (liew - error > LIEW_RANGE[1]),
        }
        return self.status(raw, unmatched, faults)

    def _lithium(self, raw: pa.Table) -> Lithium:
        """In each row, the first measurement that has a value."""
        best, *others = (self.measurement(raw, columns) for columns in self.mapping.measurements)
        for other in others:
            absent = np.isnan(best.value)
            best = Lithium(*(np.where(absent, b, a) for a, b in zip(best, other, strict=True)))
        return best

    @staticmethod
    def marked(raw: pa.Table, column: str) -> np.ndarray:
        """A boolean column that the source may have added."""
        return (
            cells.to_bool(raw[column]) if column in raw.column_names else np.zeros(len(raw), bool)
        )

    def labels(self, raw: pa.Table, field: str) -> pa.Array:
        """A field of text with few distinct values."""
        column = self.mapping.fields.get(field)
        return cells.labels(cells.plain(raw[column])) if column else pa.nulls(len(raw), LABEL)

    def _ids(self, raw: pa.Table, rows: pa.Array) -> pa.Array:
        column = self.mapping.fields.get("id")
        given = cells.names(cells.plain(raw[column])) if column else None
        if given is not None and not given.null_count:
            return given
        made = pc.binary_join_element_wise(self.name, rows.cast(pa.string()), ":")
        return made if given is None else pc.coalesce(given, made)
