"""Canonical stars in, one output row for each out: where tables meet a clock."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from starclock.catalogues.arrays import nullable, to_bool, to_floats
from starclock.catalogues.row_files import RowFiles
from starclock.catalogues.schema import LABEL, assemble, encode, star_schema
from starclock.catalogues.statuses import first_fault, is_ok, with_faults
from starclock.clocks.base import Clock, LikelihoodClock, without
from starclock.inference.settings import KINDS, AgeRange
from starclock.support.intake import Labels, Values
from starclock.support.threads import made_ahead

_ROWS_WITH_POSTERIORS = 8000


def values_of(table: pa.Table, names: Iterable[str]) -> Values:
    """Those of the numbers and flags `names` that a table has. A status reads as `is_ok`."""

    def read(name: str) -> np.ndarray:
        if (column := table[name]).type == LABEL:
            return is_ok(table, name)
        return (to_bool if column.type == pa.bool_() else to_floats)(column)

    return Values(len(table), {name: read(name) for name in names if name in table.column_names})


def result_columns(results: dict, dated: np.ndarray, table: pa.Table | None = None) -> dict:
    """A clock's results in Arrow, empty where not `dated`.

    A matrix has only the dated rows. A status is a dict of faults, beyond those in `table`.
    """
    columns = {}
    for name, values in results.items():
        if isinstance(values, dict):
            columns[name] = (
                first_fault(len(dated), values)
                if table is None
                else with_faults(table, values, name)
            )
        elif name == "kind" or isinstance(values, Labels):
            codes, words = (values, KINDS) if name == "kind" else values
            columns[name] = encode(codes * dated, words, ~dated)
        elif values.ndim == 2:
            offsets = np.cumulative_sum(dated * values.shape[1], dtype="i4", include_initial=True)
            columns[name] = pa.ListArray.from_arrays(offsets, values.ravel(), mask=pa.array(~dated))
        else:
            is_float = values.dtype.kind == "f"
            columns[name] = nullable(np.asarray(values, "f4"), dated) if is_float else values
    return columns


def date_stars(batches: Iterable[pa.Table], clock: Clock) -> Iterator[pa.Table]:
    """One output row for each canonical star. The next batch is read meanwhile."""
    intake = clock.taken
    schema = star_schema(intake, clock.results)
    dropped = {field.name for field in intake.fields if field.kept == "until_dated"}

    def date(table: pa.Table) -> pa.Table:
        usable = is_ok(table)
        results, faults = clock.date(values_of(table, intake.names), usable)
        columns = {name: table[name] for name in table.column_names if name not in dropped}
        columns["status"] = with_faults(table, faults)
        named = {"clocks_used": Labels(np.zeros(len(table), int), [clock.name])}
        found = (named if clock.names_itself else {}) | results
        return assemble(schema, columns | result_columns(found, without(usable, faults), table))

    for batch in made_ahead(batches):
        step = _ROWS_WITH_POSTERIORS if clock.ages.store_posteriors else len(batch) + 1
        yield from (date(batch.slice(start, step)) for start in range(0, max(len(batch), 1), step))


def with_p_coeval(stars: Iterable, paths: list[Path], first_row: int) -> Iterator[pa.Table]:
    """Add the columns that `date_groups` found to `stars`, which begin at `first_row`."""
    for table, found in RowFiles(*paths).beside(stars, first_row):
        yield pa.table(
            [*table.columns, *found.columns[1:]], [*table.schema.names, *found.schema.names[1:]]
        )


def provenance_of(clock: Clock, settings: AgeRange | None = None) -> dict[str, Any]:
    """What an output records of how it was dated: the clock, and `settings` or its own."""
    has_prior = isinstance(clock, LikelihoodClock)
    return clock.provenance() | ((settings or clock.ages).provenance() if has_prior else {})
