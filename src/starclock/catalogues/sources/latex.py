"""LaTeX tables: tabular, longtable and AASTeX's deluxetable.

astropy splits the rows, once each is on a line of its own. Its reader goes no further, since it
takes no row of units, so the cells are then read as text is.
"""

import csv
import io
import re
from functools import partial

from astropy.io.ascii.latex import LatexSplitter

from starclock.catalogues.sources.base import CUT_SHORT
from starclock.catalogues.sources.text import TextSource
from starclock.catalogues.sources.text_rows import numbers_in
from starclock.errors import StarclockError

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*+\})*+\})*+\}"
"""Braces, nested up to four deep."""
_START = re.compile(
    rf"\\begin\{{(?:tabular[*x]?|longtable\*?)\}}(?:\s*(?:\[\w*\]|{_GROUP})){{1,2}}"
    rf"|(?:\\tablehead\s*({_GROUP})(?s:.*?))?\\startdata"
)
_END = re.compile(r"\\end\{(?:tabular|longtable)|\\enddata")
_NOT_CELLS = re.compile(
    r"\\(?:hline|tableline|(?:top|mid|bottom)rule|addlinespace|end(?:first)?head|end(?:last)?foot"
    r"|ph[ndsm]\b|(?:small|med|big)skip)"
    r"|\\(?:c(?:line|midrule)(?:\(\w+\))?|noalign|[hv]space\*?|caption|label|cutinhead|sidehead"
    rf"|phantom|tablenotemark|tablefootmark|footnote|tnote)\s*(?:\[[^]]*\])?{_GROUP}"
)
_SPANNING = re.compile(rf"\\multicolumn\s*\{{(\d+)\}}\s*{_GROUP}\s*({_GROUP})")
_NO_VALUE = re.compile(r"\$?(\\nodata|\\[lc]?dots|\.\.\.)(\{\})?\$?")
_PLAIN = {
    r"\\AA|\\mathring\{A\}|\\r\{A\}|\\overset\{\\circ\}\{A\}|\\angstrom": "Å",
    r"\s*\\times\s*10\^": "e",
    r"\\log\s*(\\[,;])?": "log",
    r"\\[,; ]|~": " ",
    r"_(?=[{\\])|\\(math|text)\w*\s*|\\(rm|bf|it|colhead|dcolhead|mbox)\b\s*|[${}\\]": "",
}
"""From a heading's markup to plain text: `$T_{\\rm eff}$ (K)` is `Teff (K)`."""


def read_latex(text: str, wanted: frozenset[str]) -> list[TextSource]:
    """Every table of a LaTeX file."""
    text, tables = re.sub(r"(?m)(?<!\\)%.*?(\\\\\s*?)?$", r"\1", text), []
    for number, start in enumerate(_START.finditer(text), 1):
        if not (end := _END.search(text, start.end())):
            raise StarclockError(f"{CUT_SHORT}: a table does not end")
        head = (start[1] or "")[1:-1]
        content = _cells(rf"{head}\\{text[start.end() : end.start()]}").encode()
        tables.append(TextSource(partial(_open, content), wanted, "LaTeX table", str(number)))
    return tables


def _open(content: bytes, start: int) -> io.BytesIO:
    return io.BytesIO(content[start:])


def _cells(body: str) -> str:
    """The rows of a table's body, with tabs between the cells."""
    lines = []
    for row in re.split(r"\\\\\*?(?:\[[^]&]*\])?|\\tabularnewline", _NOT_CELLS.sub("", body)):
        if not _SPANNING.fullmatch(row := " ".join(row.split())):  # which would be a subheading
            lines.append(_SPANNING.sub(lambda m: m[2] + "&" * (int(m[1]) - 1), row) + r" \\")
    writer = csv.writer(text := io.StringIO(), delimiter="\t")
    for cells in LatexSplitter()(lines or [""]):
        cells = [re.sub(r"\\([_&#%])", r"\1", c) * (not _NO_VALUE.fullmatch(c)) for c in cells]
        if not numbers_in(cells):
            cells = list(map(_plain, cells))
        if cells[:2] != ["(1)", "(2)"]:
            writer.writerow(cells)
    return text.getvalue()


def _plain(heading: str) -> str:
    for markup, text in _PLAIN.items():
        heading = re.sub(markup, text, heading)
    return " ".join(heading.split())
