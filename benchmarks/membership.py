"""Lists that are mostly non-members: how often the age is right, withheld, or confidently wrong.

    python benchmarks/membership.py [DATA] [--model ann]

An age is wrong if its 68% range misses the truth by over 0.2 dex. With DATA, real clusters are also
mixed with real field stars; the truth is then the literature age.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from starclock import estimate_group_ages
from starclock.clocks.lithium.model import load_model
from starclock.clocks.lithium.simulation import draw_log_ages, draw_stars

LISTS = {(10, 0): 400, (100, 0): 200, (3, 7): 400, (8, 19): 200, (30, 70): 200, (30, 270): 50}
"""By the number of members and of field stars, how many lists to draw."""
AGES_MYR = (5, 20, 60, 150, 300, 600, 2000)
MEASURED = ["teff", "liew", "liew_err", "liew_is_limit"]


def outcome(lists: pd.DataFrame, model: str) -> str:
    groups = estimate_group_ages(lists, model=model)
    truth = lists.groupby("group").log_age.first().to_numpy()
    wrong = (groups.log_age_p16 > truth + 0.2) | (groups.log_age_p84 < truth - 0.2)
    return f"{wrong.mean():4.0%} wrong, {(groups.status != 'ok').mean():4.0%} status"


def simulated(model: str, age_myr: float, members: int, field: int, count: int) -> pd.DataFrame:
    """Field stars are flat in age."""
    rng, log_age = np.random.default_rng([members, field, age_myr]), np.log10(age_myr) + 6
    others = draw_log_ages("age", count * field, rng).reshape(count, field)
    stars = draw_stars(
        load_model(model), np.c_[np.full((count, members), log_age), others].ravel(), rng
    )
    table = pd.DataFrame(dict(zip(MEASURED, stars, strict=False)))
    return table.assign(group=np.repeat(np.arange(count), members + field), log_age=log_age)


def real(stars: pd.DataFrame, members: int, field: int) -> pd.DataFrame:
    """Ten lists for each large enough cluster and each source of field stars."""
    rng = np.random.default_rng([members, field])
    fields = [table for _, table in stars[stars.group.isna()].groupby("source")]
    lists = [
        pd.concat(
            [cluster.sample(members, random_state=rng), others.sample(field, random_state=rng)]
        )
        .loc[:, MEASURED]
        .assign(log_age=np.log10(cluster.age_myr.median()) + 6)
        for _, cluster in stars.groupby("group")
        if len(cluster) >= members
        for others in fields * 10
    ]
    return pd.concat(table.assign(group=number) for number, table in enumerate(lists))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--model", default="ann")
    arguments = parser.parse_args()
    print(f"{'members + field':16}", *(f"{f'{m} + {f}':>24}" for m, f in LISTS))
    for age in AGES_MYR:
        lists = (simulated(arguments.model, age, *sizes, count) for sizes, count in LISTS.items())
        print(f"{f'{age} Myr':16}", *(f"{outcome(each, arguments.model):>24}" for each in lists))
    if arguments.data:
        stars = pd.read_csv(arguments.data / "lithium/stars.csv")
        stars = stars[stars.caution.isna() & stars.teff.between(3000, 6500)]
        lists = (real(stars, *sizes) for sizes in LISTS)
        print(f"{'real clusters':16}", *(f"{outcome(each, arguments.model):>24}" for each in lists))


if __name__ == "__main__":
    main()
