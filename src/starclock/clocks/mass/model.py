"""A mass model: calibrated forests for one or more sets of features."""

from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from starclock.clocks.mass.correction import Correction
from starclock.clocks.mass.forest import Forest
from starclock.clocks.mass.region import Region
from starclock.clocks.mass.settings import ForestSettings
from starclock.errors import StarclockError
from starclock.support.archive import as_tuples, digest_of, load_arrays, locate_model, save_arrays


class Predictor(NamedTuple):
    """A forest with its correction."""

    forest: Forest
    correction: Correction

    def arrays(self, prefix: str = "") -> dict[str, np.ndarray]:
        """Its arrays by name."""
        return _named(self.forest, prefix) | _named(self.correction, prefix)

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray], prefix: str = "") -> "Predictor":
        """The inverse of `arrays`."""
        return cls(_taken(Forest, arrays, prefix), _taken(Correction, arrays, prefix))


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
    stored_regions: dict[int, Region]
    """For each set of features that gives a mass, over those and `context`. Format 1 has none."""
    context: tuple[str, ...] = ()
    """Those of Teff, log g and [Fe/H] that are no features, but that the training stars had."""
    systematic_error: float = 0.0
    """Of ln(mass), beyond what the validation stars show."""
    provenance: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of everything that affects a result."""
        return digest_of(self._header(), self._arrays())

    def save(self, path: Path) -> None:
        """Write the model as a NumPy archive of arrays and one JSON header."""
        header = self._header() | {"digest": self.digest, "provenance": self.provenance}
        older = {} if self.stored_regions else {"format_version": 1}
        save_arrays(path, "mass", older | header, self._arrays())

    def _header(self) -> dict[str, Any]:
        names = _NUMBERS + (_SINCE_FORMAT_2 if self.stored_regions else ())
        return {"settings": asdict(self.settings)} | {n: getattr(self, n) for n in names}

    def _arrays(self) -> dict[str, np.ndarray]:
        named = [self.predictors[subset].arrays(f"{subset}_") for subset in sorted(self.predictors)]
        named += [
            _named(part, f"{subset}_") for subset, part in sorted(self.stored_regions.items())
        ]
        return {name: array for arrays in named for name, array in arrays.items()}


_NUMBERS = ("typical_errors", "lowest", "highest", "baseline")
_SINCE_FORMAT_2 = ("context", "systematic_error")


def _named(part: Any, prefix: str) -> dict[str, np.ndarray]:
    return {prefix + name: array for name, array in part._asdict().items()}


def _taken(kind: Any, arrays: dict[str, np.ndarray], prefix: str) -> Any:
    return kind(*(arrays[prefix + name] for name in kind._fields))


def load_mass_model(name: str | Path) -> MassModel:
    """The bundled model `giants`, or the one in a file or a model folder."""
    path = locate_model(name, "giants")
    return _read(path.resolve(), path.stat().st_mtime_ns)


@cache
def _read(path: Path, _modified: int) -> MassModel:
    header, arrays = load_arrays(path, "mass")
    settings = ForestSettings(**{key: as_tuples(v) for key, v in header["settings"].items()})
    predictors = {subset: Predictor.of(arrays, f"{subset}_") for subset in settings.subsets()}
    stored, regions = {name: header[name] for name in _NUMBERS}, {}
    if header["format_version"] > 1:
        stored |= {name: as_tuples(header[name]) for name in _SINCE_FORMAT_2}
        subsets = filter(settings.predicts_with, predictors)
        regions = {subset: _taken(Region, arrays, f"{subset}_") for subset in subsets}
    model = MassModel(
        settings, predictors, stored_regions=regions, provenance=header["provenance"], **stored
    )
    if digest_of({"settings": header["settings"]} | stored, model._arrays()) != header["digest"]:
        raise StarclockError(f"{path} is damaged: its arrays do not match its digest")
    return model
