"""The `starclock` command. Each subcommand is a module with `add_arguments` and `main`."""

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from starclock.errors import exit_status
from starclock.support.installation import VERSION
from starclock.support.startup import prepare_process, spare_pandas

_COMMANDS = frozendict(
    ages="Date every star in one table.",
    star="Date one star.",
    isochrones="Write or plot a model's isochrones and scatter.",
    age_grid="Write a model's ages over a grid of Teff and equivalent width.",
    eagles="A drop-in for the EAGLES script.",
    masses="Give every star in one table a mass, and an age from it.",
    fit_masses="Train a mass model on stars of known mass.",
    inspect="Show a file's tables and columns, and a config to read it.",
    init="Write a commented config.yaml.",
    run="Run the workflow in this folder; arguments go to Snakemake, and --slurm submits.",
)
_OWN_ARGUMENTS = frozendict(run="starclock.cli.run", eagles="starclock.cli.eagles.command")
"""Subcommands that read their arguments themselves."""


def parser_for(command: str) -> argparse.ArgumentParser:
    """A parser that lists every subcommand, and knows the arguments of one."""
    parser = argparse.ArgumentParser("starclock", description="Stellar ages for whole surveys.")
    parser.add_argument("--version", action="version", version=f"starclock {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, about in _COMMANDS.items():
        word = name.replace("_", "-")
        own = commands.add_parser(word, help=about, description=about, allow_abbrev=False)
        if word == command:
            module = import_module(f"starclock.cli.{name}")
            module.add_arguments(own)
            own.set_defaults(main=module.main)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand and return its exit status."""
    command, *rest = words = list(sys.argv[1:] if argv is None else argv) or [""]
    logging.basicConfig(format="%(message)s")
    logging.getLogger("starclock").setLevel(logging.INFO)
    if command != "run":  # its jobs prepare themselves
        prepare_process()
    if command in _OWN_ARGUMENTS:
        return exit_status(lambda: import_module(_OWN_ARGUMENTS[command]).main(rest))
    arguments = parser_for(command).parse_args(words if command else [])
    if command in ("star", "ages", "masses"):
        spare_pandas()
    return exit_status(lambda: arguments.main(arguments))
