"""Readers for each table format."""

from pathlib import Path

from starclock.catalogues.sources.base import Source, open_bytes
from starclock.errors import StarclockError


def open_source(path: Path, wanted: frozenset[str] = frozenset(), hdu: str | None = None) -> Source:
    """The table in a file, whose format is told from its first bytes.

    `wanted` holds `name_key`s of columns that mark the table of stars. They pick the header row of
    a text file, and the tables of a file that has several.
    """
    with open_bytes(path) as file:
        start = file.read(1024)
    if start.startswith(b"PAR1") or path.suffix.lower() == ".parquet":
        from starclock.catalogues.sources.parquet import ParquetSource

        return ParquetSource(path)
    if start.startswith(b"SIMPLE  =") or path.suffix.lower() in (".fits", ".fit"):
        from starclock.catalogues.sources.fits import FitsSource

        return FitsSource(path, wanted, hdu)
    if b"<VOTABLE" in start or b"<?xml" in start[:10]:
        from starclock.catalogues.sources.memory import read_votable

        return read_votable(path, wanted)
    if b"\0" in start:
        raise StarclockError(
            "it is not FITS, Parquet, VOTable or UTF-8 text; save it as CSV (UTF-8)"
        )
    from starclock.catalogues.sources.text import TextSource

    return TextSource(path, wanted)
