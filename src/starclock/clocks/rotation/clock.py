"""The rotation clock's declarations."""

__lazy_modules__ = ["starclock.clocks.rotation"]

import math
from pathlib import Path
from typing import Any

from starclock.clocks.base import Diagram
from starclock.clocks.rotation import likelihood, model, simulation, stars
from starclock.clocks.rotation.intake import RotationIntake
from starclock.clocks.rotation.settings import (
    PROT_RANGE,
    TEFF_RANGE,
    RotationNetwork,
    RotationOptions,
    RotationTraining,
)
from starclock.clocks.tabulated.clock import Benchmark, TabulatedClock
from starclock.support.intake import Arrays


class RotationClock(TabulatedClock):
    """Dates dwarfs of 2900 to 6400 K."""

    name = "rotation"
    intake, options, training = RotationIntake, RotationOptions, RotationTraining
    model_key, bundled_models = "rotation_model", ("gyro",)
    network = RotationNetwork
    benchmark = Benchmark((80, 4000), chooses_by_all=False, log_age_max=math.log10(5e9))
    diagram = Diagram(
        *("prot", "Rotation period (days)", PROT_RANGE, TEFF_RANGE, "log"),
        ages_myr=(40, 120, 700, 3500),
        scatter_label="Scatter of the slow sequence (%)",
    )

    @classmethod
    def load(cls, name: str | Path) -> "model.RotationModel":
        return model.load_model(name)

    @classmethod
    def stars_of(cls, fields: Any, inputs: tuple[str, ...]) -> Any:
        return stars.Rotators.from_fields(fields, inputs)

    @classmethod
    def draw(cls, truth: Arrays, rng: Any) -> Arrays:
        return simulation.draw_columns(cls.load("gyro"), truth, rng)

    def likelihood(self) -> "likelihood.RotationLikelihood":
        return likelihood.RotationLikelihood(self.model)
