"""Finding results that must be made again although Snakemake takes them for done. It only reads."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path

from starclock.errors import StarclockError
from starclock.support.files import stamp
from starclock.workflow.run_state import remembered
lazy from starclock.catalogues.parquet import verified
lazy from starclock.support.archive import load_arrays


def damaged(files: Iterable[str | Path], summary: str) -> list[str]:
    """The `files` that fail their checksums, of those changed since the `summary`.

    Older ones are checked by whichever job reads them.
    """
    since = _written_at(summary)
    changed = (path for path in map(Path, files) if _written_at(path) > since)
    return [str(p) for p in changed if not remembered(_is_intact, p, unless_changed=stamp(p))]


def older(made_from: dict[str, list[str]]) -> list[str]:
    """The outputs that were written before one of the files that they are made from."""
    newest = {path: max(map(_written_at, files), default=0) for path, files in made_from.items()}
    return [path for path in made_from if 0 < _written_at(path) < newest[path]]


def _written_at(path: str | Path) -> int:
    return Path(path).stat().st_mtime_ns if Path(path).exists() else 0


def _is_intact(path: Path) -> bool:
    if path.suffix == ".txt":
        return path.read_bytes().removesuffix(b"\n").isdigit()
    try:
        if path.suffix == ".npz":
            load_arrays(path, "census")
        else:
            with verified(path) as file:
                deque(file.iter_batches(), maxlen=0)
    except StarclockError:
        return False
    return True
