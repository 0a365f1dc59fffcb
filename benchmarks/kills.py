"""Kill a run at random moments, and check that the next one ends as an undisturbed one does,
with no scratch left.

python benchmarks/kills.py [KILLS]
"""

import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import starclock

from starclock.support.files import file_digest

CONFIG = {
    "simulations": {
        "known": {"kind": "calibration", "rows": 1000},
        "clusters": {"kind": "calibration", "rows": 200_000},
    },
    "models": {
        "m": {"table": "results/simulated/known.parquet", "hidden": [16], "epochs": 30, "draws": 20}
    },
    "catalogues": {
        "s": {"path": "results/simulated/clusters.parquet", "model": "m", "group_by": "group"}
    },
    "shard_rows": 100_000,
}


def results(folder: Path) -> dict[str, str]:
    """The digest of each file that a reader of the results would open."""
    paths = [*folder.glob("results/s/ages/*.parquet"), *folder.glob("results/s/groups.parquet")]
    return {path.name: file_digest(path) for path in paths}


def scratch(folder: Path) -> list[Path]:
    """What a run should have cleared away."""
    return [
        *folder.rglob(".starclock-*"),
        *folder.rglob(".partial-*"),
        *folder.rglob(".*.updating"),
    ]


def main() -> None:
    kills, rng, equal = int(sys.argv[1]) if sys.argv[1:] else 20, random.Random(0), 0
    with TemporaryDirectory() as name:
        folders = [Path(name, str(number)) for number in range(kills + 1)]
        for folder in folders:
            folder.mkdir()
            (folder / "config.yaml").write_text(json.dumps(CONFIG))
        start = time.perf_counter()
        starclock("run", "--cores", "2", folder=folders[0])
        seconds, expected = time.perf_counter() - start, results(folders[0])
        for folder in folders[1:]:
            command, quiet = (
                [sys.executable, "-m", "starclock", "run", "--cores", "2"],
                subprocess.DEVNULL,
            )
            with subprocess.Popen(
                command, cwd=folder, stdout=quiet, stderr=quiet, start_new_session=True
            ) as run:
                time.sleep(moment := rng.uniform(0, 0.95 * seconds))
                os.killpg(run.pid, signal.SIGKILL)
            left, strays = results(folder), len(scratch(folder))
            was_whole = left.items() <= expected.items() and len(left) in (0, 1, len(expected))
            starclock("run", "--cores", "2", folder=folder)
            equal += (same := was_whole and results(folder) == expected and not scratch(folder))
            print(
                f"killed at {moment:4.1f} of {seconds:.1f} s, leaving {strays} scratch folders:",
                "equal" if same else "DIFFERENT",
                flush=True,
            )
    print(f"{equal} of {kills} equal")
    sys.exit(equal != kills)


if __name__ == "__main__":
    main()
