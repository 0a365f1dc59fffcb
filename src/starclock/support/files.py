"""Writing files so that a reader sees all of one or none of it."""

import glob
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from starclock.errors import StarclockError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden sibling to write, and rename it to `path` if nothing is raised."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for left_over in path.parent.glob(f".partial-*-{glob.escape(path.name)}"):
        if left_over.is_file() and _is_dead(left_over.name.split("-")[1]):
            left_over.unlink(missing_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def scratch_folder(inside: Path | None) -> Iterator[Path]:
    """A hidden folder for one job's working files; by default among the system's temporary ones."""
    with TemporaryDirectory(prefix=".starclock-", dir=inside) as name:
        yield Path(name)


def _is_dead(process: str) -> bool:
    try:
        os.kill(int(process), 0)
    except (OSError, ValueError) as error:
        return isinstance(error, ProcessLookupError)
    return False


def remove_own(folder: Path, pattern: str) -> None:
    """Delete the files of a working folder whose names match `pattern`, and the folder if empty."""
    with suppress(OSError):  # another job may be doing the same
        for path in folder.iterdir():
            if re.fullmatch(pattern, path.name):
                path.unlink(missing_ok=True)
        folder.rmdir()


def stamp(path: Path) -> str:
    """Text that changes when a file does, even to an older copy."""
    status = path.stat()
    return f"{status.st_size} bytes at {status.st_mtime_ns}"


def refuse_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Stop if an output is a folder, an input or another output."""
    taken = {path.resolve() for path in inputs}
    for output in outputs:
        if output.is_dir():
            raise StarclockError(f"{output} is a folder; name a file to write")
        if output.resolve() in taken:
            raise StarclockError(f"{output} is also an input or another output; name another file")
        taken.add(output.resolve())


def file_stem(name: str) -> str:
    """A user's text as part of a file name. One that had to change gets a hash, to stay unique."""
    safe = re.sub(r"[^\w.+-]|^[.-]", "_", name, flags=re.ASCII)[:80]
    if safe == name:
        return name
    return f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def find_files(pattern: str) -> list[Path]:
    """The file of that name, or those that match it as a glob; at least one."""
    path = Path(pattern).expanduser()
    if path.is_file():
        return [path]
    if found := sorted(filter(Path.is_file, map(Path, glob.glob(str(path), recursive=True)))):
        return found
    hint = f"; for the files in a folder, write {path}/*" if path.is_dir() else ""
    raise StarclockError(f"no file matches {pattern}{hint}")


def file_digest(path: Path) -> str:
    """SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
