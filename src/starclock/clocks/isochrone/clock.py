"""The isochrone clock's declarations."""

__lazy_modules__ = ["numpy", "starclock.clocks", "starclock.clocks.isochrone"]

from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from starclock.clocks import calibration
from starclock.clocks.base import Diagram, LikelihoodClock
from starclock.clocks.columns import STAR_RESULTS
from starclock.clocks.isochrone import details, likelihood, model, selection, simulation
from starclock.clocks.isochrone import stars as isochrone_stars
from starclock.clocks.isochrone.intake import IsochroneIntake
from starclock.clocks.isochrone.settings import IsochroneOptions
from starclock.support.declarations import Column
from starclock.support.files import find_files
from starclock.support.intake import Arrays, Values

_FEH_ERROR, _BUNDLED = 0.1, "mist"
_SIZES = (("mass", "solMass", "phys.mass"), ("radius", "solRad", "phys.size.radius"))
_SIDES = ("young", "old")
_AGE, _WEIGHT = "If two ages fit, the median of the {}er.", "Its probability, under the prior."
DETAILS = (
    *(
        Column(f"{name}_p{p}", "float", f"Percentile {p} of the {name}.", unit, ucd)
        for name, unit, ucd in _SIZES
        for p in (16, 50, 84)
    ),
    *(
        column
        for side in _SIDES
        for column in (
            Column(f"age_myr_{side}", "float", _AGE.format(side), "Myr", "time.age"),
            Column(f"p_{side}", "float", _WEIGHT, ucd="stat.probability"),
        )
    ),
)


def _diagram(field: str, label: str, limits: tuple[float, float], *others: Diagram) -> Diagram:
    ages_myr = (10, 1000, 3000, 10_000)
    return Diagram(field, label, limits, (3000, 8000), ages_myr=ages_myr, others=others)


class IsochroneClock(LikelihoodClock):
    """Dates turn-off stars, subgiants and pre-main-sequence stars."""

    name = "isochrone"
    intake, options = IsochroneIntake, IsochroneOptions
    results, bundled_models = (*STAR_RESULTS, *DETAILS), (_BUNDLED,)
    diagram: ClassVar[Diagram] = _diagram(
        "abs_kmag",
        "Absolute Ks (mag)",
        (7.5, -4.5),
        _diagram("abs_gmag", "Absolute G (mag)", (12, -3)),
        _diagram("logg", "log g", (5.5, 1)),
    )

    @classmethod
    def model_name(cls, options: Any) -> str:
        return options.isochrones or _BUNDLED

    @classmethod
    def load(cls, name: str | Path) -> "model.IsochroneModel":
        """The bundled isochrones, those of a pattern, or tables that a workflow saved."""
        if Path(name).suffix == ".npz":
            return model.IsochroneModel.read(Path(name))
        return model.bundled_model() if name == _BUNDLED else model.IsochroneModel(str(name))

    @classmethod
    def files(cls, options: Any) -> list[Path]:
        return find_files(options.isochrones) if options.isochrones else []

    @classmethod
    def check(cls, options: Any) -> None:
        if options.isochrones:
            _ = cls.load(options.isochrones).grid

    def provenance(self) -> dict[str, Any]:
        return super().provenance() | {"model": self.settings.grid_name}

    def likelihood(self) -> "likelihood.IsochroneLikelihood":
        return likelihood.IsochroneLikelihood(self.model.tables)

    def measurements(self, stars: Values) -> Any:
        return isochrone_stars.Stars.from_fields(stars)

    def members(self, stars: Values, group: "np.ndarray") -> Any:
        return selection.as_members(self.measurements(stars), stars, group, self.model.tables)

    @classmethod
    def draw(cls, truth: Arrays, rng: "np.random.Generator") -> Arrays:
        """It draws its own `teff`, by the IMF, and takes a group's `feh` and `parallax`."""
        return simulation.draw_stars(model.bundled_model().grid, truth, rng)

    def ages_of(self, measured: Any, dated: "np.ndarray") -> Arrays:
        found = super().ages_of(measured, dated)
        if self.settings.isochrone_details:
            found |= details.details(self.posteriors, measured, dated)
        return found

    @property
    def is_costly(self) -> bool:  # type: ignore[override]
        return not self.settings.isochrone_details

    def ranges(self, stars: Values) -> "dict[str, calibration.Range]":
        feh, (low, high) = isochrone_stars.scaled_feh(stars), self.model.tables.feh[[0, -1]]
        return {"feh_out_of_range": calibration.Range(feh, low, high, _FEH_ERROR)}
