"""Writing results as Parquet, CSV, ECSV or FITS, chosen by the file's suffix."""

import csv
import io
import json
from collections.abc import Callable, Iterable
from itertools import chain, count
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
lazy from astropy.io import fits

from starclock.catalogues import cells
from starclock.catalogues.parquet import (
    astropy_header,
    describe,
    escaped,
    is_text,
    key_values,
    read_parquet,
    write_parquet,
)
from starclock.errors import StarclockError
from starclock.support.files import atomic
from starclock.support.scratch import scratch_folder
from starclock.support.threads import map_in_threads

_TEXT_ROWS, _ROWS_ONLY = 32_000, pyarrow.csv.WriteOptions(include_header=False)
_FITS_BLOCK, _FITS_NULL = 2880, -(2**63)
_FITS_TYPES = frozendict(
    bool=("L", "S1"), int64=("K", ">i8"), float=("E", ">f4"), double=("D", ">f8")
)
_FITS_UNITS = {"1e-13m": "10**-13 m"}
_FITS_NAME_LETTERS, _NOT_IN_FITS = 68, r"[^ -~]"
_NOT_IN_A_LINE = r"[\x00-\x1f\x85\u2028\u2029]"


def check_suffix(path: Path, *, with_arrays: bool = False) -> None:
    """Stop unless `path` names a format that can be written."""
    suffixes = (".parquet", ".fits") if with_arrays else (".parquet", *_WRITERS)
    if path.suffix.lower() not in suffixes:
        reason = " to hold posteriors" if with_arrays else ""
        raise StarclockError(f"{path} must end in one of {', '.join(suffixes)}{reason}")


def write_table(path: Path, tables: Iterable[pa.Table], provenance: dict[str, Any]) -> None:
    """Write at least one table, whole or not at all."""
    if path.suffix.lower() == ".parquet":
        write_parquet(path, tables, provenance)
        return
    with atomic(path) as partial, partial.open("wb") as file:
        _WRITERS[path.suffix.lower()](file, tables, key_values(provenance))


def as_spreadsheet_text(text: pa.Array) -> pa.Array:
    """`text`, with an apostrophe before whatever a spreadsheet would run as a formula."""
    risky = pc.is_in(pc.utf8_slice_codeunits(text, 0, 1), pa.array(list("=+-@\t\r")))
    if not risky.true_count:
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, r"^[+-]\d+\.?\d*$"))
    return pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)


def _without_arrays(table: pa.Table) -> pa.Table:
    return table.drop_columns([f.name for f in table.schema if pa.types.is_list(f.type)])


def _respelled(names: list[str], unfit: str, letters: int | None = None) -> list[str]:
    """Distinct names that a format can hold. One that it can hold already stays as it is."""

    def fit(name: str, suffix: str = "") -> str:
        name = escaped(name.strip(), unfit)
        if letters:  # FITS: astropy warns of a leading backslash, and an apostrophe counts twice
            name = ("_" * name.startswith("\\") + name)[:letters]
            while len(name + suffix) + name.count("'") > letters:
                name = name[:-1]
        return name.strip() + suffix

    spelled = list(names)
    for place, name in enumerate(names):
        if fit(name) != name:
            options = (fit(name, f"_{number}" * (number > 1)) for number in count(1))
            spelled[place] = next(option for option in options if option not in spelled)
    return spelled


def _write_csv(file: IO[bytes], tables: Iterable[pa.Table], _: dict[str, str]) -> None:
    def names(schema: pa.Schema) -> str:
        spelled = pa.array(_respelled(schema.names, _NOT_IN_A_LINE))
        return _line(as_spreadsheet_text(spelled).to_pylist())

    def spell(field: pa.Field, column: pa.ChunkedArray) -> pa.Array:
        return as_spreadsheet_text(cells.plain(column)) if is_text(field) else column

    _write_text(file, tables, names, spell)


def _write_ecsv(file: IO[bytes], tables: Iterable[pa.Table], provenance: dict[str, str]) -> None:
    def header(schema: pa.Schema) -> str:
        names = _respelled(schema.names, _NOT_IN_A_LINE)
        schema = pa.schema(map(pa.Field.with_name, schema, names))
        about = astropy_header(schema, delimiter=",", meta=provenance)
        lines = ["%ECSV 1.0", "---", *about.splitlines()]
        return "".join(f"# {line}\n" for line in lines) + _line(schema.names)

    def spell(field: pa.Field, column: pa.ChunkedArray) -> pa.Array:
        return pc.if_else(column, "True", "False") if field.type == pa.bool_() else column

    _write_text(file, tables, header, spell)


def _line(names: list[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(names)
    return line.getvalue()


def _write_text(
    file: IO[bytes], tables: Iterable[pa.Table], header: Callable, spell: Callable
) -> None:
    def text(table: pa.RecordBatch) -> pa.Buffer:
        spelled = pa.table(list(map(spell, table.schema, table.columns)), table.column_names)
        pyarrow.csv.write_csv(spelled, sink := pa.BufferOutputStream(), _ROWS_ONLY)
        return sink.getvalue()

    first = next(stream := map(_without_arrays, tables))
    file.write(header(first.schema).encode())
    slices = (*table.to_batches(_TEXT_ROWS) for table in chain([first], stream))
    file.writelines(map_in_threads(text, slices))


def _ascii(column: pa.ChunkedArray) -> pa.Array:
    """FITS text is ASCII, so other characters are written as Python escapes."""
    text = cells.plain(column).fill_null("")
    if pc.string_is_ascii(text).false_count:
        return pa.array([s.encode("ascii", "backslashreplace").decode() for s in text.to_pylist()])
    return text


def _write_fits(file: IO[bytes], tables: Iterable[pa.Table], provenance: dict[str, str]) -> None:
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

        layout = {f.name: _fits_type(f, widths.get(f.name, 1)) for f in table.schema}
        dtype = np.dtype([(name, kind) for name, (_, kind) in layout.items()])
        header = fits.BinTableHDU().header
        header.update(NAXIS1=dtype.itemsize, NAXIS2=rows, TFIELDS=len(layout))
        names = _respelled(table.column_names, _NOT_IN_FITS, _FITS_NAME_LETTERS)
        for number, (field, name) in enumerate(zip(table.schema, names, strict=True), 1):
            about = describe(field)
            cards = {
                "TTYPE": name,
                "TFORM": layout[field.name][0],
                "TUNIT": _FITS_UNITS.get(unit := about.get("unit", ""), unit),
                "TUCD": about.get("ucd"),
                "TCOMM": about.get("description", field.name * (name != field.name)),
            }
            header.update({f"{k}{number}": escaped(v, _NOT_IN_FITS) for k, v in cards.items() if v})
            if field.type == pa.int64() and field.name in with_nulls:
                header[f"TNULL{number}"] = _FITS_NULL
        for key, value in provenance.items():
            header.add_history(f"{key} = {json.dumps(value)[1:-1]}")
        file.write((fits.PrimaryHDU().header.tostring() + header.tostring()).encode())

        for table in read_parquet(staged):
            block = np.empty(len(table), dtype)
            for field in table.schema:
                block[field.name] = _fits_values(field, table[field.name], dtype[field.name])
            file.write(block.tobytes())
        file.write(bytes(-rows * dtype.itemsize % _FITS_BLOCK))


def _fits_type(field: pa.Field, width: int) -> tuple[str, Any]:
    if is_text(field):
        return f"{width}A", f"S{width}"
    if pa.types.is_list(field.type):
        return f"{width}E", (">f4", (width,))
    return _FITS_TYPES[str(field.type)]


def _fits_values(field: pa.Field, column: pa.ChunkedArray, dtype: np.dtype) -> np.ndarray:
    if is_text(field):
        padded = pc.ascii_rpad(_ascii(column), dtype.itemsize, "\0")
        return np.frombuffer(padded.buffers()[2] or b"", dtype, len(column))
    if pa.types.is_list(field.type):
        return cells.to_matrix(column, dtype.shape[0])
    if field.type == pa.bool_():
        letters = np.where(cells.to_bool(column), b"T", b"F")
        return np.where(cells.to_bool(column.is_null()), b"", letters)
    return cells.to_floats(column.fill_null(_FITS_NULL) if field.type == pa.int64() else column)


_WRITERS: dict[str, Callable] = {".fits": _write_fits, ".csv": _write_csv, ".ecsv": _write_ecsv}
