import jax
import jax.numpy as jnp
import numpy as np
import pytest

from starclock.inference.batches import in_strips, map_strips
from starclock.inference.kernels import compiled, fold, times


def test_a_new_loop_compiles_over_the_result_of_a_function_from_disk():
    ones = np.ones((3, 5), np.float32)
    times(ones, ones.T)
    from_disk = compiled(times.jitted.__wrapped__)(ones, ones.T)
    loop = jax.jit(lambda start: fold(lambda i, _: jnp.full((3, 3), i, "f4"), start, 4))
    assert (loop(from_disk) == 3).all()


@jax.jit
def stepwise(rows, count):
    return in_strips(lambda some: (2 * some.T, some.sum(1) > 0), rows, count)


@pytest.mark.parametrize("count", [0, 1, 128, 129, 512, 513, 1024, 1500])
def test_strips_give_every_row_its_own_result(count):
    rows = np.random.default_rng(count).integers(-9, 9, (count, 3)).astype("f4")
    doubled, is_positive = map_strips(stepwise, rows, 64)
    np.testing.assert_array_equal(doubled, 2 * rows.T, strict=True)
    np.testing.assert_array_equal(is_positive, rows.sum(1) > 0, strict=True)
