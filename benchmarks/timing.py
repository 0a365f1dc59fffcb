"""Measuring CPU time and memory."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from starclock.clocks.lithium.model import LithiumModel
from starclock.clocks.lithium.simulation import draw_log_ages, draw_stars
from starclock.clocks.lithium.stars import Stars
from starclock.inference.kernels import is_cpu


def pin_to_one_core() -> None:
    """Keep this process and its children on one core. Call it before JAX first computes."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def device_clock() -> Callable[[], float]:
    """CPU time on a CPU, and the wall clock on an accelerator."""
    return time.process_time if is_cpu() else time.perf_counter


def best_seconds(
    action: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """The least time that `action` takes. Its first run, which compiles, is not counted."""
    action()
    times = []
    for _ in range(repeats):
        start = clock()
        action()
        times.append(clock() - start)
    return min(times)


class Usage(NamedTuple):
    """What a finished command used."""

    cpu_seconds: float
    peak_mb: float
    """Resident memory of its largest process."""


def run(*command: str | Path, folder: Path | None = None) -> Usage:
    """Run a command to its end."""
    # A child starts with its parent's peak memory, so a small process in between measures it.
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr);"
        "u = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(u.ru_utime + u.ru_stime, u.ru_maxrss * 1024 / 1e6)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *command], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Usage(*map(float, done.stdout.split()))


def starclock(*words: str | Path, folder: Path | None = None) -> Usage:
    """Run the `starclock` command."""
    return run(sys.executable, "-m", "starclock", *words, folder=folder)


def simulated_stars(model: LithiumModel, count: int, seed: int = 0) -> Stars:
    """Stars flat in log age, the slowest case: it has the most narrow posteriors."""
    rng = np.random.default_rng(seed)
    return draw_stars(model, draw_log_ages("log-age", count, rng), rng)
