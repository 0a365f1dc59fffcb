"""How a table is read: the user's settings, and the presets that describe surveys."""

from dataclasses import dataclass
from typing import Literal

from starclock.setting import Settings, required, setting

FIELDS = (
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
    "colour",
    "reddening",
    "group",
    "age_myr",
    "caution",
)
LiewUnit = Literal["mA", "A", "pm"]


OBSERVED = ("teff", "logg", "feh")
"""What turns a mass into an age, whether or not the mass model uses them."""


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """What a model takes from a table: lithium with any extra `inputs`, or else `features`."""

    inputs: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    """Fields that the table must have."""

    @property
    def numbers(self) -> tuple[str, ...]:
        """The numeric fields that are read for the model, and are null if the table lacks them."""
        if not self.features:
            return self.inputs
        ratios = ("c_fe", "n_fe") if "c_n" in self.features else ()
        errors = (f"e_{name}" for name in self.features)
        return tuple(dict.fromkeys([*self.features, *errors, *OBSERVED, *ratios]))

    @property
    def fields(self) -> tuple[str, ...]:
        """Every field that can be mapped to a column."""
        return tuple(dict.fromkeys([*FIELDS, *self.numbers]))


@dataclass(frozen=True, kw_only=True)
class Join(Settings):
    """A second table, whose columns are added to the rows that have the same key."""

    path: str = required("A file or a glob.")
    key: str | None = setting(None, "The main table's column to match; by default its id.")
    other_key: str | None = setting(None, "This table's column to match, if its name differs.")
    columns: dict[str, str] = setting(
        {}, "Fields to take from this table, even where the main one has a column of that name."
    )
    hdu: str | None = setting(None, "Name of the one FITS table to read.")


@dataclass(frozen=True, kw_only=True)
class ReadSettings(Settings):
    """How a table's columns become stars."""

    preset: str | None = setting(None, "A survey preset's name, or the path of a preset file.")
    columns: dict[str, str | None] = setting(
        {}, "The column of each field, where its name differs; null leaves a field out."
    )
    hdu: str | None = setting(
        None, "Name of the one FITS table to read. By default, all that have the columns."
    )
    join: tuple[Join, ...] = setting((), "Tables to join on a key.")
    keep: tuple[str, ...] = setting(
        (), "Tests that a row must pass, such as `SNR > 20` or `FIELD == Cha_I`."
    )
    carry: tuple[str, ...] = setting((), "Columns to copy to the output.")
    null_values: tuple[float, ...] = setting((), "Numbers that stand for a missing value.")
    liew_unit: LiewUnit | None = setting(
        None, "Unit of the equivalent widths: `mA`, `A` or `pm`. By default the file's, else mÅ."
    )
    fe_blend: float = setting(
        0.0,
        "mÅ to subtract above 4000 K, where the Fe I blend is still in; 7.5 is usual.",
        ge=0,
        le=50,
    )
    colour: Literal["bp_rp", "g_rp", "b_v", "v_ks"] | None = setting(
        None, "Which colour the field `colour` holds. It gives Teff to the stars that have none."
    )
    reddening: float = setting(
        0.0, "Colour excess to subtract, for stars with no `reddening` field.", ge=0
    )
    assumed_error: float = setting(10.0, "Least error (mÅ) given to a star that has none.", ge=0)
    assumed_error_fraction: float = setting(
        0.05, "That error as a share of the equivalent width, where this is larger.", ge=0, le=1
    )
    group_by: str | None = setting(None, "The column that names each star's candidate group.")


@dataclass(frozen=True, kw_only=True)
class Measurement(Settings):
    """The columns of one equivalent width, which are always taken together."""

    liew: str
    liew_err: str | None = None
    liew_err_upper: str | None = None
    """If there are two error bars, `liew_err` is the lower one, and their mean is used."""
    liew_is_limit: str | None = None
    deblended: bool = False


@dataclass(frozen=True, kw_only=True)
class PseudoContinuum(Settings):
    """Cool stars whose molecular bands add to the equivalent width, making it an upper limit."""

    teff_below: float
    liew_below: float


@dataclass(frozen=True, kw_only=True)
class Preset(Settings):
    """What is known of a survey's tables."""

    hdu: str | None = setting(None, "Name of the FITS table to read, if the file has one so named.")
    columns: dict[str, tuple[str, ...]] = setting({}, "Names of each field; the first found wins.")
    measurements: tuple[Measurement, ...] = setting(
        (),
        "Sets of `liew`, `liew_err`, `liew_err_upper`, `liew_is_limit` and `deblended`. "
        "In each row, the first with a value wins.",
    )
    quality: tuple[str, ...] = setting((), "Tests that a good row passes, as under `keep`.")
    liew_unit: LiewUnit | None = setting(None, "Unit of the equivalent widths.")
    null_values: tuple[float, ...] = setting((), "Numbers that stand for a missing value.")
    no_value_flag: float | None = setting(None, "The limit flag of a row with no measurement.")
    zero_error_is_missing: bool = setting(False, "Whether an error of 0 means none was given.")
    pseudo_continuum: PseudoContinuum | None = setting(
        None, "Below both `teff_below` and `liew_below`, a measurement is taken as an upper limit."
    )
