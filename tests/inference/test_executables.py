import os
import subprocess
import sys

import jax
import numpy as np

from starclock.inference.kernels import compiled, times

SCRIPT = """
import jax, numpy as np
from starclock.inference.kernels import times
traced = []
jax.monitoring.register_event_duration_secs_listener(lambda name, *_, **__: traced.append(name))
print(times(np.full((2, 3), 2, "f4"), np.ones((3, 1), "f4"))._value.sum(), bool(traced))
"""


def test_a_later_process_traces_nothing_and_mends_a_damaged_file(tmp_path):
    def run(cache):
        more = {"XDG_CACHE_HOME": str(cache), "JAX_COMPILATION_CACHE_DIR": str(tmp_path / "jax")}
        words = [sys.executable, "-c", SCRIPT]
        return subprocess.check_output(words, env=os.environ | more, text=True).strip()

    assert [run(tmp_path), run(tmp_path)] == ["12.0 True", "12.0 False"]
    (kept,) = tmp_path.glob("starclock/compiled/*/*")
    kept.write_bytes(kept.read_bytes()[:-9])
    assert [run(tmp_path), run(tmp_path)] == ["12.0 True", "12.0 False"]
    assert run(kept / "not a folder") == "12.0 True"


def test_each_shape_and_type_gets_its_own_code():
    for shape, kind in [((2, 2), "f4"), ((3, 3), "f4"), ((2, 2), "i4"), ((2, 2), "f4")]:
        matrix = np.arange(np.prod(shape), dtype=kind).reshape(shape)
        np.testing.assert_array_equal(times(matrix, b=matrix), matrix @ matrix, strict=True)
    with jax.default_device(jax.devices()[0]):
        np.testing.assert_array_equal(times(matrix, matrix), matrix @ matrix)


def test_a_function_from_outside_is_never_taken_from_the_disk():
    for factor in (2, 3):
        assert compiled(lambda x: factor * x)(np.float32(1)) == factor  # noqa: B023
