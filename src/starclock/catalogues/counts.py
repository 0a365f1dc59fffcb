"""Counting rows by status."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from starclock.catalogues.schema import decode
from starclock.catalogues.statuses import STATUSES


def counting(tables: Iterable[pa.Table], counts: Counter[str]) -> Iterator[pa.Table]:
    """Pass `tables` on, adding their statuses to `counts`."""
    for table in tables:
        found = np.bincount(decode(table["status"], list(STATUSES)), minlength=len(STATUSES))
        counts += Counter(dict(zip(STATUSES, found.tolist(), strict=True)))
        yield table


def describe_counts(counts: Counter[str]) -> str:
    """'1,000 rows: 75 ok, 925 giant'."""
    parts = [f"{counts[status]:,} {status}" for status in STATUSES if counts[status]]
    return f"{counts.total():,} rows: {', '.join(parts) or 'none to date'}"
