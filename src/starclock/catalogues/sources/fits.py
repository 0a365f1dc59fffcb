"""FITS files: binary, column-oriented and ASCII tables, several to a file.

astropy reads the headers. Rows are mapped block by block, so that memory stays flat.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy.io import fits

from starclock.catalogues.sources import base
from starclock.catalogues.sources.base import CUT_SHORT, Source, Span, holds_arrays, parsing, typed
from starclock.catalogues.sources.streams import check_encoding, is_compressed, open_bytes
from starclock.errors import StarclockError

_BLOCK_BYTES = 64 << 20
_TABLES = {"BINTABLE": fits.BinTableHDU, "A3DTABLE": fits.BinTableHDU, "TABLE": fits.TableHDU}


def read_fits(path: Path, encoding: str) -> list[FitsSource]:
    """Every table of a FITS file. astropy's own walk passes over a cut in silence."""
    tables: list[FitsSource] = []
    check_encoding(encoding)
    with parsing("FITS"), open_bytes(path) as file:
        while not (start := file.tell()) or ((key := file.read(8)) and b"XTENSION".startswith(key)):
            file.seek(start)
            header, offset = fits.Header.fromfile(file), file.tell()
            if header.get("ZTABLE"):
                raise StarclockError("its table is tile-compressed; unpack it with funpack")
            if size := header.data_size:
                file.seek(offset + size - 1)
                padding = header.data_size_padded - size
                if len(file.read(1 + padding)) not in (1, 1 + padding):  # some writers pad nothing
                    raise StarclockError(CUT_SHORT)
            if header.get("XTENSION") in _TABLES and not header.get("ZIMAGE"):
                header.setdefault("EXTNAME", str(len(tables) + 1))
                tables.append(FitsSource(path, header, offset, encoding))
    return tables


class FitsSource(Source):
    """The table that has this `header`, and whose data begin at byte `offset`."""

    def __init__(self, path: Path, header: fits.Header, offset: int, encoding: str) -> None:
        self._path, self._offset, self._encoding = path, offset, encoding
        self._is_ascii = header["XTENSION"] == "TABLE"
        numbers = range(1, header["TFIELDS"] + 1)
        self._by_column = not self._is_ascii and _transpose(header, numbers)
        self._rows: int = header["NAXIS2"]
        names = [str(header.get(f"TTYPE{n}") or f"col{n}") for n in numbers]
        header.update({f"TTYPE{n}": f"f{n}" for n in numbers})  # astropy refuses doubled names
        columns = _TABLES[header["XTENSION"]].fromstring(header.tostring().encode()).columns
        self._columns = dict(zip(names, columns, strict=True))
        if self._is_ascii:
            fields = [(f"S{column.format.width}", column.start - 1) for column in columns]
        else:
            fields = list(columns.dtype.newbyteorder(">").fields.values())
        layout: Any = {"formats": [f[0] for f in fields], "offsets": [f[1] for f in fields]}
        self._row = np.dtype(layout | {"names": columns.names, "itemsize": header["NAXIS1"]})
        units = [str(column.unit or "") for column in columns]
        super().__init__("FITS table", names, units, str(header["EXTNAME"]))

    def count(self) -> int:
        return self._rows

    def _batches(self, columns: list[str], span: Span) -> Iterator[pa.Table]:
        step = max(1, min(base.BATCH_ROWS, _BLOCK_BYTES // self._row.itemsize))
        stop, keys = min(span.stop, self._rows), [self._columns[name].name for name in columns]
        with open_bytes(self._path) as file:
            for start in range(span.start, stop, step):
                rows = range(start, min(start + step, stop))
                if self._by_column:
                    fields = (self._row.fields[key] for key in keys)
                    values = [self._map(file, kind, at * self._rows, rows) for kind, at in fields]
                else:
                    block = self._map(file, self._row, 0, rows)
                    values = [block[key] for key in keys]
                yield pa.table(list(map(self._decode, columns, values)), columns)

    def _map(self, file: IO[bytes], kind: np.dtype, offset: int, rows: range) -> np.ndarray:
        """These `rows` of an array that begins at `offset` of the data."""
        offset += self._offset + rows.start * kind.itemsize
        if not is_compressed(self._path):
            return np.asarray(np.memmap(self._path, kind, "r", offset, len(rows)))
        file.seek(offset)
        return np.frombuffer(file.read(len(rows) * kind.itemsize), kind, len(rows))

    def _decode(self, name: str, values: np.ndarray) -> pa.Array:
        """A column's stored values, with nulls and scaling applied."""
        column = self._columns[name]
        code = column.format.lstrip("0123456789")[0]
        if values.size != len(values) or code in "PQ":
            raise holds_arrays(name)
        values = values.astype(values.dtype.newbyteorder("=")).ravel()
        if values.dtype.kind == "S":
            try:
                text = pa.array(values).cast(pa.string())
            except pa.ArrowInvalid:
                text = pa.array(np.strings.decode(values, self._encoding))
            return _from_ascii(text, column, code) if self._is_ascii else text
        if code == "L":
            return pa.array(values == ord("T"), mask=values == 0)
        if column.format in ("X", "1X"):
            return pa.array(values >= 128)
        mask = None if column.null is None else values == column.null
        is_offset = values.dtype.kind == "i" and column.bzero == 2 ** (8 * values.itemsize - 1)
        if not is_offset or column.bscale not in (None, 1):
            return _scaled(pa.array(values, mask=mask), column)
        unsigned = values.view(f"u{values.itemsize}") ^ int(column.bzero)
        if mask is not None and column.null != column.bzero - 1:
            mask |= unsigned == column.null  # astropy gives TNULL after the offset, not before
        return pa.array(unsigned, mask=mask)


def _from_ascii(text: pa.Array, column: Any, code: str) -> pa.Array:
    null = "" if column.null is None else str(column.null).strip()
    text = typed(text, pa.string(), null)
    if code == "A":
        return text
    text = pc.replace_substring_regex(text, r"[dD]([+-]?\d)", r"E\1")
    return _scaled(typed(text, pa.int64() if code == "I" else pa.float64(), null), column)


def _scaled(values: pa.Array, column: Any) -> pa.Array:
    if column.bscale not in (None, 1):
        values = pc.multiply(values.cast(pa.float64()), float(column.bscale))
    return pc.add(values, column.bzero) if column.bzero else values


def _transpose(header: fits.Header, numbers: range) -> bool:
    """If the one row holds whole columns, as in colfits, make `header` that of their rows."""
    if header["NAXIS2"] != 1:
        return False
    forms = {n: re.findall(r"(\d*)(\w)", header[f"TFORM{n}"])[0] for n in numbers}
    lengths = {
        int(re.findall(r"\d+", header.get(f"TDIM{n}") or repeat or "1")[-1])
        for n, (repeat, code) in forms.items()
        if code != "A" or f"TDIM{n}" in header
    }
    rows = lengths.pop() if len(lengths) == 1 else 0
    if rows < 2 or any(int(repeat or 1) % rows or code == "X" for repeat, code in forms.values()):
        return False
    for n, (repeat, code) in forms.items():
        header[f"TFORM{n}"] = f"{int(repeat) // rows}{code}"
        header.remove(f"TDIM{n}", ignore_missing=True)
    header["NAXIS1"], header["NAXIS2"] = header["NAXIS1"] // rows, rows
    return True
