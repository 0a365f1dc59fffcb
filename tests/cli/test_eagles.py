"""The drop-in gives EAGLES's files, and none of its defects."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from starclock import estimate_ages
from starclock.cli import main
from starclock.clocks.lithium.model import analytic_model, load_model
from starclock.clocks.lithium.simulation import draw_stars

CHECK_CASE = "a 4200 450 40\nb 5500 180 25\nc 6000 130 15\n"


@pytest.fixture
def eagles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, *words, status=0):
        Path("in.dat").write_text(text)
        assert main(["eagles", "in.dat", "out", *words]) == status
        return pd.read_csv("out.csv", dtype={"ID": str}).set_index("ID")

    return run


def cluster_text(log_ages, teff_err=0):
    stars = draw_stars(
        analytic_model(), np.array(log_ages), np.random.default_rng(0), teff_err=teff_err
    )
    error = f" {teff_err}" if teff_err else ""
    return "".join(
        f"s{i} {s[0]:.0f}{error} {s[1]:.1f} {s[2]:.1f}\n"
        for i, s in enumerate(zip(*stars[:3], strict=True))
    )


def test_check_case(eagles, capsys):
    cluster = eagles(CHECK_CASE, "-c", "-s").loc["Cluster"]
    # EAGLES rounds to its grid, and its bounds are up to a step too wide.
    assert list(cluster) == pytest.approx([0, 0, 0, 7.272, 0.630, 0.135, -1, -1, 7.112], abs=0.0051)
    assert "chi-squared of fit =   0.46" in capsys.readouterr().out
    lines = Path("out.csv").read_text().splitlines()
    assert lines[0] == "ID,Teff,LiEW,eLiEW,lApk,siglo,sighi,limup,limlo,lMed"
    assert lines[1].startswith("a,4200,450,40,  7.20")
    posterior = np.loadtxt("out_pos.csv", delimiter=",")
    assert posterior.shape == (820, 2)
    assert (posterior[0, 0], posterior[:, 1].max()) == (6.0025, 1)
    assert posterior[0, 1] == pytest.approx(0.2210, abs=0.002)
    assert {path.name for path in Path().glob("*.pdf")} == {"out_prob.pdf", "out_iso.pdf"}


def test_five_columns_and_a_file_for_each_star(eagles):
    table = eagles(
        "5853498713190525696 5000 100 200 10\n00123 4000 0 20 5\n../x 5000 50 9 9\n",
        "-e",
        "--nage",
        "205",
    )
    assert list(table.index) == ["5853498713190525696", "00123", "../x"]
    assert list(table.columns[:2]) == ["Teff", "eTeff"]
    assert (table.lMed > 7).all()
    assert len(np.loadtxt("out_00123_pos.csv", delimiter=",")) == 205
    assert len(list(Path().glob("out_*_pos.csv"))) == 3


def test_a_bad_row_is_unset_and_named_and_the_rest_go_on(eagles, caplog):
    bad = [
        "nan 5000 nan 10",
        "hot 7000 50 5",
        "cold 2500 300 10",
        "neg 5000 100 -3",
        "far 5000 -190 2",
        "short 5000",
    ]
    table = eagles("\n".join(["ID Teff EW err", *bad, "TOI 451 5550 120 10", "lim 4500 <20 5"]))
    assert (table.iloc[:6, 3:] == -1).all(axis=None)
    assert all(f"{row.split()[0]} has no age" in caplog.text for row in bad)
    assert 10 ** (table.lApk["TOI 451"] - 6) == pytest.approx(198, rel=0.02)
    assert table.limlo["lim"] > 7.5


def test_failure_is_not_one_myr(eagles):
    assert eagles("a 5000 6000 100 10\nb 5000 80 100 10\nc 5000 80 100 10\n").lMed["a"] == -1
    assert eagles("TOI 451 5550 120 10\n").lApk["TOI 451"] == pytest.approx(8.297, abs=0.01)
    assert eagles("a 2500 300 10\n", status=1).lMed["a"] == -1
    assert eagles("a 4000 800 3\n", "--lagesmin", "9.5", status=1).lMed["a"] == -1


def test_commas_are_read(eagles):
    pd.testing.assert_frame_equal(eagles(CHECK_CASE.replace(" ", ",")), eagles(CHECK_CASE))


def test_unconstrained_has_only_a_median(eagles):
    assert list(eagles("a 6500 50 60\n").iloc[0, 3:8]) == [-1] * 5


def test_a_large_cluster_with_teff_errors_does_not_underflow(eagles):
    assert eagles(cluster_text([7.3] * 400, 100), "-c").lApk["Cluster"] == pytest.approx(
        7.3, abs=0.02
    )


@pytest.mark.parametrize("teff_err", [0, 50])
def test_clip_removes_interlopers_even_from_a_limit(eagles, capsys, teff_err):
    text = cluster_text([6.5] * 40, teff_err) + f"old 5000 {teff_err or ''} 0 5\n"
    cluster = eagles(text, "-c", "--clip", "3.5").loc["Cluster"]
    assert "1 clipped: old" in capsys.readouterr().out
    assert cluster.lMed < 7


def test_range_and_plateau_options_work(eagles):
    star = "a 3500 450 20\n"
    medians = {eagles(star, "--lapkmin", edge).lMed["a"] for edge in ("6.0", "6.699", "7.2")}
    assert len(medians) == 3
    assert eagles(star, "--lagesmax", "6.6").lMed["a"] == pytest.approx(6.3, abs=0.005)


@pytest.mark.parametrize("words", [["-p", "2"], ["--unknown"]])
def test_a_bad_flag_is_refused(eagles, words):
    with pytest.raises(SystemExit, match="2"):
        eagles(CHECK_CASE, *words)


def test_machine_uses_the_bundled_network(eagles):
    expected = estimate_ages(pd.DataFrame({"teff": [5500], "liew": 180, "liew_err": 25}))
    assert eagles(CHECK_CASE, "-m", "-p", "1", "-c").lMed["b"] == pytest.approx(
        expected.log_age_p50[0], abs=1e-3
    )
    assert len(np.loadtxt("out_pos.csv", delimiter=",")) == 821


def test_a_grid_in_the_published_layout_is_a_model(eagles):
    log_age, teff = (
        a.ravel()
        for a in np.meshgrid(np.linspace(6, 10.1, 206), np.arange(3000, 6591, 10), indexing="ij")
    )
    mean, scatter = analytic_model().predict(teff, log_age)
    columns = {"PRED_LIEW": mean, "PRED_DISP": 0.8 * scatter, "PRED_LIEW_STD": 0.6 * scatter}
    grid = pd.DataFrame({"TEFF": teff, "LOGAGE": log_age, **columns, "PRED_DISP_STD": 1})
    grid.to_csv("grid.csv")
    text = CHECK_CASE + "negative 4500 -60 10\n"
    np.testing.assert_allclose(
        eagles(text, "--model", "grid.csv").lMed, eagles(text).lMed, atol=0.005
    )
    grid[1:].to_csv("holed.csv")
    with pytest.raises(ValueError, match="not a full grid"):
        load_model("holed.csv")
