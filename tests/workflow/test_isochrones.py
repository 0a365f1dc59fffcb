import numpy as np
import pandas as pd
from isochrone_ages import date, simulated_groups


def test_shards_share_one_set_of_tables_and_give_the_functions_ages(run):
    stars = simulated_groups(1, np.random.default_rng(0)).drop(columns="logg")
    stars.to_parquet("in.parquet")
    keys = {"path": "in.parquet", "clocks": ["isochrone"]}
    config = {"catalogues": {"s": keys}, "shard_rows": len(stars) // 2 + 1}
    _, jobs = run(config, "results/s/ages.json")
    assert (jobs["tabulate_isochrones"], jobs["date_shard"]) == (1, 2)
    found = pd.read_parquet("results/s/ages").sort_values("source_row")
    np.testing.assert_array_equal(found.log_age_p50, date(stars).log_age_p50)
