import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.special import chdtri, ndtri

from starclock.clocks.mass.special import chi2_beyond, normal_quantiles, smoothed


def test_normal_quantiles_are_scipys():
    levels = np.array([1e-4, 0.16, 0.5, 0.9999])
    np.testing.assert_allclose(normal_quantiles(levels), ndtri(levels), rtol=1e-13)


@pytest.mark.parametrize("freedom", [1, 2, 3, 5, 20, 67])
def test_chi2_is_scipys(freedom):
    shares = [0.7, 0.01, 1e-6]
    found = [chi2_beyond(freedom, share) for share in shares]
    np.testing.assert_allclose(found, chdtri(freedom, shares), rtol=1e-12)


@pytest.mark.parametrize(("axis", "sigma", "reach"), [(0, 1, 4), (1, 2, 12)])
def test_smoothing_is_scipys(axis, sigma, reach):
    values = np.random.default_rng(0).random((20, 30, 3), "f4")
    expected = gaussian_filter1d(values, sigma, axis, radius=reach)
    np.testing.assert_allclose(smoothed(values, axis, sigma, reach), expected, rtol=2e-7)
