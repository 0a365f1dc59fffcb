"""A job's settings as text, with a fingerprint of the code and files that it depends on."""

from pathlib import Path
from typing import Any

from starclock.catalogues.presets import preset_path
from starclock.config import Reading
from starclock.support.files import find_files
from starclock.workflow.fingerprints import fingerprint
from starclock.workflow.shards import digest, to_json
from starclock.workflow.versions import versions


def job(step: str, *depends_on: Any, **arguments: Any) -> str:
    """The call of `steps.MODULE.FUNCTION` as JSON. A job reruns when this text changes."""
    code = fingerprint(f"starclock.workflow.steps.{step.partition('.')[0]}")
    return to_json({"step": step, "fingerprint": digest([code, *depends_on]), **arguments})


def joined_tables(reading: Reading) -> list[Path]:
    """The tables of all its joins."""
    return [path for join in reading.table.join for path in find_files(join.path)]


def read_depends_on(reading: Reading) -> list[Any]:
    """What a table's stars depend on besides the table and the settings: its preset and joins."""
    read = reading.table
    preset = preset_path(read.preset).read_text("utf-8") if read.preset else ""
    return [preset, *(versions(find_files(join.path)) for join in read.join)]
