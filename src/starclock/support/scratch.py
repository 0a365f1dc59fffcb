"""Scratch folders that outlive neither their process nor, after a kill, the next one.

A process holds a lock in each of its folders. The lock ends with the process, on whichever node
that ran, so a folder whose lock can be taken is nobody's.
"""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir

_PREFIX = ".starclock-"
_LOCAL_LOCKS = {"localflock", "nolock", "nobrl", "local_lock=all", "local_lock=flock"}
"""Mount options with which a lock is not seen from other nodes."""
_MOUNTS = Path("/proc/self/mounts")
_ABANDONED_SECONDS = 7 * 24 * 3600
"""Where locks cannot tell, a folder of this age is taken to be nobody's."""


@contextmanager
def scratch_folder(inside: Path | None) -> Iterator[Path]:
    """A hidden folder for one job's working files; by default among the system's temporary ones."""
    inside = Path(inside or gettempdir()).absolute()
    sweep(inside)
    while True:  # another process may sweep a new folder before it is locked
        (folder := inside / f"{_PREFIX}{os.urandom(8).hex()}").mkdir(0o700)
        with _locked(folder) as held:
            if held is not False:
                try:
                    (folder / "files").mkdir()
                    yield folder / "files"
                finally:
                    shutil.rmtree(folder, ignore_errors=True)
                break
    with suppress(OSError):  # NFS keeps a deleted file until it is closed
        folder.rmdir()


def sweep(inside: Path, suffix: str = "[0-9a-f]" * 16) -> None:
    """Delete the scratch folders in a folder that no live process holds."""
    for folder in inside.glob(_PREFIX + suffix):
        with suppress(OSError):  # such as another user's
            if folder.is_symlink():
                continue
            is_old = time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS
            with _locked(folder) as held:
                if held is False or not (is_old or (held and _shares_locks(inside))):
                    continue
                shutil.rmtree(folder, ignore_errors=True)
            folder.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[bool | None]:
    """Whether this call got the folder's lock; None on a file system that has no locks."""
    path = folder / "lock"
    try:
        lock = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    except FileNotFoundError:
        yield False
        return
    held: bool | None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        held = os.path.samestat(os.fstat(lock), path.stat())
    except OSError as error:
        held = False if isinstance(error, BlockingIOError | FileNotFoundError) else None
    try:
        yield held
    finally:
        os.close(lock)


def _shares_locks(folder: Path) -> bool:
    """Whether a lock in `folder` is seen by every node, as far as the table of mounts tells."""
    lines = _MOUNTS.read_text(errors="replace").splitlines() if _MOUNTS.exists() else []
    mounts = {Path(words[1]): words[3].split(",") for words in map(str.split, lines)}
    real = folder.resolve()
    options = next((mounts[path] for path in (real, *real.parents) if path in mounts), [])
    return _LOCAL_LOCKS.isdisjoint(options)
