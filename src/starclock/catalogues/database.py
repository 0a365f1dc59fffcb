"""DuckDB, for matching and sorting more rows than fit in memory.

Each statement has one step that spills to disk. With two, DuckDB can run out of memory.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
lazy import duckdb

from starclock.catalogues.row_files import ROW, ROWS_IN_A_GROUP, write_rows
from starclock.errors import StarclockError

MEMORY_LIMIT = "300MB"


class Database:
    """Scratch tables. No name or text of a user's may be put into a statement."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.run, self._connection = connection.execute, connection
        self._loaded: set[str] = set()

    def load(self, name: str, tables: Iterable[pa.Table]) -> None:
        """Add batches to a table, which the first of all makes."""
        for table in tables:
            rows = self._connection.from_arrow(table)
            (rows.insert_into if name in self._loaded else rows.create)(name)
            self._loaded.add(name)

    def find_repeated(self, table: str, *aggregates: str) -> None:
        """Make `repeated`: each `key` that `table` repeats, with the `best` row by its `score`."""
        self.run(f"create table keys as select key from {table} group by key having count(*) > 1")
        self.run(f"create table rivals as from {table} semi join keys using (key)")
        columns = ", ".join(["key", "arg_min(row, (score, row)) as best", *aggregates])
        self.run(f"create table repeated as select {columns} from rivals group by key")

    def save(self, table: str, names: list[str], path: Path) -> None:
        """Write a table whose first column is `row` for `RowFiles`, with `names` for the others."""
        found = self._connection.sql(f"from {table} order by row").to_arrow_reader(ROWS_IN_A_GROUP)
        names = [ROW, *names]
        schema = found.schema.empty_table().rename_columns(names).schema
        write_rows(path, schema, (batch.rename_columns(names) for batch in found))


@contextmanager
def scratch_database(beside: Path) -> Iterator[Database]:
    """An empty database that spills into the folder of the file `beside`."""
    with TemporaryDirectory(prefix=".starclock-", dir=beside.parent) as folder:
        # One thread needs the least memory, and always adds up in the same order.
        limits: dict = {"memory_limit": MEMORY_LIMIT, "temp_directory": folder, "threads": 1}
        try:
            with duckdb.connect(config=limits) as connection:
                connection.execute("set enable_progress_bar = false")
                yield Database(connection)
        except duckdb.OperationalError as error:
            cause = str(error).splitlines()[0]
            raise StarclockError(f"cannot sort rows in {beside.parent}: {cause}") from error
