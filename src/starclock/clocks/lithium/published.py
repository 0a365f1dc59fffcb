"""The grid file of EAGLES v2 (Weaver et al. 2024)."""

__lazy_modules__ = ["pandas"]

from pathlib import Path

import numpy as np
import pandas as pd

from starclock.errors import StarclockError

_COLUMNS = ["TEFF", "LOGAGE", "PRED_LIEW", "PRED_DISP", "PRED_LIEW_STD"]


def read_published_grid(path: Path) -> list[np.ndarray]:
    """The two axes and the four surfaces in a file such as `fullgrid_nonmetal.csv`."""
    try:
        table = pd.read_csv(path).rename(columns=lambda name: name.strip().upper())
        table = table.reindex(columns=[*_COLUMNS, "PRED_DISP_STD"]).astype(float)
    except ValueError:
        table = pd.DataFrame(columns=_COLUMNS)
    if table.empty or table[_COLUMNS].isna().any(axis=None):
        raise StarclockError(f"{path} is neither a model nor a CSV grid of {', '.join(_COLUMNS)}")
    table = table.fillna(0).round({"LOGAGE": 6, "TEFF": 3}).sort_values(["TEFF", "LOGAGE"])
    teff, log_age = np.unique(table.TEFF), np.unique(table.LOGAGE)
    shape = len(teff), len(log_age)
    if len(table) != np.prod(shape) or min(shape) < 2 or table.duplicated(_COLUMNS[:2]).any():
        raise StarclockError(f"{path} is not a full grid: it needs each TEFF once at each LOGAGE")
    return [teff, log_age, *table.to_numpy().T[2:].reshape(4, *shape)]
