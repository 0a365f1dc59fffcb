"""Declared columns in Arrow, and those that every table of stars has."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from starclock.support.declarations import Column, field_named
from starclock.support.intake import Intake

FORMAT_VERSION = 1
LABEL = pa.dictionary(pa.int32(), pa.string())
"""Text with few distinct values. Files and the Python functions give it as plain text."""

COMMON_FIELDS = tuple(field_named(name, kept="if_given") for name in ("group", "ra", "dec"))
"""Read for every clock, as is the id."""
STATUS = Column("status", "label", "ok, or the reason that there is no age.", ucd="meta.code.qual")
IDENTITY = (
    Column("id", "string", "As given, or file:row if blank.", ucd="meta.id;meta.main"),
    Column("source_file", "label", "Name of the input file.", ucd="meta.id;meta.file"),
    Column("source_row", "int64", "Row in that file, from 0.", ucd="meta.record"),
)


def schema_of(columns: Iterable[Column]) -> pa.Schema:
    """The `columns`, each once, with their descriptions, units and UCDs."""
    special = {"label": LABEL, "floats": pa.list_(pa.float32())}
    keys = Column._fields[2:]
    return pa.schema(
        pa.field(name, special.get(kind, kind), metadata=dict(zip(keys, about, strict=True)))
        for name, kind, *about in {column.name: column for column in columns}.values()
    )


def star_schema(intake: Intake, results: Iterable[Column]) -> pa.Schema:
    """Every described column that a clock's table of stars can have."""
    common = (field.column for field in COMMON_FIELDS)
    return schema_of([*IDENTITY, *common, *intake.columns, STATUS, *results])


def assemble(schema: pa.Schema, columns: dict[str, Any]) -> pa.Table:
    """A table of `columns`: those of `schema`, as it orders and describes them, then others."""
    fields = [field for field in schema if field.name in columns]
    fields += [pa.field(n, column.type) for n, column in columns.items() if n not in schema.names]
    return pa.table([columns[field.name] for field in fields], schema=pa.schema(fields))


def with_schema(tables: Iterable[pa.Table]) -> tuple[pa.Schema, Iterator[pa.Table]]:
    """That of the first of some tables, and all of them. None is held once it has been taken."""
    first = next(rest := iter(tables))
    return first.schema, chain(iter([first]), rest)


def encode(codes: np.ndarray, words: Sequence[str], absent: np.ndarray | None = None) -> pa.Array:
    """The `LABEL` column that has `words[code]` in each row."""
    indices = pa.array(codes.astype(np.int32), mask=absent)
    return pa.DictionaryArray.from_arrays(indices, pa.array(words, pa.string()), safe=False)
