"""How a table is read: the user's settings, and the presets that describe surveys."""

from dataclasses import dataclass
from typing import Literal

from starclock.setting import Settings, setting

Field = Literal[
    "id",
    "teff",
    "liew",
    "liew_err",
    "liew_is_limit",
    "teff_err",
    "ra",
    "dec",
    "logg",
    "gamma",
    "feh",
    "p_member",
    "group",
    "age_myr",
    "caution",
]
LiewUnit = Literal["mA", "A", "pm"]


@dataclass(frozen=True, kw_only=True)
class ReadSettings(Settings):
    """How a table's columns become stars."""

    preset: str | None = setting(None, "A survey preset's name, or the path of a preset file.")
    columns: dict[str, str | None] = setting(
        {}, "The column of each field, where its name differs; null leaves a field out."
    )
    liew_unit: LiewUnit | None = setting(
        None, "Unit of the equivalent widths: `mA`, `A` or `pm`. By default the file's, else mÅ."
    )
    null_values: tuple[float, ...] = setting((), "Numbers that stand for a missing value.")
    assumed_error: float = setting(10.0, "Least error (mÅ) given to a star that has none.", ge=0)
    assumed_error_fraction: float = setting(
        0.05, "That error as a share of the equivalent width, where this is larger.", ge=0, le=1
    )
    hdu: str | None = setting(
        None, "Name of the one FITS table to read. By default, all that have the columns."
    )
    group_by: str | None = setting(None, "The column that names each star's candidate group.")


@dataclass(frozen=True, kw_only=True)
class Measurement(Settings):
    """The columns of one equivalent width, which are always taken together."""

    liew: str
    liew_err: str | None = None
    liew_is_limit: str | None = None


@dataclass(frozen=True, kw_only=True)
class PseudoContinuum(Settings):
    """Cool stars whose molecular bands add to the equivalent width, making it an upper limit."""

    teff_below: float
    liew_below: float


@dataclass(frozen=True, kw_only=True)
class Preset(Settings):
    """What is known of a survey's tables."""

    columns: dict[str, tuple[str, ...]] = setting({}, "Names of each field; the first found wins.")
    measurements: tuple[Measurement, ...] = setting((), "In each row, the first with a value wins.")
    liew_unit: LiewUnit | None = setting(None, "Unit of the equivalent widths.")
    null_values: tuple[float, ...] = setting((), "Numbers that stand for a missing value.")
    no_value_flag: float | None = setting(None, "The limit flag of a row with no measurement.")
    zero_error_is_missing: bool = setting(False, "Whether an error of 0 means none was given.")
    pseudo_continuum: PseudoContinuum | None = setting(None, "Which stars are read as limits.")
