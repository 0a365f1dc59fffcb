"""A lithium model: the mean and scatter of the equivalent width over temperature and age."""

__lazy_modules__ = ["starclock.clocks.lithium.published"]

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from starclock.clocks.base import Sequence
from starclock.clocks.lithium import analytic
from starclock.clocks.lithium.published import read_published_grid
from starclock.clocks.lithium.settings import GRID_TEFF_RANGE, TEFF_RANGE
from starclock.clocks.tabulated.model import GridModel
from starclock.inference.settings import LOG_AGE_RANGE
from starclock.support.archive import locate_model
from starclock.support.files import stamp

GRID_TEFF = np.linspace(*GRID_TEFF_RANGE, 371)


@dataclass(frozen=True, eq=False)
class LithiumModel(GridModel):
    """Its surfaces are in mÅ."""

    kind, stored = "lithium", ("plateau_log_age", "censors_depleted", "systematic", "feh_range")
    censors_depleted: bool = True
    """Whether `depletion` applies. Published models keep their exact likelihood."""

    def sequence(self, log_age: float) -> Sequence:
        """The isochrone of that age."""
        teff = np.arange(TEFF_RANGE[0], TEFF_RANGE[1] + 1, 10)
        mean, scatter = self.predict(teff, log_age)
        return Sequence(teff, mean, mean - scatter, mean + scatter)


@cache
def analytic_model(log_age_range: tuple[float, float] = LOG_AGE_RANGE) -> LithiumModel:
    """The model of Jeffries et al. (2023) on the standard grid, or on a wider one."""
    teff = np.union1d(GRID_TEFF, analytic.TEFF_BREAKS)
    log_age = np.linspace(*log_age_range, round(np.ptp(log_age_range) / 0.005) + 1)
    mean, scatter = analytic.mean_and_scatter(teff[:, None], log_age)
    exact: Any = {"plateau_log_age": analytic.PLATEAU_LOG_AGE, "censors_depleted": False}
    zero, credit = np.zeros_like(mean), {"credit": "Jeffries et al. 2023, MNRAS 523, 802"}
    return LithiumModel(teff, log_age, mean, scatter, zero, zero, provenance=credit, **exact)


def load_model(name: str | Path) -> LithiumModel:
    """The model `analytic`, `ann`, or the one in a file or a model folder."""
    if name == "analytic":
        return analytic_model()
    path = locate_model(name, "ann")
    return (
        LithiumModel.read(path)
        if path.suffix == ".npz"
        else _published(path.resolve(), stamp(path))
    )


@cache
def _published(path: Path, _stamp: str) -> LithiumModel:
    credit = {"credit": "Weaver, Jeffries & Jackson 2024, MNRAS 534, 2014"}
    grid: Any = read_published_grid(path)
    return replace(LithiumModel(*grid), censors_depleted=False, provenance=credit)
