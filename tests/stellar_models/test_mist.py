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
    (rows,) = read_mist(data / "isochrones/official_feh_m1.35_12gyr.iso.cmd").blocks
    official = Isochrones.of(rows).for_masses()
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


def write_isochrones(path, feh=0, alpha=0, spin=0.4, version="1.2", first_age=9):
    """Ten simulated isochrones of one point each."""
    lines = [f"# MIST version number  = {version}", "#  Yinit Zinit [Fe/H] [a/Fe] v/vcrit"]
    lines += [f"# 0.27 0.01 {feh} {alpha} {spin}"]
    for log_age in first_age + np.arange(10) / 20:
        lines += ["# number of EEPs, cols = 1 7", "# 1 2 3 4 5 6 7"]
        lines += ["# EEP log10_isochrone_age_yr initial_mass star_mass log_Teff log_g log_L"]
        lines += [f"202 {log_age} 1 1 3.7 4.4 0"]
    path.write_text("\n".join(lines))


@pytest.mark.parametrize(
    ("name", "other", "cause"),
    [
        ("b.iso", {"spin": 0}, r"differ in v/vcrit \(0.4 and 0.0\)"),
        ("b.iso", {"alpha": 0.2}, r"differ in \[a/Fe\]"),
        ("b.iso", {"version": "2.5"}, r"differ in version \(1.2 and 2.5\)"),
        ("b.iso.cmd", {}, "differ in type"),
        ("b.iso", {"feh": 0}, r"both hold \[Fe/H\] 0 at log age 9;"),
    ],
)
def test_files_of_different_kinds_are_refused(tmp_path, name, other, cause):
    write_isochrones(tmp_path / "a.iso")
    write_isochrones(tmp_path / name, **{"feh": 0.25} | other)
    with pytest.raises(StarclockError, match=f"a.iso and .*{name} {cause}"):
        load_isochrones(f"{tmp_path}/*")


def test_the_ages_of_one_metallicity_may_be_in_several_files(tmp_path):
    write_isochrones(tmp_path / "a.iso")
    write_isochrones(tmp_path / "b.iso", first_age=9.5)
    assert load_isochrones(f"{tmp_path}/*").values.shape[:2] == (1, 20)


def test_the_imf_is_kroupas():
    edges = np.array([0.2, 0.2001, 0.4, 0.4001, 0.4999, 0.5, 0.5001, 1, 1.0001, 2, 2.0001])
    low, middle, below, above, one, two = number_of_stars(edges)[[0, 2, 4, 5, 7, 9]]
    assert np.log2([low / middle, one / two, below / above]) == pytest.approx(
        [1.3, 2.3, 0], abs=0.002
    )
