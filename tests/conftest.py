import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from starclock.lithium.model import analytic_model
from starclock.lithium.simulation import draw_log_ages, draw_stars

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data. Once it is named, a missing file fails."""
    folder = os.environ.get("STARCLOCK_DATA")
    if not folder:
        pytest.skip("set STARCLOCK_DATA to the folder of real data")
    return Path(folder).resolve()


@pytest.fixture
def survey():
    """300 simulated stars, a few of them upper limits."""
    rng = np.random.default_rng(7)
    log_age = draw_log_ages("log-age", 300, rng)
    stars = draw_stars(analytic_model(), log_age, rng, detection_limit=0)
    return pd.DataFrame(
        {
            "id": [f"{number:05}" for number in range(300)],
            "teff": stars.teff.astype(int),
            "liew": stars.liew.astype(float).round(1),
            "liew_err": stars.liew_err.astype(float).round(1),
            "liew_is_limit": stars.is_limit,
            "age_myr": 10 ** (log_age - 6),
        }
    )
