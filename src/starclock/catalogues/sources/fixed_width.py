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


def _read(reader: Any, text: str, kind: str) -> MemorySource:
    """The cells stay text. As numbers, an id would lose its zeros and `<20` be refused."""
    lines = [line for line in re.split(r"[\r\n]", text) if line.strip()]
    reader.outputter = lambda columns, meta: columns
    with parsing(f"as an {kind}"):
        columns = reader.read(lines)
        reader.header.get_cols(lines)  # again, since reading renames a doubled column
    rows, end = reader.data.data_lines, max(column.end for column in columns)
    *others, last = map(len, rows or [""])
    if not text.endswith(("\n", "\r")) and last < end and last not in others:
        raise StarclockError(f"{CUT_SHORT}: it ends inside a row")
    values = [pa.array(c.str_vals, pa.string(), getattr(c, "mask", None)) for c in columns]
    units = [getattr(column, "unit", None) or "" for column in columns]
    spelled = [unit if isinstance(unit, str) else unit.to_string("cds") for unit in units]
    # astropy would drop the digits of a value that spills out of its column.
    gaps = set(range(end + 1)).difference(*(range(c.start, c.end) for c in columns))
    spills = [any(row[i : i + 1] not in " \t|:" for i in gaps) for row in rows]
    table = with_units(values, reader.header.names, spelled)
    return MemorySource(table.append_column(MALFORMED, pa.array(spills, pa.bool_())), kind)


def read_ipac(text: str) -> MemorySource:
    """An IPAC table."""
    table = _read(ascii.Ipac(), text, "IPAC table")
    stated = re.search(r"(?m)^\\RowsRetrieved\s*=\s*(\d+)", text)
    if stated and int(stated[1]) > table.count():
        raise StarclockError(f"{CUT_SHORT}: it has fewer rows than RowsRetrieved, {stated[1]}")
    return table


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
        text = re.sub(_RULE + r"\s*\Z", "", text)  # astropy takes the rows to follow the last rule
        *head, rows = re.split(_RULE, re.split(r"(?i)Byte-by-byte Description", text)[-1])
        if "(End)" in rows:
            raise StarclockError("it is a ReadMe; name a .dat file that lies beside it")
        if len(head) < 3 or not rows.strip() or re.match(r"\s*(Notes?[ (:]|-+\Z)", rows):
            raise StarclockError(f"{CUT_SHORT}: it ends inside its header")
    return _read(reader, text, "AAS or CDS machine-readable table")
