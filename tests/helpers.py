"""Short ways to the layers below the Python functions."""

from functools import partial

from starclock.catalogues.reader import Reader
from starclock.clocks.lithium.clock import LithiumClock
from starclock.clocks.lithium.likelihood import LithiumLikelihood
from starclock.clocks.lithium.settings import PAPER, LithiumNetwork
from starclock.config import Options
from starclock.inference.groups import GroupPosteriors
from starclock.inference.settings import StarSettings
from starclock.inference.stars import StarPosteriors
from starclock.pipeline.requests import request_of


def star_ages(model, **settings):
    return StarPosteriors(LithiumLikelihood(model), StarSettings(**settings))


def group_ages(model):
    return GroupPosteriors(LithiumLikelihood(model))


def reader_of(source, name=None, **keys):
    return Reader(source, request_of(LithiumClock, Options.parse(keys).reading), name)


def model_with(ensemble, number):
    """One of an ensemble's networks, as a function."""
    return partial(ensemble.network.predict, ensemble.weights[number])


def paper_with(**changes):
    """Settings with none of the refinements, so that a test can add one."""
    return LithiumNetwork(**PAPER | changes)
