"""The cost of a join and of repeats as the catalogue grows, through the command.

    python benchmarks/joins.py [MILLIONS ...]

The joined table is as long as the main one and in another order. A tenth of the ids are repeats.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from timing import starclock


def write_table(path: Path, rows: int, stride: int, distinct: int, width: str) -> None:
    """Simulated stars, whose ids step by `stride` through `distinct` values."""
    rng, schema = np.random.default_rng(0), {"id": "string", "teff": "f8", width: "f8"}
    with pq.ParquetWriter(path, pa.schema(schema.items())) as writer:
        for start in range(0, rows, 500_000):
            numbers = pa.array(np.arange(start, start + 500_000) * stride % distinct)
            ids = pc.binary_join_element_wise("simulated", numbers.cast("string"), "-")
            teff, liew = rng.uniform([4000, 0], [6000, 150], (len(ids), 2)).T
            writer.write_table(pa.table({"id": ids, "teff": teff, width: liew}))


def main() -> None:
    work = {
        "plain": [],
        "join": ["--join", "other.parquet", "--column", "liew=width"],
        "repeats": ["--repeats", "mean"],
    }
    for millions in map(int, sys.argv[1:] or ("1", "10", "30")):
        with TemporaryDirectory() as name:
            folder, rows = Path(name), millions * 10**6
            write_table(folder / "main.parquet", rows, 1, rows * 9 // 10, "liew")
            write_table(folder / "other.parquet", rows, 7919, rows, "width")
            for what, words in work.items():
                used = starclock("ages", "main.parquet", "-o", "out.parquet", *words, folder=folder)
                print(
                    f"{rows:,} rows, {what}: {used.cpu_seconds:.1f} s, {used.peak_mb:.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
