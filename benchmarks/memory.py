"""Peak memory and CPU time of the workflow and the command, as the catalogue grows.

python benchmarks/memory.py [ROWS ...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq
from timing import starclock

from starclock.config import Simulation
from starclock.simulation import simulate


def main() -> None:
    print(
        f"{'rows':>12}{'workflow s':>12}{'largest job MB':>16}{'command s':>11}{'command MB':>12}"
    )
    for rows in map(int, sys.argv[1:] or ("1000000", "10000000")):
        with TemporaryDirectory() as name:
            folder, schema = Path(name), next(simulate(Simulation(rows=1))).schema
            with pq.ParquetWriter(folder / "survey.parquet", schema) as writer:
                for batch in simulate(Simulation(rows=rows)):
                    writer.write_table(batch)
            (folder / "config.yaml").write_text("catalogues: {survey: {path: survey.parquet}}")
            workflow = starclock("run", "--cores", "2", folder=folder)
            command = starclock("ages", "survey.parquet", "-o", "ages.parquet", folder=folder)
        print(
            f"{rows:12,}{workflow.cpu_seconds:12.1f}{workflow.peak_mb:16.0f}"
            f"{command.cpu_seconds:11.1f}{command.peak_mb:12.0f}"
        )


if __name__ == "__main__":
    main()
