from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from starclock import estimate_masses, fit_masses

GIANT = {"teff": 4700.0, "logg": 2.7, "feh": -0.1, "alpha_m": 0.04, "c_n": -0.25}


def toy(count, seed=0):
    """Simulated stars whose mass depends on a, less on b, and not on c."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.uniform(-1, 1, (3, count))
    mass = 1.5 + 0.5 * a + 0.2 * b + rng.normal(0, 0.05, count)
    return pd.DataFrame(
        {
            "a": a + rng.normal(0, 0.05, count),
            "a_err": 0.05,
            "b": b,
            "c": c,
            "mass": mass,
            "e_mass": 0.05,
        }
    )


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("toy") / "model.npz"
    fit_masses(
        toy(4000),
        path,
        features=["a", "b", "c"],
        optional_features=["b"],
        shap=True,
        trees=100,
        shap_trees=20,
    )
    return path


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
