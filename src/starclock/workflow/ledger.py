"""The list of what runs have made in a folder of results, and clearing away what is outdated."""

import fnmatch
import json
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from starclock.errors import StarclockError
from starclock.support.files import RUN_OUTPUTS, atomic, names_below, parquet_parts
from starclock.support.folders import MANIFEST, while_updating, written_to
from starclock.support.scratch import sweep

_FILE, _OUTDATED = ".made.json", ".outdated"


class Made(NamedTuple):
    """What is known of one output."""

    config: str
    """The config file that asked for it. Several may share a folder."""
    entry: str
    """The catalogue, model or simulation in that config."""
    is_result: bool
    """Otherwise it is a working file."""


class Ledger:
    """Outputs are listed before they are written. Once it is opened, globs pass over them."""

    def __init__(self, root: str, config: str = "") -> None:
        self.root, self._config = Path(root), config
        self._below = names_below(self.root)
        self._planned: dict[str, Made] = {}
        try:
            listed = json.loads((self.root / _FILE).read_text())
        except FileNotFoundError, ValueError:
            listed = {}
        self._made = {name: Made(*about) for name, about in listed.items()}
        RUN_OUTPUTS[self.root] = self._made

    def plan(self, entry: str, results: Iterable[str], working: Iterable[str] = ()) -> None:
        """Say what one entry of the config makes: files, or folders that `refill` writes."""
        for paths, is_result in ((working, False), (results, True)):
            names = (os.path.relpath(path, self.root) for path in paths)
            self._planned |= dict.fromkeys(names, Made(self._config, entry, is_result))

    def planned(self) -> list[str]:
        """All those paths."""
        return [str(self.root / name) for name in self._planned]

    def refuse_own(self, tables: Iterable[Path]) -> None:
        """Stop if one of the input `tables` is an output of this run, or would come to hold one."""
        root = self.root.resolve()
        for table in tables:
            if table.is_dir() and root.is_relative_to(table.resolve()):
                raise StarclockError(f"{table} holds {self.root}; name the table's own folder")
            if not self._planned.keys().isdisjoint(self._names_of(table)):
                raise StarclockError(
                    f"{table} is both an input and a result of this run; read a copy of it"
                )

    def outdated(self, inputs: Iterable[Path]) -> dict[Path, Made]:
        """What is no longer asked for, but for an entry's outputs that now serve as `inputs`."""
        entries = {made.entry for made in self._planned.values()}
        dropped = {
            name: made
            for name, made in self._made.items()
            if name not in self._planned and (made.config == self._config or made.entry in entries)
        }
        read = {name for path in inputs for name in self._names_of(path)} if dropped else set()
        used = {dropped[name].entry for name in read & dropped.keys()}
        return {self.root / name: made for name, made in dropped.items() if made.entry not in used}

    def begin(self, inputs: Iterable[Path]) -> dict[Path, Path]:
        """Clear away scratch and what is `outdated`, and list the plan. Returns what was moved."""
        self._sweep()
        attic, moved = self.root / _OUTDATED / time.strftime("%Y-%m-%dT%H-%M-%S"), {}
        for path, made in self.outdated(inputs).items():
            name = os.path.relpath(path, self.root)
            if _retire(path, attic / name if made.is_result else None):
                moved[path] = attic / name
            del self._made[name]
        self._made |= self._planned
        with atomic(self.root / _FILE) as partial:
            partial.write_text(json.dumps(self._made))
        return moved

    def _names_of(self, path: Path) -> set[str]:
        """Those under which an input, or its parts, would be listed."""
        return {*self._below(each) for each in (path, *parquet_parts(path))}

    def _sweep(self) -> None:
        """Of the root, and all below the folders that hold outputs."""
        tops = {Path(name).parts[0] for name in self._made | self._planned} - {os.pardir}
        walks = [islice(os.walk(self.root), 1), *(os.walk(self.root / top) for top in tops)]
        for inside, folders, names in chain(*walks):
            if scratch := fnmatch.filter(folders, ".starclock-*"):
                sweep(Path(inside), "*")
                folders[:] = set(folders).difference(scratch)
            for name in fnmatch.filter(names, ".partial-[0-9]*-*"):  # of earlier releases
                Path(inside, name).unlink(missing_ok=True)


def _retire(path: Path, place: Path | None) -> bool:
    """Move an output to `place`, or delete it. A user's files stay. Returns whether any moved."""
    with suppress(OSError):
        while_updating(path).rename(path)
    own = [*written_to(path), path / MANIFEST] if path.is_dir() else [path]
    for file in (own := list(filter(Path.is_file, own))):
        if place:
            (target := place / file.relative_to(path)).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, target)
        else:
            file.unlink()
    with suppress(OSError):
        os.removedirs(path if path.exists() else path.parent)
    return bool(own and place)
