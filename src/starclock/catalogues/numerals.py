"""Numbers as people and papers write them. Each cell is read by itself, whatever its neighbours."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_AT_ONCE = 8000
"""Rows that stay in the cache."""
PLAIN = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
LIMIT_SIGN = r"^[\s$]*(<=?|≤|≲|⩽|\\(leq?|lesssim|la|lt|textless)\b|\\l(eq?|esssim|a|t)\d)"
_MARKUP = (
    (r"\\(?:tablenotemark|footnotemark|phantom)\{[^}]*\}|\\(?:phn|phs|[,;! ])|[${}~≈]", ""),
    (r"^[\s\p{Z}']*(?:<=?|[≤≲⩽]|\\(?:leq|lesssim|le|la|lt|textless|sim))?[\s\p{Z}]*", ""),
    (r"[\s\p{Z}]*(?:±|\+/?-|\\pm)[\s\p{Z}]*", "±"),
    (r"[\s\p{Z}:*?]+$", ""),
    ("[−–]", "-"),
)
_WITH_ERRORS = r"^(?P<value>[^±^_]+)(?:±(?P<a>.+)|[_^][+-](?P<b>[^_^]+)[_^][+-](?P<c>.+))?$"
_SEXAGESIMAL = (
    r"^\s*(?P<sign>[+\-−]?)\s*(?P<whole>\d{1,3})(?P<mark>[:\shd°])\s*(?P<minutes>[0-5]?\d(?:\.\d*)?)"
    r"""(?:[:\sm'′]\s*(?P<seconds>(?:[0-5]?\d|60)(?:\.\d*)?)[s"″]?|[m'′])?\s*$"""
)


def with_errors(text: pa.Array, thousands: bool) -> tuple[np.ndarray, np.ndarray]:
    """The values, and the errors of those written like `225±7` or `225^{+8}_{-6}`; else NaN.

    A comma is a decimal one, unless it can only part `thousands`, or the values run to thousands.
    """
    for pattern, replacement in _MARKUP:
        text = pc.replace_substring_regex(text, pattern, replacement)
    parts = pc.extract_regex(text, _WITH_ERRORS)
    value, *errors = parts.flatten()
    both, upper, lower = (_spelled(error, False) for error in errors)
    return _spelled(value, thousands), np.where(np.isnan(both), (upper + lower) / 2, both)


def _spelled(text: pa.Array, thousands: bool) -> np.ndarray:
    if pc.max(pc.binary_length(text)).as_py():
        end = r"(\.|$)" if thousands else r"(\.)"
        for pattern, replacement in (
            (r"^(-?[1-9]\d?)[\p{Z}'’](\d{3})\b", r"\1\2"),
            (r"^(-?[1-9]\d?)\.(\d{3}),", r"\1\2,"),
            (r"^(-?[1-9]\d?),(\d{3})" + end, r"\1\2\3"),
            (",", "."),
            (r"(\d)[dD]([+-]?\d+)$", r"\1e\2"),
        ):
            text = pc.replace_substring_regex(text, pattern, replacement)
    return _floats(pc.if_else(pc.match_substring_regex(text, f"^{PLAIN}$"), text, None))


def degrees(text: pa.Array, is_in_hours: bool) -> np.ndarray:
    """Sexagesimal angles such as `08:10:24.0` or `-0d30m`; NaN for any other text."""
    sign, whole, mark, *parts = pc.extract_regex(text, _SEXAGESIMAL).flatten()
    minutes, seconds = (np.nan_to_num(_spelled(part, False)) for part in parts)
    size = np.where(is_in_hours & ~_among(mark, "d", "°"), 15, 1)
    size *= np.where(_among(sign, "-", "−"), -1, 1)
    return np.asarray(size * (_floats(whole) + minutes / 60 + seconds / 3600))


def _among(text: pa.Array, *words: str) -> np.ndarray:
    return np.asarray(pc.is_in(text, pa.array(words)).to_numpy(zero_copy_only=False))


def _floats(text: pa.Array) -> np.ndarray:
    return np.asarray(text.cast(pa.float64()).to_numpy(zero_copy_only=False))


def digits(numbers: pa.Array) -> pa.Array:
    """Integers as text. Long ones of one length, such as Gaia's ids, take half of Arrow's time."""
    lowest, highest = (each or 0 for each in pc.min_max(numbers).as_py().values())
    length, count = len(str(highest)), len(numbers)
    if numbers.null_count or lowest < max(10 ** (length - 1), 10**12) or count * length >= 2**31:
        return numbers.cast(pa.string())
    left, letters = numbers.to_numpy().view(np.uint64), np.empty(count * length, np.uint8)
    fours = (np.indices([10] * 4, np.uint8).reshape(4, -1).T + ord("0")).ravel().view("u4")
    for start in range(0, count, _AT_ONCE):
        whole = rest = left[start : start + _AT_ONCE]
        for place in (*range(length - 4, 0, -4), 0):
            above = rest // 10_000
            four = rest - 10_000 * above if place else whole // 10 ** (length - 4)
            column = np.ndarray(len(rest), "u4", letters, start * length + place, (length,))
            column[:], rest = fours.take(four.view(np.int64)), above
    offsets = np.arange(0, letters.size + 1, length, dtype=np.int32)
    return pa.StringArray.from_buffers(count, pa.py_buffer(offsets), pa.py_buffer(letters))
