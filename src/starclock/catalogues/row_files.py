"""Values for some of a catalogue's rows, which one step finds and each shard picks up.

They are the matches of a join, the fate of repeated stars, and `p_coeval`.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from starclock.catalogues.parquet import compression_of, verified
from starclock.support.files import atomic

ROW = "__row__"
"""The row in the catalogue, from 0."""
ROWS_IN_A_GROUP = 64_000


def write_rows(path: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    """Write `batches`, whose first column is `ROW`, ascending."""
    how: dict = {"use_dictionary": False, "write_statistics": [ROW], "write_page_checksum": True}
    how["column_encoding"] = {ROW: "DELTA_BINARY_PACKED"}
    how["compression"] = compression_of(schema)
    with atomic(path) as partial, pq.ParquetWriter(partial, schema, **how) as writer:
        for batch in filter(len, batches):
            writer.write_batch(batch, ROWS_IN_A_GROUP)


class RowFiles:
    """Files of `write_rows` that have the same columns, and no row in common."""

    def __init__(self, *paths: Path) -> None:
        self._footers = {path: pq.read_metadata(path) for path in paths}
        self._groups = [
            (path, index, rows.min, rows.max)
            for path, footer in self._footers.items()
            for index in range(footer.num_row_groups)
            if (rows := footer.row_group(index).column(0).statistics)
        ]
        self._empty = pq.read_schema(paths[0]).empty_table()

    def beside(self, batches: Iterable[pa.Table], first_row: int) -> Iterator[tuple]:
        """Each of `batches`, which begin at `first_row`, with its values or nulls."""
        for batch in batches:
            parts, stop = [self._empty], first_row + len(batch)
            for path, index, lowest, highest in self._groups:
                if lowest < stop and highest >= first_row:
                    with verified(path, metadata=self._footers[path]) as file:
                        part = file.read_row_group(index, use_threads=False)
                    parts.append(part[slice(*np.searchsorted(part[ROW], [first_row, stop]))])
            found, place = pa.concat_tables(parts), np.full(len(batch), -1)
            place[found[ROW].to_numpy() - first_row] = np.arange(len(found))
            yield batch, found.take(pa.array(place, mask=place < 0))
            first_row = stop
