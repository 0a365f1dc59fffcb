"""One age for a star that was observed several times, in any files of a catalogue."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues.arrays import nullable, to_bool, to_floats
from starclock.catalogues.canonical import badness
from starclock.catalogues.database import scratch_database
from starclock.catalogues.joins import numbered
from starclock.catalogues.row_files import RowFiles
from starclock.catalogues.statuses import is_ok, with_faults
from starclock.support.intake import Intake


def write_repeats(stars: Iterable[pa.Table], rule: str, intake: Intake, path: Path) -> None:
    """Write, for `without_repeats`, what becomes of the usable rows whose id recurs in `stars`.

    The rule `first` keeps the first of them and `best` the most precise; `mean` keeps that one too,
    with the weighted mean of the star's detections that have an error. If none has, it takes their
    plain mean, and the assumed error stays. Without a measurement, all mean `first`. With several
    clocks, the best row is first of all the one with the most of them.
    """
    parts = {f"{name}_": part for name, part in intake.parts.items()} or {"": intake}
    parts = {} if rule == "first" else parts
    means: dict[str, str] = {}
    for measurement in (p.measurement for p in parts.values() if p.measurement and rule == "mean"):
        value, error, _ = measurement.names
        weight = f"{value}_weight"
        means = {"teff": _mean_of("teff", value), value: _mean_of(value, value)} | means
        means[error] = f"if(count({weight}) > 1, sum({weight}) ** -0.5, null)"
    with scratch_database(path) as database:
        database.load("stars", numbered(_ranked(table, parts, bool(means)) for table in stars))
        for _ in database.shares("stars"):
            database.find_repeated("stars", *means.values())
            found = "from (select row, key from stars) join repeated using (key)"
            database.add("fates", f"select * exclude (key) replace (row != best as best) {found}")
        database.save("fates", ["is_repeat", *means], path)


def _mean_of(column: str, value: str) -> str:
    """In SQL, over the detections of `value`; null where the best row stays as it is."""
    mean, weight = f"avg({column}) filter ({value} is not null)", f"{value}_weight"
    plain = f"if(count({weight}) = 0 and count({value}) > 1, {mean}, null)"
    return f"if(count({weight}) > 1, weighted_avg({column}, {weight}), {plain})"


def _ranked(table: pa.Table, parts: dict[str, Intake], with_weights: bool) -> dict[str, Any]:
    columns = {"key": pc.if_else(is_ok(table), table["id"], None)}
    lacking, score = np.zeros((2, len(table)))
    for prefix, part in reversed(parts.items()):
        lacking += ~(usable := is_ok(table, f"{prefix}status"))
        if not (measurement := part.measurement):
            continue
        name, error, _ = measurement.names
        value, (is_upper, is_lower) = to_floats(table[name]), _limits(table, name)
        given = np.where(to_bool(table[f"{prefix}error_assumed"]), np.nan, to_floats(table[error]))
        own = badness(np.where(is_lower, -value, value), given, is_upper | is_lower)
        score = np.where(usable, own, score)
        if with_weights:
            used = {name: value, f"{name}_weight": np.maximum(given, measurement.least_error) ** -2}
            columns |= {n: nullable(v, usable & ~is_upper & ~is_lower) for n, v in used.items()}
            columns["teff"] = table["teff"]
    return columns | {"score": 1e5 * lacking + score}


def _limits(table: pa.Table, name: str) -> list[np.ndarray]:
    """Where a measurement is an upper limit, and a lower one."""
    flags, none = (f"{name}_is_limit", f"{name}_is_lower_limit"), np.zeros(len(table), bool)
    return [to_bool(table[flag]) if flag in table.column_names else none for flag in flags]


def without_repeats(stars: Iterable[pa.Table], path: Path, first_row: int) -> Iterator[pa.Table]:
    """`stars`, which begin at `first_row`, with all but one row of an id marked `repeat`."""
    for table, fates in RowFiles(path).beside(stars, first_row):
        columns = dict(zip(table.column_names, table.columns, strict=True))
        is_repeat = to_bool(fates["is_repeat"])
        columns["status"] = with_faults(table, {"repeat": is_repeat})
        for name in columns.keys() & fates.column_names:
            stays = np.any([is_repeat, *_limits(table, name.removesuffix("_err"))], axis=0)
            stays |= to_bool(table[name].is_null())
            columns[name] = pc.coalesce(pc.if_else(stays, None, fates[name]), table[name])
        yield pa.table(columns, table.schema)
