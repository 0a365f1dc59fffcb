"""One age for a star that was observed several times, in any files of a catalogue."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues.canonical import badness
from starclock.catalogues.cells import nullable, to_bool, to_floats
from starclock.catalogues.database import scratch_database
from starclock.catalogues.joins import numbered
from starclock.catalogues.row_files import RowFiles
from starclock.catalogues.statuses import is_ok, with_faults
from starclock.support.intake import Measurement

_AVERAGED = ("teff", "value", "weight")


def write_repeats(
    stars: Iterable[pa.Table], rule: str, measurement: Measurement | None, path: Path
) -> None:
    """Write, for `without_repeats`, what becomes of the usable rows whose id recurs in `stars`.

    The rule `first` keeps the first of them and `best` the most precise; `mean` keeps that one too,
    with the weighted mean of the star's detections that have an error. If none has, it takes their
    plain mean, and the assumed error stays. Without a measurement, all mean `first`.
    """
    measurement = None if rule == "first" else measurement
    means = {}
    if measurement and rule == "mean":
        value, error, _ = measurement.names
        means = {"teff": _mean_of("teff"), value: _mean_of("value")}
        means[error] = "if(count(weight) > 1, sum(weight) ** -0.5, null)"
    with scratch_database(path) as database:
        database.load(
            "stars", numbered(_ranked(table, measurement, bool(means)) for table in stars)
        )
        for _ in database.shares("stars"):
            database.find_repeated("stars", *means.values())
            found = "from (select row, key from stars) join repeated using (key)"
            database.add("fates", f"select * exclude (key) replace (row != best as best) {found}")
        database.save("fates", ["is_repeat", *means], path)


def _mean_of(column: str) -> str:
    """In SQL; null where the best row stays as it is."""
    plain = f"if(count(weight) = 0 and count(value) > 1, avg({column}), null)"
    return f"if(count(weight) > 1, weighted_avg({column}, weight), {plain})"


def _ranked(table: pa.Table, measurement: Measurement | None, with_weights: bool) -> dict[str, Any]:
    columns = {"key": pc.if_else(is_ok(table), table["id"], None), "score": np.zeros(len(table))}
    if measurement:
        name, error, limit = measurement.names
        value, is_limit = to_floats(table[name]), to_bool(table[limit])
        if (flag := f"{name}_is_lower_limit") in table.column_names:
            value = np.where(is_lower := to_bool(table[flag]), -value, value)
            is_limit = is_limit | is_lower
        given = np.where(to_bool(table["error_assumed"]), np.nan, to_floats(table[error]))
        columns["score"] = badness(value, given, is_limit)
        if with_weights:
            used = to_floats(table["teff"]), value, np.maximum(given, measurement.least_error) ** -2
            columns |= {n: nullable(v, ~is_limit) for n, v in zip(_AVERAGED, used, strict=True)}
    return columns


def without_repeats(stars: Iterable[pa.Table], path: Path, first_row: int) -> Iterator[pa.Table]:
    """`stars`, which begin at `first_row`, with all but one row of an id marked `repeat`."""
    for table, fates in RowFiles(path).beside(stars, first_row):
        columns = dict(zip(table.column_names, table.columns, strict=True))
        is_repeat = to_bool(fates["is_repeat"])
        columns["status"] = with_faults(table, {"repeat": is_repeat})
        for name in columns.keys() & fates.column_names:
            columns[name] = pc.coalesce(pc.if_else(is_repeat, None, fates[name]), table[name])
        yield pa.table(columns, table.schema)
