"""Training time, and the MC-dropout grid beside the paper's recipe. Needs only the numerical core.

    python benchmarks/grid.py

The recipe runs the network 2000 times at every node, with a new mask each time. It is timed on a
random part of the nodes and scaled. The network is trained here, on simulated stars.
"""

import jax
import jax.numpy as jnp
import numpy as np
from timing import best_seconds, device_clock, pin_to_one_core

from starclock.clocks.lithium.model import analytic_model
from starclock.clocks.lithium.settings import PAPER, LithiumNetwork
from starclock.clocks.lithium.simulation import draw_log_ages, draw_stars
from starclock.clocks.lithium.training import build_model, train
from starclock.clocks.tabulated.model import SURFACES
from starclock.clocks.tabulated.settings import GridSettings
from starclock.clocks.tabulated.stars import KnownAges

NODES = 256


def main() -> None:
    pin_to_one_core()
    clock = device_clock()
    rng, draws = np.random.default_rng(0), GridSettings().draws
    log_age = draw_log_ages("log-age", 3400, rng)

    start = clock()
    known = KnownAges.of(draw_stars(analytic_model(), log_age, rng), log_age)
    trained, history = train(known, LithiumNetwork(**PAPER))
    epochs = len(history)
    print(
        f"{jax.default_backend()}: training on 3400 stars, {epochs} epochs: {clock() - start:.1f} s"
    )

    start = clock()
    model = build_model(trained, draws, seed=0)
    ours = clock() - start

    rows, columns = (rng.integers(size, size=NODES) for size in model.mean.shape)
    points = jnp.stack([model.teff[rows], model.log_age[columns]], axis=1)
    network, (weights,) = trained.network, trained.weights
    one_draw = jax.jit(lambda weights, key: jnp.stack(network.predict(weights, points, key)[:2]))
    keys = list(jax.random.split(jax.random.key(1), draws))

    def recipe() -> np.ndarray:
        return np.array([one_draw(weights, key) for key in keys], float)

    theirs = best_seconds(recipe, repeats=1, clock=clock) * model.mean.size / NODES
    print(f"grid: {ours:.1f} s; the recipe: {theirs:,.0f} s; {theirs / ours:.0f}x faster")

    samples = recipe()
    expected = np.concatenate([samples.mean(0), samples.std(0)])
    deviations = (samples - samples.mean(0)) ** 2
    noise = np.concatenate([samples.std(0), deviations.std(0) / (2 * samples.std(0))]) / draws**0.5
    print("rms difference from the recipe; two runs of the recipe itself differ by 1.41 noises")
    for name, value, sigma in zip(SURFACES, expected, noise, strict=True):
        difference = getattr(model, name)[rows, columns] - value
        in_noises = np.sqrt(np.mean((difference / sigma) ** 2))
        print(f"  {name:15}{np.sqrt(np.mean(difference**2)):5.2f} mÅ, {in_noises:.2f} noises")


if __name__ == "__main__":
    main()
