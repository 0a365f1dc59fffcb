"""Writing results as a FITS table, a batch at a time."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from astropy.io import fits

from starclock.catalogues import arrays, cells
from starclock.catalogues.parquet import describe, is_text, read_parquet, write_parquet
from starclock.catalogues.spelling import escaped, respelled
from starclock.support.scratch import scratch_folder

_BLOCK, _NULL = 2880, -(2**63)
_TYPES = frozendict(bool=("L", "S1"), int64=("K", ">i8"), float=("E", ">f4"), double=("D", ">f8"))
_UNITS = {"1e-13m": "10**-13 m"}
_NAME_LETTERS, _NOT_IN_FITS = 68, r"[^ -~]"


def _ascii(column: pa.ChunkedArray) -> pa.Array:
    """FITS text is ASCII, so other characters are written as Python escapes."""
    text = cells.plain(column).fill_null("")
    if pc.string_is_ascii(text).false_count:
        return pa.array([s.encode("ascii", "backslashreplace").decode() for s in text.to_pylist()])
    return text


def write_fits(file: IO[bytes], tables: Iterable[pa.Table], provenance: dict[str, str]) -> None:
    """The header needs the number of rows and the longest text, so the rows are staged first."""
    with scratch_folder(Path(file.name).parent) as folder:
        staged = Path(folder, "rows.parquet")
        rows = write_parquet(staged, tables, {})
        widths, with_nulls = dict[str, int](), set[str]()
        for table in read_parquet(staged):
            for field in table.schema:
                if table[field.name].null_count:
                    with_nulls.add(field.name)
                if is_text(field) or pa.types.is_list(field.type):
                    column = table[field.name]
                    values = _ascii(column) if is_text(field) else column
                    size_of = pc.binary_length if is_text(field) else pc.list_value_length
                    sizes = size_of(values)
                    widths[field.name] = max(widths.get(field.name, 1), pc.max(sizes).as_py() or 1)

        layout = {f.name: _type_of(f, widths.get(f.name, 1)) for f in table.schema}
        dtype = np.dtype([(name, kind) for name, (_, kind) in layout.items()])
        header = fits.BinTableHDU().header
        header.update(NAXIS1=dtype.itemsize, NAXIS2=rows, TFIELDS=len(layout))
        names = respelled(table.column_names, _NOT_IN_FITS, _NAME_LETTERS)
        for number, (field, name) in enumerate(zip(table.schema, names, strict=True), 1):
            about = describe(field)
            cards = {
                "TTYPE": name,
                "TFORM": layout[field.name][0],
                "TUNIT": _UNITS.get(unit := about.get("unit", ""), unit),
                "TUCD": about.get("ucd"),
                "TCOMM": about.get("description", field.name * (name != field.name)),
            }
            header.update({f"{k}{number}": escaped(v, _NOT_IN_FITS) for k, v in cards.items() if v})
            if field.type == pa.int64() and field.name in with_nulls:
                header[f"TNULL{number}"] = _NULL
        for key, value in provenance.items():
            header.add_history(f"{key} = {json.dumps(value)[1:-1]}")
        file.write((fits.PrimaryHDU().header.tostring() + header.tostring()).encode())

        for table in read_parquet(staged):
            block = np.empty(len(table), dtype)
            for field in table.schema:
                block[field.name] = _values_of(field, table[field.name], dtype[field.name])
            file.write(block.tobytes())
        file.write(bytes(-rows * dtype.itemsize % _BLOCK))


def _type_of(field: pa.Field, width: int) -> tuple[str, Any]:
    if is_text(field):
        return f"{width}A", f"S{width}"
    if pa.types.is_list(field.type):
        return f"{width}E", (">f4", (width,))
    return _TYPES[str(field.type)]


def _values_of(field: pa.Field, column: pa.ChunkedArray, dtype: np.dtype) -> np.ndarray:
    if is_text(field):
        padded = pc.ascii_rpad(_ascii(column), dtype.itemsize, "\0")
        return np.frombuffer(padded.buffers()[2] or b"", dtype, len(column))
    if pa.types.is_list(field.type):
        return arrays.to_matrix(column, dtype.shape[0])
    if field.type == pa.bool_():
        letters = np.where(arrays.to_bool(column), b"T", b"F")
        return np.where(arrays.to_bool(column.is_null()), b"", letters)
    return arrays.to_floats(column.fill_null(_NULL) if field.type == pa.int64() else column)
