"""A job's settings as text, and what planning has learnt of files."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from starclock.catalogues.presets import preset_path
from starclock.config import Reading
from starclock.support.files import atomic, find_files, stamp
from starclock.workflow.fingerprints import fingerprint
from starclock.workflow.shards import digest, to_json

_NOTES = Path(".snakemake/starclock/checked.json")
_in_use: dict[str, Any] = {}


def job(step: str, *depends_on: Any, **arguments: Any) -> str:
    """The call of `steps.MODULE.FUNCTION` as JSON. A job reruns when this text changes."""
    code = fingerprint(f"starclock.workflow.steps.{step.partition('.')[0]}")
    return to_json({"step": step, "fingerprint": digest([code, *depends_on]), **arguments})


def read_depends_on(reading: Reading) -> list[str]:
    """What a table's stars depend on besides the table and the settings: its preset and joins."""
    read = reading.table
    preset = preset_path(read.preset).read_text("utf-8") if read.preset else ""
    return [preset, *(stamp(path) for join in read.join for path in find_files(join.path))]


@cache
def _saved() -> dict[str, Any]:
    return json.loads(_NOTES.read_text()) if _NOTES.exists() else {}


def remembered(learn: Callable[..., Any], *arguments: Any, unless_changed: Any) -> Any:
    """`learn(*arguments)` as JSON would give it, from the last run's notes if they have it.

    Snakemake reads the Snakefile again in each cluster job. With the notes, that opens no table
    and imports no table library.
    """
    key = digest([learn.__name__, arguments, unless_changed, fingerprint(learn.__module__)])
    if key not in _in_use:
        _in_use[key] = _saved()[key] if key in _saved() else json.loads(to_json(learn(*arguments)))
    return _in_use[key]


def save_notes() -> None:
    """Keep what was `remembered`. It is for the start of a run: planning must write nothing."""
    with atomic(_NOTES) as partial:
        partial.write_text(json.dumps(_in_use))
