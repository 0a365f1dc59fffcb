"""Carrying each star's `p_coeval` from the dating of groups to its own output row, on disk."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from starclock.catalogues.cells import nullable

_SCHEMA = pa.schema({"row": pa.int64(), "p_coeval": pa.float32()})
_ROWS_AT_ONCE = 2_500_000


@contextmanager
def writing_chances(path: Path) -> Iterator[Callable[[np.ndarray, np.ndarray], None]]:
    """Yield a function that stores the chances of some rows of the catalogue."""
    with pa.ipc.new_file(str(path), _SCHEMA) as writer:

        def store(rows: np.ndarray, chances: np.ndarray) -> None:
            order = np.argsort(rows, kind="stable")  # quicker, since they come in runs
            writer.write_batch(pa.record_batch([rows[order], chances[order]], _SCHEMA))

        yield store


def with_chances(
    batches: Iterable[pa.Table], paths: list[Path], first_row: int = 0
) -> Iterator[pa.Table]:
    """Add the column `p_coeval` to stars that begin at `first_row` of the catalogue."""
    ahead = np.zeros(0, np.float32)
    for batch in batches:
        if len(ahead) < len(batch):
            ahead = _read(paths, first_row, max(len(batch), _ROWS_AT_ONCE))
        yield batch.append_column("p_coeval", nullable(ahead[: len(batch)].copy()))
        ahead, first_row = ahead[len(batch) :], first_row + len(batch)


def _read(paths: list[Path], first_row: int, count: int) -> np.ndarray:
    found = np.full(count, np.nan, np.float32)
    for path in paths:
        with pa.memory_map(str(path)) as file:
            reader = pa.ipc.open_file(file)
            for index in range(reader.num_record_batches):
                rows, chances = (column.to_numpy() for column in reader.get_batch(index).columns)
                part = slice(*np.searchsorted(rows, [first_row, first_row + count]))
                found[rows[part] - first_row] = chances[part]
    return found
