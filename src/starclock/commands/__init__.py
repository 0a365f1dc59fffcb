"""One module for each subcommand, each with a `main`."""

from argparse import Namespace
from dataclasses import fields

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
        values.setdefault("columns", {})[field.strip().lower()] = column or None
    return validate(Options, values, "options")
