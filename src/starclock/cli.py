"""The `starclock` command: its arguments. What each subcommand does is in `starclock.commands`."""

import argparse
import logging
import sys
from collections.abc import Sequence
from dataclasses import MISSING, fields
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin

from starclock import __version__
from starclock.config import MassModelSettings, MassOptions, Options
from starclock.errors import exit_status
from starclock.startup import prepare_process

_SPELLED_OTHERWISE = ("columns", "join", "table", "kind", "mass_model", "features")


def _add_options(parser: argparse.ArgumentParser, *names: str, kind: type = Options) -> None:
    """Add fields of `kind`, or all of them. `validation.validate` converts and checks values."""
    for field in fields(kind):
        if (names and field.name not in names) or field.name in _SPELLED_OTHERWISE:
            continue
        about = field.metadata["description"].replace("`", "").replace("%", "%%")
        if field.default not in (MISSING, None, False, (), ""):
            about += f" [{field.default}]"
        details: dict = {"default": argparse.SUPPRESS, "help": about}
        if field.type is bool:
            details["action"] = "store_true"
        elif get_origin(field.type) is tuple:
            details["action"] = "append"
        elif get_origin(field.type) is Literal:
            details["choices"] = get_args(field.type)
        parser.add_argument(f"--{field.name.replace('_', '-')}", **details)


def _add_columns(parser: argparse.ArgumentParser) -> None:
    about = "The column that holds a field, such as liew=EW_LI. Repeat for each field."
    parser.add_argument("--column", action="append", default=[], metavar="FIELD=COLUMN", help=about)


def _add_table(parser: argparse.ArgumentParser) -> None:
    """The arguments of a command that takes one table and writes another."""
    add = parser.add_argument
    add("input", type=Path, help="FITS, Parquet, CSV, ECSV, VizieR text or VOTable.")
    add("-o", "--output", type=Path, required=True, help=".parquet, .fits, .csv or .ecsv.")
    _add_columns(parser)
    add("--join", metavar="FILE", dest="join_file", help="A table to join on a key.")
    add("--join-key", metavar="COLUMN[=OTHER]", help="Its key; by default the id.")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("starclock", description="Stellar ages for whole surveys.")
    parser.add_argument("--version", action="version", version=f"starclock {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, about: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=about, description=about, allow_abbrev=False)

    ages = command("ages", "Date every star in one table.")
    _add_table(ages)
    ages.add_argument("--groups-out", type=Path, help="Where to write the groups of --group-by.")
    ages.add_argument(
        "--plots", type=Path, metavar="DIR", help="Plot the first 50 groups or stars."
    )
    ages.add_argument("--plot-format", choices=("png", "pdf", "svg"), default="png")
    _add_options(ages)

    star = command("star", "Date one star.")
    star.add_argument("--teff", type=float, required=True, help="Effective temperature (K).")
    star.add_argument("--liew", type=float, required=True, help="Li 6708 equivalent width (mÅ).")
    star.add_argument("--liew-err", type=float, help="Its error (mÅ).")
    star.add_argument(
        "--limit", "--liew-is-limit", action="store_true", help="It is an upper limit."
    )
    star.add_argument("--teff-err", type=float, help="Additional error of the temperature (K).")
    star.add_argument("--logg", type=float, help="Surface gravity, to recognise a giant.")
    star.add_argument("--feh", type=float, help="[Fe/H], to check against the calibration.")
    _add_options(star, "model", "prior", "log_age_min", "log_age_max", "liew_unit")
    star.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="An extra input of the model.",
    )
    star.add_argument("--plot", type=Path, metavar="IMAGE", help="Plot the posterior.")

    isochrones = command("isochrones", "Write or plot a model's isochrones and scatter.")
    isochrones.add_argument("-o", "--output", type=Path, help="The table to write.")
    isochrones.add_argument("--plot", type=Path, metavar="IMAGE", help=".png, .pdf or .svg.")
    isochrones.add_argument("--ages", type=float, nargs="+", metavar="MYR", help="Ages in Myr.")
    isochrones.add_argument("--teff-step", type=float, default=10, help="K [10]")
    _add_options(isochrones, "model")

    grid = command("age-grid", "Write a model's ages over a grid of Teff and equivalent width.")
    grid.add_argument("-o", "--output", type=Path, required=True, help="The table to write.")
    grid.add_argument("--teff-step", type=float, default=10, help="K [10]")
    grid.add_argument("--liew-step", type=float, default=5, help="mÅ [5]")
    grid.add_argument("--liew-err", type=float, default=10, help="Error at every node, mÅ [10]")
    _add_options(grid, "model", "prior", "log_age_min", "log_age_max")

    command("eagles", "A drop-in for the EAGLES script.")

    masses = command("masses", "Give every star in one table a mass, and an age from it.")
    _add_table(masses)
    masses.add_argument(
        "--model", dest="mass_model", default="giants", help="A mass model's path [giants]"
    )
    _add_options(masses, kind=MassOptions)

    fit = command("fit-masses", "Train a mass model on stars of known mass.")
    fit.add_argument("table")
    fit.add_argument("--features", type=_names, required=True, metavar="A,B,...")
    fit.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    _add_columns(fit)
    _add_options(fit, kind=MassModelSettings)

    inspect = command("inspect", "Show a file's tables and columns, and a config to read it.")
    inspect.add_argument("input", type=Path)
    _add_columns(inspect)
    _add_options(inspect, "preset", "hdu", "liew_unit")

    init = command("init", "Write a commented config.yaml.")
    init.add_argument("folder", type=Path, metavar="DIR")

    command(
        "run", "Run the workflow in this folder; arguments go to Snakemake, and --slurm submits."
    )
    return parser


_OWN_ARGUMENTS = ("run", "eagles")
"""Subcommands that read their arguments themselves."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("starclock").setLevel(logging.INFO)
    arguments = words[1:] if words and words[0] in _OWN_ARGUMENTS else _parser().parse_args(words)
    if words[0] != "run":  # its jobs prepare themselves
        prepare_process()
    module = f"starclock.commands.{words[0].replace('-', '_')}"
    return exit_status(lambda: import_module(module).main(arguments))
