import numpy as np
import pyarrow as pa

from starclock.catalogues.sources.memory import MemorySource
from starclock.config import Options
from starclock.pipeline.estimator import Estimator
from starclock.clocks.lithium.settings import KINDS
from starclock.report.tally import StarTally, write_tallied


def test_the_shards_tallies_add_up_to_the_rows(survey, tmp_path):
    survey.loc[::40, "teff"] = 9000
    table = pa.concat_tables(Estimator(MemorySource(survey), Options()).stars())
    shards = [tmp_path / f"{number}.parquet" for number in range(3)]
    for shard, rows in zip(shards, [table[:50], table[50:50], table[50:]], strict=True):
        write_tallied(shard, [rows[:20], rows[20:]], {})
    tally, rows = StarTally.stored_in(shards), table.to_pandas()
    dated = rows[rows.status == "ok"]

    assert tally.statuses == rows.status.astype(str).value_counts().to_dict()
    assert tally.examples["teff_out_of_range"] == ["00000", "00040", "00080"]
    assert tally.flags["liew_is_limit"] == dated.liew_is_limit.sum()
    assert list(tally.plane.sum(1)) == list(np.histogram(dated.teff, tally.teff_edges)[0])
    for kind, counts in zip(KINDS, tally.ages, strict=True):
        ages = dated.log_age_p50[dated.kind == kind]
        assert list(counts) == list(np.histogram(ages, tally.age_edges)[0])
