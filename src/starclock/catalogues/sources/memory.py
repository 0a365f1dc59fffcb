"""Tables that are already in memory: pandas, astropy and Arrow, and VOTable files."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
lazy from astropy.io import votable
lazy from astropy.table import vstack

from starclock.catalogues.sources.base import Source, Span, matches, open_bytes, within
from starclock.errors import StarclockError

MAX_VOTABLE_BYTES = 100_000_000


class MemorySource(Source):
    """Converts only the columns that are read."""

    def __init__(self, table: Any) -> None:
        self._table = table
        is_arrow = isinstance(table, pa.Table | pa.RecordBatch)
        names = list(table.column_names if is_arrow else table.columns)
        self._names = {str(name): name for name in names}
        if len(self._names) < len(names):
            raise StarclockError("two columns have the same name")
        self.units = {
            text: str(getattr(table[name], "unit", None) or "")
            for text, name in self._names.items()
        }

    def count(self) -> int:
        return len(self._table)

    def read(self, columns: list[str], span: Span) -> Iterator[pa.Table]:
        table = pa.table({name: _to_arrow(self._table[self._names[name]]) for name in columns})
        return within([table], 0, span)


def _to_arrow(column: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    mask = None
    if isinstance(column, np.ndarray):
        mask = np.broadcast_to(getattr(column, "mask", False), column.shape).copy()
        column = np.asarray(getattr(column, "unmasked", column))
    if isinstance(column.dtype, np.dtype) and not column.dtype.isnative:
        column = column.astype(column.dtype.newbyteorder())
    try:
        return pa.array(column, mask=mask, from_pandas=True)
    except pa.ArrowInvalid, pa.ArrowTypeError:
        # Numbers and text in one column, as in [15, "<20"].
        text = [None if value is None or value != value else str(value) for value in column]
        return pa.array(text, mask=mask)


def read_votable(path: Path, wanted: frozenset[str]) -> MemorySource:
    """The tables of a VOTable file that have the `wanted` columns, one after another."""
    with open_bytes(path) as file:
        file.seek(MAX_VOTABLE_BYTES)
        if file.read(1):
            raise StarclockError(
                f"a VOTable cannot be streamed, and this is over {MAX_VOTABLE_BYTES // 10**6} MB;"
                " convert it to FITS or Parquet"
            )
    with warnings.catch_warnings(action="ignore"):
        found = votable.parse(str(path), verify="ignore").iter_tables()
        tables = [table.to_table(use_names_over_ids=True) for table in found]
        if not tables:
            raise StarclockError("it holds no table")
        best = max(matches(table.colnames, wanted) for table in tables)
        return MemorySource(vstack([t for t in tables if matches(t.colnames, wanted) == best]))
