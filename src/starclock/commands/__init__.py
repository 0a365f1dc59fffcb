"""One module for each subcommand, each with a `main`."""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path

import numpy as np

from starclock.config import Options
from starclock.errors import StarclockError
from starclock.validation import validate


def options_of(arguments: Namespace) -> Options:
    """The `Options` among a command's arguments."""
    values = {f.name: getattr(arguments, f.name) for f in fields(Options) if f.name in arguments}
    for pair in getattr(arguments, "column", []):
        field, equals, column = pair.partition("=")
        if not equals:
            raise StarclockError(f"--column {pair} should be FIELD=COLUMN, such as liew=EW_LI")
        values.setdefault("columns", {})[field.strip()] = column or None
    if path := getattr(arguments, "join_file", None):
        key, _, other_key = (arguments.join_key or "").partition("=")
        values["join"] = [{"path": path, "key": key or None, "other_key": other_key or None}]
    return validate(Options, values, "options")


def steps(start: float, stop: float, step: float) -> np.ndarray:
    """Evenly spaced values that include `stop` if they reach it."""
    if not step >= 1:
        raise StarclockError(f"a step must be at least 1, not {step}")
    return np.arange(start, stop + 1e-6, step)


def model_inputs(model: str) -> list[Path]:
    """The file that a `--model` names, which no output may replace."""
    return [Path(model).expanduser()]
