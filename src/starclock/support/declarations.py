"""The terms in which a clock says what it reads and writes, and the fields that clocks share."""

from typing import Any, Literal, NamedTuple


class Status(NamedTuple):
    """A reason that a star or a group has no age."""

    meaning: str
    advice: str = ""


class Column(NamedTuple):
    """An output column. A `label` is text with few distinct values."""

    name: str
    type: Literal["bool", "int64", "float", "double", "string", "label", "floats"]
    description: str
    unit: str = ""
    ucd: str = ""


def flag(name: str, description: str) -> Column:
    """A column of yes and no."""
    return Column(name, "bool", description, ucd="meta.code.qual")


class Field(NamedTuple):
    """A quantity that is read from a table of stars."""

    name: str
    description: str = ""
    unit: str = ""
    ucd: str = ""
    required: bool = False
    """Whether the table must have it, or else all the fields of `derived_from`."""
    derived_from: tuple[str, ...] = ()
    kept: Literal["always", "if_given", "until_dated", "never"] = "always"
    """In the output. A field that is `never` kept serves only to screen the stars."""
    possible: tuple[float, float] | None = None
    """A value outside this range can only be a null marker such as -999."""
    known_as: tuple[str, ...] | None = None
    """The columns that hold it unless it is mapped; by default, its name."""
    likely: str = ""
    """A pattern by which `starclock inspect` guesses its column."""
    error_of: str = ""
    """The field beside whose column it is looked for, as its error."""
    is_text: bool = False
    is_flag: bool = False
    """Whether words like `yes` and `no` stand for 1 and 0."""

    @property
    def column(self) -> Column:
        """As it is written."""
        kind: Any = "label" if self.is_text else "double"
        return Column(self.name, kind, self.description, self.unit, self.ucd)


_TEFF = "phys.temperature.effective"
_SHARED = (
    Field("group", "The star's candidate group.", ucd="meta.id.parent", is_text=True),
    Field("ra", "Right ascension.", "deg", "pos.eq.ra;meta.main", possible=(-360, 360)),
    Field("dec", "Declination.", "deg", "pos.eq.dec;meta.main", possible=(-90, 90)),
    Field("teff", "Effective temperature.", "K", _TEFF, likely=r"^t_?eff"),
    Field("teff_err", "The temperature's additional error.", "K", f"stat.error;{_TEFF}"),
    Field(
        "logg",
        "log10 of the surface gravity (cgs).",
        ucd="phys.gravity",
        possible=(-1.5, 9),
        known_as=("logg", "log_g", "logg_seis"),
    ),
    Field(
        "feh",
        "[Fe/H].",
        ucd="phys.abund.Fe",
        possible=(-8, 3),
        known_as=("feh", "[Fe/H]", "__Fe_H_", "fe_h"),
    ),
    Field(
        "p_member",
        "Membership probability, as given.",
        ucd="stat.probability",
        possible=(0, 1),
        is_flag=True,
    ),
    # A column called gamma is as often a velocity as Gaia-ESO's gravity index.
    Field("gamma", possible=(0, 2), known_as=()),
    Field("colour", possible=(-2, 9.9)),
    Field("reddening", possible=(-1, 9.9)),
    Field("age_myr", unit="Myr"),
    Field("age_myr_lo", unit="Myr"),
    Field("age_myr_hi", unit="Myr"),
    Field("age_origin", is_text=True),
    Field("source", is_text=True),
    Field("caution", is_text=True),
)
SHARED_FIELDS = {field.name: field for field in _SHARED}


def field_named(name: str, **changes: Any) -> Field:
    """The shared field of that name, or a plain number, with `changes`."""
    return SHARED_FIELDS.get(name, Field(name))._replace(**changes)
