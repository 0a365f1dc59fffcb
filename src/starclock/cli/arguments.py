"""What subcommands share: options made from settings, and the way back."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Iterable
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

lazy import numpy as np

from starclock.config import Options, Reading, offered_for
from starclock.errors import StarclockError
from starclock.support.files import find_files

_SPELLED_OTHERWISE = ("columns", "join", "table", "mass_model", "features", "clocks")


def kinds_for(product: str = "ages") -> list[type]:
    """Of the settings of the clocks that write `product`."""
    return Options.kinds(offered_for(product))


def add_options(parser: ArgumentParser, kinds: Iterable[type], *names: str) -> None:
    """Add some fields of these `kinds` of settings, or all. `config` converts and checks values."""
    for name, field in {f.name: f for kind in kinds for f in fields(kind)}.items():
        if (names and name not in names) or name in _SPELLED_OTHERWISE:
            continue
        about = field.metadata["description"].replace("`", "").replace("%", "%%")
        if field.default not in (MISSING, None, False, (), ""):
            about += f" [{field.default}]"
        details: dict = {"default": SUPPRESS, "help": about}
        if field.type is bool:
            details["action"] = "store_true"
        elif get_origin(field.type) is tuple:
            details["action"] = "append"
        elif get_origin(field.type) is Literal:
            details["choices"] = get_args(field.type)
        parser.add_argument(f"--{name.replace('_', '-')}", **details)


def add_columns(parser: ArgumentParser) -> None:
    """Add `--column`."""
    about = "The column that holds a field, such as liew=EW_LI. Repeat for each field."
    parser.add_argument("--column", action="append", default=[], metavar="FIELD=COLUMN", help=about)


def add_table(parser: ArgumentParser, product: str) -> None:
    """Add the arguments of a command that takes one table and writes `product`."""
    add = parser.add_argument
    add("input", type=Path, help="FITS, Parquet, CSV, ECSV, VizieR text or VOTable.")
    add("-o", "--output", type=Path, required=True, help=".parquet, .fits, .csv or .ecsv.")
    add_columns(parser)
    add("--join", metavar="FILE", dest="join_file", help="A table to join on a key.")
    add("--join-key", metavar="COLUMN[=OTHER]", help="Its key; by default the id.")
    add_options(parser, kinds_for(product))


def keys_of(arguments: Namespace, kinds: Iterable[type]) -> dict[str, Any]:
    """The config keys of these `kinds` of settings among a command's arguments."""
    names = {field.name for kind in kinds for field in fields(kind)}
    values = {name: value for name, value in vars(arguments).items() if name in names}
    for pair in getattr(arguments, "column", []):
        field, equals, column = pair.partition("=")
        if not equals:
            raise StarclockError(f"--column {pair} should be FIELD=COLUMN, such as liew=EW_LI")
        values.setdefault("columns", {})[field.strip()] = column or None
    if path := getattr(arguments, "join_file", None):
        key, _, other_key = (arguments.join_key or "").partition("=")
        values["join"] = [{"path": path, "key": key or None, "other_key": other_key or None}]
    return values


def options_of(arguments: Namespace, product: str = "ages", **more: Any) -> Options:
    """How a command is to date its table."""
    return Options.parse(keys_of(arguments, kinds_for(product)) | more, product=product)


def input_files(reading: Reading, options: Options | None = None) -> list[Path]:
    """Every file besides its table that a command reads, which no output may replace."""
    files = [*find_files(join.path) for join in reading.table.join]
    files += [Path(reading.table.preset).expanduser()] if reading.table.preset else []
    if options:
        files += options.files_used()
    return files


def steps(start: float, stop: float, step: float) -> np.ndarray:
    """Evenly spaced values that include `stop` if they reach it."""
    if not step >= 1:
        raise StarclockError(f"a step must be at least 1, not {step}")
    return np.arange(start, stop + 1e-6, step)
