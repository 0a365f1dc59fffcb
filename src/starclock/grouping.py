"""Canonical stars in, one row for each group out, in bounded memory.

The members are set aside in a temporary file, then dated a few thousand groups at a time. Groups
are numbered as they first appear, so nothing depends on how the stars were cut into batches.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from starclock.catalogues.cells import nullable
from starclock.catalogues.schema import GROUPS, assemble, decode, encode
from starclock.catalogues.statuses import GROUP_STATUSES, STATUSES
from starclock.dating import column_or, is_outside, posterior_column, summary_columns, to_stars
from starclock.errors import StarclockError
from starclock.lithium.groups import GroupClock

MAX_GROUP_STARS = 2_000_000
_STARS_AT_ONCE, _GROUPS_AT_ONCE = 100_000, 2000
_UNUSED = ("source_file", "source_row", "group", "error_assumed", "status")


class _Members:
    """The usable stars that have a group, set aside in a file with their group's number."""

    def __init__(self, batches: Iterable[pa.Table], path: Path) -> None:
        self.numbers: dict[str, int] = {}
        self.sizes = np.zeros(0, np.int64)
        self.rows = 0
        """All rows, members or not."""
        self._path = path
        self._ranges: list[tuple[int, int]] = []
        """The lowest and highest group number in each batch of the file."""
        selected = map(self._select, batches)
        first = next(selected)
        with pa.ipc.new_file(str(path), first.schema) as writer:
            for members in chain([first], selected):
                for part in members.to_batches():
                    if len(part):
                        writer.write_batch(part)
                        self._ranges.append((part["number"][0].as_py(), part["number"][-1].as_py()))

    def _select(self, batch: pa.Table) -> pa.Table:
        labels = batch["group"].combine_chunks()
        seen = labels.indices.drop_null().unique()
        number = np.full(len(labels.dictionary) + 1, -1, np.int32)
        number[seen.to_numpy()] = [
            self.numbers.setdefault(name, len(self.numbers))
            for name in labels.dictionary.take(seen).to_pylist()
        ]
        group = number[labels.indices.fill_null(-1).to_numpy()]
        rows = np.flatnonzero((group >= 0) & (decode(batch["status"], list(STATUSES)) == 0))
        rows = rows[_order(group[rows])]
        sizes = np.bincount(group[rows], minlength=len(self.numbers))
        sizes[: len(self.sizes)] += self.sizes
        self.sizes, first_row, self.rows = sizes, self.rows, self.rows + len(batch)
        table = batch.select([name for name in batch.column_names if name not in _UNUSED]).take(
            rows
        )
        return table.append_column("number", [group[rows]]).append_column("row", [first_row + rows])

    def chunks(self) -> Iterator[tuple[int, int]]:
        """Ranges of group numbers that are small enough to date at once; at least one."""
        if self.sizes.max(initial=0) > MAX_GROUP_STARS:
            name = list(self.numbers)[self.sizes.argmax()]
            raise StarclockError(f"group {name} has over {MAX_GROUP_STARS:,} stars; check group_by")
        cost = np.cumsum(np.maximum(self.sizes, _STARS_AT_ONCE // _GROUPS_AT_ONCE))
        starts = np.flatnonzero(np.diff(cost // _STARS_AT_ONCE)) + 1
        return pairwise([0, *starts.tolist(), len(self.sizes)])

    def read(self, first: int, stop: int) -> pa.Table:
        """The members of a range of groups, by group and then in input order."""
        parts = []
        with pa.memory_map(str(self._path)) as file:
            reader = pa.ipc.open_file(file)
            for index, (lowest, highest) in enumerate(self._ranges):
                if highest >= first and lowest < stop:
                    batch = reader.get_batch(index)
                    ends = np.searchsorted(
                        batch["number"].to_numpy(), np.array([first, stop], "i4")
                    )
                    parts.append(batch[ends[0] : ends[1]])
            table = pa.Table.from_batches(parts, reader.schema)
            return table.take(_order(table["number"].to_numpy()))


def _order(numbers: np.ndarray) -> np.ndarray:
    """A stable sort. NumPy's is a radix sort, ten times faster, if the numbers fit 16 bits."""
    if numbers.size and np.ptp(numbers) < 2**16:
        numbers = (numbers - numbers.min()).astype(np.uint16)
    return np.argsort(numbers, kind="stable")


def _first_listings(ids: pa.ChunkedArray, group: np.ndarray) -> np.ndarray:
    """For each star, the row at which its id first appears in its group."""
    encoded = ids.combine_chunks().dictionary_encode()
    if len(encoded.dictionary) == len(encoded):
        return np.arange(len(encoded))
    pairs = group.astype(np.int64) * len(encoded) + encoded.indices.to_numpy()
    _, first, listing = np.unique(pairs, return_index=True, return_inverse=True)
    return first[listing]


def date_groups(
    batches: Iterable[pa.Table], clock: GroupClock, p_coeval: Path
) -> Iterator[pa.Table]:
    """One row for each group, in order of first appearance, in at least one batch.

    Once they are all taken, the file `p_coeval` holds a float32 for every input row.
    """
    with TemporaryDirectory(prefix=".starclock-", dir=p_coeval.parent) as folder:
        members = _Members(batches, Path(folder, "members.arrow"))
        names = list(members.numbers)
        with p_coeval.open("wb") as file:
            for start in range(0, members.rows, _STARS_AT_ONCE):
                file.write(np.full(min(_STARS_AT_ONCE, members.rows - start), np.nan, "<f4").data)
        for first, stop in members.chunks():
            stars = members.read(first, stop)
            group = stars["number"].to_numpy() - first
            groups, chances = _date(stars, group, names[first:stop], clock)
            if len(stars):
                np.memmap(p_coeval, "<f4", "r+")[stars["row"].to_numpy()] = chances
            yield groups


def _date(
    table: pa.Table, group: np.ndarray, names: list[str], clock: GroupClock
) -> tuple[pa.Table, np.ndarray]:
    """The rows of the groups `names`, and each star's `p_coeval`."""
    listing = _first_listings(table["id"], group)
    is_first = listing == np.arange(len(table))
    p_member = np.minimum(column_or(table, "p_member", 1.0), 1)[is_first]
    group = group[is_first]
    ages = clock.date(to_stars(table, clock.model).take(is_first), group, p_member, len(names))

    def total(weights: np.ndarray) -> np.ndarray:
        return np.bincount(group, weights, len(names))

    reasons = {"no_usable_stars": total(p_member) == 0, **ages.failures}
    status = np.select(list(reasons.values()), [list(GROUP_STATUSES).index(r) for r in reasons])
    dated = status == 0
    feh = column_or(table, "feh", np.nan)[is_first]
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
