"""The members of a catalogue's groups, set aside on disk so that any number fit in memory.

Groups are numbered as they first appear, so nothing depends on how the stars were cut into batches.
DuckDB sorts them more slowly: see benchmarks/plumbing.py.
"""

from collections.abc import Iterable
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from starclock.catalogues.schema import LABEL
from starclock.catalogues.statuses import is_ok
from starclock.errors import StarclockError
from starclock.support.ordering import stable_order

MAX_GROUP_STARS = 2_000_000
STARS_AT_ONCE, _GROUPS_AT_ONCE = 100_000, 2000
EVERY_GROUP = range(2**31 - 1)


class Census:
    """The number and the size of each group seen so far."""

    COLUMNS = ("group", "status")

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.sizes = np.zeros(0, np.int64)

    def count(self, batch: pa.Table) -> np.ndarray:
        """Add a batch. Returns each row's group number, or -1 if it has none or is not usable."""
        labels = batch["group"].combine_chunks()
        seen = labels.indices.drop_null().unique()
        number = np.full(len(labels.dictionary) + 1, -1, np.int32)
        number[seen.to_numpy()] = [
            self.numbers.setdefault(name, len(self.numbers))
            for name in labels.dictionary.take(seen).to_pylist()
        ]
        group = number[labels.indices.fill_null(-1).to_numpy()]
        group[~is_ok(batch)] = -1
        sizes = np.bincount(group + 1, minlength=len(self.numbers) + 1)[1:]
        sizes[: len(self.sizes)] += self.sizes
        self.sizes = sizes
        return group

    def chunks(self) -> list[range]:
        """Ranges of group numbers that are small enough to date at once."""
        if self.sizes.max(initial=0) > MAX_GROUP_STARS:
            name = list(self.numbers)[self.sizes.argmax()]
            raise StarclockError(f"group {name} has over {MAX_GROUP_STARS:,} stars; check group_by")
        cost = np.cumsum(np.maximum(self.sizes, STARS_AT_ONCE // _GROUPS_AT_ONCE))
        starts = np.flatnonzero(np.diff(cost // STARS_AT_ONCE, prepend=-1))
        return [range(*ends) for ends in pairwise([*starts.tolist(), len(self.sizes)])]


def share_of_groups(batches: Iterable[pa.Table], part: int, parts: int) -> range:
    """The groups for one of `parts` jobs. It is whole chunks, so `parts` changes no result."""
    census = Census()
    for batch in batches:
        census.count(batch)
    chunks = census.chunks()
    own = chunks[len(chunks) * part // parts : len(chunks) * (part + 1) // parts]
    return range(own[0].start, own[-1].stop) if own else range(0)


class Members:
    """The usable stars of the groups in `share`, in a file with their group's number and row."""

    def __init__(self, batches: Iterable, columns: list[str], path: Path, share: range) -> None:
        self.census, self._share, self._path = Census(), share, path
        self._columns, self._rows = columns, 0
        self._ranges: list[tuple[int, int]] = []
        """The lowest and highest group number in each batch of the file."""
        selected = map(self._select, batches)
        first = next(selected)
        with pa.ipc.new_file(str(path), first.schema) as writer:
            for members in chain([first], selected):
                for part in filter(len, members.to_batches()):
                    writer.write_batch(part)
                    self._ranges.append((part["__number"][0].as_py(), part["__number"][-1].as_py()))

    def _select(self, batch: pa.Table) -> pa.Table:
        group = self.census.count(batch)
        rows = np.flatnonzero((group >= self._share.start) & (group < self._share.stop))
        rows = rows[stable_order(group[rows])]
        first_row, self._rows = self._rows, self._rows + len(batch)
        names = [name for name in self._columns if name in batch.column_names]
        columns = (is_ok(batch, n) if batch[n].type == LABEL else batch[n] for n in names)
        table = pa.table(list(columns), names).take(rows)
        table = table.append_column("__number", [group[rows]])
        return table.append_column("__row", [first_row + rows])

    def chunks(self) -> list[range]:
        """The ranges of groups to `read`; at least one."""
        return [chunk for chunk in self.census.chunks() if chunk.start in self._share] or [range(0)]

    def read(self, chunk: range) -> tuple[pa.Table, np.ndarray, np.ndarray]:
        """A chunk's members, by group and then in input order; their groups from 0; their rows."""
        parts, limits = [], np.array([chunk.start, chunk.stop], np.int32)
        with pa.memory_map(str(self._path)) as file:
            reader = pa.ipc.open_file(file)
            for index, (lowest, highest) in enumerate(self._ranges):
                if highest >= chunk.start and lowest < chunk.stop:
                    batch = reader.get_batch(index)
                    start, stop = np.searchsorted(batch["__number"].to_numpy(), limits)
                    parts.append(batch[start:stop])
            table = pa.Table.from_batches(parts, reader.schema)
            table = table.take(stable_order(table["__number"].to_numpy()))
        return table, table["__number"].to_numpy() - chunk.start, table["__row"].to_numpy()
