"""The lithium clock's declarations."""

__lazy_modules__ = ["starclock.clocks", "starclock.clocks.lithium"]

from pathlib import Path
from typing import Any, ClassVar

from starclock.clocks import calibration
from starclock.clocks.base import Diagram, LikelihoodClock
from starclock.clocks.lithium import gravity, likelihood, model
from starclock.clocks.lithium import stars as lithium_stars
from starclock.clocks.lithium.intake import LithiumIntake
from starclock.clocks.lithium.settings import TEFF_RANGE, LithiumOptions, LithiumTraining
from starclock.support.intake import Inputs, Values

_FEH_ERROR = 0.1


class LithiumClock(LikelihoodClock):
    """Dates dwarfs of 3000 to 6500 K."""

    name = "lithium"
    intake, options, training = LithiumIntake, LithiumOptions, LithiumTraining
    model_key, bundled_models = "model", ("ann", "analytic")
    diagram: ClassVar[Diagram] = Diagram(
        "liew", "Li 6708 Å equivalent width (mÅ)", (-100, 800), TEFF_RANGE
    )

    @classmethod
    def load(cls, name: str | Path) -> "model.LithiumModel":
        return model.load_model(name)

    @classmethod
    def inputs_of(cls, model: Any) -> Inputs:
        return Inputs(model.inputs)

    def likelihood(self) -> "likelihood.LithiumLikelihood":
        return likelihood.LithiumLikelihood(self.model)

    def measurements(self, stars: Values) -> Any:
        return lithium_stars.Stars.from_fields(stars, self.model.inputs)

    def ranges(self, stars: Values) -> "dict[str, calibration.Range]":
        ranges = {"subgiant": gravity.evolution(stars)} if "logg" in stars else {}
        if "feh" in stars:
            low, high = self.model.feh_range
            ranges["feh_out_of_range"] = calibration.Range(stars["feh"], low, high, _FEH_ERROR)
        return ranges
