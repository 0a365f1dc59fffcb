"""The lithium clock's config keys and ranges."""

from typing import Any, Literal

from starclock.clocks.tabulated.settings import Training
from starclock.learning.settings import TrainSettings
from starclock.support.settings_base import Settings, setting

LiewUnit = Literal["mA", "A", "pm"]

TEFF_RANGE, LIEW_RANGE = (3000.0, 6500.0), (-300.0, 800.0)
"""K and mÅ of the stars that are dated."""
MAX_LIEW_ERR = 300.0
GRID_TEFF_RANGE = (2900.0, 6600.0)
"""Temperatures (K) that training and the grid span."""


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


class AbundanceColumns(Settings):
    """The same for abundances."""

    a_li: str
    a_li_err: str | None = None
    a_li_is_limit: str | None = None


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
    abundances: tuple[AbundanceColumns, ...] = setting(
        (), "Sets of `a_li`, `a_li_err` and `a_li_is_limit`, for the stars that have no width."
    )
    liew_unit: LiewUnit | None = setting(None, "Unit of widths whose file declares none.")
    pseudo_continuum: PseudoContinuum | None = setting(
        None, "Below both `teff_below` and `liew_below`, a measurement is taken as an upper limit."
    )


class LithiumOptions(Settings):
    """How a table is dated."""

    model: str = setting("ann", "`ann`, `analytic`, a model's path, or a name under `models`.")


class LithiumNetwork(TrainSettings):
    """How the network is trained."""

    anchor: float = setting(
        5.0,
        "Pull toward the analytic model where the table has no stars, as the number of stars "
        "that each 200 K by 0.2 dex is worth; 0 turns it off.",
        ge=0,
    )
    anchor_everywhere: float = setting(1.0, "The same pull, where the table has stars too.", ge=0)
    zero_point_error: float = setting(
        5.0,
        "Uncertainty (mÅ) of each `source`'s zero point, within which the fit may move it.",
        ge=0,
    )


PAPER: dict[str, Any] = {
    "hidden": (60, 120, 240, 480, 240, 120, 60),
    "dropout": 0.2,
    "learning_rate": 1e-3,
    "anchor": 1.0,
    "anchor_everywhere": 0.0,
    "max_group_stars": None,
    "non_members": 0.0,
    "age_error": 0.0,
    "zero_point_error": 0.0,
    "ensemble": 1,
}
"""Where the settings of Weaver et al. (2024) differ from the defaults."""


class LithiumTraining(Training, LithiumNetwork):
    """A network to train."""

    recipe: Literal["recommended", "paper"] = setting(
        "recommended",
        "`paper` takes the settings of Weaver et al. (2024) in place of the defaults.",
    )
    published_points: str | None = setting(
        None, "Points of the published EAGLES v2 grid (CSV), for validation to compare with."
    )
