"""Which stars rotation can date, and how their periods and temperatures come onto its scale."""

__lazy_modules__ = ["numpy"]

from typing import Any

import numpy as np

from starclock.clocks.rotation import settings as rotation
from starclock.clocks.rotation.settings import PROT_RANGE, PeriodSettings
from starclock.clocks.tabulated.intake import DwarfIntake, outside
from starclock.errors import StarclockError
from starclock.support.declarations import Column, Field, Status, flag
from starclock.support.intake import LOWER_LIMIT, Arrays, Inputs, Measurement, Sample, Values

_LIKELY = r"^(p_?rot|rot(ation)?_?per|per(iod)?[01]?(_?d(ays)?)?$|best_?(rotation_)?period)"
PROT = Field("prot", "Rotation period.", "d", "time.period.rotation", likely=_LIKELY)
_DAYS = {"d": 1.0, "day": 1.0, "days": 1.0, "h": 1 / 24, "hr": 1 / 24, "hours": 1 / 24}
_FROM_DWARF_SEQUENCE = (
    range(3000, 6401, 200),
    (20, 17, 41, 32, 18, 10, -18, -44, -67, -83, -84, -73, -54, -31, -13, -13, -31, -77),
)
"""By the Teff of a colour: what the calibration's stars of that BP-RP have more (K, medians)."""
_STATUSES = {
    "missing_prot": Status(
        "No rotation period, or one that is not a number.",
        "Slow stars go undetected most often, so those that have a period are young on the whole.",
    ),
    "invalid_error": Status(
        "`prot_err` is negative or above the period, or `teff_err` is outside 0 to 1000 K.",
        "If the value means that there is none, list it under `null_values`.",
    ),
    "invalid_limit": Status(
        "The limit flag is none of a yes (1, true, `<`), a no (0, false, blank) and `>`.",
        "Check which column is `prot_is_limit`.",
    ),
    "prot_out_of_range": Status(
        "Outside 0.1 to 200 days.", "Check `prot_unit`, and list null markers under `null_values`."
    ),
}


class RotationIntake(DwarfIntake):
    """Stars to date."""

    reading = PeriodSettings
    teff_range, training_teff_range = rotation.TEFF_RANGE, rotation.GRID_TEFF_RANGE
    value_range, own_statuses = PROT_RANGE, _STATUSES
    fields = (*DwarfIntake.fields, Field("prot_is_lower_limit", kept="never", is_flag=True))

    def __init__(self, inputs: Inputs = Inputs(), settings: Any = None, preset: Any = None) -> None:
        super().__init__(inputs, settings, preset)
        self.measurement = Measurement(PROT, _DAYS, "d", self.settings.prot_unit, least_error=1e-4)

    @property
    def columns(self) -> tuple[Column, ...]:
        return *super().columns, flag("prot_is_lower_limit", "It is taken as a lower limit.")

    def adjust(self, stars: Values) -> Arrays:
        if "teff_from_colour" in stars:
            shift = np.interp(stars["teff"], *_FROM_DWARF_SEQUENCE)
            stars["teff"] = stars["teff"] + shift * stars["teff_from_colour"]
        prot, error, limit_flag = (stars[name] for name in self.measurement.names)
        measured = ~np.isnan(prot)
        is_lower = (limit_flag == LOWER_LIMIT) | (stars["prot_is_lower_limit"] == 1)
        stars["prot_is_limit"] = measured & (limit_flag == 1)
        stars["prot_is_lower_limit"] = measured & is_lower
        assumed = stars["error_assumed"] = measured & np.isnan(error)
        error[assumed] = self.settings.assumed_prot_error * np.abs(prot[assumed])
        error[~measured] = np.nan
        is_valid = (limit_flag == 0) | (limit_flag == LOWER_LIMIT) | ((limit_flag == 1) & ~is_lower)
        return {
            "prot_out_of_range": outside(prot, *PROT_RANGE),
            "invalid_error": (error < 0) | (error > prot),
            "invalid_limit": ~is_valid,
        }

    def check(self, samples: list[Sample]) -> None:
        for (name, *_), unit, value, _ in samples:
            distinct = np.unique(value[value > 0])
            if distinct.size > 9 and np.mean(outside(distinct, *PROT_RANGE)) > 0.3:
                raise StarclockError(
                    f"column {name} cannot be in {unit}: its typical period would be "
                    f"{np.median(distinct):.3g} days; set prot_unit (--prot-unit) to d or h"
                )
