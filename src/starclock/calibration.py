"""Choosing the stars of a training table (Weaver et al. 2024, section 2.1)."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from starclock.catalogues.canonical import LIEW_RANGE, Reader
from starclock.catalogues.cells import to_floats
from starclock.catalogues.settings import ReadSettings
from starclock.errors import StarclockError
from starclock.lithium.settings import GRID_TEFF_RANGE

MIN_STARS, MAX_ROWS = 50, 1_000_000
_FIELD_AGE_MYR = 5000
_AGE_RANGE_MYR = (0.1, 14_000)


def read_calibration(path: Path, settings: ReadSettings) -> tuple[pa.Table, dict[str, int]]:
    """The canonical stars to train on, with `age_myr`, and how many rows each cut dropped.

    A cut applies only where its value is present.
    """
    reader = Reader(path, settings, required=["age_myr"], teff_range=GRID_TEFF_RANGE)
    reader.check()
    if reader.count() > MAX_ROWS:
        raise StarclockError(f"{path}: a training table may have at most {MAX_ROWS:,} rows")
    table = pa.concat_tables(
        reader.batches(optional=["group", "feh", "p_member", "age_myr", "caution"])
    )
    age_myr, p_member, liew = (to_floats(table[name]) for name in ("age_myr", "p_member", "liew"))
    status = np.array(table["status"].to_pylist(), str)
    caution = np.char.lower(np.array(table["caution"].cast(pa.string()).fill_null("0"), str))
    is_field_star = (p_member < 0.01) & (age_myr == _FIELD_AGE_MYR)
    cuts = {
        "caution": ~np.isin(caution, ["0", "false"]),
        **{str(reason): status == reason for reason in np.unique(status) if reason != "ok"},
        "liew_out_of_range": (liew < LIEW_RANGE[0]) | (liew > LIEW_RANGE[1]),
        "no_valid_age": ~((age_myr >= _AGE_RANGE_MYR[0]) & (age_myr <= _AGE_RANGE_MYR[1])),
        "doubtful_member": (p_member <= 0.9) & ~is_field_star,
    }
    keep, dropped = np.ones(len(table), bool), {}
    for reason, cut in cuts.items():
        if count := int((keep & cut).sum()):
            dropped[reason] = count
        keep &= ~cut
    if keep.sum() < MIN_STARS:
        raise StarclockError(
            f"{path}: only {keep.sum()} stars can be trained on, and {MIN_STARS} are needed"
            + "".join(f"; {count} dropped as {reason}" for reason, count in dropped.items())
        )
    return table.filter(keep), dropped


def log_ages(table: pa.Table) -> np.ndarray:
    """log10(age/yr) of a calibration table's stars."""
    return np.asarray(np.log10(to_floats(table["age_myr"])) + 6)
