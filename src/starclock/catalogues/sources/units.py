"""The units that files declare: where formats keep them, and how two of them compare."""

import re
from functools import cache
lazy from xml.etree import ElementTree

import pyarrow as pa
import yaml

from starclock.catalogues.sources.base import parsing
from starclock.catalogues.units import bare, size_in

_MEASURES = ("mAA", "K", "deg", "Myr", "km/s")
_ANGSTROMS = re.compile(r"(?i)(m|milli)?[ -]?(aa?|å|[aå]ngstr[oö]ms?)")
_LOGARITHMIC = re.compile(r"dex|log|\[")


@cache
def astropy_columns(header: str | bytes) -> dict[str, dict]:
    """What the YAML header of ECSV, or of astropy's Parquet, says of each column."""
    with parsing("as astropy's header"):
        columns = yaml.load(header, yaml.BaseLoader).get("datatype", [])
        return {column["name"]: column for column in columns}


def arrow_units(schema: pa.Schema, metadata: dict[bytes, bytes] | None) -> list[str]:
    """Each column's unit: from its own metadata, or else the table's, by VOParquet or astropy."""
    metadata = metadata or {}
    by_astropy = astropy_columns(metadata.get(b"table_meta_yaml", b"{}"))
    declared = {name: column.get("unit", "") for name, column in by_astropy.items()}
    if votable := metadata.get(b"IVOA.VOTable-Parquet.content"):
        with parsing("VOParquet"):
            fields = ElementTree.fromstring(votable).findall(".//{*}TABLE/{*}FIELD")
        names = [field.get("name", "") for field in fields]
        if len(names) == len(schema) and set(names) != set(schema.names):
            names = schema.names  # the standard pairs them by position
        declared |= {
            n: f.attrib["unit"] for n, f in zip(names, fields, strict=True) if f.get("unit")
        }
    units = []
    for field in schema:
        own = {key.lower().rstrip(b"s"): text for key, text in (field.metadata or {}).items()}
        units.append(own.get(b"unit", b"").decode() or declared.get(field.name, ""))
    return units


def _size(unit: str) -> tuple[str, float] | None:
    """Which of the `_MEASURES` a unit is a multiple of, and its size. `A` is no ampere here."""
    if match := _ANGSTROMS.fullmatch(bare(unit)):
        return "mAA", 1 if match[1] else 1000
    return next(((own, size) for own in _MEASURES if (size := size_in(unit, own))), None)


def is_unit(text: str) -> bool:
    """Whether a cell holds a unit of the kinds that tables of stars have."""
    if len(text) == 1:  # more often a flag than metres, days or seconds
        return text.upper() in ("K", "A", "Å")
    return bare(text).casefold() in ("dex", "mag", "cgs") or bool(_size(text))


def factor(unit: str, target: str) -> float | None:
    """What turns a column's values in `unit` into `target`, or None if that is not known."""
    if bare(unit) == bare(target):
        return 1
    given, wanted = _size(unit), _size(target)
    if given and wanted:
        return given[1] / wanted[1] if given[0] == wanted[0] else None
    if not (bare(unit) and bare(target)):
        # With no unit a column is in its field's, which is the other's only if that is the usual.
        return 1 if (given or wanted or ("", 1))[1] == 1 else None
    if _LOGARITHMIC.match(unit) and _LOGARITHMIC.match(target) and not (given or wanted):
        return 1
    return None
