"""Where a shard's job gets its canonical stars: the catalogue's files, or an earlier job."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from starclock.catalogues.canonical import Layout
from starclock.catalogues.parquet import read_origin, read_parquet
from starclock.catalogues.reader import Reader
from starclock.catalogues.settings import ReadSettings, Wanted
from starclock.catalogues.sources.base import Span
from starclock.errors import StarclockError
from starclock.workflow.seals import require_intact
from starclock.workflow.shards import Piece


@dataclass(frozen=True)
class Rows:
    """A shard's rows in the catalogue's own files, and how to read them."""

    pieces: list[Piece]
    read: ReadSettings
    wanted: Wanted
    layout: Layout

    def batches(self) -> Iterator[pa.Table]:
        """Canonical stars. It is an error if a file has not the rows that were counted."""
        for piece in self.pieces:
            reader, rows = Reader(Path(piece.path), self.read, self.wanted, name=piece.name), 0
            for batch in reader.batches(Span(*piece.span), self.layout):
                rows += len(batch)
                yield batch
            if rows != piece.rows:
                raise StarclockError(
                    f"{piece.path} changed during the run: {rows} rows, not {piece.rows}"
                )


def open_stars(stars: Path | Rows) -> tuple[Iterator[pa.Table], dict[str, Any]]:
    """A shard's canonical stars, and what an output records of their origin."""
    if isinstance(stars, Path):
        require_intact(stars)
        return read_parquet(stars), read_origin([stars])
    files = list(dict.fromkeys(piece.name for piece in stars.pieces))
    return stars.batches(), {"read": asdict(stars.read), "input_files": files}
