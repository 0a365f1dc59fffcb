from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from starclock import estimate_ages
from starclock.cli import main
from starclock.clocks.isochrone.clock import IsochroneClock
from starclock.clocks.lithium import analytic
from starclock.report.plots.diagrams import isochrone_figure

HOSTILE = ["../x", "$a_b^$", "<script>", "=1+1"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_groups_and_their_plots(survey):
    survey = survey.sort_values("age_myr")[100:180]
    survey.assign(cluster=np.repeat(HOSTILE, 20)).to_csv("in.csv", index=False)
    words = (
        "ages in.csv -o stars.parquet --group-by cluster --groups-out groups.fits --plots figures"
    )
    assert main([*words.split(), "--plot-format", "svg"]) == 0
    assert {path.name for path in Path().iterdir()} == {
        "in.csv",
        "stars.parquet",
        "groups.fits",
        "figures",
    }
    assert len(list(Path("figures").glob("group_*_isochrone.svg"))) == 4
    assert len(list(Path("figures").glob("group_*_posterior.svg"))) == 4
    assert pd.read_parquet("stars.parquet").p_coeval.mean() > 0.8


def test_stars_get_a_plot_each(survey):
    survey[:4].assign(
        id=["a", "a", "$a_b^$", "hot"], teff=[5000, 4000, 3500, 9000], liew=100
    ).to_csv("in.csv")
    assert main(["ages", "in.csv", "-o", "out.csv", "--plots", "figures"]) == 0
    assert len(list(Path("figures").glob("star_*.png"))) == 3
    assert main(["star", "--teff", "4000", "--liew", "30", "--limit", "--plot", "one.pdf"]) == 0
    assert Path("one.pdf").read_bytes().startswith(b"%PDF")


def test_isochrone_table():
    assert (
        main(
            [
                "isochrones",
                "--model",
                "analytic",
                "--ages",
                "20",
                "100",
                "-o",
                "iso.csv",
                "--plot",
                "iso.png",
            ]
        )
        == 0
    )
    table = pd.read_csv("iso.csv")
    assert len(table) == 2 * 351
    mean, scatter = analytic.mean_and_scatter(table.teff, np.log10(table.age_myr) + 6)
    np.testing.assert_allclose(table[["liew", "liew_scatter"]].T, [mean, scatter], atol=0.1)
    assert Path("iso.png").stat().st_size > 10_000


def test_age_grid_table():
    assert (
        main(
            [
                "age-grid",
                "-o",
                "grid.parquet",
                "--teff-step",
                "500",
                "--liew-step",
                "50",
                "--liew-err",
                "5",
            ]
        )
        == 0
    )
    grid = pd.read_parquet("grid.parquet")
    assert len(grid) == 8 * 18
    pd.testing.assert_frame_equal(
        estimate_ages(grid[["teff", "liew", "liew_err"]])[grid.columns], grid
    )


def test_a_refused_group_gets_its_plot(survey):
    survey.assign(cluster=np.repeat(["halo", "hot"], 150), feh=-2).eval(
        "teff = teff + 9000 * (cluster == 'hot')"
    ).to_csv("in.csv", index=False)
    assert main(["ages", "in.csv", "-o", "out.csv", "--group-by=cluster", "--plots=figures"]) == 0
    names = {path.name for path in Path("figures").glob("group_*")}
    assert names == {"group_halo_isochrone.png", "group_hot_isochrone.png"}


def test_a_limit_is_shown_as_a_limit(capsys):
    assert main(["star", "--teff", "4500", "--liew", "10", "--limit", "--plot", "one.svg"]) == 0
    assert "lower limit" in (words := capsys.readouterr().out)
    assert "median" not in words + Path("one.svg").read_text()


@pytest.mark.parametrize(("field", "label"), [("abs_kmag", "Absolute Ks (mag)"), ("logg", "log g")])
def test_isochrones_are_drawn_in_the_diagram_that_the_stars_have(field, label):
    stars = pd.DataFrame({"teff": [6000, 5000], field: [3.9, 3.5], "feh": -0.3, "p_coeval": 1.0})
    row = {"kind": "peak", "age_myr": 4000, "age_myr_lo": 3000, "age_myr_hi": 5000}
    clock = IsochroneClock()
    axes = isochrone_figure("a", row, stars, clock.model, clock.diagram).axes[0]
    assert (axes.get_ylabel(), axes.yaxis_inverted()) == (label, True)
    wanted = clock.model.sequence(np.log10(4e9), field, -0.3)
    np.testing.assert_allclose(axes.lines[0].get_data(), wanted[:2], rtol=1e-5)
