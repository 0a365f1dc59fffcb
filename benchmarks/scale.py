"""The workflow as the catalogue grows, on two cores and narrow Parquet files of simulated stars.

    python benchmarks/scale.py [MILLIONS ...] [--all]

The stars have lithium alone, or with --all every clock and `prior: population`.
"""

import argparse
import json
import math
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.dataset
from surveys import write_repeated
from timing import Usage, run, starclock

from starclock.catalogues.parquet import write_parquet
from starclock.config import Simulation
from starclock.pipeline.simulation import simulate


def workflow(folder: Path, cores: int) -> tuple[float, Usage]:
    """Wall-clock seconds and usage of a run from nothing."""
    shutil.rmtree(folder / "results", ignore_errors=True)
    start = time.perf_counter()
    usage = starclock("run", "--cores", str(cores), folder=folder)
    return time.perf_counter() - start, usage


def commands_at_once(folder: Path, count: int) -> tuple[float, Usage]:
    """The same for `count` independent commands, each on a core of its own."""

    def on_core(core: int) -> Usage:
        words = ["ages", "survey.parquet", "-o", f"{core}.parquet"]
        return run(
            "taskset", "-c", str(core), sys.executable, "-m", "starclock", *words, folder=folder
        )

    start = time.perf_counter()
    with ThreadPoolExecutor() as pool:
        usage, *_ = pool.map(on_core, range(count))
    return time.perf_counter() - start, usage


def compare(folder: Path) -> None:
    """Print the gain from a second core, and the cost beside the command's; the best of five."""

    def command() -> tuple[float, Usage]:
        return 0, starclock("ages", "survey.parquet", "-o", "0.parquet", folder=folder)

    runs = {
        "two cores": partial(workflow, folder, 2),
        "one core": partial(workflow, folder, 1),
        "two pinned": partial(commands_at_once, folder, 2),
        "one pinned": partial(commands_at_once, folder, 1),
        "command": command,
    }
    wall, cpu = dict.fromkeys(runs, math.inf), dict.fromkeys(runs, math.inf)
    for name in [*runs] * 5:
        for output in folder.glob("?.parquet"):
            output.unlink()
        seconds, usage = runs[name]()
        wall[name], cpu[name] = min(wall[name], seconds), min(cpu[name], usage.cpu_seconds)
    ours, ideal = wall["one core"] / wall["two cores"], 2 * wall["one pinned"] / wall["two pinned"]
    print(f"  two cores {ours:.2f}x, two processes {ideal:.2f}x: {ours / ideal:.0%}")
    for name in ("command", "one pinned"):
        ratio = cpu["two cores"] / cpu[name]
        print(f"  CPU: {cpu['two cores']:.1f} s, {ratio:.2f}x {name} ({cpu[name]:.1f} s)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("millions", type=int, nargs="*", default=[1, 10, 100])
    parser.add_argument("--all", action="store_true")
    arguments = parser.parse_args()
    keys = {"path": "survey.parquet"} | (
        {"clocks": "all", "prior": "population"} if arguments.all else {}
    )
    for millions in arguments.millions:
        with TemporaryDirectory() as name:
            folder, rows = Path(name), millions * 10**6
            if arguments.all:
                write_repeated(folder / "survey.parquet", rows)
            else:
                write_parquet(folder / "survey.parquet", simulate(Simulation(rows=rows)), {})
            (folder / "config.yaml").write_text(json.dumps({"catalogues": {"s": keys}}))
            wall, usage = workflow(folder, 2)
            counted = json.loads((folder / "results/s/ages.json").read_text())["rows"]
            stored = pyarrow.dataset.dataset(folder / "results/s/ages").count_rows()
            print(
                f"{rows:,} stars in, {counted:,} counted, {stored:,} stored: {wall:.0f} s, "
                f"{usage.cpu_seconds / millions:.2f} µs of CPU a star, "
                f"largest job {usage.peak_mb:.0f} MB",
                flush=True,
            )
            if not rows == counted == stored:
                sys.exit("the rows do not reconcile")
            if millions == 10 and not arguments.all:
                compare(folder)

    with TemporaryDirectory() as name:
        config = {
            "simulations": {"s": {"rows": 10**9}},
            "catalogues": {"s": {"path": "results/simulated/s.parquet"}},
        }
        Path(name, "config.yaml").write_text(json.dumps(config))
        usage = starclock("run", "-n", folder=Path(name))
        print(f"a dry run for a billion stars: {usage.cpu_seconds:.1f} s")


if __name__ == "__main__":
    main()
