"""Numbers, flags and names from columns of whatever type a file gave them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_LIMIT_SIGN = r"^\s*(<=?|≤)"
_TRUE = ("true", "t", "yes", "y", "<", "<=", "≤", "upper", "ul", "u", "limit", "wahr", "vrai")
_FALSE = ("false", "f", "no", "n", "=", "falsch", "faux")
NULL_WORDS = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "<na>")


def plain(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, with no dictionary, and with any kind of text as `pa.string()`."""
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if any(word in str(array.type) for word in ("string", "binary")):
        return array.cast(pa.string())
    return array


def _is_text(array: pa.Array) -> bool:
    return bool(pa.types.is_string(array.type))


def numbers(array: pa.Array, *, thousands: bool = False) -> np.ndarray:
    """The values as float64, NaN where there is no finite number. A leading `<` is ignored.

    `thousands` says that values run into the thousands, which settles what `5,357` means.
    """
    if _is_text(array):
        array = pc.ascii_trim_whitespace(array)
        array = pc.if_else(pc.equal(array, ""), None, array)
        try:
            array = array.cast(pa.float64())
        except pa.ArrowInvalid:
            array = _spelled_numbers(array, thousands)
    values: np.ndarray = array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return np.where(np.isinf(values), np.nan, values)


def _spelled_numbers(text: pa.Array, thousands: bool) -> pa.Array:
    def occurs(pattern: str) -> bool:
        return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())

    text = pc.replace_substring_regex(text, _LIMIT_SIGN + r"|^[\s\p{Z}']+|[\s\p{Z}]+$", "")
    text = pc.replace_substring(text, "−", "-")
    text = pc.replace_substring_regex(text, r"^(\d\d?)[\p{Z}'’](\d{3})\b", r"\1\2")
    if occurs(r"\d,\d"):
        must_be_decimal = occurs(r"\d,(\d\d?|\d{4,})([eE].*)?$|(^-?0|\d{4}|\.\d{3}),\d")
        if must_be_decimal or not (thousands or occurs(r"\d\.\d")):
            grouped = r"^(-?\d\d?)\.(\d{3})(,|$)" if thousands else r"^(-?\d\d?)\.(\d{3})(,)"
            text = pc.replace_substring_regex(text, grouped, r"\1\2\3")
            text = pc.replace_substring(text, ",", ".")
        else:
            text = pc.replace_substring(text, ",", "")
    text = pc.replace_substring_regex(text, r"(\d)[dD]([+-]?\d+)$", r"\1e\2")
    return pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None).cast(pa.float64())


def has_limit_sign(array: pa.Array) -> np.ndarray:
    """Where a value is written like `<20`."""
    if _is_text(array):
        characters = (array.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
        if b"<" in characters or "≤".encode() in characters:
            return to_bool(pc.match_substring_regex(array, _LIMIT_SIGN))
    return np.zeros(len(array), bool)


def flags(array: pa.Array) -> np.ndarray:
    """1 for yes, 0 for no or blank, other numbers as they are, and NaN for any other text."""
    if not _is_text(array):
        return np.nan_to_num(numbers(array))
    encoded = array.fill_null("").dictionary_encode()
    words = pc.utf8_lower(pc.utf8_trim_whitespace(encoded.dictionary))
    is_known = [to_bool(pc.is_in(words, pa.array(known))) for known in (_TRUE, _FALSE + NULL_WORDS)]
    values = np.select(is_known, [1.0, 0.0], numbers(words))
    return values[encoded.indices.to_numpy()]


def names(array: pa.Array) -> pa.Array:
    """The values as text without padding, null where blank. Whole numbers lose no digit."""
    if pa.types.is_floating(array.type):
        values = numbers(array)
        whole = (values == np.round(values)) & (np.abs(values) < 2**63)
        digits = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string())
        return pc.if_else(whole, digits, pa.array(values, from_pandas=True).cast(pa.string()))
    if not _is_text(array):
        return array.cast(pa.string())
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


def kind_of(sample: pa.Array) -> str:
    """The type that a column is carried as. Text is a number unless digits could be lost."""
    if pa.types.is_boolean(sample.type):
        return "bool"
    if pa.types.is_integer(sample.type):
        return "string" if sample.type == pa.uint64() else "int64"
    if pa.types.is_floating(sample.type):
        return "double"
    if not pa.types.is_string(sample.type):
        return "string"
    text = plain(labels(sample)).drop_null()
    is_name = pc.any(pc.match_substring_regex(text, r"^(0\d|[+-]?\d{16}|<|≤)")).as_py()
    is_number = len(text) and not nullable(numbers(text)).null_count
    return "double" if is_number and not is_name else "string"


def as_kind(column: pa.Array, kind: str) -> pa.Array:
    """The column in the type that it is carried as."""
    if kind == "double":
        return nullable(numbers(column))
    return names(column) if kind == "string" else column.cast(pa.type_for_alias(kind))
