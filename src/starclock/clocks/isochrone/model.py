"""A grid of isochrones with its tables, which are made once and kept in the user's cache."""

import hashlib
import logging
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from starclock.clocks.base import Sequence
from starclock.clocks.isochrone import settings, stars, tables
from starclock.errors import StarclockError
from starclock.inference.settings import LOG_AGE_RANGE
from starclock.stellar_models import bolometric, corrections, mist
from starclock.support.archive import load_arrays, save_arrays
from starclock.support.files import file_digest, find_files
from starclock.support.startup import cache_folder

_KIND = "isochrone tables"
_ABOUT = {
    "credit": "MIST isochrones and bolometric corrections (Choi et al. 2016; Dotter 2016).",
    "systematic": "From 0.1 dex for old stars to 0.45 dex under 5 Myr, as real clusters scatter.",
}


class IsochroneModel:
    """The bundled isochrones, or those of the MIST files that match `pattern`."""

    provenance = _ABOUT

    def __init__(self, pattern: str | None = None, digest: str = "") -> None:
        self._pattern = pattern
        self.digest = digest or _digest(find_files(pattern) if pattern else [mist.BUNDLED])

    @classmethod
    def read(cls, path: Path) -> "IsochroneModel":
        """What `save` wrote."""
        header, arrays = load_arrays(path, _KIND)
        own = {name: arrays.pop(name) for name in tables.Tables._fields if name != "points"}
        model = cls(header["pattern"], header["digest"])
        model.tables = tables.Tables(points=arrays, **own)
        return model

    def save(self, path: Path) -> None:
        """Write the tables, uncompressed since every job reads them."""
        arrays, header = self.tables._asdict(), {"pattern": self._pattern, "digest": self.digest}
        points = arrays.pop("points")
        save_arrays(path, _KIND, header, arrays | points, compressed=False)

    @cached_property
    def grid(self) -> mist.Isochrones:
        """As `tables.observable` gives it."""
        grid, (young, old) = mist.load_grid(self._pattern), LOG_AGE_RANGE
        spans = len(grid.log_age) >= 40 and grid.log_age[0] <= young and grid.log_age[-1] >= old
        if not spans or np.isnan(grid.values).all((2, 3)).any():
            raise StarclockError(
                f"{self._pattern}: the isochrone clock needs the same 40 or more ages at each "
                f"[Fe/H], from log age {young} to {old}"
            )
        return tables.observable(grid)

    @cached_property
    def tables(self) -> tables.Tables:
        """From the cache, if they are whole there and were made by this very code."""
        makers = (settings, stars, tables, mist, bolometric, corrections)
        code = _digest([bolometric.BUNDLED, *(Path(str(module.__file__)) for module in makers)])
        path = cache_folder() / f"isochrones-{self.digest[:12]}-{code[:12]}.npz"
        with suppress(StarclockError):
            return self.read(path).tables
        logging.getLogger("starclock").info("tabulating the isochrones, once, in %s", path.parent)
        self.tables = made = tables.build(self.grid)
        with suppress(OSError):
            for stale in path.parent.glob(f"isochrones-{self.digest[:12]}-*.npz"):
                stale.unlink(missing_ok=True)
            self.save(path)
        return made

    def sequence(self, log_age: float, field: str = "abs_kmag", feh: float = 0.0) -> Sequence:
        """The isochrone of that age, in Teff and `field`."""
        (curve,) = self.grid.at(np.array([feh]), np.array([log_age]))
        curve, name = curve[~np.isnan(curve[:, 0]), 1:], field.removeprefix("abs_")
        value, floor = curve[:, tables.QUANTITIES.index(name)], settings.FLOORS[name]
        return Sequence(curve[:, 0], value, value - floor, value + floor)


def _digest(paths: list[Path]) -> str:
    return hashlib.sha256("".join(map(file_digest, paths)).encode()).hexdigest()


@cache
def bundled_model() -> IsochroneModel:
    """One for the whole process."""
    return IsochroneModel()
