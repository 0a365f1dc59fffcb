"""From stars of known age to the rows that a network is fitted to."""

from collections.abc import Callable

import numpy as np

from starclock.clocks.tabulated.stars import KnownAges, Origins
from starclock.learning.ages import likely_ages
from starclock.learning.examples import Examples
from starclock.learning.extras import KNOTS, find_knots, knot_weights
from starclock.learning.settings import TrainSettings

_AGE_BIN = 0.3
"""Dex."""


def examples_of(
    known: KnownAges, settings: TrainSettings, background: Callable, teff_bin: float = np.inf
) -> tuple[Examples, dict[str, list[float]]]:
    """One for each star that has weight, and the knots of each extra input.

    `background` gives stars' likelihood at an unknown age. `max_group_stars` holds in each
    `teff_bin` (K).
    """
    known = known.take(known.weight > 0)
    if known.origins:
        limit = known.origins.detection_limit
        is_detected = (known.stars.measured[0] > limit) & ~known.stars.is_limit
        known = known.take(np.isnan(limit) | is_detected)
    stars, count = known.stars, len(known.log_age)
    knots = {name: find_knots(stars.extras[:, i]) for i, name in enumerate(settings.inputs)}
    weights = np.zeros((count, len(knots), KNOTS))
    for index, places in enumerate(knots.values()):
        weights[:, index] = knot_weights(stars.extras[:, index], np.array(places))
    plain = np.c_[10 ** (known.log_age - 6), np.full((count, 2), np.nan)]
    given, source, limit = known.origins or Origins(plain, 0 * known.group, plain[:, 1])
    ages = np.log10(likely_ages(*given.T)) + 6
    # The members of a group share the error of its age.
    spread, is_member = np.std(ages, axis=1), known.group > 0
    has_bounds = np.ptp(ages, axis=1) > 0
    steps = (ages - known.log_age[:, None]) * (has_bounds & ~is_member)[:, None]
    age_error = np.where(has_bounds, spread, settings.age_error)

    # So do field stars that were given one age, or whose ages are alike and from one source.
    alike = np.where(has_bounds, known.log_age // _AGE_BIN, known.log_age)
    label = np.where(is_member, [-known.group, 0 * source], [alike, source * has_bounds])
    label = np.c_[label.T, stars.teff // teff_bin]
    _, place, sizes = np.unique(label, axis=0, return_inverse=True, return_counts=True)
    weight = known.weight * np.minimum(1, (settings.max_group_stars or np.inf) / sizes[place])
    doubt = np.full(count, settings.non_members)
    others = background(stars) if settings.non_members else np.ones(count)
    measured = np.c_[stars.teff, known.log_age], *stars.measured, stars.is_limit
    origins = steps, age_error, source, limit
    return Examples._make([*measured, weight, known.group, doubt, others, weights, *origins]), knots
