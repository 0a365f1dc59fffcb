"""What the tabulated clocks ask of a star besides their own measurement."""

__lazy_modules__ = ["numpy", "starclock.clocks.tabulated.gravity"]

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from starclock.clocks.columns import CALIBRATION_STATUSES
from starclock.clocks.tabulated.gravity import is_giant
from starclock.support.declarations import Column, Field, Status, field_named, flag
from starclock.support.intake import Arrays, Inputs, Intake, Measurement, Values

MAX_TEFF_ERR = 1000.0
ORIGINS = ("age_myr_lo", "age_myr_hi", "age_origin", "source")


class DwarfIntake(Intake, ABC):
    """Cool dwarfs with a `measurement`, and any extra inputs of the model."""

    measurement: Measurement
    teff_range: tuple[float, float]
    training_teff_range: ClassVar[tuple[float, float]]
    least_p_member: ClassVar[float] = 0
    """To train on."""
    value_range: ClassVar[tuple[float, float]]
    own_statuses: ClassVar[dict[str, Status]]
    fields: tuple[Field, ...] = (
        field_named("teff", required=True, derived_from=("colour",)),
        *(field_named(name, kept="if_given") for name in ("teff_err", "logg", "feh", "p_member")),
        *(field_named(name, kept="never") for name in ("gamma", "colour", "reddening")),
    )

    def __init__(self, inputs: Inputs = Inputs(), settings: Any = None, preset: Any = None) -> None:
        super().__init__(inputs, settings, preset)
        own = {field.name: field for field in self.fields}
        extras = {n: own.get(n, field_named(n))._replace(kept="always") for n in inputs.names}
        self.fields = tuple((own | extras).values())

    @classmethod
    def for_training(cls, *arguments: Any) -> "DwarfIntake":
        """That of stars of known age."""
        intake = cls(*arguments)
        needed = [*map(field_named, ("group", "feh", "p_member", "caution", *ORIGINS))]
        every = (*intake.fields, *needed, field_named("age_myr", required=True))
        intake.fields = tuple({field.name: field for field in every}.values())
        intake.teff_range = cls.training_teff_range
        return intake

    @property
    def columns(self) -> tuple[Column, ...]:
        teff, teff_err, *others = super().columns
        (_, error, limit), value = self.measurement.names, self.measurement.field.column
        return (
            teff,
            teff_err,
            flag("teff_from_colour", "The temperature comes from a colour."),
            *others,
            value,
            value._replace(
                name=error, description="Its error, as used.", ucd=f"stat.error;{value.ucd}"
            ),
            flag(limit, "It is taken as an upper limit."),
            flag("error_assumed", "The table gave no error, so one was assumed."),
        )

    @property
    def statuses(self) -> dict[str, Status]:
        cool, hot = self.teff_range
        return {
            "missing_teff": Status(
                "No temperature, or one that is not a number.",
                "Join a table of temperatures, or give a `colour`.",
            ),
            "teff_out_of_range": Status(
                f"Outside {cool:g} to {hot:g} K.",
                "The clock is not calibrated there. List null markers under `null_values`.",
            ),
            "giant": Status(
                "log g < 3.4 (< 2.5 up to 4000 K), unless its lithium and one more sign show that "
                "it is young; without log g, gamma > 1.01 below 5400 K.",
                "The mass clock dates giants.",
            ),
            **self.own_statuses,
            **CALIBRATION_STATUSES,
        }

    @abstractmethod
    def adjust(self, stars: Values) -> Arrays:
        """Correct the measurement in place. Returns who has an `invalid_error`, and so on."""

    def screen(self, stars: Values) -> Arrays:
        faults, teff, name = self.adjust(stars), stars["teff"], self.measurement.field.name
        faults["invalid_error"] |= outside(stars["teff_err"], 0, MAX_TEFF_ERR)
        return {
            "missing_teff": np.isnan(teff),
            f"missing_{name}": np.isnan(stars[name]),
            "teff_out_of_range": outside(teff, *self.teff_range),
            "giant": is_giant(stars),
            **faults,
        }


def outside(values: "np.ndarray", low: float, high: float) -> "np.ndarray":
    """False where a value is unknown."""
    return (values < low) | (values > high)
