"""The rows that a network is fitted to: stars of known age, and stand-ins where there are none."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr

from starclock.lithium import analytic
from starclock.lithium.model import KNOTS, knot_weights
from starclock.lithium.settings import GRID_TEFF_RANGE, LOG_AGE_RANGE, TrainSettings
from starclock.lithium.stars import Stars

_ANCHOR_STEP = np.array([200.0, 0.2])
"""Spacing of the anchor points, in K and dex."""
_ANCHOR_REACH = np.array([250.0, 0.25])
"""How far a real star's presence is felt, in K and dex."""


class Calibration(NamedTuple):
    """Stars of known age."""

    stars: Stars
    log_age: np.ndarray
    group: np.ndarray
    """Each star's group, numbered from 1; 0 for a field star."""
    weight: np.ndarray

    @classmethod
    def of(cls, stars: Stars, log_age: np.ndarray) -> "Calibration":
        """Field stars of equal weight."""
        return cls(stars, np.asarray(log_age), np.zeros(len(log_age), int), np.ones(len(log_age)))

    def take(self, rows: np.ndarray) -> "Calibration":
        """The stars at `rows`."""
        return Calibration(self.stars.take(rows), *(column[rows] for column in self[1:]))


class Examples(NamedTuple):
    """Rows to fit."""

    inputs: np.ndarray
    """(rows, 2): Teff (K) and log10(age/yr)."""
    liew: np.ndarray
    liew_err: np.ndarray
    is_limit: np.ndarray
    weight: np.ndarray
    group: np.ndarray
    non_member: np.ndarray
    """The chance that the row's age is not its star's."""
    background: np.ndarray
    """The likelihood of the row if so."""
    knot_weights: np.ndarray
    """(rows, extra inputs, KNOTS): see `model.knot_weights`."""

    def take(self, rows: Any) -> "Examples":
        """The examples at `rows`."""
        return Examples(*(column[rows] for column in self))

    def padded(self, multiple: int) -> "Examples":
        """With rows of no weight added, so that tables of about one size share compiled code."""
        rows = np.arange(-(-len(self.liew) // multiple) * multiple)
        longer = self.take(rows % len(self.liew))
        return longer._replace(weight=longer.weight * (rows < len(self.liew)))


def find_knots(values: np.ndarray) -> list[float]:
    """`KNOTS` increasing values that span an extra input, evenly in rank."""
    present = values[np.isfinite(values)].astype(float)
    knots = np.quantile(present if present.size else [0.0], np.linspace(0.01, 0.99, KNOTS))
    gap = 1e-3 * (np.ptp(knots) or 1) + 1e-5 * np.abs(knots).max()
    return list(map(float, knots + gap * np.cumsum(np.diff(knots, prepend=-np.inf) < gap)))


def real_examples(
    known: Calibration, knots: list[list[float]], settings: TrainSettings
) -> Examples:
    """One example for each star."""
    stars = known.stars
    sizes = np.bincount(known.group)[known.group]
    weights = np.zeros((len(sizes), len(knots), KNOTS))
    for index, places in enumerate(knots):
        weights[:, index] = knot_weights(stars.extras[:, index], np.array(places))
    return Examples(
        np.stack([stars.teff, known.log_age], axis=1),
        stars.liew,
        stars.liew_err,
        stars.is_limit,
        known.weight * np.minimum(1, (settings.max_group_stars or np.inf) / sizes),
        known.group,
        np.full(len(sizes), settings.non_members),
        _background(stars) if settings.non_members else np.ones(len(sizes)),
        weights,
    )


def _background(stars: Stars) -> np.ndarray:
    """Each star's likelihood at an unknown age, by a broadened analytic model."""
    log_age = np.linspace(*LOG_AGE_RANGE, 42)
    prior = (10**log_age / (10**log_age).sum() + 1 / len(log_age)) / 2
    total = np.full(len(stars.teff), 1e-5)
    for age, share in zip(log_age, prior, strict=True):
        mean, scatter = analytic.mean_and_scatter(stars.teff, age)
        sigma = np.hypot(1.3 * scatter, stars.liew_err)
        z = (stars.liew - mean) / sigma
        total += share * np.where(
            stars.is_limit, ndtr(z), np.exp(-z * z / 2) / sigma / np.sqrt(2 * np.pi)
        )
    return total


def anchors(real: Examples, settings: TrainSettings) -> Examples:
    """Stand-in stars from the analytic model, with most weight where there are no real ones.

    A pair at the mean plus and minus the scatter has the loss that a sample from the model would.
    """
    axes = (
        np.arange(low, high + step / 2 + 1e-9, step)
        for (low, high), step in zip((GRID_TEFF_RANGE, LOG_AGE_RANGE), _ANCHOR_STEP, strict=True)
    )
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    distances = ((((real.inputs - point) / _ANCHOR_REACH) ** 2).sum(1) for point in points)
    nearby = np.array([np.exp(-0.5 * squared).sum() for squared in distances])
    weight = settings.anchor * np.exp(-nearby / 3) + settings.anchor_everywhere
    points, weight = points[weight > 0.01], weight[weight > 0.01]
    mean, scatter = analytic.mean_and_scatter(*points.T)
    zeros = np.zeros(2 * len(points))
    return Examples(
        np.tile(points, (2, 1)),
        np.concatenate([mean - scatter, mean + scatter]),
        zeros,
        zeros.astype(bool),
        np.tile(weight / 2, 2),
        zeros.astype(int),
        zeros,
        zeros + 1,
        np.zeros((len(zeros), *real.knot_weights.shape[1:])),
    )
