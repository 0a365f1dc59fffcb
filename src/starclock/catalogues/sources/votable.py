"""VOTable files, which astropy reads whole."""

import re
from io import BytesIO
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa
from astropy.io import votable

from starclock.catalogues.sources.base import parsing, typed
from starclock.catalogues.sources.memory import MemorySource, to_arrow, with_units
from starclock.errors import StarclockError

_DATA = re.compile(rb"(?s)<((?:\w+:)?DATA)>.*?</\1>")
_FIELD = re.compile(rb"""(<(?:\w+:)?FIELD)((?:\s+[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*'))+)""")
_TYPES = {
    **dict.fromkeys(("bit", "unsignedByte", "short", "int", "long"), pa.int64()),
    **dict.fromkeys(("float", "double"), pa.float64()),
    "boolean": pa.bool_(),
}


def read_votable(xml: bytes) -> list[MemorySource]:
    """Every table of a VOTable."""
    if re.search(rb"""STREAM\s[^>]*href\s*=\s*["'](http|ftp)""", xml):
        raise StarclockError("its rows are on a server; download them")
    is_text = not re.search(rb"<(\w+:)?STREAM\b", xml)
    with parsing("as a VOTable"):
        nodes = ElementTree.fromstring(_DATA.sub(b"", xml)).findall(".//{*}TABLE")
        by_id = {node.get("ID"): node for node in nodes if node.get("ID")}
        content = BytesIO(_FIELD.sub(_as_text, xml) if is_text else xml)
        tables = votable.parse(content, verify="ignore").iter_tables()
        return [
            MemorySource(
                _to_table(table.array, by_id.get(node.get("ref"), node), is_text),
                "VOTable",
                node.get("name") or node.get("ID") or str(number),
            )
            for number, (table, node) in enumerate(zip(tables, nodes, strict=True), 1)
        ]


def _as_text(field: re.Match) -> bytes:
    """A FIELD tag that has astropy hand over cells as they are written.

    It would cut them to a missing or short `arraysize`, clip integers and turn blank ones into 0.
    """
    others = re.sub(rb"\s(datatype|arraysize)(?=\s*=)", rb" declared_\1", field[2])
    return field[1] + b' datatype="unicodeChar" arraysize="*"' + others


def _to_table(rows: Any, node: ElementTree.Element, is_text: bool) -> pa.Table:
    fields = node.findall("{*}FIELD")
    names = [field.get("name") or field.get("ID", "") for field in fields]
    columns = []
    for number, (field, name) in enumerate(zip(fields, names, strict=True)):
        stored = rows[rows.dtype.names[number]] if len(rows) else pa.array([], pa.string())
        kind = _TYPES.get(field.get("datatype", ""), pa.string())
        if kind != pa.string() and field.get("arraysize", "1") != "1":
            columns.append(pa.nulls(len(rows), pa.list_(kind)))
        elif is_text:
            nulls = [values.get("null", "") for values in field.iterfind("{*}VALUES")]
            nulls += ["?", "NULL", "null", "NaN"] * (kind != pa.string())
            columns.append(typed(to_arrow(stored, name).cast(pa.string()), kind, *nulls))
        elif "datatype" in field.attrib:
            columns.append(to_arrow(stored, name))
        else:
            raise StarclockError(f"field {name} has no datatype, so its bytes cannot be read")
    return with_units(columns, names, [field.get("unit", "") for field in fields])
