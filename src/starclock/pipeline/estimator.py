"""Dating one table in one process, for the commands and the Python interface."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from starclock.catalogues.reader import Reader, write_matches
from starclock.catalogues.repeats import without_repeats, write_repeats
from starclock.catalogues.row_files import RowFiles
from starclock.catalogues.sources.base import Source, Span
from starclock.config import Options
from starclock.inference.settings import AgeRange
from starclock.pipeline.choice import survey
from starclock.pipeline.requests import request_for
from starclock.pipeline.stars import date_stars, provenance_of, with_p_coeval
from starclock.support.scratch import scratch_folder
lazy from starclock.pipeline.groups import date_groups
lazy from starclock.pipeline.population import as_prior, distribution_of, read_prior, take_census


def match_joins(reader: Reader, folder: Path) -> list[RowFiles]:
    """The matches of each of one table's joins, in files in `folder`."""
    matches: list[RowFiles] = []
    for number in range(len(reader.joins)):
        write_matches(lambda: [(reader, Span(), 0)], matches, path := folder / f"join-{number}")
        matches.append(RowFiles(path))
    return matches


def read_whole(reader: Reader) -> pa.Table:
    """All the canonical stars of a table that fits in memory."""
    with scratch_folder(None) as folder:
        return pa.concat_tables(reader.batches(matches=match_joins(reader, folder)))


class Estimator(ExitStack):
    """A checked table and its clock. As a context, it removes its files in `scratch`."""

    def __init__(
        self, source: Path | Source, options: Options, scratch: Path | None = None
    ) -> None:
        super().__init__()
        table: Any = source
        if options.choice:
            table, usable = survey(source, options)
            options = options.settled(usable, table.where)
        self.options, self.clock = options, options.clock(next(iter(options.clocks)))
        if path := options.stars.prior_table:
            self.clock.use_prior(read_prior(path, options.stars))
        inputs = {part.name: part.taken.inputs for part in self.clock.parts}
        self._reader = Reader(table, request_for(type(self.clock), options.reading, inputs))
        self._reader.check()
        self._files, self._scratch = [source.name] if isinstance(source, Path) else [], scratch
        self._p_coeval: Path | None = None

    def provenance(self, settings: AgeRange | None = None) -> dict[str, Any]:
        """What the table of stars, or with their `settings` that of groups, records."""
        read = self.options.reading.keys() | {"repeats": self.options.repeats}
        return provenance_of(self.clock, settings) | {"read": read, "input_files": self._files}

    def groups(self, *, for_stars: bool = False) -> Iterator[pa.Table]:
        """One row for each group, in batches. Take them all before `stars`, if `for_stars`."""
        self._p_coeval = self._folder / "p_coeval" if for_stars else None
        return date_groups(self._batches(), self.clock, self.options.groups, self._p_coeval)

    def stars(self) -> Iterator[pa.Table]:
        """One output row for each row of the table, in batches."""
        if self.options.is_grouped and not self._p_coeval:
            deque(self.groups(for_stars=True), maxlen=0)
        if self.options.stars.prior == "population":
            self.clock.use_prior(as_prior(self.distribution[0], self.options.stars))
        stars = self._batches()
        stars = with_p_coeval(stars, [self._p_coeval], 0) if self._p_coeval else stars
        return date_stars(stars, self.clock)

    @cached_property
    def distribution(self) -> tuple[pa.Table, dict[str, Any]]:
        """That of the stars' ages, and what it records."""
        census = take_census(self._batches(), self.clock, self._reader.count())
        table, stars = distribution_of(census, self.options.stars)
        return table, self.provenance() | {"stars": stars}

    @cached_property
    def _folder(self) -> Path:
        if self._scratch:
            self._scratch.mkdir(parents=True, exist_ok=True)
        return self.enter_context(scratch_folder(self._scratch))

    @cached_property
    def _matches(self) -> list[RowFiles]:
        return match_joins(self._reader, self._folder) if self._reader.joins else []

    def _batches(self) -> Iterator[pa.Table]:
        stars = self._reader.batches(matches=self._matches)
        if self.options.repeats == "keep":
            return stars
        if not (path := self._folder / "repeats").exists():
            write_repeats(stars, self.options.repeats, self.clock.taken, path)
        return without_repeats(self._reader.batches(matches=self._matches), path, 0)
