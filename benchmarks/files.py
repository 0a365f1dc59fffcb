"""Time per star from Parquet to Parquet on one core, less the start-up, on simulated stars.

    python benchmarks/files.py [--baseline SCRIPT] [--only WORK ...] [--seed N]

The yardstick is plain NumPy: SCRIPT, which prints its µs a star, or else baseline.py, which is
faster. It is timed beside each work, since a machine's speed drifts.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from baseline import NumpyClock
from mass_kernel import simulated_giants
from timing import best_seconds, pin_to_one_core, simulated_stars, starclock

from starclock.clocks.isochrone.clock import IsochroneClock
from starclock.clocks.joint.simulation import draw_together
from starclock.clocks.lithium.clock import LithiumClock
from starclock.clocks.lithium.model import analytic_model, load_model
from starclock.clocks.lithium.simulation import draw_log_ages, draw_stars
from starclock.clocks.mass.model import load_mass_model
from starclock.clocks.rotation.clock import RotationClock

FEW, GROUP_STARS = 20_000, 200
type Rng = np.random.Generator


def lithium(count: int, rng: Rng, teff_err: float = 0, grouped: bool = False) -> dict:
    """Flat in log age, the slowest case. The stars of a group lie anywhere in the table."""
    group = rng.integers(count // GROUP_STARS, size=count) if grouped else np.arange(count)
    stars = draw_stars(load_model("ann"), draw_log_ages("log-age", count, rng)[group], rng)
    columns = {name: getattr(stars, name) for name in ("teff", "liew", "liew_err")}
    columns |= {"teff_err": np.full(count, float(teff_err))} if teff_err else {}
    return columns | ({"cluster": group} if grouped else {})


def by_clocks(kinds: list, prior: str, count: int, rng: Rng) -> dict:
    truth = {"log_age": draw_log_ages(prior, count, rng)}
    return draw_together(kinds, truth, rng) if len(kinds) > 1 else kinds[0].draw(truth, rng)


def giants(count: int, rng: Rng) -> dict:
    model = load_mass_model("giants")
    values = simulated_giants(model, count, int(rng.integers(2**31)))
    return dict(zip([*model.settings.features, *model.context], values.T, strict=True))


EVERY = [IsochroneClock, RotationClock, LithiumClock]
WORK = {
    "lithium": (lithium, 6_000_000, ["ages"]),
    "Teff errors": (partial(lithium, teff_err=80), 2_000_000, ["ages"]),
    "groups": (partial(lithium, grouped=True), 2_000_000, ["ages", "--group-by=cluster"]),
    "rotation": (partial(by_clocks, [RotationClock], "log-age"), 4_000_000, ["ages"]),
    "isochrones": (partial(by_clocks, [IsochroneClock], "age"), 400_000, ["ages"]),
    "masses": (giants, 400_000, ["masses"]),
    "all": (partial(by_clocks, EVERY, "age"), 400_000, ["ages", "--clocks=all"]),
}


def measure(columns: dict, words: list[str], yardstick: Callable[[], float]) -> list[float]:
    """The best of three: seconds a star, those of the yardstick, and the peak in MB."""
    count = len(columns["teff"])
    wide = {n: v.astype(float) if v.dtype.kind == "f" else v for n, v in columns.items()}
    table, tries = pa.table({"id": np.arange(count) + 4 * 10**18, **wide}), []
    with TemporaryDirectory() as name:
        pq.write_table(table, Path(name, "all.parquet"))
        few = table.sort_by("cluster") if "cluster" in columns else table
        pq.write_table(few[:FEW], Path(name, "few.parquet"))
        for _ in range(3):  # the first compiles
            start, whole = (
                starclock(*words, f"{size}.parquet", "-o", f"{size}-out.parquet", folder=Path(name))
                for size in ("few", "all")
            )
            Path(name, "all-out.parquet").unlink()
            tries.append((start.cpu_seconds, *whole, yardstick()))
    start_up, seconds, peak_mb, theirs = np.min(tries, axis=0)
    return [(seconds - start_up) / (count - FEW), theirs, peak_mb]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--only", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    pin_to_one_core()
    plain, sample = NumpyClock(analytic_model()), simulated_stars(analytic_model(), 30_000)

    def own() -> float:
        return best_seconds(partial(plain.date, sample), 1) / 30_000

    def given() -> float:
        return float(subprocess.check_output([sys.executable, arguments.baseline]).split()[0]) / 1e6

    yardstick = given if arguments.baseline else own
    print("| Work | Stars | µs a star | NumPy's | Times NumPy | MB |")
    for name in arguments.only:
        draw, count, words = WORK[name]
        ours, theirs, peak = measure(
            draw(count, np.random.default_rng(arguments.seed)), words, yardstick
        )
        times = f"{ours * 1e6:.2f} | {theirs * 1e6:.1f} | {theirs / ours:.1f}"
        print(f"| {name} | {count:,} | {times} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
