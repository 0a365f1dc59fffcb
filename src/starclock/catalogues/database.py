"""DuckDB, for matching and sorting more rows than fit in memory.

Only its sort stays within the memory limit at any size. So keys are matched a share at a time.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
lazy import duckdb

from starclock.catalogues.row_files import ROW, ROWS_IN_A_GROUP, write_rows
from starclock.errors import StarclockError
from starclock.support.scratch import scratch_folder

MEMORY_LIMIT, ROWS_AT_ONCE = "300MB", 1_000_000


class Database:
    """Scratch tables. No name or text of a user's may be put into a statement."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.run, self._connection = connection.execute, connection
        self._made: set[str] = set()

    def load(self, name: str, batches: Iterable[pa.Table]) -> None:
        """Add `batches` to a table, which the first of all makes."""
        for batch in batches:
            self._connection.register("batch", batch)
            self.add(name, "from batch")

    def add(self, name: str, query: str) -> None:
        """The same for the rows of a query."""
        verb = "insert into {}" if name in self._made else "create table {} as"
        self.run(f"{verb.format(name)} {query}")
        self._made.add(name)

    def first(self, table: str, column: str) -> pa.Array:
        """The first few thousand values of a column."""
        found = self._connection.sql(f"select {column} from {table} limit 10000").to_arrow_table()
        return found.column(0).combine_chunks()

    def shares(self, *tables: str) -> Iterator[int]:
        """At each step, `tables` hold all their rows for one share of the values of `key`."""
        count = 1 + max(len(self._connection.table(name)) for name in tables) // ROWS_AT_ONCE
        for name in tables:
            self._set(f"all_{name}", f"select hash(key) % {count} share, * from {name} order by 1")
            self.run(f"drop table {name}")
        for share in range(count):
            for name in tables:
                self._set(name, f"select * exclude (share) from all_{name} where share = {share}")
            yield share

    def find_repeated(self, table: str, *aggregates: str) -> None:
        """Make `repeated`: each `key` that `table` repeats, with the `best` row by its `score`."""
        self._set("keys", f"select key from {table} group by key having count(*) > 1")
        columns = ", ".join(["key", "arg_min(row, (score, row)) as best", *aggregates])
        rivals = f"{table} semi join keys using (key)"
        self._set("repeated", f"select {columns} from {rivals} group by key")

    def _set(self, name: str, query: str) -> None:
        self.run(f"create or replace table {name} as {query}")

    def save(self, table: str, names: list[str], path: Path) -> None:
        """Write a table whose first column is `row` for `RowFiles`, with `names` for the others."""
        found = self._connection.sql(f"from {table} order by row").to_arrow_reader(ROWS_IN_A_GROUP)
        names = [ROW, *names]
        schema = found.schema.empty_table().rename_columns(names).schema
        write_rows(path, schema, (batch.rename_columns(names) for batch in found))


@contextmanager
def scratch_database(beside: Path) -> Iterator[Database]:
    """An empty database that spills into the folder of the file `beside`."""
    with scratch_folder(beside.parent) as folder:
        # One thread needs the least memory, and always adds up in the same order.
        limits: dict = {"memory_limit": MEMORY_LIMIT, "temp_directory": str(folder), "threads": 1}
        try:
            with duckdb.connect(config=limits) as connection:
                connection.execute("set enable_progress_bar = false")
                yield Database(connection)
        except duckdb.OperationalError as error:
            cause = str(error).splitlines()[0]
            raise StarclockError(f"cannot sort rows in {beside.parent}: {cause}") from error
