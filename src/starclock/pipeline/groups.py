"""Canonical stars in, one row for each group out, a few thousand groups at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from starclock.catalogues.arrays import nullable
from starclock.catalogues.identifiers import first_listings
from starclock.catalogues.row_files import ROW, write_rows
from starclock.catalogues.schema import STATUS, assemble, schema_of
from starclock.catalogues.statuses import first_fault
from starclock.clocks.base import Clock, LikelihoodClock
from starclock.clocks.columns import FROM_GROUP, GROUP_RESULTS, age_results, own_results
from starclock.clocks.groups import GroupDater
from starclock.clocks.joint.clock import JointClock
from starclock.clocks.joint.groups import JointGroupDater
from starclock.inference.settings import GroupSettings
from starclock.pipeline.members import EVERY_GROUP, Members
from starclock.pipeline.stars import result_columns, values_of
from starclock.support.declarations import Column
from starclock.support.scratch import scratch_folder

_NAME = Column("group", "string", "The group's name.", ucd="meta.id;meta.main")
GROUPS = schema_of([_NAME, STATUS, *GROUP_RESULTS])
_FROM_GROUP = pa.schema([(ROW, pa.int64()), *((each.name, pa.float32()) for each in FROM_GROUP)])


def groups_schema(clock: type[Clock]) -> pa.Schema:
    """Every column that a clock's table of groups can have."""
    own = (column for kind in clock.kinds() for column in own_results(kind.name))
    return schema_of([_NAME, STATUS, *GROUP_RESULTS[:-1], *own, GROUP_RESULTS[-1]])


def fields_used(clock: LikelihoodClock) -> list[str]:
    """The numbers and flags that groups are dated from."""
    return list(dict.fromkeys([*clock.taken.names, "p_member"]))


def date_groups(
    batches: Iterable[pa.Table],
    clock: LikelihoodClock,
    settings: GroupSettings,
    p_coeval: Path | None = None,
    share: range = EVERY_GROUP,
) -> Iterator[pa.Table]:
    """One row for each group in `share`, in order of first appearance, in at least one batch.

    Once they are all taken, the file `p_coeval`, if named, holds `FROM_GROUP` of their stars.
    """
    kind: Any = JointGroupDater if isinstance(clock, JointClock) else GroupDater
    dater, schema = kind(clock, settings), groups_schema(type(clock))
    with scratch_folder(p_coeval and p_coeval.parent) as folder:
        members = Members(batches, ["id", *fields_used(clock)], folder / "members", share)
        names = list(members.census.numbers)
        for numbers in members.chunks():
            chunk, own = members.read(numbers), names[numbers.start : numbers.stop]
            found, coeval = _date(dater, schema, chunk.stars, chunk.group, own)
            if p_coeval:
                members.note(chunk, coeval)
            yield found
        if p_coeval:
            noted = ([rows, *map(nullable, each)] for rows, each in members.noted(len(FROM_GROUP)))
            write_rows(p_coeval, _FROM_GROUP, (pa.record_batch(n, _FROM_GROUP) for n in noted))


def _date(
    dater: Any, schema: pa.Schema, table: pa.Table, group: Any, names: list[str]
) -> tuple[pa.Table, np.ndarray]:
    """The rows of the groups `names`, and a row of `FROM_GROUP` for each of their stars."""
    listing = first_listings(table["id"].combine_chunks(), group)
    is_first = listing == np.arange(len(table))
    if not is_first.all():
        table, group = table.filter(is_first), group[is_first]
    found = dater.date(values_of(table, {*table.column_names} - {"id"}), group, len(names))
    (_, ages, counts, faults, more), dated = found, found.dated
    statistical = {f"{name}_stat": v for name, v in age_results(*ages.statistical).items()}
    results = {
        "n_stars": np.bincount(group[counts], minlength=len(names)),
        "n_coeval": np.bincount(group, counts * ages.p_coeval, len(names)).astype(float),
        **age_results(*ages.summary[:3], *(flag & dated for flag in ages.summary[3:])),
        **{name: values for name, values in statistical.items() if name in GROUPS.names},
        **more,
        "chi2_reduced": ages.chi2_reduced,
        "posterior": ages.posterior[dated],
    }
    for side, age, weight in zip(("young", "old"), *ages.two_ages, strict=True):
        results |= {f"age_myr_{side}": age, f"p_{side}": weight}
    columns = {"group": pa.array(names, pa.string()), "status": first_fault(len(names), faults)}
    columns["p_group"] = nullable(ages.p_group.astype("f4"), ~faults["no_usable_stars"])
    p_coeval = np.where(dated[group] & counts, ages.p_coeval, np.nan)
    inherited = np.full((len(names) + 1, len(FROM_GROUP)), np.nan, np.float32)
    inherited[:-1, 1:] = ages.summary.ages_myr.T
    coeval = inherited.take(np.where(p_coeval > 0.5, group, -1), axis=0)
    coeval[:, 0] = p_coeval
    if not is_first.all():
        coeval = coeval[(np.cumsum(is_first) - 1)[listing]]
    return assemble(schema, columns | result_columns(results, dated)), coeval
