"""Numbers, flags and names from columns of whatever type a file gave them."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues import numerals
from starclock.catalogues.arrays import nullable, to_bool, to_floats
from starclock.support.intake import LOWER_LIMIT

_TRUE = (
    "true",
    "t",
    "yes",
    "y",
    "<",
    "<=",
    "≤",
    "upper",
    "upper limit",
    "upper_limit",
    "ul",
    "u",
    "limit",
    "$<$",
    "wahr",
    "vrai",
)
_FALSE = ("false", "f", "no", "n", "=", "det", "detection", "falsch", "faux")
NULL_WORDS: tuple[str, ...] = (
    "",
    "nan",
    "na",
    "n/a",
    "#n/a",
    "null",
    "none",
    "-",
    "--",
    "---",
    "<na>",
    "indef",
)
NULL_WORDS += ("...", "…", "–", "—", "?", r"\nodata", r"\ldots", r"\dots", r"$\cdots$")


def plain(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, with no dictionary, and with any kind of text as `pa.string()`."""
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if any(word in str(array.type) for word in ("string", "binary")):
        return array.cast(pa.string())
    return array


def is_text(array: pa.Array) -> bool:
    """Whether a `plain` column is text."""
    return bool(pa.types.is_string(array.type))


def numbers(array: pa.Array, *, thousands: bool = False) -> np.ndarray:
    """The values as float64, NaN where there is no finite number. A leading `<` is ignored.

    `thousands` says that values run into the thousands, which settles what `5,357` means.
    """
    return with_errors(array, thousands)[0]


def with_errors(array: pa.Array, thousands: bool = False) -> tuple[np.ndarray, np.ndarray | None]:
    """`numbers`, and the errors of any that are written like `225±7`."""
    if is_text(array):
        array = pc.ascii_trim_whitespace(array)
        array = pc.if_else(pc.equal(array, ""), None, array)
        try:
            array = array.cast(pa.float64())
        except pa.ArrowInvalid:
            return _spelled(array, thousands)
    return _finite(to_floats(array.cast(pa.float64(), safe=False))), None


def _spelled(text: pa.Array, thousands: bool) -> tuple[np.ndarray, np.ndarray]:
    """The slow way, for only those cells that need it."""
    is_plain = pc.match_substring_regex(text, f"^{numerals.PLAIN}$")
    values, errors = numbers(pc.if_else(is_plain, text, None)), np.full(len(text), np.nan)
    others = to_bool(pc.invert(is_plain))
    values[others], errors[others] = numerals.with_errors(text.filter(others), thousands)
    return _finite(values), errors


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isinf(values), np.nan, values)


def clear(values: np.ndarray, markers: Iterable[float]) -> None:
    """Put NaN in place of the numbers that stand for a missing value."""
    for marker in markers:
        values[np.abs(values - marker) <= 1e-6 * abs(marker)] = np.nan


def yes_or_no(array: pa.Array) -> np.ndarray:
    """`numbers`, where words like `true` and `no` are 1 and 0."""
    return np.where(is_blank(array), np.nan, flags(array)) if is_text(array) else numbers(array)


def is_blank(array: pa.Array) -> np.ndarray:
    """Where a cell is empty, not finite, or a word like `NULL`."""
    if pa.types.is_floating(array.type):
        return np.isnan(numbers(array))
    return to_bool((labels(array) if is_text(array) else array).is_null())


def holds(text: pa.Array, letters: str) -> bool:
    """False if no cell has any of `letters`. It is far quicker than a search cell by cell."""
    characters = (text.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
    return any(letter.encode() in characters for letter in letters)


def has_limit_sign(array: pa.Array) -> np.ndarray:
    """Where a value is written like `<20`."""
    if is_text(array) and holds(array, "<≤≲⩽\\"):
        return to_bool(pc.match_substring_regex(array, numerals.LIMIT_SIGN))
    return np.zeros(len(array), bool)


def lower_limits(array: pa.Array) -> np.ndarray | None:
    """The values that are written like `>20`, and NaN elsewhere; None if there can be none."""
    if not (is_text(array) and holds(array, ">≥≳")):
        return None
    return numbers(pc.struct_field(pc.extract_regex(array, r"^[\s$]*(?:>=?|≥|≳)(?P<x>.+)"), 0))


def flags(array: pa.Array) -> np.ndarray:
    """1 for yes, 0 for no or blank, `LOWER_LIMIT`, other numbers as they are, or else NaN."""
    if not is_text(array):
        return np.nan_to_num(numbers(array))
    encoded = array.fill_null("").dictionary_encode()
    words = pc.utf8_lower(pc.utf8_trim_whitespace(encoded.dictionary))
    kinds = _TRUE, _FALSE + NULL_WORDS, (">", ">=", "≥", "lower", "lower limit")
    is_known = [to_bool(pc.is_in(words, pa.array(known))) for known in kinds]
    values = np.select(is_known, [1.0, 0.0, LOWER_LIMIT], numbers(words))
    return values[encoded.indices.to_numpy()]


def names(array: pa.Array) -> pa.Array:
    """The values as text without padding, null where blank. Whole numbers lose no digit."""
    if pa.types.is_floating(array.type):
        values = numbers(array)
        whole = (values == np.round(values)) & (np.abs(values) < 2**63)
        digits = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string())
        return pc.if_else(whole, digits, pa.array(values, from_pandas=True).cast(pa.string()))
    if not is_text(array):
        return numerals.digits(array) if array.type == pa.int64() else array.cast(pa.string())
    text = pc.ascii_trim_whitespace(array)
    blank = pc.equal(pc.binary_length(text), 0)
    return pc.if_else(blank, None, text) if blank.true_count else text


def labels(array: pa.Array) -> pa.DictionaryArray:
    """`names` for a column with few distinct values, where words like `NULL` mean none."""
    if pa.types.is_integer(array.type):  # only the distinct values need spelling out
        encoded = array.dictionary_encode()
        return pa.DictionaryArray.from_arrays(encoded.indices, names(encoded.dictionary))
    encoded = names(array).dictionary_encode()
    is_null = pc.is_in(pc.utf8_lower(encoded.dictionary), pa.array(NULL_WORDS))
    indices = pc.if_else(is_null.take(encoded.indices), None, encoded.indices)
    return pa.DictionaryArray.from_arrays(indices, encoded.dictionary)


def kind_of(column: pa.Array) -> str | None:
    """The type that a column is carried as. Text is a number if nothing is lost; None if blank."""
    if pa.types.is_boolean(column.type):
        return "bool"
    if pa.types.is_integer(column.type):
        return "string" if column.type == pa.uint64() else "int64"
    if pa.types.is_floating(column.type):
        return "double"
    if not is_text(column):
        return "string"
    if not len(text := plain(labels(column)).drop_null()):
        return None
    # A leading zero or sixteen digits mark a name, and 1,250 could be either of two numbers.
    is_number = pc.match_substring_regex(
        pc.replace_substring(text, ",", "."), f"^{numerals.PLAIN}$"
    )
    is_name = pc.match_substring_regex(text, r"^[+-]?(0\d|\d{16}|[1-9]\d{0,2},\d{3}$)")
    return "string" if is_number.false_count or is_name.true_count else "double"


def as_kind(column: pa.Array, kind: str) -> pa.Array:
    """The column in the type that it is carried as."""
    if kind == "double":
        if pa.types.is_integer(column.type):
            return column.cast(pa.float64())  # which fails if a digit would be lost
        return nullable(numbers(column))
    return names(column) if kind == "string" else column.cast(pa.type_for_alias(kind))
