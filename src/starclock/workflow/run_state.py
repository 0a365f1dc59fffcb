"""What a run keeps in its folder: the lock, and what planning has learnt of files."""

import atexit
import fcntl
import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from starclock.errors import StarclockError
from starclock.support.files import atomic
from starclock.workflow.fingerprints import fingerprint
from starclock.workflow.shards import digest, to_json

_NOTES = Path(".snakemake/starclock/checked.json")
_in_use: dict[str, Any] = {}


@cache
def lock_folder() -> IO[str]:
    """Hold the working folder from now on.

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
    atexit.register(file.close)
    return file


@cache
def _saved() -> dict[str, Any]:
    try:
        return json.loads(_NOTES.read_text())
    except FileNotFoundError, ValueError:
        return {}


def noted(about: Any, learn: Callable[[], Any]) -> Any:
    """`learn()` as JSON would give it, unless the last run has noted the answer `about` that."""
    if (key := digest(about)) not in _in_use:
        _in_use[key] = _saved()[key] if key in _saved() else json.loads(to_json(learn()))
    return _in_use[key]


def remembered(learn: Callable[..., Any], *arguments: Any, unless_changed: Any) -> Any:
    """`learn(*arguments)` as `noted`, and afresh once its code has changed.

    Snakemake reads the Snakefile again in each cluster job. With the notes, that opens no table
    and imports no table library.
    """
    about = [learn.__name__, arguments, unless_changed, fingerprint(learn.__module__)]
    return noted(about, lambda: learn(*arguments))


def save_notes() -> None:
    """Keep what was `noted`. It is for the start of a run: planning must write nothing."""
    with atomic(_NOTES) as partial:
        partial.write_text(json.dumps(_in_use))
