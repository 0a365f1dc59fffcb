import numpy as np
import pyarrow as pa

from starclock.catalogues.sources.memory import MemorySource
from starclock.clocks.lithium.clock import LithiumClock
from starclock.config import Options
from starclock.inference.settings import KINDS
from starclock.pipeline.estimator import Estimator
from starclock.report.tally import StarTally, edges_of, write_tallied


def test_the_shards_tallies_add_up_to_the_rows(survey, tmp_path):
    survey.loc[::40, "teff"] = 9000
    with Estimator(MemorySource(survey), Options.parse({})) as estimator:
        table = pa.concat_tables(estimator.stars())
    shards = [tmp_path / f"{number}.parquet" for number in range(3)]
    for shard, rows in zip(shards, [table[:50], table[50:50], table[50:]], strict=True):
        write_tallied(shard, [rows[:20], rows[20:]], {}, LithiumClock)
    tally, rows = StarTally.stored_in(shards), table.to_pandas()
    dated = rows[rows.status == "ok"]

    assert tally.statuses == rows.status.astype(str).value_counts().to_dict()
    assert tally.examples["teff_out_of_range"] == ["00000", "00040", "00080"]
    assert tally.flags["liew_is_limit"] == dated.liew_is_limit.sum()
    assert list(tally.planes["liew"].sum((0, 2))) == list(
        np.histogram(dated.teff, edges_of(LithiumClock.diagram)[0])[0]
    )
    assert tally.planes["liew"][1].sum() == dated.liew_is_limit.sum()
    assert tally.kinds == dated.kind.astype(str).value_counts().to_dict()
    columns = ("age_myr", "age_myr_hi", "age_myr_lo")
    for kind, column, counts in zip(KINDS[:3], columns, tally.ages, strict=True):
        ages = np.log10(dated[column][dated.kind == kind]) + 6
        assert list(counts) == list(np.histogram(ages, tally.age_edges)[0])
