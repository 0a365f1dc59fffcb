import numpy as np
import pytest

from starclock.inference.age_grid import Axis, nodes
from starclock.inference.settings import StarSettings
from starclock.inference.summary import summarise


@pytest.mark.parametrize(
    ("second_mode", "height", "expected"),
    [(9.0, 1, True), (9.0, 0.2, True), (9.0, 0.02, False), (7.3, 1, False), (7.0, 0, False)],
)
def test_multimodal_needs_two_separate_modes(second_mode, height, expected):
    settings = StarSettings()
    log_age = nodes(settings, 80, 6.0)
    bumps = np.exp(-0.5 * ((log_age[:, None] - [7.0, second_mode]) / 0.15) ** 2) @ [1, height]
    summary, _ = summarise(bumps[None], Axis.of(settings, log_age, "log-age"))
    assert bool(summary.multimodal[0]) is expected
