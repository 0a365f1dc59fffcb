"""The analytic model of lithium depletion of Jeffries et al. (2023, MNRAS 523, 802)."""

import numpy as np

PLATEAU_LOG_AGE = 6.699
"""Below 5 Myr the model cannot tell ages apart, so its likelihood is held constant."""

TEFF_BREAKS = (3342.0, 4201.0, 5199.0)
"""Temperatures (K) that a 10 K grid needs too: the model's cusp, and where its scatter jumps."""


def mean_and_scatter(teff: np.ndarray, log_age: np.ndarray | float) -> tuple[np.ndarray, ...]:
    """Mean equivalent width and intrinsic scatter (mÅ) at `teff` (K) and log10(age/yr).

    The arguments broadcast against each other.
    """
    log_teff = np.log10(teff)
    offset = log_teff - 3.524
    curve = offset**2 / (2 * 3.524)
    amplitude = 291.3 - 20687 * curve
    width = 0.111 + 164.7 * curve
    midpoint = 7.131 + np.where(offset <= 0, -6.44, 4.040) * offset
    depletion = np.tanh((log_age - midpoint) / width)

    k_dwarf = (log_teff > 3.62325) & (log_teff < 3.716)
    age_spread = 0.079 + k_dwarf * 0.219 * np.exp(-((log_age - 8) ** 2) / 0.08)
    slope = amplitude / width * (1 - depletion**2)
    floor = 1.8 + 84.3 * np.exp(-0.47 * (log_age - 6))
    return amplitude * (1 - depletion), np.hypot(floor, age_spread * slope)
