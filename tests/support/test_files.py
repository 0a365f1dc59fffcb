from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from starclock.support.files import file_stem


@given(st.text(), st.text())
def test_file_names_are_safe_and_distinct(first, second):
    stem = file_stem(first)
    assert Path("a" + stem).name == "a" + stem
    assert stem.isascii()
    assert len(stem) < 100
    assert (stem == file_stem(second)) == (first == second)
