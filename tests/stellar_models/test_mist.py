import numpy as np
import pytest

from starclock import StarclockError
from starclock.stellar_models.mist import (
    EEPS,
    Isochrones,
    load_isochrones,
    number_of_stars,
    read_mist,
)


def test_the_bundled_grid_matches_an_official_file(data):
    (rows,) = read_mist(data / "isochrones/official_feh_m1.35_12gyr.iso.cmd")
    official = Isochrones.of(rows)
    ours = load_isochrones().at(official.feh, official.log_age)[0]
    both = ~np.isnan(ours + official.values[0, 0]).any(1)
    assert both.sum() > 150
    np.testing.assert_allclose(ours[both], official.values[0, 0][both], atol=2e-4)


def test_files_in_the_official_layout_are_read(tmp_path):
    grid = load_isochrones()
    names = "# EEP log10_isochrone_age_yr initial_mass star_mass log_Teff log_g log_L"
    for i in (7, 8):
        lines = ["#  Yinit Zinit [Fe/H] [a/Fe] v/vcrit", f"# 0.27 0.01 {grid.feh[i]} 0 0.4"]
        for log_age, values in zip(grid.log_age, grid.values[i], strict=True):
            rows = [
                f"{e} {log_age} {' '.join(map(str, v))}"
                for e, v in zip(EEPS, values, strict=True)
                if v[0] > 0
            ]
            lines += [
                f"# number of EEPs, cols = {len(rows)} 7",
                "# 1 2 3 4 5 6 7",
                names,
                *rows,
                "",
            ]
        (tmp_path / f"{i}.iso").write_text("\n".join(lines))
    np.testing.assert_array_equal(load_isochrones(f"{tmp_path}/*.iso").values, grid.values[7:9])
    (tmp_path / "cut.iso").write_text("\n".join(lines[:-9]))
    with pytest.raises(StarclockError, match="cut short"):
        load_isochrones(f"{tmp_path}/cut.iso")


def test_the_imf_is_kroupas():
    edges = np.array([0.2, 0.2001, 0.4, 0.4001, 0.4999, 0.5, 0.5001, 1, 1.0001, 2, 2.0001])
    low, middle, below, above, one, two = number_of_stars(edges)[[0, 2, 4, 5, 7, 9]]
    assert np.log2([low / middle, one / two, below / above]) == pytest.approx(
        [1.3, 2.3, 0], abs=0.002
    )
