"""FITS files: binary and ASCII tables, several to a file, plain or gzipped."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy.io import fits

from starclock.catalogues.sources import base
from starclock.catalogues.sources.base import Source, Span, is_gzip, matches, name_key, open_bytes
from starclock.errors import StarclockError

_BLOCK_BYTES = 64 << 20


class _Table:
    """Where one table's rows are. astropy reads the header; rows are mapped block by block."""

    def __init__(self, hdu: Any) -> None:
        self.name: str = hdu.name
        self.rows: int = hdu.header["NAXIS2"]
        self.offset: int = hdu.fileinfo()["datLoc"]
        self.is_ascii = isinstance(hdu, fits.TableHDU)
        self.columns = {column.name: column for column in hdu.columns}
        if self.is_ascii:
            formats = [f"S{column.format.width}" for column in hdu.columns]
            offsets = [column.start - 1 for column in hdu.columns]
        else:
            formats, offsets = map(
                list, zip(*hdu.columns.dtype.newbyteorder(">").fields.values(), strict=True)
            )
        layout: Any = {"names": list(self.columns), "formats": formats, "offsets": offsets}
        self.row = np.dtype(layout | {"itemsize": hdu.header["NAXIS1"]})

    def column(self, rows: np.ndarray, wanted: str) -> pa.Array:
        """One column of `rows`, with nulls and scaling applied; all null if this table lacks it."""
        same = (name for name in self.columns if name_key(name) == name_key(wanted))
        name = wanted if wanted in self.columns else next(same, None)
        if name is None:
            return pa.nulls(len(rows))
        column, values = self.columns[name], np.asarray(rows[name])
        if values.size != len(rows) or column.format[-1] == ")":
            raise StarclockError(f"column {name} holds arrays, not one value a row")
        values = values.astype(values.dtype.newbyteorder("=")).ravel()
        if values.dtype.kind == "S":
            text = pa.array(values).cast(pa.string())
            if not self.is_ascii or column.format[0] == "A":
                return text
            text = pc.replace_substring(pc.ascii_trim_whitespace(text), "D", "E")
            absent = pc.is_in(text, pa.array(["", str(column.null).strip()]))
            number = pa.int64() if column.format[0] == "I" else pa.float64()
            text = pc.if_else(absent, None, pc.ascii_ltrim(text, "+"))
            return _scaled(text.cast(number), column)
        if column.format[-1] == "L":
            return pa.array(values == ord("T"), mask=values == 0)
        mask = None if column.null is None else values == column.null
        if column.bzero == 2**63:
            return pa.array(values.view(np.uint64) ^ np.uint64(2**63), mask=mask)
        return _scaled(pa.array(values, mask=mask), column)


def _scaled(values: pa.Array, column: Any) -> pa.Array:
    if column.bscale not in (None, 1):
        values = pc.multiply(values.cast(pa.float64()), float(column.bscale))
    return pc.add(values, column.bzero) if column.bzero else values


class FitsSource(Source):
    """The tables of a file that have the `wanted` columns, one after another."""

    def __init__(
        self, path: Path, wanted: frozenset[str], hdu: str | None, usual_hdu: str | None
    ) -> None:
        self._path, self._is_gzip = path, is_gzip(path)
        with warnings.catch_warnings(action="ignore"), fits.open(path) as file:
            tables = [_Table(h) for h in file if isinstance(h, fits.BinTableHDU | fits.TableHDU)]
            last = file[-1].fileinfo()
        if not self._is_gzip:
            # astropy only warns of a cut file, and drops a table whose header is cut.
            size, end = path.stat().st_size, last["datLoc"] + last["datSpan"]
            cut_rows = any(t.offset + t.rows * t.row.itemsize > size for t in tables)
            with path.open("rb") as raw:
                raw.seek(end)
                if cut_rows or raw.read(8) == b"XTENSION":
                    raise StarclockError("the file is cut short")
        if not tables:
            raise StarclockError("it holds no table")
        self._all = tables
        if usual_hdu and any(table.name.casefold() == usual_hdu.casefold() for table in tables):
            hdu = hdu or usual_hdu
        if hdu is not None:
            names = ", ".join(table.name for table in tables)
            tables = [table for table in tables if table.name.casefold() == hdu.casefold()]
            if not tables:
                raise StarclockError(f"it has no table named {hdu}, only {names}")
        best = max(matches(table.columns, wanted) for table in tables)
        self._tables = [table for table in tables if matches(table.columns, wanted) == best]
        self.units = {}
        for table in self._tables:
            known = set(map(name_key, self.units))
            new = (column for name, column in table.columns.items() if name_key(name) not in known)
            self.units |= {column.name: column.unit or "" for column in new}

    def describe(self) -> list[str]:
        return [
            f"FITS table {table.name or number}: {table.rows:,} rows, {len(table.columns)} columns"
            + ("" if table in self._tables else " (not read)")
            for number, table in enumerate(self._all, 1)
        ]

    def count(self) -> int:
        return sum(table.rows for table in self._tables)

    def read(self, columns: list[str], span: Span) -> Iterator[pa.Table]:
        first_row = 0
        with open_bytes(self._path) as file:
            for table in self._tables:
                size = table.row.itemsize
                step = max(1, min(base.BATCH_ROWS, _BLOCK_BYTES // size))
                stop = min(span.stop - first_row, table.rows)
                for start in range(max(span.start - first_row, 0), stop, step):
                    count, offset = min(step, stop - start), table.offset + start * size
                    if self._is_gzip:
                        file.seek(offset)
                        rows = np.frombuffer(file.read(count * size), table.row, count)
                    else:
                        rows = np.memmap(self._path, table.row, "r", offset, count)
                    yield pa.table({name: table.column(rows, name) for name in columns})
                first_row += table.rows
