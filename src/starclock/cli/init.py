"""`starclock init`: a commented config to start from."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from starclock.errors import StarclockError
from starclock.support import installation
from starclock.support.files import atomic


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def main(arguments: Namespace) -> None:
    """Write `config.yaml` in `arguments.folder`, unless there is one."""
    path = arguments.folder / "config.yaml"
    if path.exists():
        raise StarclockError(f"{path} already exists; it was left as it is")
    with atomic(path) as partial:
        partial.write_bytes((installation.ROOT / "config" / "template.yaml").read_bytes())
    print(f"Wrote {path}. Edit it, then run `starclock run --cores 4` in that folder.")
