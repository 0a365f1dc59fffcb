"""The CPU time of dating one star through each interface, beside that of starting JAX.

    python benchmarks/startup.py [--only NAME ...] [--repeats 5] [--beside OTHER_CLONE]

Each runs once beforehand, so that what it compiles is in the cache. The runs take turns, and the
least time of each is shown.
"""

import argparse
import compileall
import json
import os
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import pin_to_one_core, run

from starclock.support.installation import PACKAGE

JAX = ["-c", "import jax; (jax.numpy.ones(3) + 1).block_until_ready()"]
_LITHIUM = {"teff": 5200, "liew": 60, "liew_err": 8}
STARS = {
    "lithium": _LITHIUM,
    "rotation": {"teff": 5200, "prot": 9.8},
    "all": _LITHIUM | {"prot": 9.8, "logg": 4.5, "feh": 0.0},
}
_IN_PYTHON = "import pyarrow, starclock; starclock.estimate_ages(pyarrow.table({}), clocks={!r})"


def commands(folder: Path) -> dict[str, list[str]]:
    """Python's arguments for each interface and clock. Their files are written to `folder`."""
    found = {}
    for clocks, star in STARS.items():
        rows = (",".join(map(str, row)) for row in (star.keys(), star.values()))
        (folder / f"{clocks}.csv").write_text("\n".join(rows) + "\n")
        config = {"catalogues": {"s": {"path": f"{clocks}.csv", "clocks": clocks}}}
        (folder / f"{clocks}.yaml").write_text(json.dumps(config))
        options = [f"--{name.replace('_', '-')}={value}" for name, value in star.items()]
        columns = {name: [value] for name, value in star.items()}
        found |= {
            f"command-{clocks}": ["-m", "starclock", "star", *options],
            f"python-{clocks}": ["-c", _IN_PYTHON.format(columns, clocks)],
            f"workflow-{clocks}": ["-m", "starclock", "run", "-c1", f"--configfile={clocks}.yaml"],
        }
    return found


def seconds(words: list[str], source: Path, folder: Path) -> float:
    """Of one run of the package in `source`, with no earlier results."""
    for made in ("results", ".snakemake"):
        shutil.rmtree(folder / made, ignore_errors=True)
    os.environ["PYTHONPATH"] = str(source)
    return run(sys.executable, *words, folder=folder).cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="such as workflow, or python-all")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--beside", type=Path, help="a clone of another version")
    arguments = parser.parse_args()
    pin_to_one_core()
    sources = [PACKAGE.parent, *([arguments.beside.resolve() / "src"] if arguments.beside else [])]
    for source in sources:
        compileall.compile_dir(source / "starclock", quiet=1)  # as pip does
    with TemporaryDirectory() as name:
        offered = commands(folder := Path(name))
        chosen = {n: w for n, w in offered.items() if any(part in n for part in arguments.only)}
        times = defaultdict(list)
        for _ in range(1 + arguments.repeats):
            for label, words in ({"JAX": JAX} | chosen).items():
                for source in sources:
                    times[label, source].append(seconds(words, source, folder))
    best = {key: min(each[1:]) for key, each in times.items()}
    jax = min(best["JAX", source] for source in sources)
    print(f"{'JAX':20}{jax:6.2f} s")
    for label in chosen:
        own, *others = (best[label, source] for source in sources)
        beside = (f"{own / other:4.0%} of {other:.2f} s ({other / jax:.2f}x)" for other in others)
        print(f"{label:20}{own:6.2f} s {own / jax:5.2f}x JAX", *beside, sep="   ")


if __name__ == "__main__":
    main()
