"""A table with the columns of a second one added by key. Its rows stay as they are."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues import cells
from starclock.catalogues.lookup import chunks, lowest, matching
from starclock.catalogues.sources.base import MALFORMED, Source, Span, find_column, name_key
from starclock.errors import StarclockError

UNMATCHED = "__unmatched__"
"""Start of the name of the boolean column that a join adds: the rest is a column it supplies."""
_KEY = "__key__"


class JoinedSource(Source):
    """`others` are the files of the second table, which is read once for each million rows.

    Its columns replace the main table's only if they are among `preferred`. Where it repeats a key,
    the row with the lowest `score` is taken.
    """

    def __init__(
        self,
        main: Source,
        others: dict[str, Source],
        keys: tuple[str, str],
        preferred: list[str],
        score: Callable[[pa.Table], np.ndarray],
    ) -> None:
        self._main, self._others, self._score = main, others, score
        self._key, self._other_key = keys
        for name, other in others.items():
            if not find_column([self._other_key], other.units):
                raise StarclockError(f"the joined table {name} has no column {self._other_key}")
        own = set(map(name_key, main.units))
        # The error and the flag of a preferred column, such as e_EW beside EW, go with it.
        stems = [name_key(name) for name in preferred]
        self._added = {
            name: unit
            for name, unit in next(iter(others.values())).units.items()
            if name_key(name) not in own
            or any(f"_{stem}_" in f"_{name_key(name)}_" for stem in stems if name != self._key)
        }
        replaced = set(map(name_key, self._added))
        self.units = {
            n: u for n, u in main.units.items() if name_key(n) not in replaced
        } | self._added

    def count(self) -> int:
        return self._main.count()

    def span(self, start: int, stop: int) -> Span:
        return self._main.span(start, stop)

    def read(self, columns: list[str], span: Span) -> Iterator[pa.Table]:
        added = [name for name in columns if name in self._added]
        own = [name for name in dict.fromkeys([*columns, self._key]) if name not in added]
        if not added:
            yield from self._main.read(own, span)
            return
        for chunk in chunks(self._main.read(own, span)):
            keys = pa.concat_arrays(
                [cells.names(cells.plain(t[self._key])) for t in chunk]
            ).dictionary_encode()
            found = matching(keys.dictionary, self._scan(added), _KEY)
            best = lowest(found[_KEY].to_numpy(), self._score(found), len(keys.dictionary) + 1)
            rows = best[keys.indices.fill_null(-1).to_numpy()]
            for table, part in zip(
                chunk, np.split(rows, np.cumsum([len(t) for t in chunk])), strict=False
            ):
                table = table.drop_columns([name for name in added if name in table.column_names])
                for name in added:
                    table = table.append_column(
                        name, found[name].take(pa.array(part, mask=part < 0))
                    )
                    table = table.append_column(UNMATCHED + name, pa.array(part < 0))
                yield table

    def _scan(self, columns: list[str]) -> Iterator[pa.Table]:
        """The second table's key and `columns`, under the names and types of its first rows."""
        schema = None
        for name, other in self._others.items():
            spelled = {c: find_column([c], other.units) for c in (self._other_key, *columns)}
            for column in (column for column, found in spelled.items() if not found):
                raise StarclockError(f"the joined table {name} has no column {column}")
            for raw in other.read(list(dict.fromkeys(filter(None, spelled.values()))), Span()):
                key = cells.names(cells.plain(raw[spelled[self._other_key]]))
                if MALFORMED in raw.column_names:
                    key = pc.if_else(raw[MALFORMED], None, key)
                table = pa.table({_KEY: key} | {c: cells.plain(raw[spelled[c]]) for c in columns})
                schema = schema or table.schema
                yield table.cast(schema)
        if schema is None:
            yield pa.table(dict.fromkeys([_KEY, *columns], pa.array([], pa.string())))
