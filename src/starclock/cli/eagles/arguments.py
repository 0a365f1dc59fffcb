"""EAGLES's command line."""

import argparse
from dataclasses import replace
from pathlib import Path

from starclock.clocks.lithium.model import LithiumModel, analytic_model, load_model
from starclock.errors import StarclockError
from starclock.inference.settings import LOG_AGE_RANGE

_WIDEST = (5.0, 11.0)


def parse(words: list[str]) -> argparse.Namespace:
    """The arguments, checked."""
    parser = argparse.ArgumentParser("starclock eagles", description="A drop-in for EAGLES.")
    add = parser.add_argument
    add("input", type=Path, help="rows of `ID Teff EW error` or `ID Teff Teff_error EW error`")
    add("stem", help="start of the output files' names")
    add("-c", "--cluster", action="store_true", help="also fit all rows as one coeval group")
    add("-s", "--save", action="store_true", help="write PDF plots")
    add("-e", "--every", action="store_true", help="write each star's posterior")
    add("-p", "--prior", type=int, choices=(0, 1), default=0, help="flat in log age (0) or age (1)")
    add("-z", type=float, default=1e-12, help="added to each star's likelihood in a cluster")
    add("--lagesmin", type=float, default=LOG_AGE_RANGE[0], help="youngest log age")
    add("--lagesmax", type=float, default=LOG_AGE_RANGE[1], help="oldest log age")
    add("--lapkmin", type=float, help="log age below which the likelihood is constant")
    add("--nage", type=int, default=820, help="steps in the posterior files")
    add("-m", "--machine", action="store_true", help="use starclock's network")
    add("--model", help="ann, analytic, a model's path, or the published EAGLES v2 grid file")
    add("--clip", type=float, default=0, help="leave out of a cluster stars this many sigmas off")
    arguments = parser.parse_args(words)

    arguments.model = arguments.model or ("ann" if arguments.machine else "analytic")
    if arguments.model != "analytic":
        arguments.lagesmin = max(arguments.lagesmin, LOG_AGE_RANGE[0])
        arguments.lagesmax = min(arguments.lagesmax, LOG_AGE_RANGE[1])
    if not _WIDEST[0] <= arguments.lagesmin <= arguments.lagesmax - 0.05 <= _WIDEST[1] - 0.05:
        raise StarclockError("--lagesmin must be at least 0.05 below --lagesmax, both from 5 to 11")
    if not (0 <= arguments.z < 1 and arguments.clip >= 0 and 1 < arguments.nage <= 100_000):
        raise StarclockError("-z must be from 0 to 1, --clip positive and --nage from 2 to 100000")
    if arguments.lapkmin is not None and not arguments.lapkmin < arguments.lagesmax:
        raise StarclockError("--lapkmin must be below --lagesmax")
    return arguments


def model_of(arguments: argparse.Namespace) -> LithiumModel:
    """The model that the arguments ask for. Like EAGLES, it gives statistical errors only."""
    name = arguments.model
    model = analytic_model(_WIDEST) if name == "analytic" else load_model(name)
    plateau = model.plateau_log_age if arguments.lapkmin is None else arguments.lapkmin
    return replace(model, plateau_log_age=plateau, systematic=())
