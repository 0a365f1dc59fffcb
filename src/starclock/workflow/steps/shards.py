"""The steps that read and date a catalogue. `trained` holds the model if this run made it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from starclock.catalogues.parquet import read_all, read_origin, write_parquet
from starclock.catalogues.reader import write_matches
from starclock.catalogues.repeats import without_repeats, write_repeats
from starclock.catalogues.row_files import RowFiles
from starclock.clocks.registry import clock_named
from starclock.pipeline.members import Census, share_of_groups
from starclock.pipeline.stars import date_stars, provenance_of, with_p_coeval
from starclock.report.tally import write_tallied
from starclock.support.threads import made_ahead
from starclock.workflow.inputs import Rows, clock_of, options_of
lazy from starclock.pipeline.groups import date_groups, fields_used
lazy from starclock.pipeline.population import (
    distribution_of,
    load_census,
    save_census,
    take_census,
)


def match(stars: Rows, earlier: list[Path], matches: Path) -> None:
    """Match the join that follows the `earlier` ones, for the whole catalogue."""
    write_matches(stars.readers, list(map(RowFiles, earlier)), matches)


def ingest(stars: Rows, first_row: int, matches: list[Path], canonical: Path) -> None:
    """Write one shard of canonical stars."""
    write_parquet(canonical, stars.batches(matches, first_row), stars.origin())


def merge(stars: list[Path], clock: str, rule: str, repeats: Path) -> None:
    """Apply the rule for repeated stars to the whole catalogue."""
    write_repeats(read_all(stars), rule, clock_named(clock).intake(), repeats)


def groups(
    stars: list[Path],
    groups: Path,
    p_coeval: Path,
    keys: dict[str, Any],
    part: tuple[int, int],
    repeats: list[Path],
    trained: list[Path],
) -> None:
    """Date one `part` (its number, of how many) of the groups, from all the shards."""
    options, clock = options_of(keys), clock_of(keys, trained)

    def batches(*columns: str) -> Iterator[pa.Table]:
        found = read_all(stars, [*Census.COLUMNS, *columns])
        return without_repeats(found, repeats[0], 0) if repeats else found

    share = share_of_groups(batches(), *part)
    found = date_groups(batches("id", *fields_used(clock)), clock, options.groups, p_coeval, share)
    about = provenance_of(clock, options.groups) | read_origin(stars)
    about["read"]["repeats"] = options.repeats
    write_parquet(groups, found, about)


def count(
    stars: Path | Rows,
    census: Path,
    keys: dict[str, Any],
    rows: int,
    first_row: int,
    matches: list[Path],
    repeats: list[Path],
    trained: list[Path],
) -> None:
    """Sum the likelihoods of one shard of a catalogue of so many `rows`."""
    batches, origin = _read(stars, keys, first_row, matches, repeats)
    clock = clock_of(keys, trained)
    save_census(census, take_census(batches, clock, rows), provenance_of(clock) | origin)


def distribution(censuses: list[Path], table: Path, keys: dict[str, Any]) -> None:
    """Infer the catalogue's distribution of ages."""
    census, about = load_census(censuses)
    found, stars = distribution_of(census, options_of(keys).stars)
    write_parquet(table, [found], about | {"stars": stars})


def date(
    stars: Path | Rows,
    result: Path,
    keys: dict[str, Any],
    first_row: int,
    matches: list[Path],
    p_coeval: list[Path],
    repeats: list[Path],
    trained: list[Path],
    prior: list[Path],
) -> None:
    """Date one shard."""
    batches, origin = _read(stars, keys, first_row, matches, repeats)
    batches = with_p_coeval(batches, p_coeval, first_row) if p_coeval else batches
    clock = clock_of(keys, trained, prior)
    dated = made_ahead(date_stars(batches, clock))
    write_tallied(result, dated, provenance_of(clock) | origin, type(clock))


def _read(
    stars: Path | Rows, keys: dict, first_row: int, matches: list[Path], repeats: list[Path]
) -> tuple[Iterator[pa.Table], dict[str, Any]]:
    if isinstance(stars, Path):
        batches, origin = read_all([stars]), read_origin([stars])
    else:
        batches, origin = stars.batches(matches, first_row), stars.origin()
    origin["read"]["repeats"] = keys["repeats"]
    return without_repeats(batches, repeats[0], first_row) if repeats else batches, origin
