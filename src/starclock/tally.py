"""Counts and histograms of results. Each shard stores its own, so nothing reads its rows again."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from starclock.catalogues.canonical import TEFF_RANGE
from starclock.catalogues.cells import plain, to_bool, to_floats
from starclock.catalogues.counts import counting
from starclock.catalogues.parquet import read_parquet, write_parquet
from starclock.catalogues.schema import GROUPS, decode
from starclock.catalogues.statuses import STATUSES
from starclock.lithium.settings import KINDS, LOG_AGE_RANGE
from starclock.masses.attribution import by_source

FLAGS = (
    "liew_is_limit",
    "error_assumed",
    "prior_dominated",
    "multimodal",
    "outside_calibration",
    "outside_training",
)
_EXAMPLES, _GROUPS_SHOWN = 3, 40
_KEY = "starclock_tally"


def _bins(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin among equal ones; those beyond the ends go in the last."""
    start, step = np.float32(edges[0]), np.float32(edges[1] - edges[0])
    return np.clip((values - start) / step, 0, len(edges) - 2).astype(np.int32)


class StarTally:
    """Of output rows of either clock."""

    teff_edges = np.linspace(*TEFF_RANGE, 71)
    liew_edges = np.linspace(-100, 800, 61)
    age_edges = np.linspace(*LOG_AGE_RANGE, 42)

    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.flags: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = {}
        """The first few ids with each status."""
        self.plane = np.zeros((len(self.teff_edges) - 1, len(self.liew_edges) - 1), int)
        self.ages = np.zeros((len(KINDS), len(self.age_edges) - 1), int)
        """Median ages by kind."""
        self._shares: Counter[str] = Counter()

    @classmethod
    def stored_in(cls, parts: list[Path]) -> "StarTally":
        """The sum of the tallies of files that `write_tallied` wrote."""
        tally = cls()
        for part in parts:
            stored = json.loads(pq.read_metadata(part).metadata[_KEY.encode()])
            for name in ("statuses", "flags", "_shares"):
                getattr(tally, name).update(stored[name])
            for status, ids in stored["examples"].items():
                tally.examples[status] = (tally.examples.get(status, []) + ids)[:_EXAMPLES]
            tally.plane += stored["plane"]
            tally.ages += stored["ages"]
        return tally

    @property
    def dated(self) -> int:
        """The number of stars with an age or a limit."""
        return self.statuses["ok"]

    @property
    def shares(self) -> dict[str, float]:
        """The mean size of the normalised SHAP values, by the features' source."""
        return by_source(
            {name: total / self.dated for name, total in self._shares.items() if total}
        )

    def add(self, table: pa.Table) -> pa.Table:
        """Tally a batch whose statuses are already counted, and pass it on."""
        status = decode(table["status"], list(STATUSES))
        for code, name in enumerate(STATUSES):
            known = self.examples.setdefault(name, [])
            if len(known) < min(_EXAMPLES, self.statuses[name]):
                rows = np.flatnonzero(status == code)[: _EXAMPLES - len(known)]
                known += table["id"].take(rows).to_pylist()
        dated = status == 0
        for name in table.column_names:
            if name in FLAGS:
                self.flags[name] += int(np.count_nonzero(to_bool(table[name]) & dated))
            elif name.startswith("shap_norm_"):
                total = pc.sum(pc.abs(table[name])).as_py()
                self._shares[name.removeprefix("shap_norm_")] += total or 0
        if "mass_mode" not in table.column_names:
            teff, liew = (to_floats(table[name])[dated] for name in ("teff", "liew"))
            _count(self.plane, _bins(teff, self.teff_edges), _bins(liew, self.liew_edges))
        age = to_floats(table["log_age_p50"])
        known = ~np.isnan(age)
        _count(self.ages, decode(table["kind"], KINDS)[known], _bins(age[known], self.age_edges))
        return table


def write_tallied(path: Path, tables: Iterable[pa.Table], provenance: dict[str, Any]) -> None:
    """`write_parquet`, with a `StarTally` in the footer."""
    tally = StarTally()
    write_parquet(
        path,
        map(tally.add, counting(tables, tally.statuses)),
        provenance,
        lambda: {_KEY: json.dumps(vars(tally), default=np.ndarray.tolist, separators=(",", ":"))},
    )


def _count(counts: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    counts += np.bincount(rows * counts.shape[1] + columns, minlength=counts.size).reshape(
        counts.shape
    )


class GroupTally:
    """Of the groups in a Parquet file."""

    def __init__(self, path: Path) -> None:
        self.statuses: Counter[str] = Counter()
        columns, kept = [name for name in GROUPS.names if name != "posterior"], []
        for table in read_parquet(path, columns):
            self.statuses.update(
                {
                    c["values"]: c["counts"]
                    for c in pc.value_counts(plain(table["status"])).to_pylist()
                }
            )
            kept += table.sort_by([("n_stars", "descending")])[:_GROUPS_SHOWN].to_pylist()
            kept = sorted(kept, key=lambda row: -row["n_stars"])[:_GROUPS_SHOWN]
        self.largest = [row for row in kept if row["n_stars"]]
