"""Random families of lists of stars, and the scores of the ages that they get.

A list has 5 to 300 stars (flat in the logarithm), of which 20 to 100% are members.
"""

import numpy as np
import pandas as pd

from starclock.clocks.lithium.model import load_model
from starclock.clocks.lithium.simulation import draw_log_ages, draw_stars

MEASURED = ["teff", "liew", "liew_err", "liew_is_limit"]
NON_MEMBERS = {"old": "age", "young": "log-age"}
"""What their ages are flat in. Of the young, over half are under 200 Myr."""


def draw_sizes(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of stars and of members."""
    stars = np.geomspace(5, 300, 1000)[rng.integers(1000, size=count)].round().astype(int)
    return stars, np.ceil(stars * rng.uniform(0.2, 1, count)).astype(int)


def simulated(model: str, count: int, seed: int = 0) -> pd.DataFrame:
    """Groups of 5 Myr to 5 Gyr. Each list's non-members are old or young, with equal chance."""
    rng = np.random.default_rng(seed)
    stars, members = draw_sizes(count, rng)
    group = np.repeat(np.arange(count), stars)
    log_age = rng.uniform(*np.log10([5e6, 5e9]), count)[group]
    kind = rng.integers(2, size=count)[group]
    others = np.choose(kind, [draw_log_ages(p, len(group), rng) for p in NON_MEMBERS.values()])
    is_member = np.arange(len(group)) - (stars.cumsum() - stars)[group] < members[group]
    drawn = draw_stars(load_model(model), np.where(is_member, log_age, others), rng)
    table = pd.DataFrame(dict(zip(MEASURED, drawn, strict=False)))
    return table.assign(group=group, log_age=log_age, others=np.array([*NON_MEMBERS])[kind])


def real(clusters: pd.DataFrame, field: pd.DataFrame, count: int, seed: int = 0) -> pd.DataFrame:
    """Members of a real group of ten or more, in its `fold`, with one survey's field stars."""
    rng, lists = np.random.default_rng(seed), []
    groups = [stars for _, stars in clusters.groupby("group") if len(stars) >= 10]
    surveys = [stars for _, stars in field.groupby("source")]
    for number, (stars, wanted) in enumerate(zip(*draw_sizes(count, rng), strict=True)):
        cluster, survey = (each[rng.integers(len(each))] for each in (groups, surveys))
        members = min(wanted, len(cluster))
        others = round(members * (stars - wanted) / wanted)
        chosen = cluster.sample(members, random_state=rng), survey.sample(others, random_state=rng)
        truth = {"log_age": np.log10(cluster.age_myr.median()) + 6, "fold": cluster.fold.iloc[0]}
        lists.append(pd.concat(chosen)[[*MEASURED, "logg", "feh"]].assign(group=number, **truth))
    return pd.concat(lists, ignore_index=True)


def scores(groups: pd.DataFrame, log_age: np.ndarray, suffix: str = "") -> dict[str, float]:
    """An age misses if its 68% range does so by over 0.2 dex. `_stat` is a `suffix`."""
    p05, p16, p50, p84, p95 = (groups[f"log_age_p{p:02}{suffix}"] for p in (5, 16, 50, 84, 95))
    dated = groups.status == "ok"
    return {
        "lists": len(groups),
        "no age": 1 - dated.mean(),
        "68%": ((p16 <= log_age) & (log_age <= p84))[dated].mean(),
        "90%": ((p05 <= log_age) & (log_age <= p95))[dated].mean(),
        "miss": ((p16 > log_age + 0.2) | (p84 < log_age - 0.2))[dated].mean(),
        "median error": (p50 - log_age).abs().median(),
    }
