"""Tables that are already in memory: pandas, astropy and Arrow."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pandas as pd

from starclock.catalogues.sources.base import Source, Span, holds_arrays, within
from starclock.catalogues.sources.units import arrow_units
from starclock.errors import StarclockError


class MemorySource(Source):
    """Converts only the columns that are read."""

    def __init__(self, table: Any, kind: str = "table", name: str = "") -> None:
        if isinstance(table, pa.Table | pa.RecordBatch):
            keys, units = table.column_names, arrow_units(table.schema, table.schema.metadata)
        elif hasattr(type(table), "colnames"):
            keys = table.colnames
            units = [str(getattr(table[key], "unit", None) or "") for key in keys]
        else:
            if named := [n for n in table.index.names if n is not None and n not in table.columns]:
                table = table.reset_index(named)
            keys, units = list(table.columns), [""] * len(table.columns)
        self._table, self._keys = table, {str(key): key for key in keys}
        super().__init__(kind, list(map(str, keys)), units, name)

    def count(self) -> int:
        return len(self._table)

    def _batches(self, columns: list[str], span: Span) -> Iterator[pa.Table]:
        table = pa.table({name: to_arrow(self._table[self._keys[name]], name) for name in columns})
        return within([table], 0, span)


def with_units(columns: list[pa.Array], names: list[str], units: list[str]) -> pa.Table:
    """An Arrow table whose fields hold their units."""
    about = zip(names, columns, units, strict=True)
    fields = [pa.field(name, values.type, metadata={"unit": unit}) for name, values, unit in about]
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))


def to_arrow(column: Any, name: str) -> pa.Array | pa.ChunkedArray:
    """A column of pandas, astropy or NumPy, with nulls where it is masked or missing."""
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    if not hasattr(column, "dtype"):
        raise StarclockError(f"column {name} is a {type(column).__name__}, not numbers or text")
    mask = None
    if isinstance(column, np.ndarray):
        if column.size != len(column) or column.dtype.names:
            raise holds_arrays(name)
        mask = np.broadcast_to(getattr(column, "mask", False), column.shape).flatten()
        column = np.asarray(getattr(column, "unmasked", column)).ravel()
    if isinstance(column.dtype, np.dtype) and not column.dtype.isnative:
        column = column.astype(column.dtype.newbyteorder())
    try:
        return pa.array(column, mask=mask, from_pandas=True)
    except pa.ArrowException, TypeError, OverflowError:
        # Numbers and text in one column, as in [15, "<20"], or numbers of no one type.
        text = [None if pd.isna(value) is True else str(value) for value in column]
        return pa.array(text, pa.string(), mask)
