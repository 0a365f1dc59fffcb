"""The units that files declare: where formats keep them, and how two of them compare."""

import re
from functools import cache
lazy from xml.etree import ElementTree

import pyarrow as pa
import yaml
lazy from astropy import units as u

from starclock.catalogues.sources.base import parsing

_KINDS = ("length", "temperature", "angle", "time", "speed")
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


@cache
def _parse(text: str) -> u.UnitBase | None:
    """In a table of stars `A` is no ampere, and brackets make no logarithm."""
    text = re.sub(r"(?i)^k(elvin)?$", "K", text.strip("[]() "))
    if match := re.fullmatch(r"(?i)(m|milli)?[ -]?(aa?|å|[aå]ngstr[oö]ms?)", text):
        return u.mAA if match[1] else u.AA
    with parsing("as a unit"):
        units = (u.Unit(text, format=form, parse_strict="silent") for form in ("generic", "cds"))
        return next((unit for unit in units if not isinstance(unit, u.UnrecognizedUnit)), None)


def _is_a(text: str, *kinds: str) -> bool:
    return any(getattr(_parse(text), "physical_type", None) == kind for kind in kinds)


def is_unit(text: str) -> bool:
    """Whether a cell holds a unit of the kinds that tables of stars have."""
    return text.strip("[]() ").casefold() in ("dex", "mag", "cgs") or _is_a(text, *_KINDS)


def factor(unit: str, target: str) -> float | None:
    """What turns a column's values in `unit` into `target`, or None if that is not known."""
    if unit == target:
        return 1
    given, wanted = _parse(unit), _parse(target)
    if not _is_a(target, "length"):
        if not unit or (_LOGARITHMIC.match(unit) and _LOGARITHMIC.match(target)):
            return 1
    elif not unit:  # a width with no unit is in mÅ by default, so it may well differ
        return 1 if wanted == u.mAA else None
    is_linear = isinstance(given, u.UnitBase) and isinstance(wanted, u.UnitBase)
    if is_linear and given.is_equivalent(wanted):
        return 1 if given == wanted else float(f"{given.to(wanted):.15g}")
    return None
