"""Time per star of each kernel, from arrays to arrays, beside plain NumPy and EAGLES v1.

    python benchmarks/stars.py [--eagles PATH/eagles.py]

It needs only the numerical core. Times are of one core on a CPU, and by the wall clock on a GPU.
"""

import argparse
import runpy
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import jax
import mass_kernel
import numpy as np
from baseline import NumpyClock
from timing import best_seconds, device_clock, pin_to_one_core, simulated_stars

from starclock.clocks.isochrone.clock import IsochroneClock
from starclock.clocks.joint.clock import joint_of
from starclock.clocks.joint.simulation import draw_together
from starclock.clocks.lithium.clock import LithiumClock
from starclock.clocks.lithium.likelihood import LithiumLikelihood
from starclock.clocks.lithium.model import analytic_model, load_model
from starclock.clocks.lithium.simulation import draw_log_ages, draw_stars
from starclock.clocks.lithium.stars import Stars
from starclock.clocks.rotation.clock import RotationClock
from starclock.clocks.rotation.stars import Rotators
from starclock.inference.groups import GroupPosteriors
from starclock.inference.joint_stars import JointPosteriors
from starclock.inference.settings import StarSettings
from starclock.inference.stars import StarPosteriors
from starclock.learning.extras import KNOTS, Extra
from starclock.support.intake import Values

type Work = Iterator[tuple[str, Callable[[], object], int]]
"""A name, what to time, and its number of stars."""


def eagles_seconds(script: Path, stars: Stars) -> float:
    """Time per star of EAGLES's own function, without its start-up, files or plots."""
    get_li_age = runpy.run_path(str(script))["get_li_age"]
    rows = np.array([stars.liew, stars.liew_err, stars.teff], float).T[:, :, None]
    return best_seconds(lambda: [get_li_age(*row) for row in rows], repeats=1) / len(rows)


def lithium(count: int, rng: np.random.Generator) -> Work:
    model, settings = load_model("ann"), StarSettings(prior="log-age")
    stars = simulated_stars(model, count)
    extra = Extra("x", np.arange(KNOTS), np.stack([model.mean / 10] * KNOTS), 0 * model.mean)
    cases = {
        "": (model, stars),
        ", analytic": (analytic_model(), stars),
        ", Teff errors": (model, Stars.of(*stars[:3], teff_err=80)),
        ", an extra input": (
            replace(model, extras=(extra,)),
            Stars.of(*stars[:3], extras=stars.liew_err[:, None] / 6),
        ),
    }
    for name, (each, these) in cases.items():
        date = StarPosteriors(LithiumLikelihood(each), settings).date
        yield f"lithium{name}", partial(date, these), count
    group = np.arange(count) // 200
    members = draw_stars(model, draw_log_ages("log-age", group[-1] + 1, rng)[group], rng)
    date = GroupPosteriors(LithiumLikelihood(model)).date
    yield "lithium, groups of 200", partial(date, members, group), count


def rotation(count: int, rng: np.random.Generator) -> Work:
    measured = RotationClock.draw({"log_age": draw_log_ages("log-age", count, rng)}, rng)
    for name, teff_err in (("", 0), (", Teff errors", 80)):
        stars = Rotators.of(*measured.values(), teff_err=teff_err)
        yield f"rotation{name}", partial(RotationClock().posteriors.date, stars), count


def with_isochrones(count: int, rng: np.random.Generator) -> Work:
    kinds = (LithiumClock, RotationClock, IsochroneClock)
    drawn = draw_together(kinds[::-1], {"log_age": draw_log_ages("age", 3 * count, rng)}, rng)
    rows = np.flatnonzero(~np.isnan(drawn["liew"] + drawn["prot"] + drawn["feh"]))[:count]
    stars = Values(len(rows), {name: values[rows].astype(float) for name, values in drawn.items()})
    stars |= {"prot_is_limit": 0 * rows > 0, "prot_is_lower_limit": 0 * rows > 0}
    stars |= {f"{kind.name}_status": rows >= 0 for kind in kinds}
    clock = joint_of(kinds)([kind() for kind in kinds])
    measured = clock.measurements(stars)
    yield "isochrones", partial(clock.parts[2].posteriors.date, measured.own[2]), len(rows)
    date = JointPosteriors(clock.likelihood(), clock.ages).date
    yield "all three for each star", partial(date, measured, rows >= 0), len(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--eagles", type=Path, help="path of EAGLES v1's eagles.py")
    parser.add_argument("--stars", type=int, default=512_000)
    arguments = parser.parse_args()
    pin_to_one_core()
    timer = device_clock()
    sample, rng = simulated_stars(analytic_model(), 30_000), np.random.default_rng(0)
    peers = {"NumPy": best_seconds(partial(NumpyClock(analytic_model()).date, sample)) / 30_000}
    if arguments.eagles:
        peers["EAGLES v1"] = eagles_seconds(arguments.eagles, sample.take(slice(100)))

    def show(name: str, seconds: float) -> None:
        ratios = (f"{peer / seconds:12,.1f}" for peer in peers.values())
        print(f"{name:32}{seconds * 1e6:12,.3f}", *ratios, flush=True)

    print(f"{jax.default_backend():32}{'µs a star':>12}", *(f"{'x ' + p:>12}" for p in peers))
    for name, seconds in peers.items():
        show(name, seconds)
    for work, share in ((lithium, 1), (rotation, 1), (with_isochrones, 8)):
        for name, action, count in work(arguments.stars // share, rng):
            show(name, best_seconds(action, 3, timer) / count)
    for name, seconds in mass_kernel.seconds_per_star().items():
        show(name, seconds)


if __name__ == "__main__":
    main()
