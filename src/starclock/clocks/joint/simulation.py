"""Simulated stars with several clocks, drawn from the bundled models."""

import numpy as np

from starclock.clocks.base import LikelihoodClock
from starclock.clocks.joint.coupling import given_period
from starclock.clocks.lithium.model import load_model
from starclock.clocks.lithium.simulation import draw_columns
from starclock.clocks.rotation.clock import RotationClock
from starclock.clocks.rotation.stars import from_days
from starclock.support.intake import Arrays

BINARY_SHARE, _LONGEST_ORBIT = 0.01, 10
"""This share of the stars are locked to a close companion's orbit, of 1 to so many days."""
_MEASURED = {"liew": 0.7, "prot": 0.5, "feh": 0.8}
"""The share of a survey that has each."""


def draw_together(
    clocks: list[type[LikelihoodClock]], truth: Arrays, rng: np.random.Generator
) -> Arrays:
    """The columns of each clock in turn, the first of which chooses the temperatures."""
    columns, count = dict[str, np.ndarray](), len(truth["log_age"])
    for clock in clocks:
        if clock.name != "lithium":
            columns = clock.draw(truth | columns, rng) | columns
            continue
        model, extras = load_model("ann"), None
        if "prot" in columns:
            model = given_period(model, RotationClock().likelihood())
            extras = from_days(columns["prot"])[:, None]
        columns = draw_columns(truth | columns, rng, model, extras) | columns
    if "prot" in columns:
        is_locked = columns["true_binary"] = rng.random(count) < BINARY_SHARE
        orbit = np.exp(rng.uniform(0, np.log(_LONGEST_ORBIT), count))
        factor = np.where(is_locked, orbit / columns["prot"], 1)
        columns |= {name: factor * columns[name] for name in ("prot", "prot_err")}
    for name, share in _MEASURED.items():
        if name in columns:
            columns[name] = np.where(rng.random(count) < share, columns[name], np.nan)
    return columns
