import numpy as np
import pandas as pd

from starclock.stellar_models.bolometric import load_corrections
from starclock.stellar_models.corrections import surface_less_initial


def test_the_sun_has_its_known_magnitudes():
    sun = load_corrections().magnitudes(*np.array([[0.0], [5772], [4.44], [0]]))
    np.testing.assert_allclose(sun, [[3.27, 4.67]], atol=0.04)


def test_the_surface_follows_the_official_isochrone_that_it_was_read_from(data):
    path = data / "isochrones/official_feh_m1.35_12gyr.iso.cmd"
    eep, age, *_, log_teff, logg, _, initial, surface = np.loadtxt(path, usecols=range(9)).T
    found = surface_less_initial(np.log10(age), 10**log_teff, logg)
    assert pd.Series(np.abs(initial + found - surface))[eep < 605].quantile(0.95) < 0.05
