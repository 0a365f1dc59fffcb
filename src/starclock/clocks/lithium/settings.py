"""The lithium clock's config keys and ranges."""

from typing import Any, Literal

from starclock.errors import StarclockError
from starclock.learning.settings import KnownAgeTable, TrainSettings
from starclock.support.settings_base import Settings, setting

LiewUnit = Literal["mA", "A", "pm"]

TEFF_RANGE, LIEW_RANGE = (3000.0, 6500.0), (-300.0, 800.0)
"""K and mÅ of the stars that are dated."""
GRID_TEFF_RANGE = (2900.0, 6600.0)
"""Temperatures (K) that training and the grid span."""
FEH_RANGE = (-0.3, 0.2)
"""[Fe/H] of the clusters that calibrate the published models."""


class WidthSettings(Settings):
    """How equivalent widths are read."""

    liew_unit: LiewUnit | None = setting(
        None, "Unit of the equivalent widths: `mA`, `A` or `pm`. By default the file's, else mÅ."
    )
    fe_blend: float = setting(
        0.0, "mÅ to subtract above 4000 K, where the Fe I blend is in; 7.5 is usual.", ge=0, le=50
    )
    assumed_error: float = setting(10.0, "Least error (mÅ) given to a star that has none.", ge=0)
    assumed_error_fraction: float = setting(
        0.05, "That error as a share of the equivalent width, where this is larger.", ge=0, le=1
    )


class WidthColumns(Settings):
    """A preset's spelling of a `ColumnSet`."""

    liew: str
    liew_err: str | None = None
    liew_err_upper: str | None = None
    liew_is_limit: str | None = None
    deblended: bool = False


class PseudoContinuum(Settings):
    """Cool stars whose molecular bands add to the equivalent width, making it an upper limit."""

    teff_below: float
    liew_below: float


class WidthQuirks(Settings):
    """What a preset knows of a survey's equivalent widths."""

    measurements: tuple[WidthColumns, ...] = setting(
        (),
        "Sets of `liew`, `liew_err`, `liew_err_upper`, `liew_is_limit` and `deblended`. "
        "In each row, the first with a value wins.",
    )
    liew_unit: LiewUnit | None = setting(None, "Unit of widths whose file declares none.")
    pseudo_continuum: PseudoContinuum | None = setting(
        None, "Below both `teff_below` and `liew_below`, a measurement is taken as an upper limit."
    )


class LithiumOptions(Settings):
    """How a table is dated."""

    model: str = setting("ann", "`ann`, `analytic`, a model's path, or a name under `models`.")


class GridSettings(Settings):
    """How the MC-dropout grid is built."""

    draws: int = setting(2000, "Dropout draws averaged into the grid.", ge=2)
    feh_range: tuple[float, float] | None = setting(
        None, "[Fe/H] of the calibration. By default -0.3 to 0.2, widened to hold 90% of the table."
    )


class LithiumTraining(GridSettings, TrainSettings, KnownAgeTable):
    """A network to train."""

    recipe: Literal["recommended", "paper"] = setting(
        "recommended",
        "`paper` takes the settings of Weaver et al. (2024) in place of the defaults.",
    )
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
    published_points: str | None = setting(
        None, "Points of the published EAGLES v2 grid (CSV), for validation to compare with."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.folds in (1, 2):
            raise StarclockError("folds must be 0, or at least 3")
