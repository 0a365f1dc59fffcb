"""Text tables: CSV with any common separator, ECSV, and VizieR's separated and aligned text.

The file is cut into blocks at line ends and each block goes to pyarrow. A block that holds anything
but well-formed rows is tidied first, line by line.
"""

import csv
import io
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from starclock.catalogues.sources import text_rows
from starclock.catalogues.sources.base import (
    CUT_SHORT,
    MALFORMED,
    Source,
    Span,
    holds_arrays,
    within,
)
from starclock.catalogues.sources.streams import SAMPLE_BYTES
from starclock.catalogues.sources.text_layout import Layout, find_layout, is_word
from starclock.catalogues.sources.text_rows import MAX_LINES_IN_A_ROW, SPACES
from starclock.catalogues.sources.units import is_unit
from starclock.errors import StarclockError
from starclock.support.threads import map_in_threads

_BLOCK_BYTES = text_rows.MAX_LINE_BYTES
_SEVERAL = "it holds several tables; save each in a file of its own, or all as FITS"

type Opener = Callable[[int], AbstractContextManager[IO[bytes]]]
"""Gives UTF-8 text from that byte on."""


class TextSource(Source):
    """Every cell is read as text, so that ids keep their digits."""

    def __init__(
        self, open_at: Opener, wanted: frozenset[str], kind: str = "", name: str = ""
    ) -> None:
        self._open_at = open_at
        with open_at(0) as file:
            sample = file.read(SAMPLE_BYTES)
        lines = sample.splitlines(keepends=True)
        if len(sample) == SAMPLE_BYTES and len(lines) > 1:
            lines.pop()  # which may end inside a character
        self._layout = layout = find_layout(_lines(b"".join(lines)), wanted)
        self._newline = b"\n" if b"\n" in sample else b"\r"
        self._marks = [(0, sum(map(len, lines[: layout.first_line])))]
        """The first row and byte of each block."""
        self._is_counted = False
        super().__init__(kind, layout.names, layout.units, name)

    def describe(self) -> list[str]:
        if self.kind:
            return super().describe()
        separator = self._layout.separator
        return ["aligned text" if self._layout.columns else f"text, separated by {separator!r}"]

    def count(self) -> int:
        if not self._is_counted:
            marks, blocks = self._marks[:1], self._blocks(self._marks[0][1])
            for rows, size in map_in_threads(lambda b: (len(self._parse(b, [])), len(b)), blocks):
                row, byte = marks[-1]
                marks.append((row + rows, byte + size))
            self._marks, self._is_counted = marks, True
        return self._marks[-1][0]

    def span(self, start: int, stop: int) -> Span:
        row, byte = self._marks[bisect_right(self._marks, start, key=lambda mark: mark[0]) - 1]
        return Span(start, stop, byte, row)

    def _batches(self, columns: list[str], span: Span) -> Iterator[pa.Table]:
        for name in columns:
            if "[" in self._layout.declared.get(name, {}).get("subtype", ""):
                raise holds_arrays(name)
        blocks = self._blocks(span.byte or self._marks[0][1])
        return within((self._parse(block, columns) for block in blocks), span.byte_row, span)

    def _blocks(self, byte: int) -> Iterator[bytes]:
        """Whole rows from `byte` on. Where a block ends depends only on where it starts."""
        with self._open_at(byte) as file:
            rest = b""
            while block := rest + file.read(_BLOCK_BYTES - len(rest)):
                end = self._last_row_end(block) if len(block) == _BLOCK_BYTES else len(block)
                yield block[:end]
                rest = block[end:]

    def _last_row_end(self, block: bytes) -> int:
        last = end = block.rfind(self._newline)
        if last < 0:
            raise StarclockError(f"a line is longer than {_BLOCK_BYTES >> 20} MB")
        quotes = int(np.count_nonzero(np.frombuffer(block, np.uint8, end) == ord('"')))
        for _ in range(MAX_LINES_IN_A_ROW):
            if quotes % 2 == 0 and end >= 0:
                return end + 1
            end, previous = block.rfind(self._newline, 0, max(end, 0)), end
            quotes -= block.count(b'"', end + 1, previous)
        return last + 1

    def _parse(self, block: bytes, columns: list[str]) -> pa.Table:
        """The rows of a block, with `columns` and the file's first two."""
        if not block.isascii():
            block.decode()  # to refuse another encoding, in whichever column it shows
        if not self._layout.columns:
            separator = self._layout.separator
            if separator == SPACES:
                block = _single_spaces(block)
            with suppress(pa.ArrowInvalid):
                table = self._split(block, columns, separator)
                if self._is_plain(table, block):
                    return table
        tidy, malformed = self._tidy(block)
        table = self._split(tidy, columns, ",")
        return table.append_column(MALFORMED, pa.array(malformed, pa.bool_()))

    def _split(self, block: bytes, columns: list[str], separator: str) -> pa.Table:
        names = self._layout.names
        read = [str(i) for i in sorted({0, 1, *map(names.index, columns)})]
        numbers, types = list(map(str, range(len(names)))), dict.fromkeys(read, pa.string())
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block or b"\n"),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(block) + 1, column_names=numbers
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(include_columns=read, column_types=types),
        )
        return table.rename_columns([names[int(i)] for i in read])

    def _is_plain(self, table: pa.Table, block: bytes) -> bool:
        """Whether `_tidy` would leave every row as it is."""
        if b'"' in block:
            lines = block.rstrip().count(self._newline) + 1
            padded_quote = b' "' in block and self._layout.separator != SPACES
            if len(table) != lines or padded_quote:
                return False
        if b"#" in block and pc.any(pc.match_substring_regex(table[0], r"^\s*#+(\s|$)")).as_py():
            return False
        first, second = (pc.ascii_trim(table.column(i), "-=:+ \t") for i in (0, 1))
        blank = pc.and_(pc.equal(first, ""), pc.equal(second, ""))
        names = [case(n) for n in self._layout.names if n for case in (str, str.lower, str.upper)]
        words = second.filter(pc.greater(second, "9~"))  # few, where the column is of numbers
        return not (pc.any(blank).as_py() or pc.any(pc.is_in(words, pa.array(names))).as_py())

    def _tidy(self, block: bytes) -> tuple[bytes, list[bool]]:
        """The block's rows as plain CSV, and which of them could not be split into the columns.

        Blank rows, comments, rules and repeats of the header go; short rows are padded.
        """
        layout, lines = self._layout, _lines(block)
        width, heading = len(layout.names), _Heading(layout)
        if layout.columns:
            rows = text_rows.aligned(lines, layout.columns)
        else:
            rows = text_rows.separated(lines, layout.separator, width)
        tidy = io.StringIO()
        writer, malformed = csv.writer(tidy), []
        for cells, is_whole in rows:
            bare = [cell.strip().lstrip("\ufeff") for cell in cells]
            if not any(bare) or text_rows.is_rule(bare) or heading.includes(bare):
                continue
            if text_rows.is_remark(bare, width):
                if re.match(r"#Table\b|# %ECSV", " ".join(bare)):
                    raise StarclockError(_SEVERAL)
                continue
            may_be_padded = is_whole and layout.separator != SPACES
            is_short = len(cells) < width and not may_be_padded
            if is_short and layout.declared and not block.endswith(self._newline):
                raise StarclockError(f"{CUT_SHORT}: it ends inside a row")
            malformed.append(is_short or any(bare[width:]))
            writer.writerow((cells + [""] * width)[:width])
        return tidy.getvalue().encode(), malformed


class _Heading:
    """Spots a header among the rows, as in files that were joined end to end, and its units."""

    def __init__(self, layout: Layout) -> None:
        self._names = [name.casefold() for name in layout.names]
        self._known = set(filter(None, self._names))
        self._units, self._follows = list(filter(None, layout.units)), False

    def includes(self, row: list[str]) -> bool:
        """Whether a row repeats the header or its units. Other columns or units are refused."""
        follows, self._follows = self._follows, False
        cells = [cell.lstrip("# ").casefold() for cell in row]
        is_header = len(self._known.intersection(cells)) > 1
        if not (is_header or follows) or text_rows.numbers_in(row):
            return False
        if is_header and list(filter(None, cells)) == list(filter(None, self._names)):
            self._follows = True
            return True
        if follows and self._units and list(filter(is_word, row)) == self._units:
            return True
        if not row[0].startswith("#") and (
            is_header or any(is_word(c) and is_unit(c) for c in row[1:])
        ):
            raise StarclockError(_SEVERAL)
        return False


def _lines(text: bytes) -> list[str]:
    return list(io.StringIO(text.decode("utf-8-sig"), newline=""))


def _single_spaces(block: bytes) -> bytes:
    """`block` with one space between cells and none at the ends of lines."""
    if b"  " in block or b"\t" in block:
        block = re.sub(rb'("[^"\n]*")|[ \t]+', lambda match: match[1] or b" ", block)
    return block.replace(b"\n ", b"\n").replace(b" \n", b"\n").replace(b" \r", b"\r").strip(b" ")
