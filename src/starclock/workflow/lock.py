"""One run at a time in a folder."""

import fcntl
from contextlib import suppress
from pathlib import Path
from typing import IO

from starclock.errors import StarclockError


def lock_folder() -> IO[str]:
    """Hold the working folder for as long as the returned file is open.

    Unlike Snakemake's lock, this one ends with its process, so a killed run needs no unlocking.
    """
    path = Path(".snakemake/starclock/lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("w")
    with suppress(OSError):  # some cluster file systems have no locks
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError, PermissionError:
            raise StarclockError("another run is using this folder") from None
    return file
