"""A catalogue's age distribution as a table, and a table as a prior."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
lazy from threadpoolctl import threadpool_limits

from starclock.catalogues import cells
from starclock.catalogues.schema import assemble, schema_of
from starclock.catalogues.sources import open_source, reading
from starclock.catalogues.sources.base import Span, find_column
from starclock.catalogues.statuses import is_ok
from starclock.clocks.base import LikelihoodClock
from starclock.errors import StarclockError
from starclock.inference.age_grid import Distribution
from starclock.inference.census import Cells, Census, CensusTaker, bin_edges
from starclock.inference.settings import AgeRange
from starclock.pipeline.stars import values_of
from starclock.support.archive import load_arrays, save_arrays
from starclock.support.declarations import Column
lazy from starclock.inference.population import infer

_NEEDED = ("log_age_lo", "log_age_hi", "fraction")
_MAX_BINS = 10_000
MOST_COUNTED = 4_000_000
"""Rows. The fit could not use more, so a longer catalogue is sampled."""
_GOLDEN = (5**0.5 - 1) / 2
"""Its multiples spread evenly, and follow no period that a table's rows may have."""


def _with_range(name: str, about: str) -> list[Column]:
    texts = {"": about, "_lo": "Its lower 68% bound.", "_hi": "Its upper 68% bound."}
    return [Column(name + end, "double", text, ucd="arith.ratio") for end, text in texts.items()]


DISTRIBUTION = schema_of(
    [
        Column("log_age_lo", "double", "The bin's start, log10(age/yr).", ucd="time.age;stat.min"),
        Column("log_age_hi", "double", "Its end.", ucd="time.age;stat.max"),
        *_with_range("fraction", "The share of the stars that are in the bin."),
        *_with_range("fraction_younger", "The share that are younger than its end."),
    ]
)


def take_census(batches: Iterable[pa.Table], clock: LikelihoodClock, rows: int) -> Census:
    """Of the canonical stars that get a likelihood, in a catalogue of so many `rows`."""
    taker = CensusTaker(clock.posteriors.likelihood, clock.ages)

    def count(table: pa.Table) -> Census:
        if rows > MOST_COUNTED:
            table = table.filter(table["source_row"].to_numpy() * _GOLDEN % 1 < MOST_COUNTED / rows)
        found = clock.refusals(values_of(table, clock.taken.names), is_ok(table))
        return taker.count(found.measured, found.dated)

    return Census.merged(map(count, batches))


def save_census(path: Path, census: Census, about: dict[str, Any]) -> None:
    """With what the distribution is to record."""
    save_arrays(
        path,
        "census",
        {"about": about},
        dict(zip("abcd", [*census.stars, *census.selected], strict=True)),
    )


def load_census(paths: list[Path]) -> tuple[Census, dict[str, Any]]:
    """The sum of some that were saved, and what they record."""
    records = []

    def load(path: Path) -> Census:
        header, arrays = load_arrays(path, "census")
        records.append(header["about"])
        return Census(Cells(arrays["a"], arrays["b"]), Cells(arrays["c"], arrays["d"]))

    census = Census.merged(map(load, paths))
    files = dict.fromkeys(name for record in records for name in record["input_files"])
    return census, records[0] | {"input_files": list(files)}


def distribution_of(census: Census, ages: AgeRange) -> tuple[pa.Table, int]:
    """One row for each bin, and the number of stars that it is from."""
    with threadpool_limits(1):  # its products are small, and waiting threads would take longer
        edges, fraction, younger, stars = infer(census, bin_edges(ages))
    columns = [edges[:-1], edges[1:], *fraction, *np.minimum(younger, 1)]
    return assemble(DISTRIBUTION, dict(zip(DISTRIBUTION.names, columns, strict=True))), stars


def read_prior(path: Path, ages: AgeRange) -> Distribution:
    """From a file in any format."""
    with reading(f"the prior {path}"):
        source = open_source(path, frozenset(_NEEDED))
        spelled = [find_column([name], source.units) or "" for name in _NEEDED]
        if not all(spelled):
            raise StarclockError(f"it needs the columns {', '.join(_NEEDED)}")
        if not 0 < source.count() <= _MAX_BINS:
            raise StarclockError(f"it should have 1 to {_MAX_BINS:,} rows")
        return as_prior(pa.concat_tables(source.read(spelled, Span())).select(spelled), ages)


def as_prior(table: pa.Table, ages: AgeRange) -> Distribution:
    """From the first three columns of `DISTRIBUTION`. Ages in no bin have no probability."""
    rows = np.array([cells.numbers(cells.plain(column)) for column in table.columns[:3]])
    low, high, fraction = rows[:, np.argsort(rows[0])]
    if not np.isfinite(rows).all() or (fraction < 0).any():
        raise StarclockError("each row needs both ends, and a fraction of 0 or more")
    if (high <= low).any() or (low[1:] < high[:-1] - 1e-4).any():
        raise StarclockError("each bin must end after it starts, and none may overlap")
    if not fraction[(high > ages.log_age_min) & (low < ages.log_age_max)].any():
        raise StarclockError(
            f"it has no probability from {ages.log_age_min} to {ages.log_age_max} in log10(age/yr)"
        )
    below = np.cumulative_sum(fraction, include_initial=True) / fraction.sum()
    is_apart = np.append(True, low[1:] > high[:-1] + 1e-4)
    points = sorted(
        [*zip(low[is_apart], below[:-1][is_apart], strict=True), *zip(high, below[1:], strict=True)]
    )
    return Distribution(*zip(*points, strict=True))
