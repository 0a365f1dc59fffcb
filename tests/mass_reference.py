"""The mass clock in plain NumPy, a star at a time, to check its kernels against."""

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.stats import norm

from starclock.clocks.mass.tracks import LOG_MASS
from starclock.stellar_models.mist import EEPS, TURN_OFF

OLDEST = np.log10(13.8e9)
LEVELS = [0.05, 0.16, 0.5, 0.84, 0.95]


def even(count):
    return (np.arange(count) + 0.5) / count


def quantile(samples, levels):
    """The highest level is a thousandth of the way from the last sample to the one before."""
    position = np.minimum(np.multiply(levels, len(samples)) - 0.5, len(samples) - 1.001)
    return np.interp(position, np.arange(len(samples)), np.sort(samples))


def peak(samples):
    points = quantile(samples, even(50))
    found = points[25]
    for _ in range(5):
        found = np.average(points, weights=norm.pdf(points, found, points.std() + 1e-9))
    return found


def plain_walk(forest, values, errors):
    """(stars, trees)."""
    masses = np.empty((len(values), len(forest.noise)))
    for star, tree in np.ndindex(masses.shape):
        noisy = values[star].astype("f4") + forest.noise[tree] * errors[star].astype("f4")
        node = start = forest.starts[tree]
        while (left := start + forest.child[node]) != node:
            node = left + (noisy[forest.feature[node]] > forest.number[node])
        masses[star, tree] = np.exp(forest.number[node])
    return masses


def plain_mean(raw, values, correction):
    *slopes, on_mean, constant = correction.bias
    return (1 + on_mean) * raw.mean(-1) + values @ slopes + constant


def plain_masses(raw, values, correction, error):
    """One star's sorted samples."""
    deviations = quantile(raw - raw.mean(), correction.levels)
    masses = np.maximum(plain_mean(raw, values, correction) + correction.scale * deviations, 0.05)
    median, added = np.median(masses), error * norm.ppf(even(len(masses)))
    return median * np.exp(np.sign(added) * np.hypot(np.log(masses / median), added))


def plain_ages(masses, feh, stages, nodes_of_feh, table):
    """One star's kind, its log ages at `LEVELS`, and those of its peak and its two bounds."""
    between = RegularGridInterpolator((nodes_of_feh, np.arange(len(EEPS)), LOG_MASS), table)
    paired = stages[7 * np.arange(len(masses)) % 25]
    log_ages = between((np.clip(feh, -2, 0.5), paired, np.log10(masses)))
    possible = np.mean(log_ages <= OLDEST)
    log_ages = np.minimum(quantile(log_ages, possible * even(100)), OLDEST)
    found, best = quantile(log_ages, LEVELS), peak(log_ages)
    if np.mean(EEPS[stages] < TURN_OFF) > 0.5 and possible > 0.95 and found[-1] < 10:
        return "upper_limit", found, [np.nan, np.nan, found[-1]]
    if np.mean(EEPS[stages] < TURN_OFF) > 0.5 or possible < 0.05:
        return "unconstrained", found * (np.nan if possible < 0.05 else 1), [np.nan] * 3
    if possible < 0.5:
        return "lower_limit", found, [np.nan, found[0], np.nan]
    low, high = quantile(log_ages, 0.32 * np.mean(log_ages < best) + np.array([0, 0.68]))
    return "peak", found, [best, min(low, best), max(high, best)]
