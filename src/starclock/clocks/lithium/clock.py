"""The lithium clock's declarations."""

__lazy_modules__ = ["starclock.clocks.lithium"]

from pathlib import Path
from typing import Any, ClassVar

from starclock.clocks.base import Diagram
from starclock.clocks.lithium import likelihood, model, simulation
from starclock.clocks.lithium import stars as lithium_stars
from starclock.clocks.lithium.intake import LithiumIntake
from starclock.clocks.lithium.settings import (
    PAPER,
    TEFF_RANGE,
    LithiumNetwork,
    LithiumOptions,
    LithiumTraining,
)
from starclock.clocks.tabulated.clock import Benchmark, TabulatedClock
from starclock.support.intake import Arrays


class LithiumClock(TabulatedClock):
    """Dates dwarfs of 3000 to 6500 K."""

    name, names_itself = "lithium", False
    intake, options, training = LithiumIntake, LithiumOptions, LithiumTraining
    model_key, bundled_models, reference = "model", ("ann", "analytic"), "analytic"
    network, benchmark = LithiumNetwork, Benchmark((8, 1000))
    recipes: ClassVar = {"paper": PAPER}
    diagram = Diagram("liew", "Li 6708 Å equivalent width (mÅ)", (-100, 800), TEFF_RANGE)

    @classmethod
    def load(cls, name: str | Path) -> "model.LithiumModel":
        return model.load_model(name)

    @classmethod
    def stars_of(cls, fields: Any, inputs: tuple[str, ...]) -> Any:
        return lithium_stars.Stars.from_fields(fields, inputs)

    @classmethod
    def draw(cls, truth: Arrays, rng: Any) -> Arrays:
        return simulation.draw_columns(truth, rng)

    def likelihood(self) -> "likelihood.LithiumLikelihood":
        return likelihood.LithiumLikelihood(self.model)
