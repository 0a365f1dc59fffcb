"""The config keys of a model to train, whichever clock it is for."""

from typing import Any, cast

from starclock.errors import StarclockError
from starclock.learning.settings import KnownAgeTable
from starclock.support.settings_base import Settings, setting

FEH_RANGE = (-0.3, 0.2)
"""[Fe/H] of the clusters that calibrate the published and the bundled models."""


class GridSettings(Settings):
    """How the MC-dropout grid is built."""

    draws: int = setting(2000, "Dropout draws averaged into the grid.", ge=2)
    feh_range: tuple[float, float] | None = setting(
        None, "[Fe/H] of the calibration. By default -0.3 to 0.2, widened to hold 90% of the table."
    )


class Training(GridSettings, KnownAgeTable):
    """A network to train, but for its own settings."""

    more_tables: tuple[dict, ...] = setting(
        (), "Further tables, each with `table`, `weight`, `min_age_myr` and keys for reading."
    )
    aliases: dict[str, str] = setting({}, "Other names of groups, as `other name: main name`.")
    credit: str = setting("", "Sources of the tables, stored with the model.")
    folds: int = setting(
        0, "Folds of whole groups (3 to 20), to validate and measure systematics.", ge=0, le=20
    )
    search: dict[str, tuple[Any, ...]] = setting(
        {}, "Values of training keys to try in every combination; needs `folds`."
    )

    def __post_init__(self) -> None:
        cast(Any, super()).__post_init__()  # the network's
        if self.folds in (1, 2):
            raise StarclockError("folds must be 0, or at least 3")
