"""Models and outputs of format version 1 open, and give the ages and masses that they gave."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from starclock.catalogues.parquet import read_parquet, read_provenance
from starclock.cli import main
from starclock.clocks.lithium.model import load_model
from starclock.clocks.lithium.training import build_model
from starclock.clocks.tabulated.model import SURFACES
from starclock.learning.weights import load_networks

STORED = Path(__file__).parent / "stored/version_1"
AGES = "ages dwarfs.csv --model lithium.npz --group-by cluster --bounds posterior"


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("ages", AGES + " -o {0}/ages.parquet"),
        ("groups", AGES + " -o {0}/ages.parquet --groups-out {0}/groups.parquet"),
        ("masses", "masses giants.csv --model mass.npz -o {0}/masses.parquet"),
    ],
    ids=["ages", "groups", "masses"],
)
def test_stored_models_give_the_stored_results(name, command, tmp_path, monkeypatch):
    monkeypatch.chdir(STORED)
    assert main(command.format(tmp_path).split()) == 0
    old, new = (folder / f"{name}.parquet" for folder in (STORED, tmp_path))
    expected = pd.read_parquet(old)
    assert expected.log_age_p50.count() > 0.9 * len(expected)
    found, same = pd.read_parquet(new), expected.columns.drop("p_coeval", errors="ignore")
    if name == "groups":  # which the model of lists bears on, and not only the stored one
        width = expected.log_age_p84 - expected.log_age_p16
        assert ((found.log_age_p50 - expected.log_age_p50).abs() < 0.15 * width).all()
        same = ["group", "status", "n_stars", "kind"]
    pd.testing.assert_frame_equal(found[same], expected[same], rtol=1e-4, atol=1e-4)
    assert set(pq.read_schema(old)) <= set(pq.read_schema(new))
    for key in ("model_digest", "format_version"):
        assert read_provenance(new)[key] == read_provenance(old)[key]


@pytest.mark.parametrize("name", ["ages", "groups", "masses"])
def test_stored_outputs_are_read_whole(name):
    table = pa.concat_tables(read_parquet(STORED / f"{name}.parquet"))
    assert table.to_pylist() == pq.read_table(STORED / f"{name}.parquet").to_pylist()
    assert table.field("age_myr").metadata[b"unit"] == b"Myr"


def test_stored_weights_give_the_stored_grid():
    ensemble, _ = load_networks(STORED / "network.npz", "lithium")
    built, stored = build_model(ensemble, draws=20, seed=0), load_model(STORED / "lithium.npz")
    pairs = [(getattr(built, name), getattr(stored, name)) for name in SURFACES]
    for found, expected in [*pairs, (built.extras[0].shifts, stored.extras[0].shifts)]:
        np.testing.assert_allclose(found[..., ::10, ::20], expected, atol=0.01, equal_nan=False)
