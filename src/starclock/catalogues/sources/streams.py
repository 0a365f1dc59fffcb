"""A file's bytes, whatever its compression and encoding."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
lazy from compression import bz2, gzip, lzma, zlib, zstd
lazy from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from starclock.errors import StarclockError

SAMPLE_BYTES = 1 << 20
"""How much of a text file tells its format and layout."""
MAX_WHOLE_BYTES = 100_000_000


def _only_member(path: Path) -> IO[bytes]:
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
        if {"[Content_Types].xml", "mimetype"} & set(names):
            raise StarclockError("it is a spreadsheet or a document; save the table as CSV")
        if len(names) != 1:
            raise StarclockError(f"it is a zip archive of {len(names)} files; unpack it")
        return archive.open(names[0])


def _decompressor(path: Path) -> Callable[[Path], Any] | None:
    with path.open("rb") as file:
        start = file.read(6)
    if start.startswith(b"\x1f\x8b"):
        return gzip.open
    if re.match(rb"BZh\d", start):
        return bz2.open
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        return zstd.open
    return _only_member if start.startswith(b"PK\x03\x04") else None


def is_compressed(path: Path) -> bool:
    """Whether `open_bytes` gives other bytes than the file's own."""
    return _decompressor(path) is not None


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed."""
    if not (decompress := _decompressor(path)):
        with path.open("rb") as file:
            yield file
        return
    damage = EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError, zstd.ZstdError, BadZipFile
    try:
        with decompress(path) as file:
            yield file
    except damage:
        raise OSError("the compressed file is cut short or damaged") from None
    except RuntimeError:
        raise StarclockError("it is encrypted, or compressed in a rare way; unpack it") from None


def check_encoding(encoding: str) -> str:
    """The standard name of a text encoding."""
    try:
        "a".encode(encoding)
    except LookupError:
        raise StarclockError(f"there is no encoding {encoding}; try cp1252 or utf-16") from None
    return codecs.lookup(encoding).name


@contextmanager
def open_text(path: Path, encoding: str, start: int = 0) -> Iterator[IO[bytes]]:
    """The file's text as UTF-8, from byte `start` of that."""
    with open_bytes(path) as file:
        if check_encoding(encoding) == "utf-8":
            file.seek(start)
            yield file
            return
        with pa.transcoding_input_stream(pa.PythonFile(file, "r"), encoding, "utf-8") as text:
            while skipped := len(text.read(min(start, SAMPLE_BYTES))):
                start -= skipped
            yield text


def read_whole(path: Path, kind: str, encoding: str = "utf-8") -> bytes:
    """All of a file of a `kind` that cannot be streamed."""
    with open_text(path, encoding) as file:
        content = file.read(MAX_WHOLE_BYTES + 1)
    if len(content) > MAX_WHOLE_BYTES:
        raise StarclockError(
            f"{kind} cannot be streamed, and this is over {MAX_WHOLE_BYTES // 10**6} MB;"
            " convert it to FITS or Parquet"
        )
    return content
