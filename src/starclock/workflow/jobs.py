"""A job's settings as text, with a fingerprint of the code and files that it depends on."""

from typing import Any

from starclock.catalogues.presets import preset_path
from starclock.config import Reading
from starclock.support.files import find_files, stamp
from starclock.workflow.fingerprints import fingerprint
from starclock.workflow.shards import digest, to_json


def job(step: str, *depends_on: Any, **arguments: Any) -> str:
    """The call of `steps.MODULE.FUNCTION` as JSON. A job reruns when this text changes."""
    code = fingerprint(f"starclock.workflow.steps.{step.partition('.')[0]}")
    return to_json({"step": step, "fingerprint": digest([code, *depends_on]), **arguments})


def read_depends_on(reading: Reading) -> list[str]:
    """What a table's stars depend on besides the table and the settings: its preset and joins."""
    read = reading.table
    preset = preset_path(read.preset).read_text("utf-8") if read.preset else ""
    return [preset, *(stamp(path) for join in read.join for path in find_files(join.path))]
