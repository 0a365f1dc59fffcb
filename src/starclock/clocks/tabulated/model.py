"""A model as a table: the mean and scatter of a measurement over temperature and age."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import numpy as np

from starclock.clocks.tabulated.settings import FEH_RANGE
from starclock.errors import StarclockError
from starclock.inference.settings import LOG_AGE_RANGE, Systematic
from starclock.learning.extras import Extra, knot_weights
from starclock.support.archive import as_tuples, digest_of, load_arrays, save_arrays
from starclock.support.files import stamp
from starclock.support.interpolation import locate

GRID_LOG_AGE = np.linspace(*LOG_AGE_RANGE, 821)
SURFACES = ("mean", "scatter", "mean_spread", "scatter_spread")
_ARRAYS = ("teff", "log_age", *SURFACES)


@dataclass(frozen=True, eq=False)
class GridModel:
    """Surfaces, each of shape (len(teff), len(log_age)).

    The spreads are the standard deviations of `mean` and `scatter` between dropout draws.
    """

    kind: ClassVar[str]
    stored: ClassVar[tuple[str, ...]]
    """The fields that go in the file's header."""

    teff: np.ndarray
    log_age: np.ndarray
    mean: np.ndarray
    scatter: np.ndarray
    mean_spread: np.ndarray
    scatter_spread: np.ndarray
    extras: tuple[Extra, ...] = ()
    tail: tuple[np.ndarray, ...] = ()
    """If some stars lie in a tail: their share, and their Gaussian's drop and width."""
    plateau_log_age: float = LOG_AGE_RANGE[0]
    """The likelihood is constant below this age."""
    systematic: Systematic = ()
    feh_range: tuple[float, float] = FEH_RANGE
    is_smooth: bool = False
    """Whether a small Teff error may be sampled at fewer temperatures. A file says so if it is."""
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
        """Mean and variance of the likelihood, of shape (len(teff), len(log_age))."""
        mean, scatter, spread = (
            self.resample(surface, log_age)
            for surface in (self.mean, self.scatter, self.mean_spread)
        )
        return mean, scatter**2 + spread**2

    def interpolator(self, teff: np.ndarray, log_age: np.ndarray | float) -> Callable:
        """A function that gives a surface at points (`teff`, `log_age`), which broadcast."""
        row, down = locate(self.teff, teff)
        column, across = locate(self.log_age, np.maximum(log_age, self.plateau_log_age))
        width = len(self.log_age)
        corner = row * width + column

        def at(surface: np.ndarray) -> np.ndarray:
            a, b, c, d = (surface.take(corner + step) for step in (0, 1, width, width + 1))
            return (1 - down) * (a + across * (b - a)) + down * (c + across * (d - c))

        return at

    def predict(
        self, teff: np.ndarray, log_age: np.ndarray | float, extras: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Mean and total scatter at points (`teff`, `log_age`), which broadcast.

        `extras` is (points, inputs), NaN where unknown.
        """
        at = self.interpolator(teff, log_age)
        mean, scatter = at(self.mean), np.sqrt(at(self.scatter) ** 2 + at(self.mean_spread) ** 2)
        for extra, values in zip(self.extras, () if extras is None else extras.T, strict=False):
            weights = knot_weights(values, extra.knots).T
            mean += sum(w * at(shift) for w, shift in zip(weights, extra.shifts, strict=True))
            scatter *= np.exp(weights.sum(0) * at(extra.log_factor))
        return mean, scatter

    @classmethod
    def read(cls, path: Path) -> Self:
        """The model that `save` wrote."""
        return cast(Self, _read(cast(Any, cls), path.resolve(), stamp(path)))

    def save(self, path: Path) -> None:
        """Write the model as a NumPy archive of arrays and one JSON header."""
        header = self._settings() | {"digest": self.digest, "provenance": self.provenance}
        save_arrays(path, self.kind, header, self._arrays())

    def _settings(self) -> dict[str, Any]:
        shape = "mixture" if self.tail else "gaussian"
        kind: dict[str, Any] = {"likelihood": shape, "inputs": ["teff", "log_age", *self.inputs]}
        kind |= {name: getattr(self, name) for name in self.stored}
        return kind | ({"is_smooth": True} if self.is_smooth else {})

    def _arrays(self) -> dict[str, np.ndarray]:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        arrays |= {f"tail_{number}": surface for number, surface in enumerate(self.tail)}
        return arrays | {
            f"{part}_{number}": getattr(extra, part)
            for number, extra in enumerate(self.extras)
            for part in Extra._fields[1:]
        }


@cache
def _read(kind: type[GridModel], path: Path, _stamp: str) -> GridModel:
    header, arrays = load_arrays(path, kind.kind)
    extras = tuple(
        Extra(name, *(arrays[f"{part}_{number}"] for part in Extra._fields[1:]))
        for number, name in enumerate(header["inputs"][2:])
    )
    tail = tuple(array for name, array in arrays.items() if name.startswith("tail_"))
    stored = {name: as_tuples(header[name]) for name in kind.stored}
    stored["is_smooth"] = header.get("is_smooth", False)
    stored |= {name: arrays[name] for name in _ARRAYS}
    model = kind(**stored, extras=extras, tail=tail, provenance=header["provenance"])
    if model.digest != header["digest"]:
        raise StarclockError(f"{path} is damaged: its arrays do not match its digest")
    return model
