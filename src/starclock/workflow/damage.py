"""Finding results that must be made again although Snakemake takes them for done. It only reads."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path

from starclock.errors import StarclockError
from starclock.support.files import stamp
from starclock.workflow.run_state import remembered
lazy from starclock.catalogues.parquet import verified


def damaged(files: Iterable[str | Path], summary: str) -> list[str]:
    """The Parquet `files` that fail their page checksums, of those changed since the `summary`.

    Older ones are checked by whichever job reads them.
    """
    since = Path(summary).stat().st_mtime_ns if Path(summary).exists() else 0
    changed = (p for p in map(Path, files) if p.exists() and p.stat().st_mtime_ns > since)
    return [str(p) for p in changed if not remembered(_is_intact, p, unless_changed=stamp(p))]


def _is_intact(path: Path) -> bool:
    try:
        with verified(path) as file:
            deque(file.iter_batches(), maxlen=0)
    except StarclockError:
        return False
    return True
