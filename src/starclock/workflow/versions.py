"""Telling whether an input has changed."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from starclock.support.files import file_digest, parquet_parts, stamp
from starclock.workflow.run_state import noted
from starclock.workflow.shards import digest

MAX_HASHED_BYTES = 2_000_000_000
"""A larger file is not read whole just to plan a run."""
_THREADS = 8


def version(path: Path) -> str:
    """Text that changes with a table's contents. A file is read again only if its stamp is new.

    That of a very large file is its stamp, which a copy changes too.
    """
    if path.is_dir():
        parts = parquet_parts(path)
        return digest([[part.relative_to(path) for part in parts], versions(parts)])
    if path.stat().st_size > MAX_HASHED_BYTES:
        return stamp(path)
    return noted([os.path.realpath(path), stamp(path)], lambda: file_digest(path)[:32])


def versions(paths: list[Path]) -> list[str]:
    """Of several tables, which are read side by side."""
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(version, paths))
