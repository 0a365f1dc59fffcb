"""The columns of a second table, added by key. The main table's rows stay as they are."""

import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues import cells, identifiers
from starclock.catalogues.database import scratch_database
from starclock.catalogues.mapping import declared_unit
from starclock.catalogues.request import Request
from starclock.catalogues.row_files import ROW
from starclock.catalogues.settings import Join
from starclock.catalogues.sources import open_source, reading
from starclock.catalogues.sources.base import MALFORMED, Span, find_column, name_key
from starclock.errors import StarclockError
from starclock.support.files import find_files

UNMATCHED = "__unmatched__"
"""Start of the name of the boolean column that a join adds: the rest is a column it supplies."""


class JoinedTable:
    """The files of one `join` to a table with the columns of `units`.

    Their columns replace that table's only if the join names them.
    """

    def __init__(
        self, join: Join, units: dict[str, str], request: Request, marks: frozenset
    ) -> None:
        keys = [join.key] if join.key else request.candidates("id")
        if not (key := find_column(keys, units)):
            raise StarclockError(f"no column {' or '.join(keys)} to join on; name the join's key")
        self.key, self._other_key, self._files = key, join.other_key or key, {}
        self._path, self._markers = join.path, request.null_values
        stems = [name_key(name) for name in join.columns.values()]
        for path in find_files(join.path):
            with reading(f"the joined table {path}"):
                wanted = marks | {name_key(self._other_key), *stems}
                self._files[path] = open_source(path, wanted, join.hdu, encoding=join.encoding)
            self._spell(path, self._other_key)
        own = set(map(name_key, units))
        # The error and the flag of a named column, such as e_EW beside EW, go with it.
        self.added = {
            name: unit
            for name, unit in next(iter(self._files.values())).units.items()
            if name_key(name) not in own
            or any(f"_{stem}_" in f"_{name_key(name)}_" for stem in stems if name != key)
        }
        replaced = set(map(name_key, self.added))
        self.units = {n: u for n, u in units.items() if name_key(n) not in replaced} | self.added
        """Of the two tables together."""

    def scan(self, columns: list[str], span: Span = Span()) -> Iterator[tuple[pa.Array, pa.Table]]:
        """The keys, and `columns` in the types of the first rows; at least one batch."""
        schema = None
        for path, source in self._files.items():
            spelled = {name: self._spell(path, name) for name in (self._other_key, *columns)}
            with reading(f"the joined table {path}"):
                for name in columns:
                    self._check_unit(name, declared_unit(spelled[name], source.units))
                for raw in source.read(list(dict.fromkeys(spelled.values())), span):
                    keys = self.keys_in(raw[spelled[self._other_key]], self._other_key)
                    if MALFORMED in raw.column_names:
                        keys = pc.if_else(raw[MALFORMED], None, keys)
                    table = pa.table({name: cells.plain(raw[spelled[name]]) for name in columns})
                    schema = schema or table.schema
                    yield keys, table.cast(schema)
        if schema is None:
            yield (none := pa.array([], pa.string())), pa.table(dict.fromkeys(columns, none))

    def write_matches(
        self, keys: Iterable, columns: list[str], score: Callable, path: Path
    ) -> None:
        """Write, for `RowFiles`, the `columns` that this table has for a catalogue's `keys`.

        Where it repeats a key, the first row with the lowest `score` is taken.
        """
        with scratch_database(path) as database:
            database.load("main", numbered({"key": each} for each in keys))
            others = (
                {"key": key, "score": score(table) if columns else np.zeros(len(key))}
                | {f"column_{i}": values for i, values in enumerate(table.columns)}
                for key, table in self.scan(columns)
            )
            database.load("other", numbered(others))
            ours, theirs = (database.first(table, "key") for table in ("main", "other"))
            for _ in database.shares("main", "other"):
                database.find_repeated("other")
                database.run(
                    "delete from other using repeated r where other.key = r.key and row != best"
                )
                found = "from main join (select * exclude (row) from other) using (key)"
                database.add("matches", f"select * exclude (key, score) {found}")
            if len(ours) and len(theirs) and not len(database.first("matches", "row")):
                found = f"no key of the joined table {self._path}, such as {str(theirs[0])[:40]!r},"
                found += f" matches one like {str(ours[0])[:40]!r}"
                if not identifiers.shapes(ours) & identifiers.shapes(theirs):
                    raise StarclockError(f"{found}; spell them alike, or name another key")
                logging.getLogger("starclock").warning("%s", found)
            database.save("matches", columns, path)

    def keys_in(self, column: pa.ChunkedArray, name: str) -> pa.Array:
        """The keys in either table's `column` of that `name`."""
        if identifiers.is_rounded(given := cells.plain(column)).any():
            raise StarclockError(
                f"the key {name} has lost digits as a float, so it cannot be joined"
            )
        return identifiers.keys(given, self._markers)

    def _check_unit(self, name: str, unit: str) -> None:
        first = declared_unit(name, self.added)
        if "".join(unit.split()).casefold() != "".join(first.split()).casefold():
            said = f"{unit or 'no unit'}, and in the first file {first or 'none'}"
            raise StarclockError(f"its column {name} has {said}; give all the files one unit")

    def _spell(self, path: Path, name: str) -> str:
        if found := find_column([name], self._files[path].units):
            return found
        raise StarclockError(f"the joined table {path} has no column {name}")


def numbered(batches: Iterable[dict[str, pa.Array]]) -> Iterator[pa.Table]:
    """Tables of these columns after `row`, their number, less the rows whose `key` is null."""
    start = 0
    for columns in batches:
        keys = columns["key"]
        table = pa.table({"row": np.arange(start, start + len(keys)), **columns})
        yield table.filter(keys.is_valid())
        start += len(keys)


def attach(raw: pa.Table, matches: pa.Table, columns: list[str]) -> pa.Table:
    """`raw` with `columns` of its `matches`, and the marks of the rows that have none."""
    added = {name: matches[name] for name in columns}
    added |= {UNMATCHED + name: matches[ROW].is_null() for name in columns}
    return pa.table(dict(zip(raw.column_names, raw.columns, strict=True)) | added)
