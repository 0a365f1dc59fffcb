"""`starclock init`: a commented config to start from."""

from argparse import Namespace

from starclock import bundled
from starclock.errors import StarclockError
from starclock.files import atomic


def main(arguments: Namespace) -> None:
    """Write `config.yaml` in `arguments.folder`, unless there is one."""
    path = arguments.folder / "config.yaml"
    if path.exists():
        raise StarclockError(f"{path} already exists; it was left as it is")
    with atomic(path) as partial:
        partial.write_bytes((bundled.ROOT / "config" / "template.yaml").read_bytes())
    print(f"Wrote {path}. Edit it, then run `starclock run --cores 4` in that folder.")
