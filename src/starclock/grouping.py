"""Canonical stars in, one row for each group out, a few thousand groups at a time."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from starclock.catalogues.cells import nullable
from starclock.catalogues.lookup import hashes
from starclock.catalogues.schema import GROUPS, assemble, encode
from starclock.catalogues.statuses import GROUP_STATUSES
from starclock.chances import writing_chances
from starclock.dating import column_or, is_outside, posterior_column, summary_columns, to_stars
from starclock.lithium.groups import GroupClock
from starclock.members import EVERY_GROUP, Members


def _first_listings(ids: pa.ChunkedArray, group: np.ndarray) -> np.ndarray:
    """For each star, the row at which its id first appears in its group."""
    if np.diff(np.sort(hashes(ids.combine_chunks()) + group.astype(np.uint64))).all():
        return np.arange(len(ids))
    encoded = ids.combine_chunks().dictionary_encode()
    pairs = group.astype(np.int64) * len(encoded) + encoded.indices.to_numpy()
    _, first, listing = np.unique(pairs, return_index=True, return_inverse=True)
    return first[listing]


def date_groups(
    batches: Iterable[pa.Table], clock: GroupClock, chances: Path | None, share: range = EVERY_GROUP
) -> Iterator[pa.Table]:
    """One row for each group in `share`, in order of first appearance, in at least one batch.

    Once they are all taken, the file `chances`, if named, holds their stars' `p_coeval`.
    """
    with (
        TemporaryDirectory(prefix=".starclock-", dir=chances.parent if chances else None) as folder,
        writing_chances(chances) if chances else nullcontext() as store,
    ):
        members = Members(batches, clock.model.inputs, Path(folder, "members.arrow"), share)
        names = list(members.census.numbers)
        for chunk in members.chunks():
            stars, group, rows = members.read(chunk)
            groups, p_coeval = _date(stars, group, names[chunk.start : chunk.stop], clock)
            if store:
                store(rows, p_coeval)
            yield groups


def _date(
    table: pa.Table, group: np.ndarray, names: list[str], clock: GroupClock
) -> tuple[pa.Table, np.ndarray]:
    """The rows of the groups `names`, and each star's `p_coeval`."""
    listing = _first_listings(table["id"], group)
    is_first = listing == np.arange(len(table))
    if not is_first.all():
        table, group = table.filter(is_first), group[is_first]
    p_member = np.minimum(column_or(table, "p_member", 1.0), 1)
    ages = clock.date(to_stars(table, clock.model), group, p_member, len(names))

    def total(weights: np.ndarray) -> np.ndarray:
        return np.bincount(group, weights, len(names))

    reasons = {"no_usable_stars": total(p_member) == 0, **ages.failures}
    status = np.select(list(reasons.values()), [list(GROUP_STATUSES).index(r) for r in reasons])
    dated = status == 0
    feh = column_or(table, "feh", np.nan)
    with np.errstate(invalid="ignore"):
        mean_feh = total(np.nan_to_num(feh) * ages.p_coeval) / total(~np.isnan(feh) * ages.p_coeval)
    statistical = summary_columns(ages.statistical, dated)
    columns = {
        "group": pa.array(names, pa.string()),
        "status": encode(status, list(GROUP_STATUSES)),
        "n_stars": np.bincount(group, minlength=len(names)),
        "n_coeval": nullable(total(ages.p_coeval).astype(np.float32), dated),
        **summary_columns(ages.summary, dated),
        **{f"{name}_stat": c for name, c in statistical.items() if f"{name}_stat" in GROUPS.names},
        "outside_calibration": is_outside(mean_feh, clock.model),
        "chi2_reduced": nullable(ages.chi2_reduced.astype(np.float32), dated),
        "posterior": posterior_column(ages.posterior[dated], dated),
    }
    chances = np.where(dated[group], ages.p_coeval, np.nan)
    return assemble(GROUPS, columns), chances[(np.cumsum(is_first) - 1)[listing]]
