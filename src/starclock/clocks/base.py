"""What a clock is. Schemas, config keys, options, rules, the report and the docs follow from it.

Importing a clock's declarations must stay quick, so whatever computes is imported lazily.
"""

__lazy_modules__ = [
    "numpy",
    "starclock.clocks.calibration",
    "starclock.inference.age_grid",
    "starclock.inference.likelihood",
    "starclock.inference.stars",
]

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from starclock.clocks.calibration import Range, is_flagged, outside
from starclock.clocks.columns import STAR_RESULTS, age_results
from starclock.errors import StarclockError
from starclock.inference.age_grid import Distribution
from starclock.inference.likelihood import Likelihood
from starclock.inference.settings import StarSettings
from starclock.inference.stars import StarPosteriors
from starclock.support import installation
from starclock.support.declarations import Column
from starclock.support.intake import Arrays, Inputs, Intake, Values
from starclock.support.settings_base import Settings


class Diagram(NamedTuple):
    """A field to plot against Teff, with the `Sequence` of each age by the model's `sequence`."""

    field: str
    label: str
    limits: tuple[float, float]
    teff_range: tuple[float, float]
    scale: Literal["linear", "log"] = "linear"
    ages_myr: tuple[float, ...] = (5, 30, 120, 600)
    """Four, to draw for reference."""
    scatter_label: str = ""
    """If the model's scatter is not in the field's own unit."""
    others: tuple["Diagram", ...] = ()
    """For stars that lack its field. `sequence` then also takes a `field` and an [Fe/H]."""


class Sequence(NamedTuple):
    """Where the stars of one age lie in a `Diagram`, with the edges of their scatter."""

    teff: "np.ndarray"
    value: "np.ndarray"
    low: "np.ndarray"
    high: "np.ndarray"


class Clock(ABC):
    """One way to date a star. An instance has its options and its model."""

    name: ClassVar[str]
    product: ClassVar[str] = "ages"
    """The table that it writes."""
    intake: ClassVar[type[Intake]]
    """Its fields and statuses, and which stars it can date."""
    results: ClassVar[tuple[Column, ...]]
    options: ClassVar[type[Settings]] = Settings
    """Its config keys for dating a table."""
    model_key: ClassVar[str] = ""
    """The one of them that names its model, if it has one."""
    bundled_models: ClassVar[tuple[str, ...]] = ()
    training: ClassVar[type[Settings] | None] = None
    """The config keys of a model of this `kind`."""
    recipes: ClassVar[dict[str, dict[str, Any]]] = {}
    """Sets of those keys, which the key `recipe` names."""
    diagram: ClassVar[Diagram | None] = None
    names_itself: ClassVar[bool] = True
    """Whether its table has `clocks_used` even when it is the only clock."""

    def __init__(
        self, options: Any = None, ages: StarSettings = StarSettings(), model: Any = None
    ) -> None:
        self.settings: Any = options or self.options()
        self.ages = ages
        self.model = model or self.load(self.model_name(self.settings))
        self.taken = self.intake(self.inputs_of(self.model))
        """Its intake, with the fields of this model."""

    @classmethod
    def kinds(cls) -> "tuple[type[Clock], ...]":
        """The clocks that it is made of."""
        return (cls,)

    @property
    def parts(self) -> "tuple[Clock, ...]":
        """An instance of each of those."""
        return (self,)

    @abstractmethod
    def date(self, stars: Values, usable: "np.ndarray") -> tuple[Arrays, Arrays]:
        """The arrays of `results`, and by status the `usable` stars that get no age after all."""

    @classmethod
    def model_name(cls, options: Any) -> str:
        """The model that `options` ask for."""
        return getattr(options, cls.model_key, "")

    @classmethod
    def load(cls, name: str | Path) -> Any:
        """The model of that name or path. It has a `digest` and a `provenance`."""
        return None

    @classmethod
    def inputs_of(cls, model: Any) -> Inputs:
        """What a model takes, or the one that some `training` settings will make."""
        return Inputs()

    @classmethod
    def files(cls, options: Any) -> list[Path]:
        """The files that results depend on, besides the table."""
        named = Path(name := cls.model_name(options)).expanduser()
        folders = (named, installation.MODELS / name)
        return list(filter(Path.is_file, [named, *(f / installation.MODEL_FILE for f in folders)]))

    @classmethod  # noqa: B027
    def check(cls, options: Any) -> None:
        """Raise `StarclockError` if one of `files`, other than the model's, cannot be used."""

    def provenance(self) -> dict[str, Any]:
        """What an output records of the clock."""
        if not self.model:
            return {"model": self.name}
        return {"model": self.model_name(self.settings), "model_digest": self.model.digest}


class LikelihoodClock(Clock):
    """A clock that gives a likelihood over age, which `inference` turns into stars' and groups'."""

    results = STAR_RESULTS
    is_costly: bool = False
    """Whether, beside other clocks, its own age is best taken from the joint evaluation."""

    @abstractmethod
    def likelihood(self) -> Likelihood:
        """That of its model."""

    def measurements(self, stars: Values) -> Any:
        """The stars as its likelihood takes them; by default, each field in single precision."""
        return {name: stars[name].astype("f4") for name in self.taken.names}

    def members(self, stars: Values, group: "np.ndarray") -> Any:
        """The `measurements` of stars that are listed in groups, whose numbers ascend from 0."""
        return self.measurements(stars)

    @classmethod
    def draw(cls, truth: Arrays, rng: "np.random.Generator") -> Arrays:
        """Input columns of simulated stars of `truth["log_age"]`, and of its `teff` if given."""
        raise StarclockError(f"the {cls.name} clock cannot simulate stars")

    def ranges(self, stars: Values) -> "dict[str, Range]":
        """Those of its calibration, each under one of `CALIBRATION_STATUSES`."""
        return {}

    @cached_property
    def posteriors(self) -> StarPosteriors:
        """Of single stars."""
        return StarPosteriors(self.likelihood(), self.ages)

    def use_prior(self, prior: "Distribution") -> None:
        """Date single stars under a table, as `ages` may ask."""
        self.posteriors = StarPosteriors(self.posteriors.likelihood, self.ages, prior)

    def refusals(self, stars: Values, usable: "np.ndarray") -> "Screened":
        """Which of the `usable` stars get no age after all."""
        measured, ranges = self.measurements(stars), self.ranges(stars)
        faults = {status: usable & each for status, each in outside(ranges).items()}
        faults["inconsistent"] = self.posteriors.inconsistent(measured, without(usable, faults))
        return Screened(measured, faults, without(usable, faults), is_flagged(ranges, stars.count))

    def ages_of(self, measured: Any, dated: "np.ndarray") -> Arrays:
        """The arrays of `results` that come from the posteriors of the `dated` stars."""
        found = age_results(*self.posteriors.summaries(measured, dated))
        if self.ages.store_posteriors:
            found["posterior"] = self.posteriors.densities(measured, dated)
        return found

    def date(self, stars: Values, usable: "np.ndarray") -> tuple[Arrays, Arrays]:
        measured, faults, dated, flagged = self.refusals(stars, usable)
        return self.ages_of(measured, dated) | {"outside_calibration": flagged}, faults


class Screened(NamedTuple):
    """Stars as a likelihood clock finds them before it dates any."""

    measured: Any
    faults: Arrays
    dated: "np.ndarray"
    """Usable, and with none of the `faults`."""
    outside_calibration: "np.ndarray"


def without(usable: "np.ndarray", faults: Arrays) -> "np.ndarray":
    """The `usable` stars that have none of the `faults`."""
    return np.asarray(usable & ~np.any(list(faults.values()), axis=0))
