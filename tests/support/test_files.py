from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from starclock import StarclockError
from starclock.support.files import file_stem, find_files, refuse_overwrite


@given(st.text(), st.text())
def test_file_names_are_safe_and_distinct(first, second):
    stem = file_stem(first)
    assert Path("a" + stem).name == "a" + stem
    assert stem.isascii()
    assert len(stem) < 100
    assert (stem == file_stem(second)) == (first == second)


@pytest.fixture
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.parquet", "b.parquet/x=1/0.parquet", "old/0.parquet", "none/_0.parquet"):
        Path("data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("data", name).touch()


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("data/old", ["old"]),
        ("data/*", ["a.parquet", "b.parquet"]),
        ("data/[bno]*", ["b.parquet", "old"]),
        ("data/**/[bx]*", ["b.parquet"]),
        ("data/**/[0b]*", ["b.parquet/x=1/0.parquet", "old/0.parquet"]),
    ],
)
def test_a_folder_of_parquet_is_one_table_and_is_found_once(tables, pattern, found):
    assert find_files(pattern) == [Path("data", name) for name in found]


def test_no_output_replaces_a_part_or_becomes_one(tables):
    refuse_overwrite([Path("data/old/ages.csv")], [Path("data/old")])
    for name, cause in (("0.parquet", "also an input"), ("new/1.parquet", "become a part")):
        with pytest.raises(StarclockError, match=cause):
            refuse_overwrite([Path("data/old", name)], [Path("data/old")])
