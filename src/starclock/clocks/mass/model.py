"""A mass model: calibrated forests for one or more sets of features."""

from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from starclock.clocks.mass.correction import Correction
from starclock.clocks.mass.forest import Features, Forest
from starclock.clocks.mass.settings import ForestSettings
from starclock.errors import StarclockError
from starclock.support.archive import as_tuples, digest_of, load_arrays, locate_model, save_arrays


class Predictor(NamedTuple):
    """A forest with its correction."""

    forest: Forest
    correction: Correction

    def mean(self, stars: Features) -> np.ndarray:
        """The mass that SHAP values explain."""
        return self.correction.mean(self.forest.samples(stars), stars.values)

    def arrays(self, prefix: str = "") -> dict[str, np.ndarray]:
        """Its arrays by name."""
        return {prefix + name: array for part in self for name, array in part._asdict().items()}

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray], prefix: str = "") -> "Predictor":
        """The inverse of `arrays`."""
        forest, correction = ([arrays[prefix + n] for n in k._fields] for k in (Forest, Correction))
        return cls(Forest(*forest), Correction(*correction))


@dataclass(frozen=True, eq=False)
class MassModel:
    """`predictors` are keyed by the bit mask of their features. The lists run over the features."""

    settings: ForestSettings
    predictors: dict[int, Predictor]
    typical_errors: list[float]
    """The training medians, which stand in for a missing error."""
    lowest: list[float]
    highest: list[float]
    baseline: float
    """The mean training mass: the prediction from no features."""
    provenance: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of everything that affects a result."""
        return digest_of(self._header(), self._arrays())

    def save(self, path: Path) -> None:
        """Write the model as a NumPy archive of arrays and one JSON header."""
        header = self._header() | {"digest": self.digest, "provenance": self.provenance}
        save_arrays(path, "mass", header, self._arrays())

    def _header(self) -> dict[str, Any]:
        return {"settings": asdict(self.settings)} | {n: getattr(self, n) for n in _NUMBERS}

    def _arrays(self) -> dict[str, np.ndarray]:
        named = (self.predictors[subset].arrays(f"{subset}_") for subset in sorted(self.predictors))
        return {name: array for arrays in named for name, array in arrays.items()}


_NUMBERS = ("typical_errors", "lowest", "highest", "baseline")


def load_mass_model(name: str | Path) -> MassModel:
    """The bundled model `giants`, or the one in a file or a model folder."""
    path = locate_model(name, "giants")
    return _read(path.resolve(), path.stat().st_mtime_ns)


@cache
def _read(path: Path, _modified: int) -> MassModel:
    header, arrays = load_arrays(path, "mass")
    settings = ForestSettings(**{key: as_tuples(v) for key, v in header["settings"].items()})
    predictors = {subset: Predictor.of(arrays, f"{subset}_") for subset in settings.subsets()}
    model = MassModel(
        settings, predictors, provenance=header["provenance"], **{n: header[n] for n in _NUMBERS}
    )
    stored = {key: header[key] for key in ("settings", *_NUMBERS)}
    if digest_of(stored, model._arrays()) != header["digest"]:
        raise StarclockError(f"{path} is damaged: its arrays do not match its digest")
    return model
