"""Which stars a mass model refuses."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mocks import GIANT, toy

from starclock import StarclockError, estimate_masses, fit_masses
from starclock.clocks.mass.mixture import region_around
from starclock.clocks.mass.model import load_mass_model
from starclock.support.archive import load_arrays, save_arrays

VERSION_1 = Path(__file__).parents[2] / "stored/version_1/mass.npz"


def region_of(stars):
    trained, checks = np.split(stars, [len(stars) * 7 // 9])
    return region_around(trained, checks, np.quantile(trained, [0, 1], axis=0))


def ring(count, rng):
    angle, radius = rng.uniform(0, 2 * np.pi, count), rng.normal(1, 0.03, count)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def twins(count, rng):
    return rng.normal(size=(count, 1)) * [1, 1, 3]


def flagged(count, rng):
    flag = rng.integers(2, size=count)
    return np.column_stack([flag, rng.normal(8 * flag), np.full(count, 0.3)])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("draw", "strangers"),
    [
        (ring, [[0, 0], [0.95, 0.95], [0.3, -0.2]]),
        (twins, [[1, -1, 0], [0.5, 0.5, -1.5]]),
        (flagged, [[0, 8, 0.3], [1, 0, 0.3], [0.5, 4, 0.3], [0, 0, 0.31]]),
    ],
)
def test_like_stars_are_held_and_unlike_ones_are_not_in_any_units(draw, strangers, seed):
    rng = np.random.default_rng(seed)
    unit = 10 ** rng.uniform(-4, 4, len(strangers[0]))
    region = region_of(draw(1000, rng) * unit)
    assert region.holds(draw(2000, rng) * unit).mean() > 0.97
    assert not region.holds(strangers * unit).any()


@pytest.mark.parametrize(("count", "width"), [(100, 1), (100, 20), (1000, 4)])
def test_few_stars_many_features_and_long_tails_are_mostly_held(count, width):
    rng = np.random.default_rng(width)
    stars = rng.standard_t(4, (count + 2000, width)) @ rng.normal(size=(width, width))
    assert region_of(stars[:count]).holds(stars[count:]).mean() > 0.75 + 0.2 * (count > 100)


def test_a_star_is_judged_by_the_values_that_it_has():
    region = region_of(twins(500, np.random.default_rng(0)))
    stars = np.array([[1, -1, np.nan], [1, np.nan, 3], [np.nan, -1, np.nan], [np.nan, 9, np.nan]])
    assert list(region.holds(stars)) == [False, True, True, False]


def test_a_refused_star_has_no_number(tmp_path):
    known = toy(600).assign(**{k: GIANT[k] for k in ("teff", "logg", "feh")}, c=lambda t: t.b)
    options = {"optional_features": ["c"], "shap": True, "trees": 10, "shap_trees": 10}
    fit_masses(known, tmp_path / "m", features=["b", "c"], **options)
    stars = pd.DataFrame(GIANT | {"b": 0.5, "c": [0.5, -0.5, None]})
    found = estimate_masses(stars, tmp_path / "m")
    assert list(found.status) == ["ok", "outside_training", "ok"]
    assert list(found.outside_training) == [False, True, False]
    numbers = found.filter(regex="^(mass_|age_|log_age|shap_|kind)")
    assert numbers.loc[0].notna().all()
    assert numbers.loc[1].isna().all()


def test_a_forest_of_abundances_gives_no_dwarf_the_mass_of_a_giant(tmp_path, caplog):
    rng = np.random.default_rng(0)
    known = toy(600).assign(teff=rng.normal(4700, 150, 600), logg=rng.normal(2.6, 0.3, 600))
    fit_masses(known, tmp_path / "m", features=["a"], trees=10)
    stars = pd.DataFrame({"a": 0, "teff": [4700, 4700, 5772, None], "logg": [2.6, 4.6, None, None]})
    found = estimate_masses(stars, tmp_path / "m")
    assert list(found.status) == ["ok", "outside_training", "outside_training", "ok"]
    assert "dwarfs" not in caplog.text
    fit_masses(known.drop(columns="logg"), tmp_path / "blind", features=["a"], trees=10)
    assert "cannot tell dwarfs from giants" in caplog.text


def test_a_model_of_format_1_refuses_by_its_trees(tmp_path):
    rng = np.random.default_rng(0)
    x, y = ring(2000, rng).T
    known = pd.DataFrame({"x": x, "y": x + y / 5, "flag": rng.integers(2, size=2000)})
    known["mass"] = rng.normal(1.5 + 0.2 * x + 0.2 * y + 0.1 * known.flag, 0.05)
    fit_masses(known, tmp_path / "new", features=["x", "y", "flag"], trees=10)
    replace(load_mass_model(tmp_path / "new"), stored_regions={}).save(tmp_path / "old")
    new, old = (estimate_masses(known, tmp_path / name) for name in ("new", "old"))
    assert (old.mass_mode == new.mass_mode).mean() > 0.98
    strangers = pd.DataFrame({"x": [0.9, 3], "y": [-0.9, 3], "flag": 0})
    assert set(estimate_masses(strangers, tmp_path / "old").status) == {"outside_training"}


def test_a_model_of_format_1_is_kept_whole(tmp_path):
    model, (header, arrays) = load_mass_model(VERSION_1), load_arrays(VERSION_1, "mass")
    model.save(tmp_path / "again.npz")
    again, same = load_arrays(tmp_path / "again.npz", "mass")
    assert (model.digest, again) == (header["digest"], header)
    np.testing.assert_equal(same, arrays)
    sun = pd.DataFrame({"teff": [5772], "logg": 4.44, "feh": 0})
    assert estimate_masses(sun, VERSION_1).status[0] == "outside_training"


def test_a_new_model_has_format_2_and_its_digest_covers_the_regions(tmp_path):
    load_mass_model("giants").save(path := tmp_path / "m.npz")
    header, arrays = load_arrays(path, "mass")
    assert header["format_version"] == 2
    save_arrays(path, "mass", header, arrays | {"15_box": 2 * arrays["15_box"]})
    with pytest.raises(StarclockError, match="damaged"):
        load_mass_model(path)
    save_arrays(path, "forest", {}, {})
    with np.load(path) as other:
        assert json.loads(str(other["header"]))["format_version"] == 1
