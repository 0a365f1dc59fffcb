"""The rotation clock on held-out groups, beside gyro-interp.

    python benchmarks/rotation.py VALIDATION DATA [gyro-interp.csv]

VALIDATION is the folder that config/bundled-rotation-model.yaml writes. The last file comes from
benchmarks/gyro_interp.py.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from starclock.report.scores import group_scores


def star_scores(stars: pd.DataFrame, suffix: str) -> dict[str, float]:
    """Of the columns `p16<suffix>` and so on, with each group weighing the same."""
    weight = 1 / stars.groupby("group").group.transform("size")
    low, median, high = (stars[f"p{percent}{suffix}"] for percent in (16, 50, 84))
    error = (median - stars.log_age).abs().fillna(np.inf)
    return {
        "stars": len(stars),
        "groups": stars.group.nunique(),
        "median error": np.quantile(error, 0.5, weights=weight, method="inverted_cdf"),
        "in 68% range": np.average(stars.log_age.between(low, high), weights=weight),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("validation", "data"):
        parser.add_argument(name, type=Path)
    parser.add_argument("peer", type=Path, nargs="?")
    arguments = parser.parse_args()
    stars = pd.read_parquet(arguments.validation / "stars.parquet")
    stars = stars.query("3800 <= teff <= 6200 and 80 <= age_myr <= 2700")
    rows = {
        "benchmark": star_scores(stars, "_benchmark"),
        "benchmark, prior flat in log age": star_scores(stars, "_log-age"),
    }
    if arguments.peer:
        facts = pd.read_csv(arguments.data / "rotation/stars.csv", dtype={"id": str})
        peer = pd.read_csv(arguments.peer, dtype={"id": str})
        both = stars.merge(peer).merge(facts[["id", "in_gyrointerp_calibration"]])
        seen = both.in_gyrointerp_calibration
        for name, these in {"sample": both, "its own": both[seen], "others": both[~seen]}.items():
            rows[f"{name}: starclock"] = star_scores(these, "_benchmark")
            rows[f"{name}: gyro-interp"] = star_scores(these, "")
        print(f"gyro-interp takes {peer.seconds.median():.1f} s a star")
    print(pd.DataFrame(rows).T.round(3).to_string(), end="\n\n")
    groups = pd.read_csv(arguments.validation / "groups.csv")
    by_age = groups.groupby(np.where(groups.is_benchmark, "80 Myr or more", "younger"))
    print(pd.DataFrame({name: group_scores(rows) for name, rows in by_age}).round(3).to_string())


if __name__ == "__main__":
    main()
