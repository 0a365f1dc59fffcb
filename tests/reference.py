"""A slow, direct posterior in double precision, which shares no code with the kernel."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

EDGES = np.linspace(6.0, 10.1, 4101)
LOG_AGE = (EDGES[1:] + EDGES[:-1]) / 2


def log_likelihood(model, teff, liew, liew_err, is_limit=False, teff_err=0.0):
    offsets = np.linspace(-5, 5, 101) if teff_err else np.zeros(1)
    mean, scatter = model.predict((teff + teff_err * offsets)[:, None], LOG_AGE)
    each = (norm.logcdf if is_limit else norm.logpdf)(liew, mean, np.hypot(scatter, liew_err))
    weights = norm.pdf(offsets)[:, None]
    return logsumexp(each, axis=0, b=weights / weights.sum())


def posterior(log_like, prior="log-age"):
    density = np.exp(log_like - log_like.max()) * (10**LOG_AGE if prior == "age" else 1)
    return density / density.sum()


def quantiles(mass, levels=(0.05, 0.16, 0.5, 0.84, 0.95)):
    return np.interp(levels, np.append(0, mass.cumsum()), EDGES)


def peak(mass):
    """The mode, and the bounds that hold 68% of the mass on each side of it."""
    top = mass.argmax()
    below = mass[:top].sum() + mass[top] / 2
    return [LOG_AGE[top], *quantiles(mass, [0.32 * below, below + 0.68 * (1 - below)])]
