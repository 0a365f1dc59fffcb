"""Large simulated surveys with all the clocks, made quickly."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from starclock.catalogues.parquet import write_parquet
from starclock.config import Simulation
from starclock.pipeline.simulation import simulate

DISTINCT = 500_000


def write_repeated(path: Path, rows: int) -> None:
    """The demo's kind of survey, whose first `DISTINCT` stars recur under new ids."""
    simulation = Simulation(rows=min(rows, DISTINCT), seed=rows % 1000 + 1, clocks="all")
    stars = pa.concat_tables(simulate(simulation)).drop_columns("id")
    ids = (4 * 10**18 + np.arange(n, min(n + DISTINCT, rows)) for n in range(0, rows, DISTINCT))
    write_parquet(path, (stars[: len(i)].append_column("id", [i]) for i in ids), {})
