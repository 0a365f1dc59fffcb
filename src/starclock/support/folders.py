"""Folders of results, in which only the files that a run wrote are ever replaced or deleted."""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from starclock.errors import StarclockError
from starclock.support.files import atomic
from starclock.support.scratch import scratch_folder

MANIFEST = "_parts.json"
"""The size of each file that was written. Parquet readers skip names that start with _."""
_SNAKEMAKES = ".snakemake_timestamp"
"""Marks a folder that Snakemake made for an earlier release, which listed only datasets' files."""
log = logging.getLogger("starclock")


def written_to(folder: Path) -> dict[Path, int]:
    """The files that the last `refill` wrote, in order of name, with their sizes."""
    try:
        return {folder / n: size for n, size in json.loads((folder / MANIFEST).read_text()).items()}
    except (OSError, ValueError):
        return {}


def is_whole(folder: Path) -> bool:
    """Whether `folder` has been filled, and still has those files at their sizes."""
    own = written_to(folder)
    return bool(own) and all(p.is_file() and p.stat().st_size == size for p, size in own.items())


@contextmanager
def refill(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files then take the place of those last written to `folder`.

    Meanwhile `folder` has a hidden name, so no reader sees a mix. After a kill it is taken up
    from there.
    """
    hidden = while_updating(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(folder.parent) as fresh:
        yield fresh
        if folder.exists():
            folder.rename(hidden)
        hidden.mkdir(exist_ok=True)
        _exchange(sorted(fresh.iterdir()), hidden, folder)


def while_updating(folder: Path) -> Path:
    """Where a folder is during `refill`."""
    return folder.with_name(f".{folder.name}.updating")


def _exchange(files: list[Path], hidden: Path, folder: Path) -> None:
    own, sizes = written_to(hidden), {path.name: path.stat().st_size for path in files}
    others = {path.name for path in hidden.iterdir() if path not in own}
    if (taken := others & sizes.keys()) and (own or _SNAKEMAKES not in others):
        hidden.rename(folder)
        raise StarclockError(f"{folder / min(taken)} is not from an earlier run; move it away")
    for path in filter(Path.exists, own):
        if (status := path.stat()).st_size == own[path]:
            path.unlink()
        else:
            kept = path.rename(path.with_name(f"_{path.name}.changed-{status.st_mtime_ns}"))
            log.warning("%s was changed, and is kept as %s", folder / path.name, kept.name)
    with atomic(hidden / MANIFEST) as partial:
        partial.write_text(json.dumps(sizes))
    for path in files:
        shutil.move(path, hidden / path.name)
    hidden.rename(folder)
    if strays := sorted(name for name in others - taken if name[0] not in "._"):
        log.warning("%s also holds files that are not this run's: %s", folder, ", ".join(strays))
