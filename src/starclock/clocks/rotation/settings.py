"""The rotation clock's config keys and ranges."""

from typing import Literal

from starclock.clocks.tabulated.settings import Training
from starclock.learning.settings import TrainSettings
from starclock.support.settings_base import Settings, changed, setting

TEFF_RANGE, PROT_RANGE = (2900.0, 6400.0), (0.1, 200.0)
"""K and days of the stars that are dated."""
GRID_TEFF_RANGE = (2810.0, 6500.0)
"""Temperatures (K) that training and the grid span."""


class PeriodSettings(Settings):
    """How rotation periods are read."""

    prot_unit: Literal["d", "h"] | None = setting(
        None, "Unit of the rotation periods: `d` or `h`. By default the file's, else days."
    )
    assumed_prot_error: float = setting(
        0.03, "The error of a period that has none, as a share of it.", ge=0, le=0.5
    )


class RotationOptions(Settings):
    """How a table is dated."""

    rotation_model: str = setting("gyro", "`gyro`, a model's path, or a name under `models`.")


class RotationNetwork(TrainSettings):
    """How the network is trained."""

    hidden: tuple[int, ...] = changed(TrainSettings, "hidden", (32, 32))
    activation: Literal["leaky_relu", "gelu"] = changed(TrainSettings, "activation", "gelu")
    dropout: float = changed(TrainSettings, "dropout", 0.0)
    learning_rate: float = changed(TrainSettings, "learning_rate", 5e-3)
    non_members: float = changed(TrainSettings, "non_members", 0.02)
    group_teff_error: float = changed(TrainSettings, "group_teff_error", 50.0)
    max_group_stars: int | None = setting(
        10, "In each 400 K, a group weighs at most as much as this many stars.", ge=1
    )


class RotationTraining(Training, RotationNetwork):
    """A network to train."""
