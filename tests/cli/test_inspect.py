import pandas as pd
import pytest
import yaml

from starclock.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "ges_idr4_first_1000.csv",
        "Randich_2018_Gaia-ESO_7_clusters.fits",
        "Randich_2018_ngc2547_vizier.tsv",
        "Berger_2018_table1.fits",
        "pleiades_lithium_vizier.tsv",
    ],
)
def test_inspect_prints_a_config_that_works(data, capsys, name):
    assert main(["inspect", str(data / "catalogues" / name)]) == 0
    printed = capsys.readouterr().out
    assert "needs a change" not in printed
    (config,) = yaml.safe_load(printed.split("# config.yaml")[1])["catalogues"].values()
    words = [f"--column={field}={column}" for field, column in config.get("columns", {}).items()]
    words += ["--preset", config["preset"]] if "preset" in config else []
    assert ("preset" in config) == name.lower().startswith(("ges", "randich"))
    assert main(["ages", config["path"], "-o", "out.parquet", *words]) == 0
    assert (pd.read_parquet("out.parquet").status == "ok").sum() > 50


def test_inspect_names_a_wrong_unit(data, capsys):
    main(["inspect", str(data / "catalogues/Bouvier_2016_NGC2264.txt")])
    assert "EWLi cannot be in 0.1nm" in capsys.readouterr().out
