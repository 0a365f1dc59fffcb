"""Simulated lists with non-members: how often the age is withheld, held, or far off.

python benchmarks/membership.py
"""

import lists
import pandas as pd

from starclock import estimate_group_ages

LISTS = 4000


def main() -> None:
    rows = {}
    for model in ("ann", "analytic"):
        table = lists.simulated(model, LISTS)
        groups, truth = estimate_group_ages(table, model=model), table.groupby("group").first()
        # Simulated stars follow the model exactly, so its systematic error is left out.
        for name, these in [("all", truth), *truth.groupby("others")]:
            rows[model, name] = lists.scores(groups.loc[these.index], these.log_age, "_stat")
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main()
