"""Finding the separator, the header row and the first row of data in a text table."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

import yaml

from starclock.catalogues.sources.base import matches
from starclock.errors import StarclockError

SPACES = " "
"""As a separator, this stands for any run of spaces and tabs."""
_SEPARATORS = ("\t", ";", ",", "|", SPACES)
_LINES_SEARCHED = 3000
_DIGIT_FIRST = re.compile(r"[<>+\-−]?\s*[.,]?\d[\d.,eE+\-]*")


@dataclass(frozen=True)
class Layout:
    """How a text table is arranged."""

    separator: str
    names: list[str]
    units: list[str]
    data_start: int
    """Byte at which the rows begin."""


def split(line: str, separator: str) -> list[str]:
    """The cells of one line, without padding."""
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def is_rule(cells: list[str]) -> bool:
    """Whether a row is a line of dashes, like the one under a VizieR header."""
    text = "".join(cells)
    return "---" in text and not text.strip("-=: ")


def find_layout(sample: bytes, wanted: frozenset[str]) -> Layout:
    """The layout of a file that starts with `sample`."""
    raw = sample.splitlines(keepends=True)[:_LINES_SEARCHED]
    lines = [line.decode("utf-8-sig", "replace").rstrip("\r\n") for line in raw]
    if not any(line.strip() for line in lines):
        raise StarclockError("the file is empty")
    separator, header = _find_header(lines, wanted)
    names = split(lines[header].lstrip("# "), separator)
    units = _ecsv_units(lines[:header], names)

    last = header
    below = [split(line, separator) for line in lines[header + 1 : header + 3]]
    if below and len(below[0]) == len(names) and not _numbers(below[0]):
        has_kelvin = "k" in (cell.strip("()[]").casefold() for cell in below[0])
        if has_kelvin or is_rule(below[-1]):
            units, last = below[0], header + 1
    return Layout(separator, names, units, sum(map(len, raw[: last + 1])))


def _numbers(cells: list[str]) -> int:
    return sum(bool(_DIGIT_FIRST.fullmatch(cell)) for cell in cells)


def _find_header(lines: list[str], wanted: frozenset[str]) -> tuple[str, int]:
    """The separator, and the line that names most of `wanted` and is as wide as the data."""
    is_comment = [line.lstrip().startswith("#") for line in lines]
    body = [line for line, c in zip(lines, is_comment, strict=True) if line.strip() and not c]
    candidates = []
    for preference, separator in enumerate(_SEPARATORS):
        widths = Counter(len(split(line, separator)) for line in body[:200])
        numeric_rows = 0
        for number, line in enumerate(lines):
            cells = split(line.lstrip("# "), separator)
            if not is_comment[number] and _numbers(cells) > 1:
                numeric_rows += 1
                if numeric_rows > 20:
                    break
            named = sum(map(bool, cells)) - _numbers(cells)
            if named > 1:
                fits = 2 * widths[len(cells)] >= min(len(body), 200)
                evidence = matches(cells, wanted), fits, not is_comment[number]
                rank = (*evidence, -preference, named, -number)
                candidates.append((rank, separator, number))
    if not candidates:
        raise StarclockError("no row names the columns; add a header such as id,teff,liew,liew_err")
    return max(candidates)[1:]


def _ecsv_units(comments: list[str], names: list[str]) -> list[str]:
    if not comments or not comments[0].startswith("# %ECSV"):
        return [""] * len(names)
    header = yaml.load("\n".join(line[2:] for line in comments[1:]), yaml.BaseLoader)
    units = {column["name"]: column.get("unit", "") for column in header["datatype"]}
    return [units.get(name, "") for name in names]
