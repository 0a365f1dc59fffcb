"""A digest of all the code that a module runs, so that an edit or an upgrade reruns its jobs."""

import hashlib
import os
import re
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from starclock.support.files import file_digest
from starclock.support.installation import PACKAGE, RESOURCES

_IMPORT = re.compile(r"^(?:lazy )?(?:import (\S+)|from (\S+) import (\([^)]*|.*))", re.MULTILINE)
"""Imports stand at the top of a module. Parsing the modules would add 0.2 s to every run."""
_DISTRIBUTIONS = frozendict(yaml="pyyaml", sklearn="scikit-learn")


def source_of(module: str) -> Path | None:
    """The file of one of starclock's modules."""
    top, *parts = module.split(".")
    stem = os.path.join(PACKAGE, *parts)
    found = filter(os.path.isfile, (f"{stem}/__init__.py", f"{stem}.py"))
    return next(map(Path, found), None) if top == "starclock" else None


@cache
def imports_of(module: str) -> frozenset[str]:
    """The modules of starclock, and the other packages, that a module imports, lazily or not."""
    found, path = set(), source_of(module)
    for whole, package, names in _IMPORT.findall(path.read_text("utf-8") if path else ""):
        if package.startswith("starclock"):
            inner = (f"{package}.{name}" for name in re.findall(r"(\w+)(?: as \w+)?", names))
            found |= {name if source_of(name) else package for name in inner}
        else:
            found.add((whole or package).partition(".")[0])
    return frozenset(found - sys.stdlib_module_names)


@cache
def _state(module: str) -> str:
    """Of a module with its templates, or of a library."""
    if path := source_of(module):
        return str(sorted(map(file_digest, path.parent.glob(f"{path.stem}.*"))))
    return version(_DISTRIBUTIONS.get(module, module))


@cache
def _resources() -> str:
    return str(sorted(map(file_digest, filter(Path.is_file, RESOURCES.rglob("*")))))


@cache
def fingerprint(module: str) -> str:
    """Of a module, all that it imports at any depth, and the bundled resources."""
    reached, new = set[str](), {module}
    while new:
        reached |= new
        new = {*imports_of(name) for name in new} - reached
    states = [_resources(), *map(_state, sorted(reached))]
    return hashlib.sha256(str(states).encode()).hexdigest()[:16]
