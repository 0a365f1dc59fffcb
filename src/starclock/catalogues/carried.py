"""Columns that are copied from the input to the output."""

from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues import cells

Kind = Literal["bool", "int64", "double", "string"]


def kind_of(sample: pa.Array) -> Kind:
    """The type that a column is carried as. Text is a number unless digits could be lost."""
    if pa.types.is_boolean(sample.type):
        return "bool"
    if pa.types.is_integer(sample.type):
        return "string" if sample.type == pa.uint64() else "int64"
    if pa.types.is_floating(sample.type):
        return "double"
    if not pa.types.is_string(sample.type):
        return "string"
    text = cells.plain(cells.labels(sample)).drop_null()
    is_name = pc.any(pc.match_substring_regex(text, r"^(0\d|[+-]?\d{16}|<|≤)")).as_py()
    is_number = len(text) and not cells.nullable(cells.numbers(text)).null_count
    return "double" if is_number and not is_name else "string"


def as_kind(column: pa.Array, kind: Kind) -> pa.Array:
    """The column in the type that it is carried as."""
    if kind == "double":
        return cells.nullable(cells.numbers(column))
    return cells.names(column) if kind == "string" else column.cast(pa.type_for_alias(kind))
