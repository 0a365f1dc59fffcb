"""From a table's own columns to canonical stars, each with a status."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from zlib import error as zlib_error

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues import cells, mapping
from starclock.catalogues.presets import load_preset
from starclock.catalogues.schema import LABEL, STARS, STATUSES, assemble, encode
from starclock.catalogues.settings import Measurement, ReadSettings
from starclock.catalogues.sources import open_source
from starclock.catalogues.sources.base import MALFORMED, Source, Span
from starclock.errors import StarclockError

log = logging.getLogger("starclock")

TEFF_RANGE = (3000.0, 6500.0)
LIEW_RANGE = (-300.0, 800.0)
MAX_LIEW_ERR, MAX_TEFF_ERR = 300.0, 1000.0
OPTIONAL: tuple[str, ...] = ("group", "ra", "dec", "teff_err", "logg", "feh", "p_member")
"""Fields that are in the output only if the input has them."""

_POSSIBLE = {
    "ra": (-360, 360),
    "dec": (-90, 90),
    "logg": (-1.5, 9),
    "gamma": (0, 2),
    "feh": (-8, 3),
    "p_member": (0, 1),
}
"""A value outside these ranges can only be a null marker such as -999."""
_ROWS_CHECKED = 50_000


class _Lithium(NamedTuple):
    value: np.ndarray
    error: np.ndarray
    flag: np.ndarray


class Reader:
    """One table of stars, and how its columns are read."""

    def __init__(
        self,
        source: Path | Source,
        settings: ReadSettings,
        *,
        name: str | None = None,
        required: Iterable[str] = (),
        inputs: tuple[str, ...] = (),
        teff_range: tuple[float, float] = TEFF_RANGE,
    ) -> None:
        self.settings, self._teff_range = settings, teff_range
        self._where = str(source) if isinstance(source, Path) else "the table"
        self.name = name or (source.name if isinstance(source, Path) else "table")
        self._inputs = inputs
        for taken in {*STARS.names, "age_myr", "caution"}.intersection(inputs) - {*OPTIONAL[1:]}:
            raise StarclockError(f"an extra input cannot be named {taken}; map it under columns")
        self._preset = load_preset(settings.preset)
        with self._reading():
            if isinstance(source, Path):
                source = open_source(
                    source, mapping.key_columns(settings, self._preset), settings.hdu
                )
            self.source = source
            self.mapping = mapping.resolve(source.units, settings, self._preset, required, inputs)

    @property
    def optional(self) -> list[str]:
        """Those of `OPTIONAL` that this table has, and the model's extra inputs."""
        present = [field for field in OPTIONAL if field in self.mapping.fields]
        return list(dict.fromkeys([*present, *self._inputs]))

    def count(self) -> int:
        """The number of rows."""
        with self._reading():
            return self.source.count()

    def check(self) -> None:
        """Stop if the first rows show that a column is in another unit than it is taken to be."""
        for name in self._inputs:
            if name not in self.mapping.fields:
                log.warning("%s has no column %s, so that input is not used", self._where, name)
        with self._reading():
            for raw in self.source.read(self.mapping.columns, Span(0, _ROWS_CHECKED)):
                for measurement in self.mapping.measurements:
                    self._check_liew(measurement, self._measurement(raw, measurement))
                self._check_scales(raw)
                return

    def batches(
        self, span: Span | None = None, optional: Iterable[str] | None = None
    ) -> Iterator[pa.Table]:
        """Canonical stars, with the `optional` fields even if null. There is at least one batch."""
        span = span or Span()
        fields = self.optional if optional is None else list(optional)
        row = span.start
        with self._reading():
            for raw in self.source.read(self.mapping.columns, span):
                yield self._canonical(raw, row, fields)
                row += len(raw)
        if row == span.start:
            empty = dict.fromkeys(self.mapping.columns, pa.array([], pa.string()))
            yield self._canonical(pa.table(empty), row, fields)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Name the file in whatever goes wrong."""
        try:
            yield
        except StarclockError as error:
            raise StarclockError(f"{self._where}: {error}") from None
        except (OSError, EOFError, ValueError, zlib_error, pa.ArrowException) as error:
            cause = getattr(error, "strerror", None) or " ".join(str(error).split())
            raise StarclockError(f"cannot read {self._where}: {cause}") from error

    def _numbers(self, raw: pa.Table, column: str | None, *, thousands: bool = False) -> np.ndarray:
        if column is None:
            return np.full(len(raw), np.nan)
        values = cells.numbers(cells.plain(raw[column]), thousands=thousands)
        for marker in (*self._preset.null_values, *self.settings.null_values):
            values[np.abs(values - marker) <= 1e-6 * abs(marker)] = np.nan
        return values

    def _field(self, raw: pa.Table, field: str) -> np.ndarray:
        column = self.mapping.fields.get(field)
        values = self._numbers(raw, column, thousands=field in ("teff", "age_myr"))
        if column and field in _POSSIBLE:
            low, high = _POSSIBLE[field]
            values[(values < low) | (values > high * 1.001)] = np.nan
        return values

    def _measurement(self, raw: pa.Table, columns: Measurement) -> _Lithium:
        value, error = self._numbers(raw, columns.liew), self._numbers(raw, columns.liew_err)
        for values, column in ((value, columns.liew), (error, columns.liew_err)):
            if column:
                values *= mapping.milliangstroms_in(self.mapping.liew_units[column])
        flag = np.zeros(len(raw))
        if columns.liew_is_limit:
            flag = cells.flags(cells.plain(raw[columns.liew_is_limit]))
        flag[cells.has_limit_sign(cells.plain(raw[columns.liew]))] = 1
        if self._preset.no_value_flag is not None:
            value[flag == self._preset.no_value_flag] = np.nan
        if self._preset.zero_error_is_missing:
            error[error == 0] = np.nan
        return _Lithium(value, error, flag)

    def _lithium(self, raw: pa.Table) -> _Lithium:
        """In each row, the first measurement that has a value."""
        best, *others = (self._measurement(raw, m) for m in self.mapping.measurements)
        for other in others:
            absent = np.isnan(best.value)
            best = _Lithium(*(np.where(absent, b, a) for a, b in zip(best, other, strict=True)))
        return best

    def _canonical(self, raw: pa.Table, first_row: int, optional: list[str]) -> pa.Table:
        numeric: set[str] = {"teff", "teff_err", "logg", "gamma", *optional}
        values = {field: self._field(raw, field) for field in numeric - {"group", "caution"}}
        teff, logg, teff_err = values["teff"], values["logg"], values["teff_err"]
        liew, error, flag = self._lithium(raw)
        malformed = np.zeros(len(raw), bool)
        if MALFORMED in raw.column_names:
            malformed = cells.to_bool(raw[MALFORMED])
            teff[malformed] = liew[malformed] = np.nan

        measured = ~np.isnan(liew)
        assumed = measured & np.isnan(error)
        error[assumed] = np.maximum(
            self.settings.assumed_error,
            self.settings.assumed_error_fraction * np.abs(liew[assumed]),
        )
        error[~measured] = np.nan
        is_limit = measured & (flag == 1)
        if cool := self._preset.pseudo_continuum:
            is_limit |= (teff < cool.teff_below) & (liew < cool.liew_below)

        reasons = {
            "malformed_row": malformed,
            "missing_teff": np.isnan(teff),
            "missing_liew": ~measured,
            "teff_out_of_range": (teff < self._teff_range[0]) | (teff > self._teff_range[1]),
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
        status = np.zeros(len(raw), np.int32)
        for reason in reversed(reasons):
            status[reasons[reason]] = list(STATUSES).index(reason)

        rows = pa.array(np.arange(first_row, first_row + len(raw)))
        columns = {
            "id": self._ids(raw, rows),
            "source_file": encode(np.zeros(len(raw), np.int32), [self.name]),
            "source_row": rows,
            "teff": cells.nullable(teff),
            "liew": cells.nullable(liew),
            "liew_err": cells.nullable(error),
            "liew_is_limit": is_limit,
            "error_assumed": assumed,
            "status": encode(status, list(STATUSES)),
        }
        extra = {
            field: cells.nullable(values[field]) if field in values else self._labels(raw, field)
            for field in optional
        }
        return assemble(STARS, columns | extra)

    def _labels(self, raw: pa.Table, field: str) -> pa.Array:
        column = self.mapping.fields.get(field)
        return cells.labels(cells.plain(raw[column])) if column else pa.nulls(len(raw), LABEL)

    def _ids(self, raw: pa.Table, rows: pa.Array) -> pa.Array:
        column = self.mapping.fields.get("id")
        given = cells.names(cells.plain(raw[column])) if column else None
        if given is not None and not given.null_count:
            return given
        made = pc.binary_join_element_wise(self.name, rows.cast(pa.string()), ":")
        return made if given is None else pc.coalesce(given, made)

    def _check_liew(self, columns: Measurement, lithium: _Lithium) -> None:
        sizes = np.unique(np.abs(lithium.value[np.abs(lithium.value) > 0]))
        errors = lithium.error[lithium.error > 0]
        if not sizes.size:
            return
        unit = self.mapping.liew_units[columns.liew]
        converted = mapping.milliangstroms_in(unit) != 1
        too_large = np.mean(sizes > 1200) > 0.3 and (converted or sizes.size > 9)
        too_small = np.quantile(sizes, 0.9) < 1 and (
            np.median(errors) < 0.2 if errors.size else sizes.size > 2
        )
        if too_large or too_small:
            raise StarclockError(
                f"column {columns.liew} cannot be in {unit}: its typical line would be "
                f"{np.median(sizes):.3g} mÅ; set liew_unit (--liew-unit) to mA, A or pm"
            )

    def _check_scales(self, raw: pa.Table) -> None:
        fields, teff = self.mapping.fields, self._field(raw, "teff")
        if np.any(teff > 0) and not np.any(teff > 100):
            raise StarclockError(
                f"column {fields['teff']} is not in kelvin: it peaks at {np.nanmax(teff):g}"
            )
        chance = self._numbers(raw, fields.get("p_member"))
        if len(np.unique(chance[(chance > 1.001) & (chance <= 100)])) > 1 or np.any(chance == 100):
            raise StarclockError(f"column {fields['p_member']} is not a probability from 0 to 1")
