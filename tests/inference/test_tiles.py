import jax
import numpy as np
import pytest

from starclock.inference import tiles


@pytest.mark.parametrize("is_cpu", [True, False])
def test_sums_of_logarithms_by_group_match_numpy(monkeypatch, is_cpu):
    monkeypatch.setattr(tiles, "is_cpu", lambda: is_cpu)
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(40), [700, 0, 8, 1, *rng.integers(20, size=35), 3])
    factors = 10 ** rng.uniform(-4, 4, (len(group), 3)).astype("f4")
    factors[:700, 0] = 1e-4  # their product is far below the least float
    add_up = jax.jit(lambda values, edges: tiles.log_products(lambda x: x, (values,), edges))
    found, expected = np.zeros((2, 40, 3))
    for batch in tiles.tile(np.arange(len(group)), group, 32):
        batch.add(found, add_up(np.vstack([factors, np.ones(3, "f4")])[batch.star], batch.edges))
    np.add.at(expected, group, np.log(factors, dtype=float))
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-3)
