"""The mass clock from arrays to arrays, on JAX's device: python benchmarks/mass_kernel.py

It runs on Python 3.12, and without scikit-learn. Times are of the CPU on a CPU, and by
the wall clock on an accelerator. They include the work on the host, and the copies to and fro.
"""

from dataclasses import replace
from functools import partial

import jax
import numpy as np
from timing import best_seconds, device_clock, pin_to_one_core

from starclock.clocks.mass.ages import mass_to_age
from starclock.clocks.mass.forest import Features, Forest, columns_of
from starclock.clocks.mass.model import MassModel, Predictor, load_mass_model
from starclock.clocks.mass.posteriors import MassPosteriors
from starclock.clocks.mass.rows import STARS_PER_BATCH
from starclock.inference.batches import batch_size


def simulated_giants(model: MassModel, count: int, seed: int = 0) -> np.ndarray:
    """Rows of the features and `context`, from the Gaussians that describe the training stars."""
    regions, rng = model.stored_regions, np.random.default_rng(seed)
    whole = regions[max(regions)]
    sizes = rng.multinomial(2 * count + 100, whole.counts / whole.counts.sum())
    parts = map(rng.multivariate_normal, whole.centres, whole.covariances, sizes)
    stars = rng.permutation(np.concatenate(list(parts)))
    for subset, region in regions.items():
        context = range(len(model.settings.features), stars.shape[1])
        stars = stars[region.holds(stars[:, [*columns_of(subset), *context]])]
    return stars[:count]


def with_shap_forests(model: MassModel) -> MassModel:
    """A model that costs as much as one with SHAP values, which only scikit-learn could grow.

    Each missing forest is some of the model's trees with their features renamed. The values mean
    nothing, but a walk's time depends only on the trees' number and depth.
    """
    settings = replace(model.settings, shap=True)
    (forest, correction), trees = model.predictors[max(model.predictors)], settings.shap_trees
    nodes = slice(forest.starts[trees])

    def stand_in(width: int) -> Predictor:
        parts = forest.feature[nodes] % width, forest.number[nodes], forest.child[nodes]
        cut = Forest(forest.starts[: trees + 1], *parts, forest.noise[:trees, :width])
        return Predictor(cut, correction._replace(bias=np.zeros(width + 2)))

    predictors = {subset: stand_in(subset.bit_count()) for subset in settings.subsets()}
    return replace(model, settings=settings, predictors=predictors | model.predictors)


def seconds_per_star(batches: int = 8) -> dict[str, float]:
    """For the bundled model: masses, masses with ages, and those with SHAP values too."""
    model, count = load_mass_model("giants"), batches * batch_size(STARS_PER_BATCH)
    values = simulated_giants(model, count)
    stars = Features(values, np.tile(model.typical_errors, (count, 1)))
    observed, everywhere = values[:, :3].T.copy(), np.ones(count, bool)
    runs = {
        "masses": (model, np.full_like(observed, np.nan)),
        "masses with ages": (model, observed),
        "masses with ages and SHAP": (with_shap_forests(model), observed),
    }
    clock = device_clock()
    to_age, found = mass_to_age(None, model.settings.label_kind), {}
    for name, (each, place) in runs.items():
        posteriors = MassPosteriors(each, each.stored_regions, to_age)
        estimate = partial(posteriors.estimate, stars, place, place[2], everywhere)
        found[name] = best_seconds(estimate, clock=clock) / count
    return found


if __name__ == "__main__":
    pin_to_one_core()
    for name, seconds in seconds_per_star().items():
        print(f"{name}: {seconds * 1e6:.2f} µs a star on the {jax.default_backend()}")
