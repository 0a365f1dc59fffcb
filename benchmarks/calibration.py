"""Coverage and bias on stars and groups simulated from the model that dates them.

python benchmarks/calibration.py
"""

import numpy as np

from starclock.clocks.lithium.likelihood import LithiumLikelihood
from starclock.clocks.lithium.model import LithiumModel, load_model
from starclock.clocks.lithium.simulation import draw_log_ages, draw_stars
from starclock.inference.groups import GroupPosteriors
from starclock.inference.settings import GroupSettings, StarSettings
from starclock.inference.stars import StarPosteriors

YOUNG, OLD, FIELD = np.log10([2e7, 2e9, 4e9])
CASES = {
    "100 stars at 20 Myr": (100, YOUNG, 0, FIELD),
    "... 10 of them at 4 Gyr": (100, YOUNG, 10, FIELD),
    "... 20 of them at 4 Gyr": (100, YOUNG, 20, FIELD),
    "... 80 of them at 4 Gyr": (100, YOUNG, 80, FIELD),
    "10 stars at 2 Gyr": (10, OLD, 0, YOUNG),
    "... 2 of them at 20 Myr": (10, OLD, 2, YOUNG),
}


def stars(model: LithiumModel, rng: np.random.Generator) -> None:
    for prior in ("age", "log-age"):
        log_age = draw_log_ages(prior, 100_000, rng)
        found = StarPosteriors(LithiumLikelihood(model), StarSettings(prior=prior)).date(
            draw_stars(model, log_age, rng)
        )
        below = log_age < found.summary.quantiles
        inner, outer = np.mean(below[3] ^ below[1]), np.mean(below[4] ^ below[0])
        print(f"  stars, {prior} prior: the 68% and 90% ranges hold {inner:.1%} and {outer:.1%}")


def groups(model: LithiumModel, rng: np.random.Generator) -> None:
    likelihood = LithiumLikelihood(model)
    mixture = GroupPosteriors(likelihood)
    product = GroupPosteriors(likelihood, GroupSettings(group_method="product"))
    for name, (size, log_age, others, other_age) in CASES.items():
        drawn = draw_stars(
            model, np.tile(np.where(np.arange(size) < others, other_age, log_age), 200), rng
        )
        group = np.repeat(np.arange(200), size)
        _, low, median, high, _ = mixture.date(drawn, group).statistical.quantiles
        held = np.mean((low < log_age) & (log_age < high))
        line = f"bias {median.mean() - log_age:+.3f}, 68% holds {held:.0%}"
        if not others:
            plain = product.date(drawn, group).statistical.quantiles
            line += f", {np.mean(high - low) / np.mean(plain[3] - plain[1]):.2f}x as wide"
        print(f"  {name}: {line}")
    large = mixture.date(
        draw_stars(model, np.full(20_000, YOUNG), rng, teff_err=80), np.zeros(20_000, int)
    )
    print(f"  20,000 stars with 80 K errors: off by {large.summary.quantiles[2, 0] - YOUNG:+.4f}")


if __name__ == "__main__":
    for name in ("analytic", "ann"):
        print(name)
        for check in (stars, groups):
            check(load_model(name), np.random.default_rng(0))
