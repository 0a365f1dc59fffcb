"""Text tables: CSV with any common separator, ECSV and VizieR exports, plain or gzipped.

The file is cut into blocks at line ends and each block goes to pyarrow. A block that holds anything
but well-formed rows is tidied first, line by line.
"""

import csv
import io
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from starclock.catalogues.sources.base import MALFORMED, Source, Span, open_bytes, within
from starclock.catalogues.sources.text_layout import SPACES, find_layout, is_rule, split
from starclock.errors import StarclockError
from starclock.support.threads import map_in_threads

_BLOCK_BYTES = 8 << 20
_SAMPLE_BYTES = 1 << 20
_MAX_LINES_IN_A_ROW = 50


class TextSource(Source):
    """Every cell is read as text, so that ids keep their digits."""

    def __init__(self, path: Path, wanted: frozenset[str]) -> None:
        self._path = path
        with open_bytes(path) as file:
            sample = file.read(_SAMPLE_BYTES)
        self._layout = find_layout(sample, wanted)
        self._newline = b"\n" if b"\n" in sample else b"\r"
        self.units = dict(zip(self._layout.names, self._layout.units, strict=True))
        self._marks = [(0, self._layout.data_start)]
        """The first row and byte of each block."""

    def describe(self) -> list[str]:
        return [f"text, separated by {self._layout.separator!r}"]

    def count(self) -> int:
        del self._marks[1:]
        blocks = self._blocks(self._layout.data_start)
        for rows, size in map_in_threads(lambda b: (len(self._parse(b, [])), len(b)), blocks):
            row, byte = self._marks[-1]
            self._marks.append((row + rows, byte + size))
        return self._marks[-1][0]

    def span(self, start: int, stop: int) -> Span:
        row, byte = self._marks[bisect_right(self._marks, start, key=lambda mark: mark[0]) - 1]
        return Span(start, stop, byte, row)

    def read(self, columns: list[str], span: Span) -> Iterator[pa.Table]:
        for name in columns:
            if self._layout.names.count(name) > 1:
                raise StarclockError(f"two columns are named {name}")
        blocks = self._blocks(span.byte or self._layout.data_start)
        return within((self._parse(block, columns) for block in blocks), span.byte_row, span)

    def _blocks(self, byte: int) -> Iterator[bytes]:
        """Whole rows from `byte` on. Where a block ends depends only on where it starts."""
        with open_bytes(self._path) as file:
            file.seek(byte)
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
        for _ in range(_MAX_LINES_IN_A_ROW):
            if quotes % 2 == 0 and end >= 0:
                return end + 1
            end, previous = block.rfind(self._newline, 0, max(end, 0)), end
            quotes -= block.count(b'"', end + 1, previous)
        return last + 1

    def _parse(self, block: bytes, columns: list[str]) -> pa.Table:
        """The rows of a block, with `columns` and the file's first two."""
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
        first, second = (pc.ascii_trim(table.column(i), "-=: \t") for i in (0, 1))
        blank = pc.and_(pc.equal(first, ""), pc.equal(second, ""))
        header = pc.equal(second, self._layout.names[1])
        return not pc.any(pc.or_(blank, header), min_count=0).as_py()

    def _tidy(self, block: bytes) -> tuple[bytes, list[bool]]:
        """The block's rows as plain CSV, and which of them could not be split into the columns.

        Blank rows, comments, rules and repeats of the header go; short rows are padded.
        """
        names = self._layout.names
        lines = list(io.StringIO(block.decode(errors="surrogateescape"), newline=""))
        tidy = io.StringIO()
        writer, malformed = csv.writer(tidy), []
        for cells, is_whole in _rows(lines, self._layout.separator):
            bare = [cell.strip().lstrip("\ufeff") for cell in cells]
            if not any(bare) or bare == names or is_rule(bare):
                continue
            if bare[0].startswith("#") and len(cells) != len(names):
                if bare[0].startswith("#Table"):
                    raise StarclockError("it holds several VizieR tables; export them as FITS")
                continue
            may_be_padded = is_whole and self._layout.separator != SPACES
            cut_short = len(cells) < len(names) and not may_be_padded
            malformed.append(cut_short or any(bare[len(names) :]))
            writer.writerow((cells + [""] * len(names))[: len(names)])
        return tidy.getvalue().encode(errors="surrogateescape"), malformed


def _rows(lines: list[str], separator: str) -> Iterator[tuple[list[str], bool]]:
    """Each row's cells, and whether it ended properly. A stray quote spoils only its own line."""
    start = 0
    while start < len(lines):
        ahead = lines[start : start + (_MAX_LINES_IN_A_ROW if '"' in lines[start] else 1)]
        reader = csv.reader(ahead, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
            start += reader.line_num
            yield cells, lines[start - 1].endswith(("\n", "\r"))
        except csv.Error:
            line = lines[start].rstrip("\r\n")
            start += 1
            yield line.split(separator) if line.count('"') % 2 else split(line, separator), False


def _single_spaces(block: bytes) -> bytes:
    """`block` with one space between cells and none at the ends of lines."""
    if b"  " in block or b"\t" in block:
        block = re.sub(rb'("[^"\n]*")|[ \t]+', lambda match: match[1] or b" ", block)
    return block.replace(b"\n ", b"\n").replace(b" \n", b"\n").replace(b" \r", b"\r").strip(b" ")
