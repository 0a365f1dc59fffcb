"""Two million stars in 10,000 groups, beside the same stars alone: python benchmarks/groups.py"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from timing import best_seconds, pin_to_one_core, starclock

from starclock import estimate_ages, estimate_group_ages
from starclock.clocks.lithium.model import load_model
from starclock.clocks.lithium.simulation import draw_log_ages, draw_stars


def main() -> None:
    pin_to_one_core()
    rng = np.random.default_rng(0)
    group = rng.integers(10_000, size=2_000_000)
    stars = draw_stars(load_model("ann"), draw_log_ages("log-age", 10_000, rng)[group], rng)
    columns = {name: getattr(stars, name) for name in ("teff", "liew", "liew_err")}
    table = pa.table({"id": 4 * 10**18 + np.arange(len(group)), **columns, "cluster": group})

    with TemporaryDirectory() as name:
        pq.write_table(table, Path(name, "in.parquet"))
        words, grouping = (
            ["ages", "in.parquet", "-o", "out.parquet"],
            ["--group-by=cluster", "--groups-out=groups.parquet"],
        )
        alone, both = (
            min(starclock(*words, *more, folder=Path(name)) for _ in range(3))
            for more in ([], grouping)
        )
    print(f"command: {alone.cpu_seconds:.1f} s alone, {both.cpu_seconds:.1f} s with groups")
    print(f"  {both.cpu_seconds / alone.cpu_seconds:.1f}x, {both.peak_mb:.0f} MB")

    calls = partial(estimate_ages, table), partial(estimate_group_ages, table, "cluster")
    plain, groups = np.min([[best_seconds(call, 1) for call in calls] for _ in range(4)], axis=0)
    print(f"Python, compiled: estimate_ages {plain:.2f} s, estimate_group_ages {groups:.2f} s")
    print(f"  {groups / plain:.1f}x")


if __name__ == "__main__":
    main()
