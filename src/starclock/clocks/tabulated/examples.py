"""From stars of known age to the rows that a network is fitted to."""

from collections.abc import Callable

import numpy as np

from starclock.clocks.tabulated.stars import KnownAges
from starclock.learning.examples import Examples
from starclock.learning.extras import KNOTS, find_knots, knot_weights
from starclock.learning.settings import TrainSettings


def examples_of(
    known: KnownAges, settings: TrainSettings, background: Callable, teff_bin: float = np.inf
) -> tuple[Examples, dict[str, list[float]]]:
    """One for each star that has weight, and the knots of each extra input.

    `background` gives stars' likelihood at an unknown age. `max_group_stars` holds in each
    `teff_bin` (K).
    """
    known = known.take(known.weight > 0)
    stars, count = known.stars, len(known.log_age)
    knots = {name: find_knots(stars.extras[:, i]) for i, name in enumerate(settings.inputs)}
    weights = np.zeros((count, len(knots), KNOTS))
    for index, places in enumerate(knots.values()):
        weights[:, index] = knot_weights(stars.extras[:, index], np.array(places))
    # Field stars that were all given one age share its error, as a group's do.
    label = np.c_[np.where(known.group > 0, -known.group, known.log_age), stars.teff // teff_bin]
    _, place, sizes = np.unique(label, axis=0, return_inverse=True, return_counts=True)
    weight = known.weight * np.minimum(1, (settings.max_group_stars or np.inf) / sizes[place])
    doubt = np.full(count, settings.non_members)
    others = background(stars) if settings.non_members else np.ones(count)
    measured = np.c_[stars.teff, known.log_age], *stars.measured, stars.is_limit
    return Examples._make([*measured, weight, known.group, doubt, others, weights]), knots
