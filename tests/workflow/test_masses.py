from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mocks import GIANT, toy_forest

from starclock import estimate_masses


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return toy_forest(tmp_path_factory.mktemp("toy"))


def test_both_clocks_in_the_workflow(run):
    stars = pd.DataFrame(GIANT, range(40)).assign(logg=np.linspace(2, 4.6, 40), liew=100, mg_fe=0.1)
    stars.rename(columns={"mg_fe": "MG"}).to_csv("stars.csv", index=False)
    model = {
        "kind": "mass",
        "table": "results/simulated/disk.parquet",
        "trees": 20,
        "shap_trees": 10,
    }
    model |= {"features": ["logg", "mg_fe"], "shap": True, "label_kind": "initial"}
    catalogue = {
        "path": "stars.csv",
        "clocks": ["lithium", "mass"],
        "mass_model": "m",
        "columns": {"mg_fe": "MG"},
    }
    config = {"simulations": {"disk": {"kind": "disk", "rows": 1000}}, "models": {"m": model}}
    config["catalogues"] = {
        "both": catalogue,
        "giants": {"path": "stars.csv", "clocks": ["mass"], "exports": ["csv"]},
    }
    assert run(config)[1]["grow_forest"] == 3
    for name, expected in (
        ("both", estimate_masses(stars, "results/models/m")),
        ("giants", estimate_masses(stars)),
    ):
        found = pd.read_parquet(f"results/{name}/masses")
        pd.testing.assert_frame_equal(
            found.loc[:, "status":], expected.loc[:, "status":], check_like=True
        )
    assert set(pd.read_parquet("results/both/ages").status) == {"giant", "ok"}
    assert len(pd.read_csv("results/giants/masses.csv")) == 40
    assert "Galactic chemistry" in Path("results/report.html").read_text()
    jobs = run(config, "-n", "mass_experiment")[1]
    assert (jobs["grow_forest"], jobs["mass_experiment"]) == (60, 1)
