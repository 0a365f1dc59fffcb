"""The default results of real stars and groups, by networks that did not see their group.

    python benchmarks/held_out.py DATA [--recipe paper]

It trains eight models as the bundled one is, which takes a few minutes. Each has the bundled
model's systematic error, and has seen the field stars.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import lists
import numpy as np
import pandas as pd
from bundled import bundled_model

from starclock import estimate_ages, estimate_group_ages
from starclock.clocks.lithium.clock import LithiumClock
from starclock.clocks.lithium.model import load_model
from starclock.clocks.tabulated.cross_validation import fit_without
from starclock.config import Model
from starclock.learning.folds import assign_folds
from starclock.pipeline.known_ages import read_training_set
from starclock.report.scores import bound_scores

FOLDS, LISTS = 8, 1000
GIVEN = [*lists.MEASURED, "logg", "feh", "p_member"]


def show(title: str, rows: dict) -> None:
    print(f"\n{title}\n{pd.DataFrame(rows).T.round(3).to_string()}")


def by_fold(
    estimate: Callable, table: pd.DataFrame, models: list[Path], **keys: str
) -> pd.DataFrame:
    given = table.filter([*GIVEN, "group"])
    parts = given.groupby(table.fold)
    return pd.concat(estimate(part, model=models[fold], **keys) for fold, part in parts)


def stars(members: pd.DataFrame, models: list[Path]) -> None:
    age, rows = members.age_myr, {}
    subsets = {
        "all": age > 0,
        "under 10 Myr": age < 10,
        "10 to 30 Myr": age.between(10, 30, "left"),
        "30 to 300 Myr": age.between(30, 300),
        "over 300 Myr": age > 300,
        "Cha I": members.group == "Cha I",
    }
    for bounds in ("posterior", "data"):
        found = by_fold(estimate_ages, members, models, bounds=bounds).loc[members.index]
        for name, these in subsets.items():
            own = found.age_myr_lo[these], found.age_myr_hi[these], age[these]
            rows[bounds, name] = {"stars": these.sum()} | bound_scores(*own)
    show("Members, one at a time", rows)


def groups(members: pd.DataFrame, field: pd.DataFrame, models: list[Path]) -> None:
    known = members.groupby("group").age_myr.agg(["median", "size"])
    known = known[known["median"].between(*LithiumClock.benchmark.ages_myr) & (known["size"] >= 10)]
    found = by_fold(estimate_group_ages, members, models).set_index("group").loc[known.index]
    rows = {"benchmark groups": lists.scores(found, np.log10(known["median"]) + 6)}
    mixed = lists.real(members, field, LISTS)
    found = by_fold(estimate_group_ages, mixed, models).astype({"group": int}).set_index("group")
    truth = mixed.groupby("group").log_age.first()
    rows["members among field stars"] = lists.scores(found.sort_index(), truth)
    show("Groups", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--recipe", default="recommended")
    arguments = parser.parse_args()
    model = bundled_model("lithium", arguments.data)
    if arguments.recipe == "paper":
        model = Model.parse({"table": str(arguments.data / "lithium/stars.csv"), "recipe": "paper"})
    known = (everything := read_training_set(model)).known
    fold = assign_folds(known.group, known.log_age, known.weight, FOLDS)
    table = everything.frame.assign(fold=fold).query("3000 <= teff <= 6500")
    table = table[table.file == table.file.iloc[0]]
    with TemporaryDirectory() as folder:
        models = [Path(folder, f"{number}.npz") for number in range(FOLDS)]
        for number, file in enumerate(models):
            fitted = fit_without(LithiumClock, known, fold == number, model.training)
            replace(fitted, systematic=load_model("ann").systematic).save(file)
        stars(members := table[table.fold >= 0], models)
        groups(members, table[table.fold < 0], models)


if __name__ == "__main__":
    main()
