"""Checksums beside the shards, so that a damaged one is made again and never becomes a result."""

import json
import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path

from starclock.errors import StarclockError
from starclock.files import atomic, partial_name, stamp

MANIFEST = "_parts.json"
"""In a dataset: the size of each part. Parquet readers skip names that start with _."""


def _seal_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.crc")


def _checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def seal(path: Path, checksum: int | None = None) -> None:
    """Record the checksum of a file that has just been written."""
    record = {"crc32": _checksum(path) if checksum is None else checksum, "stamp": stamp(path)}
    with atomic(_seal_of(path)) as partial:
        partial.write_text(json.dumps(record))


def is_intact(path: Path) -> bool:
    """Whether a file is as it was sealed. It is read only if it was touched since last time."""
    if not _seal_of(path).exists():
        return False
    record = json.loads(_seal_of(path).read_text())
    if record["stamp"] != stamp(path):
        if _checksum(path) != record["crc32"]:
            return False
        seal(path, record["crc32"])
    return True


def require_intact(*paths: Path) -> None:
    """Stop a job whose input is damaged. The next run's `discard_damaged` sees to it."""
    for path in paths:
        if not is_intact(path):
            raise StarclockError(f"{path} is damaged; run again to redo it")


def discard_damaged(work: Iterable[Path], results: list[Path], dataset: Path) -> list[Path]:
    """Delete the damaged files among `work`, and a `dataset` of `results` that is not whole.

    Returns what was deleted, which Snakemake will make again.
    """
    damaged = [path for path in work if not is_intact(path)]
    for path in damaged:
        path.unlink()
    if dataset.is_dir():
        manifest = dataset / MANIFEST
        expected = json.loads(manifest.read_text()) if manifest.exists() else None
        parts = {part.name: part.stat().st_size for part in dataset.glob("*.parquet")}
        if parts != expected or any(path in results for path in damaged):
            shutil.rmtree(dataset.rename(partial_name(dataset)))
            damaged.append(dataset)
    return damaged
