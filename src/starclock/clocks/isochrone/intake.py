"""Which stars the isochrones can date, and their absolute magnitudes."""

__lazy_modules__ = ["numpy", "starclock.stellar_models.bolometric"]

from collections.abc import Collection
from typing import Any

import numpy as np

from starclock.clocks.isochrone import settings as assumed
from starclock.stellar_models.bolometric import load_corrections
from starclock.support.declarations import Column, Field, Status, field_named, flag
from starclock.support.intake import Arrays, Intake, Values

BANDS = {"kmag": "a_k", "gmag": "a_g"}
"""Each with its extinction. The first that a star has is used."""
_ENOUGH = ({"kmag", "parallax"}, {"gmag", "parallax"}, {"logg"}, {"mass"})
_MAX_ERRORS = {"teff": 2000, "feh": 2, "kmag": 2, "gmag": 2, "parallax": 100, "logg": 3, "mass": 10}
_STATUSES = {
    "missing_teff": Status("No temperature, or one that is not a number."),
    "missing_feh": Status(
        "No [Fe/H], or one that is not a number.",
        "For a star of the thin disk, give `feh` -0.05 with `feh_err` 0.2.",
    ),
    "missing_luminosity": Status(
        "Neither a magnitude with a parallax, nor log g, nor a mass.",
        "Join a table of Gaia parallaxes and 2MASS magnitudes.",
    ),
    "teff_out_of_range": Status("Outside 2800 to 20,000 K."),
    "invalid_error": Status(
        "An error is negative, or too large to be one.",
        "If the value means that there is none, list it under `null_values`.",
    ),
    "feh_out_of_range": Status("Its [Fe/H] is too far outside the isochrones' range."),
    "inconsistent": Status(
        "It lies off every isochrone in the age range.",
        "Check the cross-match and the extinction; it may be a white dwarf or a multiple star.",
    ),
}


def _given(name: str, description: str, unit: str, ucd: str, **more: Any) -> Field:
    return Field(name, description, unit, ucd, kept="if_given", **more)


def _with_error(field: Field, *known_as: str) -> tuple[Field, Field]:
    name, ucd = f"{field.name}_err", f"stat.error;{field.ucd}"
    about = f"The error of `{field.name}`."
    return field, _given(
        name, about, field.unit, ucd, known_as=(name, *known_as), error_of=field.name
    )


def _magnitude(name: str, about: str, band: str, *known_as: str) -> Field:
    ucd = f"phot.mag;{band}"
    return _given(name, about, "mag", ucd, possible=(-6, 30), known_as=(name, *known_as))


def _extinction(name: str, about: str) -> Field:
    return _given(name, about, "mag", "phys.absorption", possible=(-1, 30))


class IsochroneIntake(Intake):
    """Stars to date."""

    quirks = assumed.IsochroneQuirks
    fields = (
        field_named("teff", required=True),
        field_named("teff_err", kept="if_given"),
        *_with_error(field_named("feh", required=True)),
        _given("alpha_fe", "[α/Fe].", "", "phys.abund", possible=(-1, 1.5)),
        *_with_error(field_named("logg", kept="if_given")),
        *_with_error(_magnitude("kmag", "2MASS Ks.", "em.IR.K", "ksmag", "ks_m"), "ks_msigcom"),
        *_with_error(_magnitude("gmag", "Gaia G.", "em.opt", "phot_g_mean_mag", "gmag_dr2")),
        *_with_error(
            _given(
                "parallax",
                "Parallax, with its zero point corrected.",
                "mas",
                "pos.parallax",
                possible=(-50, 800),
                known_as=("parallax", "plx"),
            ),
            "parallax_error",
        ),
        _extinction("a_k", "Extinction in Ks."),
        _extinction("a_g", "Extinction in G."),
        _extinction("a_v", "Extinction in V, for a band that has none of its own."),
        *_with_error(
            _given("mass", "A measured mass.", "solMass", "phys.mass", possible=(0.01, 300))
        ),
        field_named("p_member", kept="if_given"),
    )

    @property
    def columns(self) -> tuple[Column, ...]:
        about = "Absolute {}, less the extinction, if the parallax is over three times its error."
        absolute = (
            Column(f"abs_{name}", "double", about.format(band), "mag", "phys.magAbs")
            for name, band in zip(BANDS, ("Ks", "G"), strict=True)
        )
        was_assumed = flag("error_assumed", "The table gave no error, so one was assumed.")
        return *super().columns, *absolute, was_assumed

    @property
    def statuses(self) -> dict[str, Status]:
        return _STATUSES

    def can_date(self, names: Collection[str]) -> bool:
        return super().can_date(names) and any(each <= {*names} for each in _ENOUGH)

    def screen(self, stars: Values) -> Arrays:
        if self.preset.mass_is_fitted:
            stars["mass"] = np.full(stars.count, np.nan)
        used = used_fields(stars)
        if self.preset.logg_from_parallax:
            stars["logg_err"] = np.where(used["parallax"], _MAX_ERRORS["logg"], stars["logg_err"])
        lacking = [where & np.isnan(stars[f"{name}_err"]) for name, where in used.items()]
        stars["error_assumed"] = np.any([*lacking, used["gmag"] & _lacks_a_g(stars)], axis=0)
        parallax = stars["parallax"]
        parallax = np.where(parallax > 3 * np.abs(error_of(stars, "parallax")), parallax, np.nan)
        for band in BANDS:
            stars[f"abs_{band}"] = dereddened(stars, band)[0] + 5 * np.log10(parallax) - 10
        teff, errors = stars["teff"], {name: stars[f"{name}_err"] for name in _MAX_ERRORS}
        invalid = [
            used.get(name, True) & ((error < 0) | (error > _MAX_ERRORS[name]))
            for name, error in errors.items()
        ]
        return super().screen(stars) | {
            "missing_luminosity": ~(used["parallax"] | used["logg"] | used["mass"]),
            "teff_out_of_range": (teff < assumed.TEFF_RANGE[0]) | (teff > assumed.TEFF_RANGE[1]),
            "invalid_error": np.any(invalid, axis=0),
        }


def used_fields(stars: Values) -> Arrays:
    """For each measurement but Teff, the stars whose age it bears on."""
    has = {name: ~np.isnan(stars[name]) for name in assumed.ASSUMED_ERRORS}
    has["kmag"] &= has["parallax"]
    has["gmag"] &= has["parallax"] & ~has["kmag"]
    return has | {"parallax": has["kmag"] | has["gmag"]}


def error_of(stars: Values, name: str) -> "np.ndarray":
    """The star's own error or the assumed one, but at least the floor."""
    unit, given = stars[name] if name == "mass" else 1, stars[f"{name}_err"]
    own = np.where(np.isnan(given), assumed.ASSUMED_ERRORS[name] * unit, given)
    return np.asarray(np.maximum(own, assumed.FLOORS.get(name, 0) * unit))


def dereddened(stars: Values, band: str) -> "tuple[np.ndarray, np.ndarray]":
    """The magnitude less its extinction, and its whole error."""
    if band not in stars:
        return stars[band], stars[band]
    ratio: Any = assumed.K_EXTINCTION
    unknown: Any = 0.0
    if band == "gmag":
        table = load_corrections()
        ratio = np.interp(stars["teff"], table.teff, table.g_extinction)
        unknown = _lacks_a_g(stars) * assumed.UNKNOWN_G_EXTINCTION / np.fmax(stars["parallax"], 1)
    own = stars[BANDS[band]]
    known = np.where(np.isnan(own), ratio * np.nan_to_num(stars["a_v"]), own)
    variance = error_of(stars, band) ** 2 + (assumed.EXTINCTION_ERROR * known) ** 2 + unknown**2
    return stars[band] - known - unknown, np.sqrt(variance)


def _lacks_a_g(stars: Values) -> "np.ndarray":
    return np.asarray(np.isnan(stars["a_g"]) & np.isnan(stars["a_v"]))
