"""Parquet files, and folders of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from starclock.catalogues.sources.base import BATCH_ROWS, Source, Span, parsing, within
from starclock.catalogues.sources.stack import Stack
from starclock.catalogues.sources.streams import is_compressed, open_bytes
from starclock.catalogues.sources.units import arrow_units
from starclock.errors import StarclockError
from starclock.support.files import parquet_parts

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class ParquetSource(Source):
    """Streams only the row groups and columns that are asked for.

    `part` is its path within a folder, where a subfolder `key=value` stands for a column.
    """

    def __init__(self, path: Path, part: Path = Path()) -> None:
        self._path = path
        with parsing(f"Parquet{f' in its part {part}' * bool(part.name)}"), self._open() as file:
            schema, footer = file.schema_arrow, file.metadata
        self._sizes = [footer.row_group(i).num_rows for i in range(footer.num_row_groups)]
        pairs = (map(unquote, name.split("=", 1)) for name in part.parts[:-1] if "=" in name)
        self._partition = {
            key: pa.scalar(None if value == _NO_PARTITION else value, pa.string())
            for key, value in pairs
            if key not in schema.names
        }
        units = arrow_units(schema, footer.metadata) + [""] * len(self._partition)
        super().__init__("Parquet", [*schema.names, *self._partition], units, "/".join(part.parts))

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        with open_bytes(self._path) as stream:
            source = stream if is_compressed(self._path) else self._path
            with pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False) as file:
                yield file

    def count(self) -> int:
        return sum(self._sizes)

    def _batches(self, columns: list[str], span: Span) -> Iterator[pa.Table]:
        edges = np.cumsum([0, *self._sizes])
        groups = np.flatnonzero((edges[1:] > span.start) & (edges[:-1] < span.stop)).tolist()
        if not groups:
            return
        stored = [name for name in columns if name not in self._partition]
        with self._open() as file:
            batches = file.iter_batches(BATCH_ROWS, groups, stored, use_threads=False)
            for table in within(map(pa.table, batches), int(edges[groups[0]]), span):
                for name in self._partition.keys() & columns:
                    table = table.append_column(name, pa.repeat(self._partition[name], len(table)))
                yield table


def read_folder(folder: Path) -> Stack:
    """The parts of a folder, one after another."""
    if not (paths := parquet_parts(folder)):
        raise StarclockError("it is a folder with no *.parquet file; name a file or a glob")
    return Stack([ParquetSource(path, path.relative_to(folder)) for path in paths])
