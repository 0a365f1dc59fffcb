"""Ids and the keys of joins: exact text, or null where there is none to trust."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues import arrays, cells

_MARKERS = (-1, -99, -999, -9999, -99999, -(2**31), -(2**63))
_BLANKS = {"NaN", *(case(w) for w in cells.NULL_WORDS for case in (str, str.upper, str.title))}
_ROUNDED = r"^\d(?:[.,]\d+)?[eE]\+(?:1[1-9]|2\d)$"
"""As spreadsheets and pandas write a long number."""


def is_rounded(column: pa.Array) -> np.ndarray:
    """Where an id was stored as a float that is too short for its digits."""
    if pa.types.is_floating(column.type):
        digits = np.finfo(column.type.to_pandas_dtype()).nmant + 1
        return np.asarray(np.abs(cells.numbers(column)) >= 2.0**digits)
    if cells.is_text(column) and cells.holds(column, "+") and cells.holds(column, "Ee"):
        return arrays.to_bool(pc.match_substring_regex(column, _ROUNDED))
    return np.zeros(len(column), bool)


def ids(column: pa.Array, null_values: Iterable[float] = ()) -> pa.Array:
    """Null for a blank, a word like `NULL`, a marker like -9999, and one that `is_rounded`."""
    markers = [*_MARKERS, *(int(v) for v in null_values if v % 1 == 0 and abs(v) < 2**63)]
    text, is_absent = cells.names(column), is_rounded(column)
    if pa.types.is_integer(column.type):
        if (pc.min(column).as_py() or 0) <= max(markers):
            is_absent |= np.isin(column.fill_null(1).to_numpy(), markers)
    else:
        words = [*_BLANKS, *(f"{marker}{end}" for marker in markers for end in ("", ".0"))]
        is_short = pc.less_equal(pc.binary_length(text), max(map(len, _BLANKS)))
        rows = np.flatnonzero(arrays.to_bool(pc.or_(is_short, pc.starts_with(text, "-"))))
        is_absent[rows] |= arrays.to_bool(pc.is_in(text.take(rows), pa.array(words)))
    return pc.if_else(is_absent, None, text) if is_absent.any() else text


def keys(column: pa.Array, null_values: Iterable[float] = ()) -> pa.Array:
    """`ids` as a join matches them: `123`, `123.0` and `Gaia DR3 123` are one."""
    text = ids(column, null_values)
    if cells.is_text(column) and cells.holds(text, "G."):
        return pc.replace_substring_regex(text, r"^(?:Gaia[ _]?E?DR3[ _]+)?(\d+)(?:\.0+)?$", r"\1")
    return text


def first_listings(text: pa.Array, group: np.ndarray) -> np.ndarray:
    """For each of some ids, none of them null, the row at which it first appears in its group."""
    listing, marks = np.arange(len(text)), _marks(text) + group.astype(np.uint64)
    ranked = np.sort(marks)
    if (alike := ranked[1:][ranked[1:] == ranked[:-1]]).size:
        rows = np.flatnonzero(np.isin(marks, alike))
        codes = text.take(rows).dictionary_encode().indices.to_numpy()
        pairs = group[rows].astype(np.int64) * len(rows) + codes
        _, first, each = np.unique(pairs, return_index=True, return_inverse=True)
        listing[rows] = rows[first[each]]
    return listing


def _marks(text: pa.Array) -> np.ndarray:
    """Numbers that are equal for equal text, from its last 8 bytes. Hashing all is much slower."""
    _, offsets, letters = text.buffers()
    ends = np.frombuffer(offsets or bytes(4), np.int32, len(text) + 1, 4 * text.offset)
    padded = bytes(8) + (letters.to_pybytes() if letters else b"")
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))[ends[1:]]
    foreign = 8 * np.maximum(8 - np.diff(ends), 0).astype(np.uint64)
    return np.asarray((words >> foreign) * np.uint64(0x9E3779B97F4A7C15))


def shapes(text: pa.Array) -> set[str]:
    """How some keys are spelled, whatever their numbers."""
    bare = pc.replace_substring_regex(text.drop_null(), r"[\d+.-]+", "0")
    return set(bare.unique().to_pylist())
