import pyarrow as pa

from starclock.catalogues.replay import Replay
from starclock.catalogues.schema import encode, schema_of
from starclock.support.declarations import Column


def test_a_table_is_read_until_one_pass_is_whole_and_then_no_more(tmp_path):
    schema = schema_of([Column("group", "label", "Its name."), Column("x", "double", "A number.")])
    tables = [
        pa.table(
            [encode(pa.arange(0, len(words)).to_numpy(), words), [1.0] * len(words)], schema=schema
        )
        for words in (["a", "b"], [], ["c"])
    ]
    tables.append(pa.concat_tables(tables))
    reads = []
    replay = Replay(lambda: reads.append(1) or iter(tables), tmp_path / "kept")
    next(iter(replay))
    for _ in range(3):
        found = list(replay)
        assert [each.to_pydict() for each in found] == [each.to_pydict() for each in tables]
        assert all(each.schema.equals(schema, check_metadata=True) for each in found)
    assert len(reads) == 2
