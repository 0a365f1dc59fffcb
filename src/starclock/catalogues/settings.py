"""How a table is read: the user's settings, and the presets that describe surveys."""

from typing import Literal

from starclock.support.settings_base import Settings, required, setting


class Join(Settings):
    """A second table, whose columns are added to the rows that have the same key."""

    path: str = required("A file or a glob.")
    key: str | None = setting(None, "The main table's column to match; by default its id.")
    other_key: str | None = setting(None, "This table's column to match, if its name differs.")
    columns: dict[str, str] = setting(
        {}, "Fields to take from this table, even where the main one has a column of that name."
    )
    hdu: str | None = setting(None, "Name of the one FITS or VOTable table to read.")
    encoding: str = setting("utf-8", "That of a text file.")


class ReadSettings(Settings):
    """How a table's columns become stars."""

    preset: str | None = setting(None, "A survey preset's name, or the path of a preset file.")
    columns: dict[str, str | None] = setting(
        {}, "The column of each field, where its name differs; null leaves a field out."
    )
    hdu: str | None = setting(
        None,
        "Name of the one FITS or VOTable table to read. By default, all that have the columns.",
    )
    encoding: str = setting("utf-8", "That of a text file, such as `cp1252` or `utf-16`.")
    join: tuple[Join, ...] = setting((), "Tables to join on a key.")
    keep: tuple[str, ...] = setting((), "Tests to pass, such as `SNR > 20` or `not FLAGS has A B`.")
    carry: tuple[str, ...] = setting((), "Columns to copy to the output.")
    null_values: tuple[float, ...] = setting((), "Numbers that stand for a missing value.")
    colour: Literal["bp_rp", "g_rp", "b_v", "v_ks"] | None = setting(
        None, "Which colour the field `colour` holds. It gives Teff to the stars that have none."
    )
    reddening: float = setting(0.0, "Colour excess of the stars with no `reddening` field.", ge=0)
    group_by: str | None = setting(None, "The column that names each star's candidate group.")


class Preset(Settings):
    """What is known of a survey's tables."""

    hdu: str | None = setting(None, "Name of the FITS table to read, if the file has one so named.")
    columns: dict[str, tuple[str, ...]] = setting({}, "Names of each field; the first found wins.")
    quality: tuple[str, ...] = setting((), "Tests that a good row passes, as under `keep`.")
    null_values: tuple[float, ...] = setting((), "Numbers that stand for a missing value.")
    no_value_flag: float | None = setting(None, "The limit flag of a row with no measurement.")
    zero_error_is_missing: bool = setting(False, "Whether an error of 0 means none was given.")
