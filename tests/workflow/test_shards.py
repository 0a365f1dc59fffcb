import pytest
from hypothesis import given
from hypothesis import strategies as st

from starclock.workflow.shards import Piece, cut, pack


@pytest.mark.parametrize(
    ("rows", "shards"), [(0, 1), (1000, 1), (10**6, 4), (10**7, 4), (10**9, 400)]
)
def test_default_shards_grow_with_the_file(rows, shards):
    assert len(cut(rows, None)) == shards


@given(st.lists(st.integers(0, 5000), min_size=1, max_size=80), st.integers(100, 20_000))
def test_shards_hold_every_row_in_order(sizes, most):
    pieces = [
        Piece(str(n), str(n), span, "") for n, size in enumerate(sizes) for span in cut(size, most)
    ]
    shards = pack(pieces, most).values()
    assert [piece for shard in shards for piece in shard] == pieces
    assert sum(piece.rows for piece in pieces) == sum(sizes)
    assert all(sum(piece.rows for piece in shard) <= most for shard in shards)


def test_many_small_files_share_jobs_and_a_new_one_disturbs_few():
    pieces = [Piece(f"{n}.fits", f"{n}.fits", (0, 1000), "") for n in range(5000)]
    before, after = pack(pieces[:100] + pieces[101:], None), pack(pieces, None)
    assert len(after) < 100
    assert len(after.keys() - before.keys()) <= 3
