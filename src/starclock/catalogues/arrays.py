"""Between Arrow's arrays, which have nulls, and NumPy's."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def to_bool(array: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A boolean column in NumPy, false where null."""
    return np.asarray(array.fill_null(False).to_numpy(zero_copy_only=False))


def to_floats(array: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A column of floats in NumPy, NaN where null."""
    return np.asarray(array.to_numpy(zero_copy_only=False))


def to_matrix(column: pa.ChunkedArray, width: int | None = None) -> np.ndarray:
    """A column of equally long lists in NumPy, with a row of NaN for each null."""
    width = width or pc.max(pc.list_value_length(column)).as_py() or 1
    values = np.full((len(column), width), np.nan, np.float32)
    values[to_bool(column.is_valid())] = to_floats(pc.list_flatten(column)).reshape(-1, width)
    return values


def nullable(values: np.ndarray, where: np.ndarray | None = None) -> pa.Array:
    """Floats in Arrow without a copy, null where NaN or where `where` is false."""
    known = ~np.isnan(values)
    present = np.packbits(known if where is None else known & where, bitorder="little")
    buffers = [pa.py_buffer(present), pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)
