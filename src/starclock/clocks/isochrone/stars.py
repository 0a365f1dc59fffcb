"""Measurements as the likelihood takes them: each is Gaussian about a quantity of the models."""

from typing import NamedTuple, Self

import numpy as np

from starclock.clocks.isochrone.intake import BANDS, dereddened, error_of, used_fields
from starclock.clocks.isochrone.settings import TEFF_FLOORS
from starclock.stellar_models.mist import equivalent_feh
from starclock.support.intake import Values

PER_MAGNITUDE = 0.2 * float(np.log(10))
"""The change in the logarithm of `Stars.dimness`."""
SOLAR_TEFF, SOLAR_LOGG = 5772, 4.438


class Stars(NamedTuple):
    """Arrays of (stars,), NaN where there is no measurement. Errors include their floors."""

    teff: np.ndarray
    teff_err: np.ndarray
    """But this one, which is the additional error."""
    feh: np.ndarray
    """Of the solar mixture that is equivalent to the star's."""
    feh_err: np.ndarray
    dimness: np.ndarray
    """10^(M/5) for an absolute magnitude M. It is linear in the parallax, and may be negative."""
    dimness_err: np.ndarray
    logg: np.ndarray
    logg_err: np.ndarray
    mass: np.ndarray
    mass_err: np.ndarray
    is_g: np.ndarray
    """Whether M is in G, and not in Ks."""
    faintest: np.ndarray
    """In a group, the absolute Ks down to which its list reaches."""
    hottest: np.ndarray
    """Likewise the Teff."""
    shared_err: np.ndarray
    """In a group, the dex by which the errors that its members share may move its age."""

    @classmethod
    def from_fields(cls, stars: Values) -> Self:
        """From screened stars."""
        is_g = used_fields(stars)["gmag"]
        ks, g = (dereddened(stars, band) for band in BANDS)
        magnitude, error = (np.where(is_g, *pair) for pair in zip(g, ks, strict=True))
        per_mas = 10 ** (0.2 * magnitude - 2)
        dimness = per_mas * stars["parallax"]
        variance = (per_mas * error_of(stars, "parallax")) ** 2
        variance += (PER_MAGNITUDE * error * dimness) ** 2
        columns = (
            *(stars["teff"], np.nan_to_num(stars["teff_err"])),
            *(scaled_feh(stars), error_of(stars, "feh")),
            *(dimness, np.sqrt(variance)),
            *(stars["logg"], error_of(stars, "logg")),
            *(stars["mass"], error_of(stars, "mass")),
        )
        alone = [np.full(stars.count, np.nan, "f4")] * 3
        return cls._make([*(column.astype("f4") for column in columns), is_g, *alone])


def scaled_feh(stars: Values) -> np.ndarray:
    """[Fe/H], allowing for α enhancement."""
    return equivalent_feh(stars["feh"], stars["alpha_fe"]) if "alpha_fe" in stars else stars["feh"]


def teff_floor(teff: np.ndarray) -> np.ndarray:
    """K."""
    return np.interp(teff, list(TEFF_FLOORS), list(TEFF_FLOORS.values())).astype("f4")
