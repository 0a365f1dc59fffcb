import jax
import jax.numpy as jnp
import numpy as np

from starclock.inference.batches import compiled, fold, times


def test_a_new_loop_compiles_over_the_result_of_a_function_from_disk():
    ones = np.ones((3, 5), np.float32)
    times(ones, ones.T)
    from_disk = compiled(times.jitted.__wrapped__)(ones, ones.T)
    loop = jax.jit(lambda start: fold(lambda i, _: jnp.full((3, 3), i, "f4"), start, 4))
    assert (loop(from_disk) == 3).all()
