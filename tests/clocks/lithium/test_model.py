from dataclasses import replace

import numpy as np
import pytest

from starclock import StarclockError
from starclock.clocks.lithium import analytic
from starclock.clocks.lithium.model import analytic_model, load_model
from starclock.clocks.tabulated.model import SURFACES
from starclock.support.archive import load_arrays, save_arrays


@pytest.mark.parametrize(
    ("teff", "log_age", "mean", "scatter"),
    [
        (3000, 7.0, 566.9605, 54.5522),
        (3342, 7.131, 291.3683, 213.5842),
        (4000, 7.5, 216.3881, 92.3908),
        (5000, 8.0, 162.4230, 78.0647),
        (5800, 9.0, 55.0914, 22.8607),
        (6500, 6.0, 83.6053, 86.1022),
    ],
)
def test_analytic_formula_gives_eagles_values(teff, log_age, mean, scatter):
    assert analytic.mean_and_scatter(teff, log_age) == pytest.approx((mean, scatter), abs=1e-3)


def test_analytic_grid_keeps_the_jumps_in_scatter():
    teff = np.array([4199, 4200, 4201, 4205, 5195, 5199, 5200, 5201.0])
    expected = analytic.mean_and_scatter(teff, 8.0)[1]
    np.testing.assert_allclose(analytic_model().predict(teff, 8.0)[1], expected, rtol=1e-3)


def test_bundled_network_says_how_it_was_made():
    model = load_model("ann")
    assert model.mean.shape == (371, 821)
    assert model.provenance["draws"] == 2000
    assert "anchored to the analytic model" in model.provenance["anchor"]
    assert "Soderblom" in model.provenance["credit"]


def test_a_saved_model_comes_back_whole(tmp_path):
    model = replace(load_model("ann"), systematic=((6.0, 0.2), (9.0, 0.1)), feh_range=(-1.0, 0.5))
    model.save(tmp_path / "model.npz")
    again = load_model(tmp_path)
    assert (again.systematic, again.feh_range) == (model.systematic, model.feh_range)
    assert again.digest == model.digest != load_model("ann").digest
    for name in SURFACES:
        np.testing.assert_array_equal(getattr(again, name), getattr(model, name))


def test_damaged_and_future_models_are_refused(tmp_path):
    load_model("ann").save(tmp_path / "good.npz")
    header, arrays = load_arrays(tmp_path / "good.npz", "lithium")
    save_arrays(tmp_path / "future.npz", "lithium", header | {"format_version": 99}, arrays)
    save_arrays(tmp_path / "changed.npz", "lithium", header, arrays | {"mean": arrays["mean"] + 1})
    (tmp_path / "cut.npz").write_bytes((tmp_path / "good.npz").read_bytes()[:5000])
    causes = {"future": "upgrade", "changed": "digest", "cut": "damaged", "absent": "no model"}
    for name, cause in causes.items():
        with pytest.raises(StarclockError, match=cause):
            load_model(tmp_path / f"{name}.npz")
