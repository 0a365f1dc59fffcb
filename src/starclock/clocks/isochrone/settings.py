"""The isochrone clock's config keys, and the errors that it assumes."""

from starclock.stellar_models.settings import GridChoice
from starclock.support.settings_base import Settings, setting

TEFF_RANGE = (2800.0, 20_000.0)
"""K of the stars that are dated."""
TEFF_FLOORS = {3800.0: 150.0, 4400.0: 80.0, 6500.0: 80.0, 20_000.0: 400.0}
"""The least error at some temperatures, in K. It is linear between them."""
FLOORS = {"feh": 0.05, "kmag": 0.04, "gmag": 0.06, "logg": 0.04, "mass": 0.03}
"""The least errors, which are those of the scales and of the models.

That of the mass is a share of it, here and in `ASSUMED_ERRORS`.
"""
ASSUMED_ERRORS = {"feh": 0.1, "kmag": 0.03, "gmag": 0.01, "parallax": 0.1, "logg": 0.2, "mass": 0.1}
EXTINCTION_ERROR = 0.2
"""As a share of the extinction."""
K_EXTINCTION = 0.118
"""A_Ks over A_V."""
UNKNOWN_G_EXTINCTION = 0.4
"""Magnitudes per kpc, up to 1 kpc. It is also its own error."""
BINARY_SHARE, BINARY_EXCESS, BINARY_SCATTER = 0.1, 0.5, 0.2
"""This share of stars have a companion that adds so many magnitudes, with that scatter."""
OUTLIER_SHARE = 1e-3
"""Of stars whose measurements have nothing to do with their age."""
OUTLIER_SPANS = {"kmag": 10.0, "gmag": 10.0, "logg": 4.0, "mass": 3.0}
"""They are spread evenly over so many magnitudes, dex or solar masses."""


class IsochroneQuirks(Settings):
    """What a preset knows of columns that are no measurements of their own."""

    mass_is_fitted: bool = setting(False, "Its `mass` comes from isochrones, so it is left out.")
    logg_from_parallax: bool = setting(
        False, "Its log g comes from the parallax, so it gets no weight in a star that has both."
    )


class IsochroneOptions(GridChoice):
    """How a table is dated."""

    isochrone_details: bool = setting(
        False, "Add each star's mass and radius by the isochrones, and both ages if it has two."
    )
