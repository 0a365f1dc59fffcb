"""Writing results as Parquet, CSV, ECSV or FITS, chosen by the file's suffix."""

import csv
import io
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from starclock.catalogues import cells
from starclock.catalogues.fits_export import write_fits
from starclock.catalogues.parquet import astropy_header, is_text, key_values, write_parquet
from starclock.catalogues.spelling import as_spreadsheet_text, respelled
from starclock.errors import StarclockError
from starclock.support.files import atomic
from starclock.support.threads import map_in_threads

_TEXT_ROWS, _ROWS_ONLY = 32_000, pyarrow.csv.WriteOptions(include_header=False)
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


def _without_arrays(table: pa.Table) -> pa.Table:
    return table.drop_columns([f.name for f in table.schema if pa.types.is_list(f.type)])


def _write_csv(file: IO[bytes], tables: Iterable[pa.Table], _: dict[str, str]) -> None:
    def names(schema: pa.Schema) -> str:
        spelled = pa.array(respelled(schema.names, _NOT_IN_A_LINE))
        return _line(as_spreadsheet_text(spelled).to_pylist())

    def spell(field: pa.Field, column: pa.ChunkedArray) -> pa.Array:
        return as_spreadsheet_text(cells.plain(column)) if is_text(field) else column

    _write_text(file, tables, names, spell)


def _write_ecsv(file: IO[bytes], tables: Iterable[pa.Table], provenance: dict[str, str]) -> None:
    def header(schema: pa.Schema) -> str:
        names = respelled(schema.names, _NOT_IN_A_LINE)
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


_WRITERS: dict[str, Callable] = {".fits": write_fits, ".csv": _write_csv, ".ecsv": _write_ecsv}
