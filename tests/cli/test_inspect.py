import pandas as pd
import pytest
import yaml
from astropy.io import votable
from astropy.table import Table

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


def test_inspect_shows_every_table_of_a_votable(capsys):
    document = votable.from_table(Table({"teff": [5357], "liew": [225]}))
    document.resources.extend(votable.from_table(Table({"distance": [136.0]})).resources)
    document.get_first_table().name = "members"
    document.to_xml("stars.vot")
    assert main(["inspect", "stars.vot"]) == 0
    assert capsys.readouterr().out.splitlines()[1:3] == [
        "  VOTable members: 1 rows, 2 columns",
        "  VOTable 2: 1 rows, 1 columns (not read: distance)",
    ]


def test_inspect_takes_an_encoding_and_puts_it_in_the_config(tmp_path, capsys):
    (tmp_path / "stars.csv").write_text("teff,liew (mÅ)\n5357,225\n", "utf-16")
    assert main(["inspect", "stars.csv", "--encoding", "utf-16"]) == 0
    printed = capsys.readouterr().out
    assert "liew (mÅ) [mÅ]" in printed
    assert "encoding: utf-16" in printed
