"""A job's settings as text, with a fingerprint of the code and files that it depends on."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from starclock import bundled
from starclock.catalogues.presets import preset_path
from starclock.catalogues.settings import ReadSettings
from starclock.files import atomic, find_files, stamp
from starclock.workflow.shards import digest, to_json

_CACHE = Path(".snakemake/starclock/checked")


def _lithium(*names: str) -> list[str]:
    return [f"lithium/{name}.py" for name in names]


_KERNEL = [
    *_lithium("likelihood", "normal", "polynomials", "depletion", "summary", "analytic"),
    "catalogues/schema.py",
]
_GROUPS = [*_KERNEL, *_lithium("groups", "mixture", "tiles", "doubts")]
_TRAIN = [
    "calibration.py",
    "catalogues/canonical.py",
    *_lithium("analytic", "examples", "network", "training"),
]
_CODE = {
    "simulate": ["simulation.py", "masses/disk.py", *_lithium("simulation", "analytic")],
    "ingest": ["catalogues/**/*.py"],
    "check": ["catalogues/**/*.py", "calibration.py", "lithium/*.py", "workflow/*.py"],
    "train": _TRAIN,
    "grid": _lithium("grid", "network", "validation"),
    "validate": [*_TRAIN, *_GROUPS, *_lithium("grid", "posterior", "validation")],
    "report": ["scores.py", "plots/*.py"],
    "groups": [*_GROUPS, "dating.py", "grouping.py", "members.py", "chances.py"],
    "ages": [*_KERNEL, "dating.py", "chances.py", "tally.py", *_lithium("posterior", "envelope")],
    "export": ["catalogues/export.py"],
    "page": ["tally.py", "report/*.*", "plots/*.py"],
    "forest": ["mass_training.py", "catalogues/features.py", "masses/*.py"],
    "masses": ["weighing.py", "tally.py", "catalogues/schema.py", "masses/*.py"],
    "plot": ["plots/*.py"],
}
"""The files whose change makes each kind of result out of date."""


@cache
def _code(kind: str) -> str:
    paths = sorted(path for pattern in _CODE[kind] for path in bundled.PACKAGE.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def job(kind: str, *depends_on: Any, **arguments: Any) -> str:
    """A step's arguments as JSON. Snakemake reruns a job when this text changes."""
    return to_json({"fingerprint": digest([_code(kind), *depends_on]), **arguments})


def read_depends_on(read: ReadSettings) -> list[str]:
    """What a table's stars depend on besides the table and the settings: its preset and joins."""
    preset = preset_path(read.preset).read_text("utf-8") if read.preset else ""
    return [preset, *(stamp(path) for join in read.join for path in find_files(join.path))]


def remembered(learn: Callable[..., Any], *arguments: Any, unless_changed: Any) -> Any:
    """`learn(*arguments)`, from a cache on disk.

    Snakemake reads the Snakefile again in each cluster job. With the cache, that opens no table
    and imports no table library.
    """
    key = digest([learn.__name__, arguments, unless_changed, _code("check")])
    path = _CACHE / f"{key}.json"
    if not path.exists():
        text = to_json(learn(*arguments))
        with atomic(path) as partial:
            partial.write_text(text)
    return json.loads(path.read_text())
