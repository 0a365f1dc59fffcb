"""Finding input files, and writing files so that a reader sees all of one or none of it.

Wherever a table is a file, it may also be a folder of Parquet parts.
"""

import glob
import hashlib
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from starclock.errors import StarclockError
from starclock.support.scratch import scratch_folder

RUN_OUTPUTS: dict[Path, Container[str]] = {}
"""What globs pass over: for a workflow's folder of results, the paths in it that runs made.

A glob that starts in a folder below that one is meant to find them.
"""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden file to write, and rename it to `path` if nothing is raised."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path.parent) as folder:
        yield folder / path.name
        (folder / path.name).replace(path)


def remove_own(folder: Path, pattern: str) -> None:
    """Delete the files of a working folder whose names match `pattern`, and the folder if empty."""
    with suppress(OSError):  # another job may be doing the same
        for path in folder.iterdir():
            if re.fullmatch(pattern, path.name):
                path.unlink(missing_ok=True)
        folder.rmdir()


def parquet_parts(folder: Path) -> list[Path]:
    """The Parquet files at any depth, by name. Names that start with . or _ are passed over."""
    found = []
    for inside, folders, names in os.walk(folder, followlinks=True):
        folders[:] = (name for name in folders if name[0] not in "._")
        found += [Path(inside, name) for name in names if _is_part(name)]
    return sorted(found)


def _is_part(name: str) -> bool:
    is_sample = name == "data_thumbnail.parquet"  # which repeats rows of a HATS catalogue
    return name[0] not in "._" and name.lower().endswith(".parquet") and not is_sample


def is_table(path: Path) -> bool:
    """Whether it is a file, or a folder with Parquet parts."""
    return path.is_file() or bool(parquet_parts(path))


def stamp(path: Path) -> str:
    """Text that changes when a file may have. No program can set its time of change back."""
    if path.is_dir():
        return str([(str(part.relative_to(path)), stamp(part)) for part in parquet_parts(path)])
    status = path.stat()
    return f"{status.st_size} bytes at {status.st_mtime_ns}, changed at {status.st_ctime_ns}"


def refuse_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Stop if an output is a folder, an input, a part of one, or another output."""
    taken = {each.resolve() for path in inputs for each in (path, *parquet_parts(path))}
    for output in outputs:
        if output.is_dir():
            raise StarclockError(f"{output} is a folder; name a file to write")
        if output.resolve() in taken:
            raise StarclockError(f"{output} is also an input or another output; name another file")
        if _is_part(output.name) and not taken.isdisjoint(output.resolve().parents):
            raise StarclockError(f"{output} would become a part of the input; write it elsewhere")
        taken.add(output.resolve())


def file_stem(name: str) -> str:
    """A user's text as part of a file name. One that had to change gets a hash, to stay unique."""
    safe = re.sub(r"[^\w.+-]|^[.-]", "_", name, flags=re.ASCII)[:80]
    if safe == name:
        return name
    return f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def find_files(pattern: str) -> list[Path]:
    """The table of that name, or those that match it as a glob; at least one.

    Beside files, a glob takes a folder only if that is named like a Parquet file.
    """
    path = Path(pattern).expanduser()
    if is_table(path):
        return [path]
    start = Path(os.path.dirname(re.split(r"[*?[]", str(path))[0]))
    matches = set(map(Path, glob.glob(str(path), recursive=True)))
    others = set(matches)
    for root, made in RUN_OUTPUTS.items():
        listed_as = names_below(root)
        if not listed_as(start):
            others = {each for each in others if not any(n in made for n in listed_as(each))}
    files = set(filter(Path.is_file, others))
    folders = others - files - {above for file in files for above in file.parents}
    folders = {each for each in folders if (not files or _is_part(each.name)) and is_table(each)}
    if found := files | {each for each in folders if folders.isdisjoint(each.parents)}:
        return sorted(found)
    hint = f"; for the files in a folder, write {path}/*" if path.is_dir() else ""
    hint = " but the workflow's own results" if others < matches else hint
    raise StarclockError(f"no file matches {pattern}{hint}")


def names_below(root: Path) -> Callable[[Path], set[str]]:
    """A function that gives a path, and its folder, relative to `root`; none if it is not below.

    Either may be reached through a link.
    """
    tops = {whole: whole(root) + os.sep for whole in (os.path.abspath, os.path.realpath)}

    def names(path: Path) -> set[str]:
        pairs = ((whole(path), top) for whole, top in tops.items())
        inner = {full.removeprefix(top) for full, top in pairs if full.startswith(top)}
        return inner | set(map(os.path.dirname, inner))

    return names


def file_digest(path: Path) -> str:
    """SHA-256 of a file, or of the names and digests of a folder's parts."""
    if path.is_dir():
        parts = [(str(part.relative_to(path)), file_digest(part)) for part in parquet_parts(path)]
        return hashlib.sha256(ascii(parts).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
