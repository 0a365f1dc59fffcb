"""Time per star: the kernel and the command, beside plain NumPy and EAGLES v1.

    python benchmarks/stars.py [--eagles PATH/eagles.py] [--kernel-only]

With --kernel-only this needs only the numerical core. On a GPU the kernel's times are wall-clock.
"""

__lazy_modules__ = ["pyarrow", "pyarrow.parquet"]

import argparse
import runpy
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import jax
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from baseline import NumpyClock
from timing import best_seconds, pin_to_one_core, simulated_stars, starclock

from starclock.clocks.isochrone.clock import IsochroneClock
from starclock.clocks.joint.simulation import draw_together
from starclock.clocks.lithium.clock import LithiumClock
from starclock.clocks.lithium.likelihood import LithiumLikelihood
from starclock.clocks.lithium.model import analytic_model, load_model
from starclock.clocks.lithium.simulation import draw_log_ages
from starclock.clocks.lithium.stars import Stars
from starclock.clocks.rotation.clock import RotationClock
from starclock.clocks.rotation.stars import Rotators
from starclock.inference.settings import StarSettings
from starclock.inference.stars import StarPosteriors
from starclock.learning.extras import KNOTS, Extra


def eagles_seconds(script: Path, stars: Stars) -> float:
    """Time per star of EAGLES's own function, without its start-up, files or plots."""
    get_li_age = runpy.run_path(str(script))["get_li_age"]
    rows = np.array([stars.liew, stars.liew_err, stars.teff], float).T[:, :, None]
    return best_seconds(lambda: [get_li_age(*row) for row in rows], repeats=1) / len(rows)


def command_seconds(measured: dict[str, np.ndarray], *options: str) -> float:
    """Time per star of `starclock ages`, Parquet to Parquet, less that of a run on 20,000."""
    ids = pa.array(np.arange(len(measured["teff"])) + 4 * 10**18)
    table, seconds = pa.table({"id": ids, **{n: v.astype(float) for n, v in measured.items()}}), []
    with TemporaryDirectory() as folder:
        source, result = Path(folder, "in.parquet"), Path(folder, "out.parquet")
        for rows in (20_000, len(table)):
            pq.write_table(table[:rows], source)
            runs = (starclock("ages", source, "-o", result, *options) for _ in range(3))
            seconds.append((best := min(runs)).cpu_seconds)
    print(f"({' '.join(options)}: {seconds[0]:.1f} s to start, {best.peak_mb:.0f} MB at most)")
    return (seconds[1] - seconds[0]) / (len(table) - 20_000)


def rotation_seconds(count: int, timer: Callable, *, kernel_only: bool) -> dict[str, float]:
    """Times per star of the rotation clock."""
    rng, times = np.random.default_rng(0), {}
    measured = RotationClock.draw({"log_age": draw_log_ages("log-age", count, rng)}, rng)
    date = RotationClock().posteriors.date
    for case, step, teff_err in (("", 1, 0), (", Teff errors", 8, 80)):
        stars = Rotators.of(*(values[::step] for values in measured.values()), teff_err=teff_err)
        seconds = best_seconds(partial(date, stars), 3, timer)
        times[f"kernel, rotation{case}"] = seconds / len(stars.teff)
    if not kernel_only:
        times["starclock ages, rotation"] = command_seconds(measured, "--clocks", "rotation")
    return times


def joint_seconds(count: int) -> dict[str, float]:
    """Times per star with all the clocks: of a survey with gaps, and of its stars with none."""
    rng = np.random.default_rng(0)
    clocks = [IsochroneClock, RotationClock, LithiumClock]
    drawn = draw_together(clocks, {"log_age": draw_log_ages("age", 3 * count, rng)}, rng)
    is_whole = ~np.isnan(drawn["liew"] + drawn["prot"] + drawn["feh"])
    return {
        f"starclock ages, {name}": command_seconds(
            {n: v[rows] for n, v in drawn.items()}, "--clocks", "all"
        )
        for name, rows in {"all clocks": slice(count), "all, no gaps": is_whole}.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--eagles", type=Path, help="path of EAGLES v1's eagles.py")
    parser.add_argument("--kernel-only", action="store_true")
    parser.add_argument("--stars", type=int, default=2_000_000)
    arguments = parser.parse_args()
    pin_to_one_core()
    timer = time.process_time if jax.default_backend() == "cpu" else time.perf_counter

    sample = simulated_stars(analytic_model(), 30_000)
    numpy_clock = NumpyClock(analytic_model())
    times = {"NumPy": best_seconds(partial(numpy_clock.date, sample), 7) / len(sample.teff)}
    if arguments.eagles:
        times["EAGLES v1"] = eagles_seconds(arguments.eagles, sample.take(slice(100)))
    for name in ("analytic", "ann"):
        model = load_model(name)
        clock = StarPosteriors(LithiumLikelihood(model), StarSettings(prior="log-age"))
        stars = simulated_stars(model, arguments.stars)
        some = stars.take(slice(max(arguments.stars // 8, 1)))
        cases = {
            "": stars,
            ", limits": Stars.of(*some[:3], is_limit=True),
            ", Teff errors": Stars.of(*some[:3], teff_err=80),
        }
        for case, these in cases.items():
            seconds = best_seconds(partial(clock.date, these), 7, timer)
            times[f"kernel, {name}{case}"] = seconds / len(these.teff)
        if name == "ann":
            extra = Extra(
                "x", np.arange(KNOTS), np.stack([model.mean / 10] * KNOTS), 0 * model.mean
            )
            clock = StarPosteriors(
                LithiumLikelihood(replace(model, extras=(extra,))), clock.settings
            )
            these = Stars.of(*some[:3], extras=some.liew_err[:, None] / 6)
            seconds = best_seconds(partial(clock.date, these), 7, timer)
            times["kernel, ann, an extra input"] = seconds / len(these.teff)
        if not arguments.kernel_only:
            measured = {field: getattr(stars, field) for field in ("teff", "liew", "liew_err")}
            times[f"starclock ages, {name}"] = command_seconds(measured, "--model", name)
    times |= rotation_seconds(arguments.stars, timer, kernel_only=arguments.kernel_only)

    if not arguments.kernel_only:
        times |= joint_seconds(arguments.stars // 8)

    peers = [peer for peer in ("NumPy", "EAGLES v1") if peer in times]
    print(f"{jax.default_backend():32}{'µs a star':>12}", *(f"{'x ' + p:>12}" for p in peers))
    for name, seconds in times.items():
        ratios = (f"{times[peer] / seconds:12,.1f}" for peer in peers)
        print(f"{name:32}{seconds * 1e6:12,.3f}", *ratios)


if __name__ == "__main__":
    main()
