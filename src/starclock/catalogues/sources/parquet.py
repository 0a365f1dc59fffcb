"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from starclock.catalogues.sources.base import BATCH_ROWS, Source, Span, within


class ParquetSource(Source):
    """Streams only the row groups and columns that are asked for."""

    def __init__(self, path: Path) -> None:
        self._file = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
        schema = self._file.schema_arrow
        by_astropy = (schema.metadata or {}).get(b"table_meta_yaml", "{}")
        columns = yaml.load(by_astropy, yaml.BaseLoader).get("datatype", [])
        units = {column["name"]: column.get("unit", "") for column in columns}
        self.units = {name: units.get(name, "") for name in schema.names}

    def count(self) -> int:
        return int(self._file.metadata.num_rows)

    def read(self, columns: list[str], span: Span) -> Iterator[pa.Table]:
        footer = self._file.metadata
        sizes = [footer.row_group(i).num_rows for i in range(footer.num_row_groups)]
        edges = np.cumsum([0, *sizes])
        groups = np.flatnonzero((edges[1:] > span.start) & (edges[:-1] < span.stop)).tolist()
        if groups:
            batches = self._file.iter_batches(BATCH_ROWS, groups, columns, use_threads=False)
            yield from within(map(pa.table, batches), int(edges[groups[0]]), span)
