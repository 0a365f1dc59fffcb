"""Cutting a catalogue's files into the shards that jobs work on."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, is_dataclass
from itertools import pairwise
from typing import Any

_SMALLEST, _LARGEST = 250_000, 2_500_000
_MAX_UNPACKED_FILES = 32
_MAX_PIECES = 200


def to_json(value: Any) -> str:
    """Settings and plain values as JSON that is the same for equal input."""
    return json.dumps(
        value, sort_keys=True, default=lambda v: vars(v) if is_dataclass(v) else str(v)
    )


def digest(value: Any) -> str:
    """A short name for any value that `to_json` takes."""
    return hashlib.sha256(to_json(value).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Piece:
    """Consecutive rows of one file."""

    path: str
    name: str
    """What the output calls the file."""
    span: tuple[int, ...]
    """The fields of a `catalogues.sources.base.Span`."""
    version: str
    """Changes when the file does. It is empty for a table that the run itself simulates."""

    @property
    def rows(self) -> int:
        """The number of rows."""
        return self.span[1] - self.span[0]


def cut(rows: int, shard_rows: int | None) -> list[tuple[int, int]]:
    """Equal ranges of a file's rows. They depend on no other file, so adding one redoes nothing."""
    most = shard_rows or min(max(-(-rows // 4), _SMALLEST), _LARGEST)
    count = max(1, -(-rows // most))
    return list(pairwise(rows * i // count for i in range(count + 1)))


def pack(pieces: list[Piece], shard_rows: int | None) -> dict[str, list[Piece]]:
    """Shards by name, in order. Where there are many files, small ones share a shard."""
    if len({piece.path for piece in pieces}) <= _MAX_UNPACKED_FILES:
        shards: Iterable[list[Piece]] = ([piece] for piece in pieces)
    else:
        shards = _packed(pieces, shard_rows or _LARGEST)
    return {digest([(p.path, p.span[:2]) for p in shard]): shard for shard in shards}


def _packed(pieces: list[Piece], most: int) -> Iterator[list[Piece]]:
    """Shards end after files picked by their name's hash, so a new file disturbs only its own."""
    shard: list[Piece] = []
    for piece in pieces:
        if shard and (len(shard) == _MAX_PIECES or sum(p.rows for p in shard) + piece.rows > most):
            yield shard
            shard = []
        shard.append(piece)
        if int(digest(piece.name), 16) / 16**16 < 2 * max(piece.rows / most, 1 / _MAX_PIECES):
            yield shard
            shard = []
    if shard:
        yield shard
