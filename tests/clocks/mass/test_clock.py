import subprocess
import sys
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st
from mass_reference import plain_mean, plain_walk
from mocks import GIANT, toy, toy_forest

from starclock import StarclockError, estimate_masses, fit_masses
from starclock.cli import main
from starclock.clocks.mass import forest
from starclock.clocks.mass.attribution import shap_weights
from starclock.clocks.mass.growth import grow
from starclock.clocks.mass.model import load_mass_model
from starclock.clocks.mass.walk import tree_samples


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return toy_forest(tmp_path_factory.mktemp("toy"))


def test_precise_labels_weigh_more():
    rng = np.random.default_rng(0)
    stars, precise = (
        forest.Features(rng.random((600, 1)), np.zeros((600, 1))),
        np.arange(600) % 2 == 0,
    )
    grown = grow(stars, np.where(precise, 1.0, 2.0), np.where(precise, 0.01, 1.0), 20, 20, rng)
    assert np.median(tree_samples(grown, stars)) == pytest.approx(1, abs=0.01)


def test_new_stars_are_recovered_with_honest_errors(model):
    stars = toy(4000, seed=1)
    found = estimate_masses(stars, model)
    assert (found.mass_mode - stars.mass).std(skipna=False) < 0.068
    assert abs((found.mass_mode - stars.mass).mean()) < 0.01
    assert stars.mass.between(found.mass_p16, found.mass_p84).mean() == pytest.approx(
        0.68, abs=0.04
    )
    assert stars.mass.between(found.mass_p05, found.mass_p95).mean() == pytest.approx(
        0.90, abs=0.03
    )


def test_a_larger_error_widens_the_posterior_and_a_missing_one_is_typical(model):
    found = estimate_masses(pd.DataFrame({"a": 0, "e_a": [0.05, 0.4, None], "b": 0, "c": 0}), model)
    usual, wide, unknown = found.mass_p84 - found.mass_p16
    assert usual == unknown < wide / 2


def test_a_systematic_error_adds_in_quadrature_and_a_factor_scales_the_masses(tmp_path):
    found = {}
    for name, keys in {
        "plain": {},
        "other": {"systematic_error": 0.1, "label_factor": 0.9},
    }.items():
        fit_masses(toy(600), tmp_path / name, features=["a", "b"], trees=100, **keys)
        found[name] = estimate_masses(toy(300, seed=1), tmp_path / name).dropna(subset="mass_p50")
    plain, other = (np.log(each.mass_p84 / each.mass_p16) / 2 for each in found.values())
    assert np.sqrt(other**2 - plain**2).median() == pytest.approx(0.1, rel=0.05)
    assert (found["other"].mass_p50 / found["plain"].mass_p50).median() == pytest.approx(0.9, 0.01)


@pytest.mark.parametrize("column", ["alpha_m", "alpha_fe"])
def test_alpha_makes_a_star_older_even_if_the_forest_does_not_use_it(model, column):
    stars = pd.DataFrame({"a": -0.5, "b": 0, "c": 0, column: [None, 99.99, 0, 0.3]})
    stars = stars.assign(teff=4700, logg=2.9, feh=-0.4)
    unknown, marker, solar, rich = estimate_masses(stars, model).log_age_p50
    assert unknown == marker == solar
    assert 10 ** (rich - solar) == pytest.approx(1.08, abs=0.03)
    assert set(estimate_masses(stars, model, alpha_strength=0).log_age_p50) == {solar}


def test_fitting_is_repeatable(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        fit_masses(toy(300), tmp_path / name, features=["a", "b"], trees=10, seed=seed)
    first, again, other = (load_mass_model(tmp_path / name).digest for name in "abc")
    assert first == again != other


def test_a_result_does_not_depend_on_the_other_stars():
    stars = pd.DataFrame(GIANT, range(7000)) * np.random.default_rng(0).normal(1, 0.04, (7000, 5))
    some = stars.sample(77, random_state=0)
    whole = estimate_masses(stars).loc[some.index, "status":]
    assert set(whole.status) == {"ok", "outside_training"}
    pd.testing.assert_frame_equal(estimate_masses(some).loc[:, "status":], whole, check_exact=True)


@given(st.integers(1, 4), st.integers(0, 1000))
def test_shap_values_average_over_every_order(count, seed):
    predictions = dict(enumerate(np.random.default_rng(seed).normal(size=(2**count, 1))))
    expected = np.zeros(count)
    orders = list(permutations(range(count)))
    for order in orders:
        masks = np.cumsum([0, *(1 << feature for feature in order)])
        expected[list(order)] += np.diff([predictions[mask][0] for mask in masks]) / len(orders)
    weights = shap_weights(list(predictions), count)
    np.testing.assert_allclose(weights @ np.concatenate(list(predictions.values())), expected)


@pytest.mark.parametrize("present", [(0, 1, 2), (0, 2)])
def test_shap_columns_are_those_of_a_plain_walk_in_every_order(model, present):
    stars, stored = toy(20, seed=3), load_mass_model(model)
    values, errors = stars[["a", "b", "c"]].to_numpy(), np.tile(stored.typical_errors, (20, 1))
    means = {0: stored.baseline}
    for subset, (trees, correction) in stored.predictors.items():
        seen = forest.Features(values, errors).only(subset)
        means[subset] = plain_mean(plain_walk(trees, *seen), seen.values, correction)
    expected, orders = np.zeros((20, 3)), list(permutations(present))
    for order in orders:
        masks = np.cumsum([0, *(1 << feature for feature in order)])
        for feature, before, after in zip(order, masks[:-1], masks[1:], strict=True):
            expected[:, feature] += (means[after] - means[before]) / len(orders)
    if 1 not in present:
        stars["b"] = expected[:, 1] = np.nan
    found = estimate_masses(stars, model)[["shap_a", "shap_b", "shap_c"]]
    np.testing.assert_allclose(found, expected, atol=2e-6)


def test_shap_values_add_up_and_find_what_matters(model):
    stars = toy(500, seed=2)
    stars.loc[:9, "b"] = np.nan
    found = estimate_masses(stars, model)
    total = found.shap_base + found[["shap_a", "shap_b", "shap_c"]].sum(axis=1)
    np.testing.assert_allclose(total, found.mass_mean, atol=1e-5, equal_nan=False)
    np.testing.assert_allclose(found.filter(like="shap_norm").abs().sum(axis=1), 1, atol=1e-5)
    assert found.shap_b[:10].isna().all()
    assert np.polyfit(stars.a, found.shap_a, 1)[0] == pytest.approx(0.5, abs=0.04)
    assert found.shap_c.abs().mean() < found.shap_b.abs().mean() / 3


def test_statuses_flags_and_kinds_of_the_bundled_model():
    changes = [
        {},
        {"c_n": None},
        {"feh": -9999},
        {"logg": 4.5, "teff": 5300},
        {"feh": -0.7, "logg": 2.3, "alpha_m": 0.325, "c_n": None},
        {"c_n": -0.45},
    ]
    found = estimate_masses(pd.DataFrame([GIANT | change for change in changes]))
    assert list(found.status) == ["ok", "ok", "missing_feature", "outside_training", "ok", "ok"]
    assert list(found.outside_training) == [False, False, False, True, True, False]
    assert found.kind[0] == "peak"
    assert found.loc[[2, 3], ["age_myr", "log_age_p50"]].isna().all(axis=None)
    assert 3000 < found.age_myr[0] < 8000
    assert found.age_myr[5] < found.age_myr[0]
    assert "APOGEE" in found.attrs["starclock.scale"]


def test_apogee_preset_on_a_simulated_table():
    columns = {
        "TEFF": 4700,
        "TEFF_ERR": 90,
        "LOGG": 2.7,
        "FE_H": -0.1,
        "ALPHA_M": 0.04,
        "N_FE": 0.25,
    }
    table = pd.DataFrame(
        {"APOGEE_ID": "2M1", **columns, "C_FE": [0, -9999.99, 0], "ASPCAPFLAG": [4, 4, 2**23 + 4]}
    )
    found = estimate_masses(Table.from_pandas(table), preset="apogee")
    expected = estimate_masses(pd.DataFrame([GIANT, GIANT | {"c_n": None}]).assign(e_teff=90))
    assert list(found["status"]) == ["ok", "ok", "bad_quality"]
    assert list(found["mass_p84"][:2]) == list(expected.mass_p84)


@pytest.mark.parametrize(
    ("table", "features", "scatter"),
    [
        ("apokasc3", "teff,logg_seis,feh,alpha_fe,c_n", 0.112),
        ("apokasc2_dr17", "teff,logg,feh,alpha_m,c_n", 0.205),
    ],
)
def test_real_seismic_stars(data, tmp_path, table, features, scatter):
    stars = pd.read_parquet(data / f"seismic/{table}.parquet")
    splits = (
        fit_masses(stars, tmp_path / "m", features=features.split(","), seed=seed)
        for seed in range(5)
    )
    scores = pd.DataFrame(splits).mean()
    assert scores["scatter"] <= scatter
    assert scores["in_68%_range"] == pytest.approx(0.68, abs=0.03)
    assert scores["in_95%_range"] == pytest.approx(0.95, abs=0.03)


def test_commands(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    toy(600).rename(columns={"mass": "M", "e_mass": "M_err"}).to_csv("known.csv", index=False)
    assert (
        main(
            ["fit-masses", "known.csv", "--label=M", "--features=a,b", "--trees=20", "-o", "model"]
        )
        == 0
    )
    assert main(["masses", "known.csv", "--model=model", "-o", "out.fits"]) == 0
    assert np.corrcoef(Table.read("out.fits")["mass_mode"], toy(600).mass)[0, 1] > 0.95
    for words, cause in [
        ("fit-masses known.csv --features=a,z --label=M -o other", "no column z"),
        ("fit-masses known.csv --features=a,b,c,d,e,f,g --shap -o other", "limited to 6"),
        ("fit-masses known.csv --features=a --label=M -o known.csv", "also an input"),
        ("masses known.csv -o out.csv", "no column teff"),
    ]:
        assert main(words.split()) == 1
        assert cause in caplog.messages[-1]
    Path("model").rename("model.npz")
    assert main(["ages", "known.csv", "--model=model.npz", "-o", "out.csv"]) == 1
    assert "is a mass model" in caplog.messages[-1]


def test_too_few_stars_are_refused(tmp_path):
    with pytest.raises(StarclockError, match="dropped as invalid_mass"):
        fit_masses(toy(300).assign(mass=-1), tmp_path / "m", features=["a"])


def test_the_kernels_import_with_only_the_libraries_of_a_gpu_node():
    """There every import is made at once, as Python 3.12 has no lazy ones."""
    script = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['sklearn', 'pydantic', 'astropy', 'snakemake']))\n"
        "sys.set_lazy_imports_filter(lambda importer, *_: not importer.startswith('starclock'))\n"
        "import mass_kernel\n"
        "print('starclock.clocks.mass.walk' in sys.modules)"
    )
    benchmarks = Path(__file__).parents[3] / "benchmarks"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=benchmarks) == b"True\n"
