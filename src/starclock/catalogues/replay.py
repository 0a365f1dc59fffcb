"""Batches that several passes need, read and converted only for the first."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa

from starclock.catalogues.schema import with_schema


class Replay:
    """What `read` gives, which is at least one table. They are kept in Arrow's form at `path`."""

    def __init__(self, read: Callable[[], Iterator[pa.Table]], path: Path) -> None:
        self._read, self._path, self._is_whole = read, path, False

    def __iter__(self) -> Iterator[pa.Table]:
        return self._again() if self._is_whole else self._first()

    def _first(self) -> Iterator[pa.Table]:
        schema, tables = with_schema(self._read())
        with pa.OSFile(str(self._path), "w") as file, pa.ipc.new_stream(file, schema) as out:
            for table in tables:
                whole = (
                    c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns
                )
                out.write_batch(pa.record_batch(list(whole), table.schema))
                yield table
        self._is_whole = True

    def _again(self) -> Iterator[pa.Table]:
        with pa.OSFile(str(self._path)) as file:  # a map of it would count as memory
            yield from map(pa.table, pa.ipc.open_stream(file))
