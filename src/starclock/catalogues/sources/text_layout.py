"""Finding the separator, the header row, the units and the first row of data in a text table."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice, takewhile, zip_longest

from starclock.catalogues.cells import NULL_WORDS
from starclock.catalogues.sources.base import CUT_SHORT, matches, split_unit
from starclock.catalogues.sources.text_rows import SPACES, cut, is_rule, numbers_in, split
from starclock.catalogues.sources.units import astropy_columns, is_unit
from starclock.errors import StarclockError

_SEPARATORS = ("\t", ";", ",", "|", SPACES)
_LINES_SEARCHED = 3000
_ROWS_COMPARED = 200
_SPACED_RULE = re.compile(r"#? *[-=]+([ |]+[-=]+)+\s*")
_DETAILS = re.compile(r"#?\s+(\S+(?: \(\S+\))?)\s+\(\d*[A-Za-z]\d[\d.]*\)")
"""A line of VizieR's list of columns: the name, perhaps a unit, and a Fortran format."""
_TYPE = re.compile(r"\d*[SN]|(str|bytes|u?int|float|bool|object)\d*")


@dataclass(frozen=True)
class Layout:
    """How a text table is arranged."""

    separator: str
    names: list[str]
    units: list[str]
    first_line: int
    """Where the rows begin."""
    columns: list[slice] = field(default_factory=list)
    """In aligned text, where each column lies."""
    declared: dict[str, dict] = field(default_factory=dict)
    """In ECSV, what its header says of each column."""


def find_layout(lines: list[str], wanted: frozenset[str]) -> Layout:
    """The layout of a file that starts with these `lines`, which keep their ends."""
    if not any(line.strip() for line in lines):
        raise StarclockError("the file is empty")
    if lines[0].startswith("# %ECSV"):
        return _ecsv(lines, wanted)
    lines = [line.rstrip("\r\n") for line in lines[:_LINES_SEARCHED]]
    if layout := _aligned(lines, wanted):
        return layout
    separator, header = _find_header(lines, wanted)
    names = split(lines[header].lstrip("# "), separator)
    units, skipped = _find_units(lines[header : header + _ROWS_COMPARED], separator, len(names))
    return Layout(separator, names, units, header + 1 + skipped)


def _ecsv(lines: list[str], wanted: frozenset[str]) -> Layout:
    head = list(takewhile(lambda line: line.startswith("#") or not line.strip(), lines))
    body = lines[len(head) : len(head) + _ROWS_COMPARED]
    if not body or not body[0].endswith(("\n", "\r")):
        raise StarclockError(f"{CUT_SHORT}: it ends inside its ECSV header")
    declared = astropy_columns("".join(line[2:] for line in head[1:] if line.startswith("# ")))
    separator, header = _find_header([line.rstrip("\r\n") for line in body], wanted)
    names = split(body[header], separator)
    units = [declared.get(name, {}).get("unit", "") for name in names]
    return Layout(separator, names, units, len(head) + header + 1, declared=declared)


def _find_header(lines: list[str], wanted: frozenset[str]) -> tuple[str, int]:
    """The separator, and the line that names most of `wanted` and is as wide as the data."""
    is_comment = [line.lstrip().startswith("#") for line in lines]
    body = [line for line, c in zip(lines, is_comment, strict=True) if line.strip() and not c]
    candidates = []
    for preference, separator in enumerate(_SEPARATORS):
        widths = Counter(len(split(line, separator)) for line in body[:_ROWS_COMPARED])
        numeric_rows = 0
        for number, line in enumerate(lines):
            cells = split(line.lstrip("# "), separator)
            if not is_comment[number] and numbers_in(cells) > 1:
                numeric_rows += 1
                if numeric_rows > 20:
                    break
            named = sum(map(bool, cells)) - numbers_in(cells)
            if named > 1 and not is_rule(cells):
                fits = 2 * widths[len(cells)] >= min(len(body), _ROWS_COMPARED)
                evidence = matches(cells, wanted), fits, not is_comment[number]
                rank = (*evidence, -preference, named, -number)
                candidates.append((rank, separator, number))
    if not candidates:
        raise StarclockError("no row names the columns; add a header such as id,teff,liew,liew_err")
    return max(candidates)[1:]


def _find_units(lines: list[str], separator: str, width: int) -> tuple[list[str], int]:
    """The units under the header `lines[0]`, and how many lines after it hold no star."""
    rows = [split(line.lstrip("# "), separator) for line in lines]
    filled = [i for i, row in enumerate(rows) if i and any(row) and not is_rule(row)]
    skipped = 0
    for place, number in enumerate(filled[:4]):
        row, is_comment = rows[number], lines[number].lstrip().startswith("#")
        if not numbers_in(row) and not any(row[width:]):
            below = [rows[i] for i in filled[place + 1 :] if len(rows[i]) <= width]
            numeric = _numeric_columns(below) if below else list(range(width))
            is_ruled = number == 1 and len(row) == width and is_rule([*rows, []][2])
            if _is_types(row, width):
                skipped = number
                continue
            if separator == SPACES and len(row) < width and 2 * sum(map(is_unit, row)) > len(row):
                return _placed(lines[0], lines[number], numeric, width), number
            if (is_ruled and not is_comment) or _is_units(row, numeric, is_comment):
                return [cell * is_word(cell) for cell in (row + [""] * width)[:width]], number
        if not is_comment:
            break
    return [""] * width, skipped


def is_word(cell: str) -> bool:
    """Whether a cell holds more than a mark for no value."""
    return cell.strip("-.").casefold() not in NULL_WORDS


def _is_types(row: list[str], width: int) -> bool:
    return len(row) == width and all(map(_TYPE.fullmatch, row))


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    columns = enumerate(zip_longest(*filter(numbers_in, rows), fillvalue=""))
    return [i for i, cells in columns if 2 * numbers_in(cells) >= max(sum(map(is_word, cells)), 1)]


def _is_units(row: list[str], numeric: list[int], is_comment: bool) -> bool:
    """Whether a row with no number has units above the numbers, or else words there alone."""
    words = [cell for i, cell in enumerate(row) if i in numeric and is_word(cell)]
    units = sum(map(is_unit, words))
    if is_comment:
        return 2 * units > len(words)
    return units > 0 or 0 < len(words) == sum(map(is_word, row))


def _placed(header: str, line: str, numeric: list[int], width: int) -> list[str]:
    """Units that are fewer than the columns: each under its name, or one for each number."""
    names, cells = ([*re.finditer(r"[^\s#]+", text.expandtabs())] for text in (header, line))
    places = [
        number
        for cell in cells
        for number, name in enumerate(names)
        if name.start() < cell.end() and cell.start() < name.end()
    ]
    if "  " not in line.expandtabs() or not len(cells) == len(places) == len(set(places)):
        places = numeric
    if len(places) != len(cells):
        raise StarclockError("its row of units is shorter than its header; write - for no unit")
    units = {place: cell[0] for place, cell in zip(places, cells, strict=True)}
    return [units.get(place, "") for place in range(width)]


def _aligned(lines: list[str], wanted: frozenset[str]) -> Layout | None:
    """The layout of text whose columns are marked by dashes under the header, as VizieR's are."""
    rules = list(islice((i for i, line in enumerate(lines) if _SPACED_RULE.fullmatch(line)), 2))
    if not rules:
        return None
    starts = [0, *(m.end() for m in re.finditer(r"(?<=[-=])[ |]+(?=[-=])", lines[rules[0]]))]
    columns = [slice(a, b and b - 1) for a, b in zip(starts, [*starts[1:], None], strict=True)]

    def headings(lines: list[str]) -> list[list[str]]:
        rows = (cut(re.sub("^#", " ", line), columns) or [] for line in lines)
        return list(takewhile(lambda row: any(row) and not numbers_in(row), rows))

    def rank(row: list[str]) -> tuple[int, int]:
        return matches(row, wanted), sum(map(bool, row))

    last, head = rules[-1], headings(lines[rules[0] + 1 : rules[-1]])
    details: list[tuple[str, ...]]
    details = [split_unit(match[1]) for line in lines[:last] if (match := _DETAILS.match(line))]
    above = headings(lines[: rules[0]][::-1][:3])[::-1]
    best = max([*above, *head], key=rank, default=[])
    if not details and (best in above or len(head) < last - rules[0] - 1):  # it is above the rules
        last, head = rules[0], above[above.index(max(above, key=rank)) :] if above else []
    body = [line for line in lines[last + 1 :][:_ROWS_COMPARED] if line.strip("-=+| ")]
    rows = [cut(line, columns) or [] for line in body if not line.startswith("#")]
    if rows and not numbers_in(rows[0]) and _is_units(rows[0], _numeric_columns(rows), False):
        last, head = lines.index(body[0], last), [*head, rows[0]] if head else []
    if len(details) != len(columns):
        head = [row for row in head if not _is_types(row, len(columns))]
        details = [(*filter(None, words), "", "")[:2] for words in zip(*head, strict=True)]
    if not details or 2 * sum(sum(map(bool, row)) > 1 for row in rows) < len(rows):
        return None
    names, units = map(list, zip(*details, strict=True))
    return Layout(SPACES, names, [unit * is_word(unit) for unit in units], last + 1, columns)
