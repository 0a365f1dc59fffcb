"""Joint ages and age distributions of simulated surveys, with binaries.

    python benchmarks/population.py [--surveys 24] [--most 100000]

Each survey has 1,000 to `--most` stars. Of these 1% to 50% are younger than 200 Myr, and each of
the two parts has a smooth distribution and up to two bursts.
"""

import argparse

import numpy as np
import pandas as pd

from starclock import estimate_age_distribution, estimate_ages
from starclock.clocks.joint.simulation import draw_together
from starclock.clocks.lithium.simulation import draw_log_ages
from starclock.config import Simulation

YOUNG = 8.3
_FINE = np.arange(6.0025, 10.1, 0.005)


def random_shares(rng: np.random.Generator) -> np.ndarray:
    """The probability of each of `_FINE`."""
    shares, young = np.zeros(len(_FINE)), 0.01 * 50 ** rng.random()
    for part, total in ((_FINE < YOUNG, young), (_FINE > YOUNG, 1 - young)):
        ages = _FINE[part]
        density = 10 ** (rng.uniform(0, 1.2) * ages)
        density /= density.sum()
        for _ in range(rng.integers(3)):
            burst = np.exp(-0.5 * ((ages - rng.choice(ages)) / rng.uniform(0.05, 0.25)) ** 2)
            density += rng.uniform(0.1, 1) * burst / burst.sum()
        shares[part] = total * density / density.sum()
    return shares


def survey(log_age: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Stars of these ages, each with some of the clocks."""
    clocks = Simulation(rows=1, clocks="all").chosen()
    return pd.DataFrame(draw_together(clocks, {"log_age": log_age}, rng))


def coverage(rng: np.random.Generator) -> None:
    """Of the joint ranges, for stars that are drawn from the prior."""
    for prior in ("age", "log-age"):
        log_age = pd.Series(draw_log_ages(prior, 40_000, rng))
        ages = estimate_ages(survey(log_age.to_numpy(), rng), clocks="all", prior=prior)
        for name, rows in {
            "all": ages.status == "ok",
            "joint": ages.clocks_used.str.contains(r"\+"),
        }.items():
            inner = log_age.between(ages.log_age_p16, ages.log_age_p84)[rows].mean()
            outer = log_age.between(ages.log_age_p05, ages.log_age_p95)[rows].mean()
            print(f"prior {prior}, {name}: 68% ranges hold {inner:.1%}, 90% ranges {outer:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surveys", type=int, default=24)
    parser.add_argument("--most", type=int, default=100_000)
    arguments = parser.parse_args()
    coverage(np.random.default_rng(0))
    rows = []
    for seed, size in enumerate(np.geomspace(1000, arguments.most, arguments.surveys).astype(int)):
        rng = np.random.default_rng([1, seed])
        log_age = rng.choice(_FINE, size, p=random_shares(rng))
        found = estimate_age_distribution(survey(log_age, rng), clocks="all")
        true = np.histogram(log_age, [*found.log_age_lo, 10.1])[0] / size
        young, share = found.iloc[22], np.mean(log_age < YOUNG)
        is_right = abs(young.fraction_younger / share - 1) < 0.15
        low, high = young.fraction_younger_lo, young.fraction_younger_hi
        is_right |= low <= share <= high
        holds = np.mean((found.fraction_lo <= true) & (true <= found.fraction_hi))
        rows.append([is_right, holds])
        print(f"{size:9,} stars: young {share:.4f}, found {young.fraction_younger:.4f}", end=" ")
        print(
            f"({low:.4f} to {high:.4f}); bins {holds:.0%}",
            flush=True,
        )
    print(
        "young share right in {:.0%} of the surveys; {:.0%} of the bins hold".format(
            *np.mean(rows, 0)
        )
    )


if __name__ == "__main__":
    main()
