from pathlib import Path

import numpy as np
import pandas as pd

from starclock import estimate_age_distribution, estimate_ages
from starclock.config import Simulation
from starclock.pipeline.simulation import simulate


def test_shards_of_files_with_different_clocks_give_one_population(run):
    (table,) = simulate(Simulation(rows=600, clocks="lithium,rotation"))
    stars = table.to_pandas()
    stars.loc[400:, ["prot", "prot_err"]] = np.nan
    stars[:400].to_parquet("a.parquet")
    stars[400:].drop(columns=["prot", "prot_err"]).to_parquet("b.parquet")
    keys = {"clocks": "all", "prior": "population"}
    catalogue = {"path": "?.parquet", "exports": ["csv"], "carry": ["true_age_myr"], **keys}
    _, jobs = run({"catalogues": {"s": catalogue}, "shard_rows": 400})
    assert jobs["count_shard"] == 2
    found = pd.read_parquet("results/s/age_distribution.parquet")
    pd.testing.assert_frame_equal(found, estimate_age_distribution(stars, **keys), check_exact=True)
    ages = pd.read_parquet("results/s/ages")
    expected = estimate_ages(stars, clocks="all", prior="results/s/age_distribution.csv")
    np.testing.assert_allclose(ages.log_age_p50, expected.log_age_p50, atol=1e-5)
    assert set(ages.rotation_status[400:]) == {"missing_prot"}
    page = Path("results/report.html").read_text()
    assert (
        page.index("Stars dated")
        < page.index("inferred distribution")
        < page.index("clocks against")
    )
