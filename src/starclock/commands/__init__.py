"""One module for each subcommand, each with a `main`."""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import TypeVar

import numpy as np

from starclock.catalogues.settings import ReadSettings
from starclock.config import Options
from starclock.errors import StarclockError
from starclock.files import find_files
from starclock.setting import Settings
from starclock.validation import validate

S = TypeVar("S", bound=Settings)


def settings_of(kind: type[S], arguments: Namespace) -> S:
    """The settings of one `kind` among a command's arguments."""
    values = {f.name: getattr(arguments, f.name) for f in fields(kind) if f.name in arguments}
    for pair in getattr(arguments, "column", []):
        field, equals, column = pair.partition("=")
        if not equals:
            raise StarclockError(f"--column {pair} should be FIELD=COLUMN, such as liew=EW_LI")
        values.setdefault("columns", {})[field.strip()] = column or None
    if path := getattr(arguments, "join_file", None):
        key, _, other_key = (arguments.join_key or "").partition("=")
        values["join"] = [{"path": path, "key": key or None, "other_key": other_key or None}]
    return validate(kind, values, "options")


def options_of(arguments: Namespace) -> Options:
    """The lithium clock's settings among a command's arguments."""
    return settings_of(Options, arguments)


def input_files(table: Path | None, settings: ReadSettings, model: str = "") -> list[Path]:
    """Every file that a command reads, which no output may replace."""
    joined = (path for join in settings.join for path in find_files(join.path))
    named = (Path(name).expanduser() for name in (model, settings.preset) if name)
    return [*filter(None, [table]), *joined, *named]


def steps(start: float, stop: float, step: float) -> np.ndarray:
    """Evenly spaced values that include `stop` if they reach it."""
    if not step >= 1:
        raise StarclockError(f"a step must be at least 1, not {step}")
    return np.arange(start, stop + 1e-6, step)
