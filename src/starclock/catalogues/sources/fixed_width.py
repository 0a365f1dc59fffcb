"""IPAC tables, and the machine-readable tables of the AAS and the CDS. astropy reads them whole."""

import re
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pyarrow as pa
from astropy.io import ascii

from starclock.catalogues.sources.base import CUT_SHORT, MALFORMED, parsing
from starclock.catalogues.sources.memory import MemorySource, with_units
from starclock.errors import StarclockError

_RULE = r"(?m)^(?:-{6,}|={7,})[ \r]*$"


def _as_written(columns: list[Any], meta: dict) -> pa.Table:
    """In place of astropy's conversion to numbers, which drops an id's zeros and refuses `<20`."""
    values = [pa.array(c.str_vals, pa.string(), getattr(c, "mask", None)) for c in columns]
    units = [getattr(column, "unit", None) or "" for column in columns]
    spelled = [unit if isinstance(unit, str) else unit.to_string("cds") for unit in units]
    return with_units(values, [column.name for column in columns], spelled)


def _read(reader: Any, text: str, kind: str) -> pa.Table:
    reader.outputter = _as_written
    with parsing(f"as {kind}"):
        table = reader.read([*re.split(r"\r\n?|\n", text), ""])
    if not text.endswith(("\n", "\r")):
        *others, last = [len(line) for line in reader.data.data_lines] or [0]
        if last < reader.cols[-1].end and last not in others:
            raise StarclockError(f"{CUT_SHORT}: it ends inside a row")
    return table


def read_ipac(text: str) -> MemorySource:
    """An IPAC table. A row with anything under the header's bars is malformed."""
    table = _read(reader := ascii.Ipac(), text, "an IPAC table")
    stated = re.search(r"(?m)^\\RowsRetrieved\s*=\s*(\d+)", text)
    if stated and int(stated[1]) > len(table):
        raise StarclockError(f"{CUT_SHORT}: RowsRetrieved is {stated[1]}, but it has {len(table)}")
    bars = [0, *(column.end for column in reader.cols)]
    spills = [any(line[i : i + 1].strip() for i in bars) for line in reader.data.data_lines]
    return MemorySource(table.append_column(MALFORMED, pa.array(spills, pa.bool_())), "IPAC table")


def find_readme(path: Path) -> str | None:
    """The CDS ReadMe beside a file, if it describes that file's columns."""
    if not (readme := path.with_name("ReadMe")).is_file():
        return None
    text = readme.read_text("ascii", "replace")
    lists = re.findall(r"(?im)^Byte-by-byte Description of file: (.+)", text)
    patterns = " ".join(lists).replace(",", " ").split()
    return text if any(fnmatch(_described_as(path.name), each) for each in patterns) else None


def _described_as(name: str) -> str:
    return name.partition(".dat")[0] + ".dat"


def read_cds(text: str, readme: str | None, name: str) -> MemorySource:
    """A machine-readable table, whose columns are described above its rows or in a `readme`."""
    reader = ascii.Cds(readme)
    reader.data.table_name = _described_as(name)
    if not readme:
        if re.search(r"(?m)^\(End\)", text):
            raise StarclockError("it is a ReadMe; name a .dat file that lies beside it")
        text = re.sub(_RULE + r"\s*\Z", "", text)  # astropy takes the rows to follow the last rule
        *head, rows = re.split(_RULE, re.split(r"(?i)Byte-by-byte Description", text)[-1])
        if len(head) < 3 or not rows.strip() or re.match(r"\s*Note[ (:]", rows):
            raise StarclockError(f"{CUT_SHORT}: it ends inside its header")
    return MemorySource(_read(reader, text, "a machine-readable table"), "machine-readable table")
