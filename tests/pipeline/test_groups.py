import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import reader_of
from mocks import simulated

from starclock import estimate_ages, estimate_group_ages
from starclock.catalogues.identifiers import first_listings
from starclock.catalogues.reader import Reader
from starclock.catalogues.sources import base
from starclock.catalogues.sources.memory import MemorySource
from starclock.cli import main
from starclock.clocks.lithium.clock import LithiumClock
from starclock.clocks.lithium.model import analytic_model
from starclock.inference import mixture
from starclock.inference.settings import GroupSettings
from starclock.pipeline import members
from starclock.pipeline.groups import date_groups
from starclock.pipeline.stars import with_p_coeval


def test_a_star_listed_twice_counts_once():
    table = simulated("analytic", 20, 8.0, groups=2).assign(id=lambda t: t.index % 20)
    doubled = pd.concat([table, table[5:30]], ignore_index=True)
    pd.testing.assert_frame_equal(estimate_group_ages(doubled), estimate_group_ages(table))
    stars = estimate_ages(doubled, group_by="group")
    assert list(stars.p_coeval[40:]) == list(stars.p_coeval[5:30])


@pytest.mark.parametrize("count", [0, 1, 300])
def test_ids_that_end_alike_or_are_short_are_told_apart(count):
    rng = np.random.default_rng(0)
    ids = rng.choice(["a", "b", "ab", "é", "x-12345678", "y-12345678", "12345678"], count + 3)
    group = np.sort(rng.integers(20, size=count))
    pairs = list(zip(ids[3:], group, strict=True))
    found = first_listings(pa.array(ids, pa.string())[3:], group)
    assert list(found) == list(map(pairs.index, pairs))


def test_each_of_very_many_shuffled_groups_gets_its_stars_and_their_notes(tmp_path):
    names = np.random.default_rng(0).integers(90_000, size=150_000)
    table = pa.table({"group": names, "teff": [5000.0] * len(names), "liew": [90.0] * len(names)})
    (stars,) = reader_of(MemorySource(table)).batches()
    batches = stars[:140_000], stars[140_000:]
    kept = members.Members(batches, ["source_row"], tmp_path / "kept", members.EVERY_GROUP)
    order = np.array(list(kept.census.numbers), int)
    assert list(order) == list(pd.unique(names))
    for numbers in kept.chunks():
        chunk = kept.read(numbers)
        rows = chunk.stars["source_row"].to_numpy()
        assert (names[rows] == order[numbers.start + chunk.group]).all()
        assert (np.diff(chunk.group * len(names) + rows) > 0).all()
        kept.note(chunk, np.column_stack([rows, -rows]))
    rows, notes = (np.concatenate(each, -1) for each in zip(*kept.noted(2), strict=True))
    assert (np.array([rows, notes[0], -notes[1]]) == np.arange(len(names))).all()


def test_the_command_reads_once_for_all_its_passes_and_gives_pythons_results(monkeypatch, tmp_path):
    table = simulated("analytic", 30, 7.8, 3, groups=4).assign(id=lambda t: t.index % 100)
    table.to_parquet(source := tmp_path / "in.parquet")
    expected = estimate_ages(table, group_by="group", repeats="mean").loc[:, "group":]
    passes, read = [], Reader.batches
    monkeypatch.setattr(Reader, "batches", lambda *a, **k: passes.append(1) or read(*a, **k))
    monkeypatch.setattr(base, "BATCH_ROWS", 47)
    options = ["--group-by=group", "--repeats=mean", f"--output={tmp_path / 'out.parquet'}"]
    assert main(["ages", str(source), *options]) == 0
    found = pd.read_parquet(tmp_path / "out.parquet").loc[:, "group":]
    pd.testing.assert_frame_equal(found, expected, check_exact=True)
    assert len(passes) == 1
    assert len(list(tmp_path.iterdir())) == 2


def test_results_do_not_depend_on_batches(monkeypatch):
    table = simulated("analytic", 30, 7.8, 3, groups=12, detection_limit=30).sample(
        frac=1, random_state=0
    )
    expected = estimate_group_ages(table), estimate_ages(table, group_by="group")
    monkeypatch.setattr(base, "BATCH_ROWS", 47)
    pd.testing.assert_frame_equal(estimate_group_ages(table), expected[0], check_exact=True)
    monkeypatch.setattr(mixture, "_MAX_KEPT_STARS", 0)
    monkeypatch.setattr(members, "STARS_AT_ONCE", 100)
    monkeypatch.setattr(members, "_GROUPS_AT_ONCE", 5)
    pd.testing.assert_frame_equal(estimate_ages(table, group_by="group"), expected[1], atol=1e-4)


@pytest.mark.parametrize("method", ["mixture", "product"])
def test_groups_without_usable_stars_and_stars_without_a_group(method):
    table = pa.table(
        {
            "cluster": ["hot", None, "fine", "", "unlikely", "NULL"],
            "teff": [9000, 5000, 5000, 5000, 5000, 5000],
            "liew": [200.0] * 6,
            "p_member": [1, 1, None, 1, 0, 1],
        }
    )
    groups = estimate_group_ages(table, "cluster", group_method=method).to_pydict()
    assert groups["group"] == ["hot", "fine", "unlikely"]
    assert groups["status"] == ["no_usable_stars", "ok", "no_usable_stars"]
    assert [posterior is None for posterior in groups["posterior"]] == [True, False, True]
    stars = estimate_ages(table, group_by="cluster", group_method=method)
    assert stars["p_coeval"].is_valid().to_pylist() == [False, False, True, False, False, False]
    assert len(estimate_group_ages(table[:0], "cluster", group_method=method)) == 0
    assert len(estimate_group_ages(table[:1], "cluster", group_method=method)) == 1


@pytest.mark.parametrize("parts", [2, 5, 40])
def test_sharing_the_groups_among_jobs_changes_nothing(monkeypatch, tmp_path, parts):
    monkeypatch.setattr(members, "STARS_AT_ONCE", 100)
    monkeypatch.setattr(members, "_GROUPS_AT_ONCE", 10)
    monkeypatch.setattr(base, "BATCH_ROWS", 130)
    table = simulated("analytic", 30, 7.8, 3, groups=20).sample(frac=1, random_state=0)
    batches = list(reader_of(MemorySource(table)).batches())
    clock, paths = (
        LithiumClock(model=analytic_model()),
        [tmp_path / str(part) for part in range(parts)],
    )
    shared = pa.concat_tables(
        groups
        for part, path in enumerate(paths)
        for groups in date_groups(
            batches, clock, GroupSettings(), path, members.share_of_groups(batches, part, parts)
        )
    )
    whole = estimate_group_ages(table, model="analytic")
    assert shared["group"].to_pylist() == list(whole.group)
    assert shared["log_age_p50"].to_pylist() == list(whole.log_age_p50)
    later = pa.concat_tables(with_p_coeval(batches[1:], paths, first_row=130))
    expected = estimate_ages(table, model="analytic", group_by="group").p_coeval[130:]
    assert later["p_coeval"].to_pylist() == list(expected)
