"""What reruns and what is cleared away, without Snakemake. A job reruns when its text changes."""

import os
import shutil
from pathlib import Path

import pytest

from starclock import StarclockError
from starclock.clocks.lithium.model import analytic_model
from starclock.support import files, installation
from starclock.support.archive import save_arrays
from starclock.support.files import find_files
from starclock.support.folders import refill, while_updating
from starclock.workflow import run_state, versions
from starclock.workflow.damage import damaged
from starclock.workflow.ledger import Ledger
from starclock.workflow.plan import Plan

SPARE = {"simulations": {"spare": {"rows": 1}}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run_state, "_in_use", {})
    yield
    files.RUN_OUTPUTS.clear()


def write(path, text="made"):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def edit(path, old, new):
    """In place, keeping the size and the time."""
    before = os.stat(path)
    Path(path).write_bytes(Path(path).read_bytes().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def plan_of(**keys):
    return Plan({"catalogues": {"s": keys}}, "results/simulated/{name}.parquet", SPARE)


def jobs(**keys):
    plan = plan_of(**keys).catalogues["s"]
    found = {"merge": plan.merge_job("ages"), "gather": plan.gather_job("ages")}
    for shard, (piece,) in plan.shards.items():
        found[f"ingest {piece.name}"] = plan.ingest_job("ages", shard)
        found[f"date {piece.name}"] = plan.date_job("ages", shard)
    return found | {"groups": plan.groups_job("0")}


def changed(before, after):
    return {name for name in after if after[name] != before[name]}


@pytest.fixture
def keys():
    for name in "ab":
        write(f"{name}.csv", f"id,teff,liew,liew_err\n{name},5357,225,7\n")
    return {"path": ["a.csv", "b.csv"], "model": "analytic", "repeats": "first"}


def test_a_table_that_is_read_once_is_dated_with_no_ingest_job(keys):
    del keys["repeats"]
    assert plan_of(**keys).catalogues["s"].is_direct
    assert not plan_of(**keys, prior="population").catalogues["s"].is_direct
    before = jobs(**keys)
    edit("a.csv", b"225", b"125")
    assert changed(before, jobs(**keys)) == {"ingest a.csv", "date a.csv"}


def test_contents_decide_and_not_times(keys):
    before = jobs(**keys)
    os.replace(shutil.copyfile("a.csv", "copy"), "a.csv")
    assert jobs(**keys) == before
    edit("a.csv", b"225", b"125")
    assert changed(before, jobs(**keys)) == {"ingest a.csv"}


def test_a_file_is_hashed_once_and_a_very_large_one_never(keys, monkeypatch):
    first = versions.version(Path("a.csv"))
    monkeypatch.setattr(versions, "file_digest", pytest.fail)
    assert versions.version(Path("a.csv")) == first
    monkeypatch.setattr(versions, "MAX_HASHED_BYTES", 10)
    before = jobs(**keys)
    edit("b.csv", b"225", b"125")
    assert changed(before, jobs(**keys)) == {"ingest b.csv"}


@pytest.mark.parametrize(
    ("rows", "clocks", "is_sampled"),
    [(2 * 10**6, "all", True), (2 * 10**6 - 1, "all", False), (10**7, "lithium", False)],
)
def test_only_a_large_catalogue_with_isochrones_may_be_sampled(rows, clocks, is_sampled):
    catalogue = {"path": "big.parquet", "clocks": clocks, "prior": "population"}
    config = {
        "catalogues": {"s": catalogue},
        "simulations": {"big": {"rows": rows, "clocks": "all"}},
    }
    assert Plan(config, "{name}.parquet", SPARE).catalogues["s"].may_be_sampled == is_sampled


def test_sound_working_files_of_each_kind_are_not_taken_for_damaged():
    save_arrays(census := Path("census.npz"), "census", {}, {"a": range(1000)})
    paths = [census, write("usable.txt", "12\n")]
    assert damaged(paths, "none.json") == []
    for path in paths:
        path.write_bytes(path.read_bytes()[:-20])
    assert damaged(paths, "none.json") == list(map(str, paths))


def test_another_order_reruns_only_what_spans_the_files(keys):
    del keys["repeats"]
    after = jobs(**keys | {"path": ["b.csv", "a.csv"]})
    assert changed(jobs(**keys), after) == {"merge", "groups", "gather"}


@pytest.mark.parametrize("path", ["more.csv", "preset.yaml"])
def test_a_joined_table_and_a_preset_are_inputs(keys, path):
    write("more.csv", "id,logg\na,4.5\n")
    write("preset.yaml", "null_values: [4.5]")
    keys |= {"join": [{"path": "more.*"}], "preset": "preset.yaml"}
    before = jobs(**keys)
    edit(path, b"4.5", b"2.5")
    assert changed(before, jobs(**keys)) >= {"ingest a.csv", "ingest b.csv"}


def test_a_model_file_reruns_only_the_dating(keys):
    shutil.copyfile(installation.MODELS / "ann/model.npz", "mine.npz")
    before = jobs(**keys | {"model": "mine.npz"})
    analytic_model().save(Path("mine.npz"))
    after = jobs(**keys | {"model": "mine.npz"})
    assert changed(before, after) == {"date a.csv", "date b.csv", "groups"}


def test_a_job_refuses_a_file_that_changed_after_planning(keys):
    plan = plan_of(**keys).catalogues["s"]
    rows = plan._rows_of("ages", next(iter(plan.shards)))
    edit("a.csv", b"225", b"125")
    with pytest.raises(StarclockError, match=r"a\.csv changed during the run"):
        list(rows.batches([], 0))


def test_a_folder_changes_with_its_parts_only():
    def state():
        return versions.version(Path("t")), files.stamp(Path("t")), files.file_digest(Path("t"))

    part, seen = write("t/x=1/a.parquet", "1"), []
    seen.append(state())
    for name in ("_SUCCESS", ".a.parquet", "_temporary/a.parquet"):
        write(f"t/{name}")
    assert state() == seen[0]
    edit(part, b"1", b"2")
    seen.append(state())
    write("t/b.parquet")
    seen.append(state())
    part.unlink()
    assert [len(set(each)) for each in zip(*seen, state(), strict=True)] == [4, 4, 4]


@pytest.fixture
def made():
    """The results of a run of a.yaml: a catalogue with a dataset and an export, and a model."""
    ledger = Ledger("results", "a.yaml")
    ledger.plan("s", ["results/s/ages", "results/s/ages.csv"], ["results/s/shards/0/ages.parquet"])
    ledger.plan("m", ["results/models/m/model.npz", "results/models/m/history.csv"])
    ledger.begin([])
    with refill(Path("results/s/ages")) as fresh:
        write(fresh / "part.parquet")
    for path in ledger.planned():
        Path(path).exists() or write(path)


def visible():
    found = (path for path in Path("results").rglob("[!._]*") if path.is_file())
    return {str(path.relative_to("results")) for path in found if ".outdated" not in path.parts}


@pytest.mark.parametrize("was_killed", [False, True])
def test_what_is_dropped_is_moved_and_a_users_files_stay(made, was_killed):
    write("results/s/ages/mine.parquet")
    write("results/s/shards/0/notes.txt")
    if was_killed:
        Path("results/s/ages").rename(while_updating(Path("results/s/ages")))
    moved = Ledger("results", "a.yaml").begin([])
    assert visible() == {"s/ages/mine.parquet", "s/shards/0/notes.txt"}
    assert (moved[Path("results/s/ages")] / "part.parquet").read_text() == "made"
    assert moved[Path("results/models/m/model.npz")].read_text() == "made"
    assert not Path("results/models").exists()


def test_another_config_outdates_only_the_entries_that_it_has(made):
    before, ledger = visible(), Ledger("results", "b.yaml")
    ledger.plan("s", ["results/s/ages"], ["results/s/shards/0/ages.parquet"])
    ledger.begin([])
    assert before - visible() == {"s/ages.csv"}


def test_a_dropped_result_stays_while_it_is_an_input(made):
    Ledger("results", "a.yaml").begin([Path("results/models/m/model.npz").absolute()])
    assert visible() == {"models/m/model.npz", "models/m/history.csv"}


def test_a_run_starts_by_removing_scratch(made):
    left = [write("results/s/shards/0/.starclock-x1/a"), write("results/s/.partial-12-ages.csv")]
    ledger = Ledger("results", "b.yaml")
    with files.atomic(Path("results/s/live")) as live:
        write(live)
        ledger.begin([])
    assert [path.exists() for path in left] == [False, False]
    assert "s/live" in visible()


def test_globs_pass_over_results_unless_they_start_among_them(made):
    mine = [write("data/in.csv"), write("results/mine.csv")]
    Path("link").symlink_to("results")
    assert find_files("[dr]*/**/*.csv") == mine
    assert find_files(f"{Path.cwd()}/link/**/*.csv") == [Path.cwd() / "link/mine.csv"]
    assert find_files("results/s/ages/*.parquet") == [Path("results/s/ages/part.parquet")]
    with pytest.raises(StarclockError, match="but the workflow's own results"):
        find_files("**/*.parquet")


@pytest.mark.parametrize("table", ["results/s/ages/part.parquet", "results/s", "."])
def test_a_runs_own_result_is_not_its_input(made, table):
    ledger = Ledger("results", "a.yaml")
    ledger.plan("s", ["results/s/ages"])
    with pytest.raises(StarclockError, match=r"a result of this run|holds results"):
        ledger.refuse_own([Path(table)])
