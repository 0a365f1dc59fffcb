"""A lithium model: the mean and scatter of the equivalent width over temperature and age."""

__lazy_modules__ = ["starclock.clocks.lithium.published"]

from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from starclock.clocks.base import Sequence
from starclock.clocks.lithium import analytic
from starclock.clocks.lithium.published import read_published_grid
from starclock.clocks.lithium.settings import FEH_RANGE, GRID_TEFF_RANGE, TEFF_RANGE
from starclock.errors import StarclockError
from starclock.inference.settings import LOG_AGE_RANGE, Systematic
from starclock.learning.extras import Extra, knot_weights
from starclock.support.archive import as_tuples, digest_of, load_arrays, locate_model, save_arrays
from starclock.support.interpolation import locate

GRID_TEFF = np.linspace(*GRID_TEFF_RANGE, 371)
GRID_LOG_AGE = np.linspace(*LOG_AGE_RANGE, 821)
SURFACES = ("mean", "scatter", "mean_spread", "scatter_spread")
_ARRAYS = ("teff", "log_age", *SURFACES)
_SETTINGS = ("plateau_log_age", "censors_depleted", "systematic", "feh_range")


@dataclass(frozen=True, eq=False)
class LithiumModel:
    """Four surfaces in mÅ, each of shape (len(teff), len(log_age)).

    The spreads are the standard deviations of `mean` and `scatter` between dropout draws.
    """

    teff: np.ndarray
    log_age: np.ndarray
    mean: np.ndarray
    scatter: np.ndarray
    mean_spread: np.ndarray
    scatter_spread: np.ndarray
    extras: tuple[Extra, ...] = ()
    plateau_log_age: float = LOG_AGE_RANGE[0]
    """The likelihood is constant below this age."""
    censors_depleted: bool = True
    """Whether `depletion` applies. Published models keep their exact likelihood."""
    systematic: Systematic = ()
    feh_range: tuple[float, float] = FEH_RANGE
    provenance: dict[str, Any] = field(default_factory=dict)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the extra inputs."""
        return tuple(extra.name for extra in self.extras)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of everything that affects a result."""
        return digest_of(self._settings(), self._arrays())

    def resample(self, surface: np.ndarray, log_age: np.ndarray) -> np.ndarray:
        """A surface, whose last axis is the model's ages, at other ages."""
        left, share = locate(self.log_age, np.maximum(log_age, self.plateau_log_age))
        return np.asarray(surface[..., left] * (1 - share) + surface[..., left + 1] * share)

    def at_ages(self, log_age: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mean (mÅ) and variance (mÅ²) of the likelihood, of shape (len(teff), len(log_age))."""
        mean, scatter, spread = (
            self.resample(surface, log_age)
            for surface in (self.mean, self.scatter, self.mean_spread)
        )
        return mean, scatter**2 + spread**2

    def predict(
        self, teff: np.ndarray, log_age: np.ndarray | float, extras: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Mean and total scatter (mÅ) at points (`teff`, `log_age`), which broadcast.

        `extras` is as in `Stars`.
        """
        row, down = locate(self.teff, teff)
        column, across = locate(self.log_age, np.maximum(log_age, self.plateau_log_age))
        width = len(self.log_age)
        corner = row * width + column

        def at(surface: np.ndarray) -> np.ndarray:
            a, b, c, d = (surface.take(corner + step) for step in (0, 1, width, width + 1))
            return (1 - down) * (a + across * (b - a)) + down * (c + across * (d - c))

        mean, scatter = at(self.mean), np.sqrt(at(self.scatter) ** 2 + at(self.mean_spread) ** 2)
        for extra, values in zip(self.extras, () if extras is None else extras.T, strict=False):
            weights = knot_weights(values, extra.knots).T
            mean += sum(w * at(shift) for w, shift in zip(weights, extra.shifts, strict=True))
            scatter *= np.exp(weights.sum(0) * at(extra.log_factor))
        return mean, scatter

    def sequence(self, log_age: float) -> Sequence:
        """The isochrone of that age."""
        teff = np.arange(TEFF_RANGE[0], TEFF_RANGE[1] + 1, 10)
        mean, scatter = self.predict(teff, log_age)
        return Sequence(teff, mean, mean - scatter, mean + scatter)

    def save(self, path: Path) -> None:
        """Write the model as a NumPy archive of arrays and one JSON header."""
        header = self._settings() | {"digest": self.digest, "provenance": self.provenance}
        save_arrays(path, "lithium", header, self._arrays())

    def _settings(self) -> dict[str, Any]:
        kind = {"likelihood": "gaussian", "inputs": ["teff", "log_age", *self.inputs]}
        return kind | {name: getattr(self, name) for name in _SETTINGS}

    def _arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in _ARRAYS} | {
            f"{part}_{number}": getattr(extra, part)
            for number, extra in enumerate(self.extras)
            for part in Extra._fields[1:]
        }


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
    return _read(path.resolve(), path.stat().st_mtime_ns)


@cache
def _read(path: Path, _modified: int) -> LithiumModel:
    if path.suffix != ".npz":
        credit = {"credit": "Weaver, Jeffries & Jackson 2024, MNRAS 534, 2014"}
        grid: dict[str, Any] = dict(zip(_ARRAYS, read_published_grid(path), strict=True))
        return LithiumModel(**grid, censors_depleted=False, provenance=credit)
    header, arrays = load_arrays(path, "lithium")
    extras = tuple(
        Extra(name, *(arrays[f"{part}_{number}"] for part in Extra._fields[1:]))
        for number, name in enumerate(header["inputs"][2:])
    )
    stored = {name: as_tuples(header[name]) for name in _SETTINGS}
    stored |= {name: arrays[name] for name in _ARRAYS}
    model = LithiumModel(**stored, extras=extras, provenance=header["provenance"])
    if model.digest != header["digest"]:
        raise StarclockError(f"{path} is damaged: its arrays do not match its digest")
    return model
