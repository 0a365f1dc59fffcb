"""The members of a catalogue's groups, set aside on disk so that any number fit in memory.

Groups are numbered as they first appear, so nothing depends on how the stars were cut into batches.
DuckDB sorts them more slowly: see benchmarks/plumbing.py.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from starclock.catalogues.schema import LABEL, with_schema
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
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self.sizes = np.zeros(0, np.int64)

    def count(self, batch: pa.Table) -> np.ndarray:
        """Add a batch. Returns each row's group number, or -1 if it has none or is not usable."""
        labels = batch["group"].combine_chunks()
        seen = labels.indices.drop_null().unique()
        number = np.full(len(labels.dictionary) + 1, -1, np.int32)
        names = labels.dictionary.take(seen).to_numpy(zero_copy_only=False)
        number[seen.to_numpy()] = np.fromiter(map(self.numbers.__getitem__, names), np.int32)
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


class Chunk(NamedTuple):
    """The members of some groups, by group and then in input order."""

    stars: pa.Table
    group: np.ndarray
    """From 0."""
    order: np.ndarray
    """The place of each among the stars of `spans`."""
    spans: list[tuple[int, int]]
    """The start and the length of each run of them in the file."""


class Members:
    """The usable stars of the groups in `share`, in a file with their group's number and row."""

    def __init__(self, batches: Iterable, columns: list[str], path: Path, share: range) -> None:
        self.census, self._share, self._path = Census(), share, path
        self._columns, self._rows = columns, 0
        self._notes = path.with_name(f"{path.name}-notes")
        """Some numbers for each star, in the order of the file."""
        self._notes.touch()
        self._ranges: list[tuple[int, int]] = []
        """The lowest and highest group number in each batch of the file."""
        self._starts = [0]
        """The stars before each."""
        schema, selected = with_schema(map(self._select, batches))
        with pa.ipc.new_file(str(path), schema) as writer:
            for members in selected:
                for part in filter(len, members.to_batches()):
                    writer.write_batch(part)
                    self._ranges.append((part["__number"][0].as_py(), part["__number"][-1].as_py()))
                    self._starts.append(self._starts[-1] + len(part))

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

    def read(self, chunk: range) -> Chunk:
        """The members of some groups."""
        parts, spans, limits = [], [], np.array([chunk.start, chunk.stop], np.int32)
        with pa.memory_map(str(self._path)) as file:
            reader = pa.ipc.open_file(file)
            for index, (lowest, highest) in enumerate(self._ranges):
                if highest >= chunk.start and lowest < chunk.stop:
                    batch = reader.get_batch(index)
                    start, stop = np.searchsorted(batch["__number"].to_numpy(), limits)
                    parts.append(batch[start:stop])
                    spans.append((self._starts[index] + int(start), int(stop - start)))
            table = pa.Table.from_batches(parts, reader.schema)
            order = stable_order(group := table["__number"].to_numpy() - chunk.start)
            stars = table.drop_columns(["__number", "__row"]).take(order)
            return Chunk(stars, group[order], order, spans)

    def note(self, chunk: Chunk, values: np.ndarray) -> None:
        """Keep (stars, columns) of numbers for the stars of a chunk."""
        places = np.empty_like(chunk.order)
        places[chunk.order] = np.arange(len(places))
        left = values.astype(np.float32, copy=False).take(places, axis=0)
        with self._notes.open("r+b") as file:
            for start, length in chunk.spans:
                file.seek(start * left.itemsize * left.shape[1])
                file.write(left[:length].data)
                left = left[length:]

    def noted(self, width: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Once every chunk has its `note`: batches of ascending rows, and (`width`, rows)."""
        with pa.OSFile(str(self._path)) as file, self._notes.open("rb") as notes:
            only_rows = [len(pa.ipc.open_file(file).schema) - 1]
            reader = pa.ipc.open_file(
                file, options=pa.ipc.IpcReadOptions(included_fields=only_rows)
            )
            for index in range(reader.num_record_batches):
                rows = reader.get_batch(index)["__row"].to_numpy()
                values = np.fromfile(notes, np.float32, len(rows) * width).reshape(-1, width)
                places = np.full(np.ptp(rows) + 1, -1)
                places[rows - rows.min()] = np.arange(len(rows))
                order = places[places >= 0]
                yield rows[order], values.take(order, axis=0).T
