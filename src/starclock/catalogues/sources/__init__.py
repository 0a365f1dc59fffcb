"""Readers for each table format."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from starclock.catalogues.sources.base import Source, open_bytes
from starclock.errors import StarclockError
lazy from starclock.catalogues.sources.fits import FitsSource
lazy from starclock.catalogues.sources.memory import read_votable
lazy from starclock.catalogues.sources.parquet import ParquetSource
lazy from starclock.catalogues.sources.text import TextSource


@contextmanager
def reading(where: str) -> Iterator[None]:
    """Turn whatever goes wrong in reading a table into one line that names it."""
    try:
        yield
    except StarclockError as error:
        raise StarclockError(f"{where}: {error}") from None
    except (OSError, EOFError, ValueError, zlib.error, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise StarclockError(f"cannot read {where}: {cause}") from error


def open_source(
    path: Path,
    wanted: frozenset[str],
    hdu: str | None = None,
    usual_hdu: str | None = None,
    encoding: str = "utf-8",
) -> Source:
    """The table in a file, whose format is told from its first bytes.

    `wanted` holds `name_key`s of columns that mark the table of stars. They pick the header row of
    a text file, and the tables of a file that has several. Of a FITS file's, `hdu` must be one,
    and `usual_hdu` is taken if it is one.
    """
    with open_bytes(path) as file:
        start = file.read(1024)
    if start.startswith(b"PAR1") or path.suffix.lower() == ".parquet":
        return ParquetSource(path)
    if start.startswith(b"SIMPLE  =") or path.suffix.lower() in (".fits", ".fit"):
        return FitsSource(path, wanted, hdu, usual_hdu)
    if b"<VOTABLE" in start or b"<?xml" in start[:10]:
        return read_votable(path, wanted)
    if b"\0" in start[:16]:
        raise StarclockError("it is not FITS, Parquet, VOTable or UTF-8 text; save it as UTF-8 CSV")
    return TextSource(path, wanted)
