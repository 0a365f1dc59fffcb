from importlib import import_module

import pytest

from starclock.support.startup import cache_folder, kept, missing


def test_what_is_kept_is_made_again_only_if_damaged_or_never_stored(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert kept("a/b", lambda: b"first") == kept("a/b", pytest.fail) == b"first"
    (path := cache_folder() / "a/b").write_bytes(path.read_bytes()[:-1])
    assert kept("a/b", lambda: b"second") == b"second"
    assert kept("a/b/c", lambda: b"third") == b"third"


def test_a_package_is_missing_only_for_a_while(monkeypatch, tmp_path):
    (tmp_path / "spared.py").write_text("value = 3")
    monkeypatch.syspath_prepend(tmp_path)
    with missing("spared"), pytest.raises(ModuleNotFoundError):
        import_module("spared")
    assert import_module("spared").value == 3
