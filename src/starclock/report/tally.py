"""Counts and histograms of a catalogue's results, gathered batch by batch."""

from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues.canonical import TEFF_RANGE
from starclock.catalogues.cells import plain, to_bool, to_floats
from starclock.catalogues.counts import counting
from starclock.catalogues.parquet import read_parquet
from starclock.catalogues.schema import GROUPS, decode
from starclock.catalogues.statuses import STATUSES
from starclock.lithium.settings import KINDS, LOG_AGE_RANGE

FLAGS = ("liew_is_limit", "error_assumed", "prior_dominated", "multimodal", "outside_calibration")
_EXAMPLES, _GROUPS_SHOWN = 3, 40


def _bins(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin among equal ones; those beyond the ends go in the last."""
    return np.clip((values - edges[0]) / (edges[1] - edges[0]), 0, len(edges) - 2).astype(np.intp)


class StarTally:
    """Of the stars in some Parquet files."""

    teff_edges = np.linspace(*TEFF_RANGE, 71)
    liew_edges = np.linspace(-100, 800, 61)
    age_edges = np.linspace(*LOG_AGE_RANGE, 42)

    def __init__(self, parts: list[Path]) -> None:
        self.statuses: Counter[str] = Counter()
        self.flags: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = {}
        """The first few ids with each status."""
        self.plane = np.zeros((len(self.teff_edges) - 1, len(self.liew_edges) - 1), int)
        self.ages = np.zeros((len(KINDS), len(self.age_edges) - 1), int)
        """Median ages by kind."""
        columns = ["id", "status", "kind", "teff", "liew", "log_age_p50", *FLAGS]
        for part in parts:
            for table in counting(read_parquet(part, columns), self.statuses):
                self._add(table)

    @property
    def dated(self) -> int:
        """The number of stars with an age or a limit."""
        return self.statuses["ok"]

    def _add(self, table: pa.Table) -> None:
        status = decode(table["status"], list(STATUSES))
        for code, name in enumerate(STATUSES):
            known = self.examples.setdefault(name, [])
            if len(known) < min(_EXAMPLES, self.statuses[name]):
                rows = np.flatnonzero(status == code)[: _EXAMPLES - len(known)]
                known += table["id"].take(rows).to_pylist()
        table = table.drop_columns(["id", "status"]).filter(status == 0)
        self.flags.update({flag: int(to_bool(table[flag]).sum()) for flag in FLAGS})
        teff, liew, age = (to_floats(table[name]) for name in ("teff", "liew", "log_age_p50"))
        for counts, rows, columns in (
            (self.plane, _bins(teff, self.teff_edges), _bins(liew, self.liew_edges)),
            (self.ages, decode(table["kind"], KINDS), _bins(age, self.age_edges)),
        ):
            counts += np.bincount(rows * counts.shape[1] + columns, minlength=counts.size).reshape(
                counts.shape
            )


class GroupTally:
    """Of the groups in a Parquet file."""

    def __init__(self, path: Path) -> None:
        self.statuses: Counter[str] = Counter()
        columns, kept = [name for name in GROUPS.names if name != "posterior"], []
        for table in read_parquet(path, columns, GROUPS):
            self.statuses.update(
                {
                    c["values"]: c["counts"]
                    for c in pc.value_counts(plain(table["status"])).to_pylist()
                }
            )
            kept += table.sort_by([("n_stars", "descending")])[:_GROUPS_SHOWN].to_pylist()
            kept = sorted(kept, key=lambda row: -row["n_stars"])[:_GROUPS_SHOWN]
        self.largest = kept
