"""Readers for each table format."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pyarrow as pa

from starclock.catalogues.sources.base import Source, cause_of
from starclock.catalogues.sources.streams import SAMPLE_BYTES, open_bytes, open_text, read_whole
from starclock.errors import StarclockError
lazy from starclock.catalogues.sources.fits import read_fits
lazy from starclock.catalogues.sources.fixed_width import find_readme, read_cds, read_ipac
lazy from starclock.catalogues.sources.latex import read_latex
lazy from starclock.catalogues.sources.parquet import ParquetSource, read_folder
lazy from starclock.catalogues.sources.stack import choose
lazy from starclock.catalogues.sources.text import TextSource
lazy from starclock.catalogues.sources.votable import read_votable

_GIVE_ENCODING = "give its encoding, such as cp1252 or utf-16, under encoding (--encoding)"
_VOTABLE = rb"(?s)(\xef\xbb\xbf)?\s*<.*?\bVOTABLE\b"
_IPAC = (  # keywords, names between bars, and then types between bars or a row with none
    rb"(\xef\xbb\xbf)?(\\.*\n|[ \r]*\n)*+\|.*\|[ \r]*\n"
    rb"(\|[ -]*(char|int\w*|long|double|float|real|date|[cildfr])[ -]*\||\s* [^|\n]+(\n|$))"
)
_CDS = rb"(?im)^Byte-by-byte Description"
_LATEX = rb"(?m)^[^%#\n]*\\(begin\{(tabular|longtable|deluxetable)|startdata)"
_OTHER_FORMATS = {
    "HTML": rb"(?is)\s*<(!doctype html|html|head|body|table|div)",
    "XML but no VOTable": rb"\s*<\?xml",
    "JSON": rb'\s*[{\[]\s*["{\[]',
    "an Excel workbook": rb"\xd0\xcf\x11\xe0",
    "HDF5": rb"\x89HDF",
    "a Feather file": rb"ARROW1",
    "a PDF": rb"%PDF",
    "an SQLite database": rb"SQLite format",
    "a tar archive": rb"(?s).{257}ustar",
}


@contextmanager
def reading(where: str) -> Iterator[None]:
    """Turn whatever goes wrong in reading a table into one line that names it."""
    try:
        yield
    except StarclockError as error:
        raise StarclockError(f"{where}: {error}") from None
    except UnicodeDecodeError as error:
        kind = "text in the encoding given" if error.encoding != "utf-8" else "UTF-8 text"
        raise StarclockError(f"{where}: it is not {kind}; {_GIVE_ENCODING}") from None
    except (OSError, ValueError, pa.ArrowException) as error:
        raise StarclockError(f"cannot read {where}: {cause_of(error)}") from error


def open_source(
    path: Path,
    wanted: frozenset[str],
    hdu: str | None = None,
    usual_hdu: str | None = None,
    encoding: str = "utf-8",
) -> Source:
    """The table in a folder of Parquet parts, or in a file, whose first bytes tell its format.

    `wanted` holds `name_key`s of columns that mark the table of stars. They pick the header row of
    a text file, and the tables of a file that has several. Of a FITS file's or a VOTable's, `hdu`
    must be one, and `usual_hdu` is taken if it is one.
    """
    if path.is_dir():
        return read_folder(path)
    with open_bytes(path) as file:
        start = file.read(1 << 16)
    if not start:
        raise StarclockError("the file is empty")
    if start.startswith(b"PAR1") or path.suffix.lower() == ".parquet":
        return ParquetSource(path)
    if start.startswith(b"SIMPLE  =") or path.suffix.lower() in (".fits", ".fit"):
        return choose(read_fits(path, encoding), wanted, hdu, usual_hdu)
    if re.match(_VOTABLE, start):
        return choose(read_votable(read_whole(path, "a VOTable")), wanted, hdu, usual_hdu)
    for name, signature in _OTHER_FORMATS.items():
        if re.match(signature, start.removeprefix(b"\xef\xbb\xbf")):
            raise StarclockError(f"it is {name}; save the table as CSV, FITS or Parquet")
    return _open_as_text(path, wanted, encoding)


def _open_as_text(path: Path, wanted: frozenset[str], encoding: str) -> Source:
    def whole(kind: str) -> str:
        return read_whole(path, kind, encoding).decode("utf-8-sig")

    with open_text(path, encoding) as file:
        start = file.read(SAMPLE_BYTES)
    if b"\0" in start[:1024]:
        raise StarclockError(
            f"it is not FITS, Parquet or {encoding.upper()} text; if it is text, {_GIVE_ENCODING}"
        )
    if re.match(_IPAC, start):
        return read_ipac(whole("an IPAC table"))
    readme = find_readme(path) if ".dat" in path.suffixes else None
    if (has_own := re.search(_CDS, start)) or readme:
        return read_cds(whole("a machine-readable table"), None if has_own else readme, path.name)
    if ".tex" in path.suffixes or (b"\\" in start and re.search(_LATEX, start)):
        return choose(read_latex(whole("a LaTeX table"), wanted), wanted)
    return TextSource(partial(open_text, path, encoding), wanted)
