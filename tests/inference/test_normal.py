import jax
import numpy as np
from scipy.stats import norm

from starclock.inference import normal
from starclock.inference.normal import log_density


def test_the_fast_normal_distribution_matches_scipy():
    z = np.linspace(-12, 12, 20001, dtype=np.float32)
    np.testing.assert_allclose(normal.pdf(z), norm.pdf(z), rtol=3e-5)
    np.testing.assert_allclose(normal.cdf(z, normal.pdf(z)), norm.cdf(z), rtol=3e-5)
    far = np.linspace(-200, 12, 20001, dtype=np.float32)
    for is_limit, exact in [(True, norm.logcdf(far)), (False, norm.logpdf(2 * far, scale=2))]:
        found = log_density(2 * far, np.float32(4), is_limit)
        np.testing.assert_allclose(found, exact, rtol=1e-5, atol=4e-5)


def test_the_inverse_root_and_the_logarithm_match_numpy():
    x = np.geomspace(1e-30, 1e30, 100_001).astype("f4")
    np.testing.assert_allclose(normal.inverse_root(x), x.astype(float) ** -0.5, rtol=3e-6)
    np.testing.assert_allclose(normal.log(x), np.log(x, dtype=float), atol=3e-5)


def test_the_slopes_that_training_follows_match_scipy():
    z = np.linspace(-8, 4, 120, dtype=np.float32)
    for is_limit, exact in [(True, norm.pdf(z) / norm.cdf(z)), (False, -z)]:
        slopes = jax.vmap(jax.grad(log_density, (0, 1)), (0, None, None))(z, 1.0, is_limit)
        np.testing.assert_allclose(slopes[0], exact, atol=3e-3)
        np.testing.assert_allclose(slopes[1], -(z * exact + (not is_limit)) / 2, atol=1e-2)
