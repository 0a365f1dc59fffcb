"""A rotation model: the slow sequence and the fast tail over temperature and age."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from starclock.clocks.base import Sequence
from starclock.clocks.rotation.settings import PROT_RANGE, TEFF_RANGE
from starclock.clocks.rotation.stars import from_days, to_days
from starclock.clocks.tabulated.model import GridModel
from starclock.support.archive import locate_model

OUTLIERS = 0.003
"""The share of stars whose period says nothing of their age. They are flat in log period."""
SHORTEST, LONGEST = map(float, from_days(PROT_RANGE))


@dataclass(frozen=True, eq=False)
class RotationModel(GridModel):
    """Its surfaces are in the unit of `from_days`, and its mean is the slow sequence."""

    kind, stored = "rotation", ("plateau_log_age", "systematic", "feh_range")

    def sequence(self, log_age: float) -> Sequence:
        """The slow sequence of that age, in days."""
        teff = np.arange(TEFF_RANGE[0], TEFF_RANGE[1] + 1, 10)
        mean, scatter = self.predict(teff, log_age)
        return Sequence(teff, *to_days([mean, mean - scatter, mean + scatter]))


def load_model(name: str | Path) -> RotationModel:
    """The bundled model `gyro`, or the one in a file or a model folder."""
    return RotationModel.read(locate_model(name, "gyro"))
