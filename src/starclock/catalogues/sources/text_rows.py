"""From the lines of a text table to cells, and what kind of row they make."""

import csv
import re
from collections.abc import Iterator, Sequence

SPACES = " "
"""As a separator, this stands for any run of spaces and tabs."""
MAX_LINES_IN_A_ROW = 50
MAX_LINE_BYTES = 8 << 20

_NUMBER = re.compile(
    r"\$?(?:[<>≤+\-−]|\\l(?:eq?|t))?\$?\s*[.,]?\d[\d.,eE+\-]*+"
    r"(?:\s*\$?\s*(?:±|/-|\+/?-|\\pm|[_^]\{[+-]).*|\$)?"
)
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


def split(line: str, separator: str) -> list[str]:
    """The cells of one line, without padding."""
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def cut(line: str, columns: Sequence[slice]) -> list[str] | None:
    """The cells of an aligned line, or None if something lies between its `columns`."""
    if any(line[column.start - 1 : column.start].strip(" \t|\r\n") for column in columns[1:]):
        return None
    return [line[column].strip() for column in columns]


def numbers_in(cells: Sequence[str]) -> int:
    """How many cells hold a number, a limit, or a number with its error."""
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def is_rule(cells: list[str]) -> bool:
    """Whether a row is a line of dashes, like the one under a header."""
    text = "".join(cells)
    return not text.strip("-=:+|─┼` ") and bool(re.search("[-=─`]{3}", text))


def is_remark(cells: list[str], width: int) -> bool:
    """Whether a row is a comment or a database's count of rows. A star's name may start with #."""
    if not cells[0].startswith(("#", "(")):
        return False
    if cells[0].startswith("("):
        return bool(re.fullmatch(r"\(\d+ rows?\)", " ".join(cells).strip()))
    if re.match(r"#+(\s|$)", cells[0]):
        return len(cells) != width or numbers_in(cells) < 2
    return len(cells) != width and not numbers_in(cells)


def separated(lines: list[str], separator: str, width: int) -> Iterator[tuple[list[str], bool]]:
    """Each row's cells, and whether it ended properly. A stray quote spoils only its own line."""
    start = 0
    while start < len(lines):
        has_quote = '"' in lines[start]
        ahead = lines[start : start + (MAX_LINES_IN_A_ROW if has_quote else 1)]
        reader = csv.reader(ahead, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        taken, line = ahead[: reader.line_num], ahead[0].rstrip("\r\n")
        if cells is not None and not (has_quote and _are_stray(taken, cells, separator, width)):
            start += len(taken)
            yield cells, taken[-1].endswith(("\n", "\r"))
        else:
            start += 1
            is_literal = cells is not None or line.count('"') % 2
            yield line.split(separator) if is_literal else split(line, separator), False


def _are_stray(lines: list[str], cells: list[str], separator: str, width: int) -> bool:
    """Whether the quotes that make `cells` of `lines` are ditto marks or the like."""
    if len(lines) == 1 and len(cells) == width:
        return False
    rows = [[cell.strip() for cell in line.split(separator)] for line in lines]
    if len(rows) == 1:
        return len(rows[0]) == width and '"' in rows[0]
    # A cell that really spans lines leaves the numbers of only one star on them.
    *_, second, most = sorted(numbers_in(row) * (2 * len(row) > width) for row in rows)
    return second > 0 and second >= min(most, 2)


def aligned(lines: list[str], columns: Sequence[slice]) -> Iterator[tuple[list[str], bool]]:
    """The same for aligned text. A line that is out of line, or unended, is split at spaces."""
    for line in lines:
        is_whole = line.endswith(("\n", "\r")) or len(line) >= columns[-1].start
        cells = cut(line, columns) if is_whole else None
        is_comment = re.match(r"#+(\s|$|[A-Z]\w+[:#\t])", line)
        yield (cells, True) if cells and not is_comment else (line.split(), False)
