import shutil
from pathlib import Path

import pytest

from starclock import StarclockError
from starclock.support.folders import MANIFEST, is_whole, refill


def fill(folder, **texts):
    with refill(folder) as fresh:
        for name, text in texts.items():
            (fresh / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {str(path.relative_to(folder)): path.read_text() for path in files}


@pytest.fixture
def folder(tmp_path):
    fill(tmp_path / "out", a="old", b="old")
    (tmp_path / "out/mine").mkdir()
    (tmp_path / "out/mine/a").write_text("mine")
    return tmp_path / "out"


def test_only_what_was_written_is_replaced(folder, caplog):
    fill(folder, a="new", c="new")
    assert contents(folder) == {"a": "new", "c": "new", "mine/a": "mine"}
    assert caplog.messages == [f"{folder} also holds files that are not this run's: mine"]
    assert list(folder.parent.iterdir()) == [folder]
    assert is_whole(folder)
    (folder / "c").unlink()
    assert not is_whole(folder)


def test_a_users_file_of_a_wanted_name_stops_it(folder):
    (folder / "c").write_text("mine")
    before = contents(folder)
    with pytest.raises(StarclockError, match="c is not from an earlier run"):
        fill(folder, a="new", c="new")
    assert contents(folder) == before


def test_a_file_that_a_user_changed_is_kept(folder):
    (folder / "a").write_text("edited")
    fill(folder, a="new")
    assert sorted(contents(folder).values()) == ["edited", "mine", "new"]


def test_a_linked_folder_stays_linked(folder):
    (link := folder.with_name("link")).symlink_to(folder)
    fill(link, a="new")
    assert link.is_symlink()
    assert contents(folder) == {"a": "new", "mine/a": "mine"}


def test_a_folder_that_snakemake_made_for_an_earlier_release_is_taken_over(folder):
    (folder / MANIFEST).rename(folder / ".snakemake_timestamp")
    fill(folder, a="new")
    assert (contents(folder)["a"], contents(folder)["mine/a"]) == ("new", "mine")


@pytest.mark.parametrize("steps", range(6))
def test_a_kill_at_any_step_shows_no_mix_and_loses_nothing(folder, monkeypatch, steps):
    before, left = contents(folder), iter(range(steps))

    def mortal(action):
        def step(*arguments, **keywords):
            if next(left, None) is None:
                raise KeyboardInterrupt
            return action(*arguments, **keywords)

        return step

    with monkeypatch.context() as patch:
        for owner, name in [(Path, "rename"), (Path, "unlink"), (shutil, "move")]:
            patch.setattr(owner, name, mortal(getattr(owner, name)))
        with pytest.raises(KeyboardInterrupt):
            fill(folder, a="new", c="new")
    assert not folder.exists() or contents(folder) == before
    fill(folder, a="newer")
    assert contents(folder) == {"a": "newer", "mine/a": "mine"}
