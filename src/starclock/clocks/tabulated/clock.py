"""A clock whose model a network learns from stars of known age."""

__lazy_modules__ = ["starclock.clocks.calibration", "starclock.clocks.tabulated.gravity"]

from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

from starclock.clocks.base import Diagram, LikelihoodClock
from starclock.clocks.calibration import Range
from starclock.clocks.tabulated.gravity import evolution
from starclock.clocks.tabulated.intake import DwarfIntake
from starclock.inference.settings import LOG_AGE_RANGE
from starclock.learning.settings import TrainSettings
from starclock.support.intake import Inputs, Values

_FEH_ERROR = 0.1


class Benchmark(NamedTuple):
    """What a validation scores apart, and chooses settings by."""

    ages_myr: tuple[float, float]
    """Of the groups that the clock should date well."""
    chooses_by_all: bool = True
    """Whether the other groups bear on the choice of settings too."""
    log_age_max: float = LOG_AGE_RANGE[1]
    """The end of a further prior, flat in age, that single stars are scored under."""


class TabulatedClock(LikelihoodClock):
    """Training, folds, search and validation follow from these declarations."""

    intake: ClassVar[type[DwarfIntake]]
    diagram: ClassVar[Diagram]
    network: ClassVar[type[TrainSettings]]
    """Those of its `training` keys that a search may try."""
    benchmark: ClassVar[Benchmark]
    reference: ClassVar[str] = ""
    """A bundled model that validation scores beside the trained one."""

    @classmethod
    @abstractmethod
    def stars_of(cls, fields: Any, inputs: tuple[str, ...]) -> Any:
        """Screened columns as its likelihood takes them, for a model with those extra `inputs`."""

    @classmethod
    def inputs_of(cls, model: Any) -> Inputs:
        return Inputs(model.inputs)

    def measurements(self, stars: Values) -> Any:
        return self.stars_of(stars, self.model.inputs)

    def ranges(self, stars: Values) -> "dict[str, Range]":
        ranges = {"subgiant": evolution(stars)} if "logg" in stars else {}
        if "feh" in stars:
            low, high = self.model.feh_range
            ranges["feh_out_of_range"] = Range(stars["feh"], low, high, _FEH_ERROR)
        return ranges
