"""How a job gets its canonical stars: from the catalogue's files, or from an earlier job."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

lazy import pyarrow as pa

from starclock.clocks.registry import CLOCKS, clock_named
from starclock.config import Options, Reading
from starclock.errors import StarclockError
from starclock.support.intake import Inputs
from starclock.support.parsing import split
from starclock.workflow.shards import Piece
from starclock.workflow.versions import version
lazy from starclock.catalogues.canonical import Layout
lazy from starclock.catalogues.reader import Reader
lazy from starclock.catalogues.row_files import RowFiles
lazy from starclock.catalogues.sources.base import Span
lazy from starclock.pipeline.population import read_prior
lazy from starclock.pipeline.requests import request_for


class Wanted(NamedTuple):
    """A `Request`, in a form that a job can be given."""

    clock: str
    reading: dict[str, Any]
    inputs: dict[str, Inputs]
    others: list[str]
    is_optional: bool = False

    def reader(self, path: str | Path, name: str | None = None) -> Reader:
        """Of one of the catalogue's files."""
        reading = Reading.of(split(Reading.kinds(), self.reading, "job"))
        request = request_for(
            clock_named(self.clock),
            reading,
            self.inputs,
            others=self.others,
            is_optional=self.is_optional,
        )
        return Reader(Path(path), request, name)


class Rows(NamedTuple):
    """Consecutive rows of a catalogue, in its own files."""

    pieces: list[Piece]
    wanted: Wanted
    layout: tuple[list[str], dict[str, Any]]

    def readers(self, first_row: int = 0) -> Iterator[tuple[Reader, Span, int]]:
        """For each piece: its reader, its rows in that file, and its first in the catalogue."""
        for piece in self.pieces:
            yield self.wanted.reader(piece.path, piece.name), Span(*piece.span), first_row
            first_row += piece.rows

    def batches(self, matches: list[Path], first_row: int) -> Iterator[pa.Table]:
        """Canonical stars. It is an error if a file is not as it was when the run was planned."""
        joins = list(map(RowFiles, matches))
        for piece, (reader, span, row) in zip(self.pieces, self.readers(first_row), strict=True):
            rows = 0
            for batch in reader.batches(span, Layout(*self.layout), joins, row):
                rows += len(batch)
                yield batch
            is_same = not piece.version or version(Path(piece.path)) == piece.version
            if rows != piece.rows or not is_same:
                raise StarclockError(f"{piece.path} changed during the run; run again")

    def origin(self) -> dict[str, Any]:
        """What an output records of them."""
        files = list(dict.fromkeys(piece.name for piece in self.pieces))
        return {"read": dict(self.wanted.reading), "input_files": files}


def clock_of(keys: dict[str, Any], trained: list[Path], prior: Sequence[Path] = ()) -> Any:
    """The clock that a job's `keys` ask for, with the models and the `prior` that this run made."""
    options = options_of(keys)
    models = {n: CLOCKS[n].load(path) for n, path in zip(keys["trained"], trained, strict=True)}
    clock = options.clock(next(iter(options.clocks)), models)
    for path in filter(None, [*prior, options.stars.prior_table]):
        clock.use_prior(read_prior(path, options.stars))
    return clock


def options_of(keys: dict[str, Any]) -> Options:
    """Those among a job's `keys`."""
    return Options.parse({key: value for key, value in keys.items() if key != "trained"})
