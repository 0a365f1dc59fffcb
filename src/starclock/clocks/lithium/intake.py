"""Which stars lithium can date, and how their equivalent widths come onto its scale."""

__lazy_modules__ = ["numpy"]

import logging
from dataclasses import astuple
from typing import Any

import numpy as np

from starclock.clocks.lithium import abundances
from starclock.clocks.lithium import settings as lithium
from starclock.clocks.lithium.settings import LIEW_RANGE, MAX_LIEW_ERR, WidthQuirks, WidthSettings
from starclock.clocks.tabulated.intake import DwarfIntake, outside
from starclock.errors import StarclockError
from starclock.support.declarations import Column, Field, Status, flag
from starclock.support.intake import Arrays, ColumnSet, Inputs, Measurement, Sample, Values

log = logging.getLogger("starclock")

_LIKELY = r"^(ewc?_?\(?li|li_?ew|w_?670[78]|eqw_?li)"
_UNIT, _UCD = "1e-13m", "spect.line.eqWidth"
LIEW = Field("liew", "Equivalent width of Li 6708 used.", _UNIT, _UCD, likely=_LIKELY)
_SPELLINGS = {
    1.0: (
        "ma",
        "må",
        "maa",
        "mangstrom",
        "milliangstrom",
        "milli-angstrom",
        "0.1pm",
        "1e-13m",
        "10**-13m",
    ),
    10.0: ("pm", "1e-12m"),
    1e3: ("a", "å", "aa", "angstrom", "angstroms", "0.1nm", "1e-10m", "10**-10m"),
    1e4: ("nm",),
}
_MILLIANGSTROMS = {unit: size for size, units in _SPELLINGS.items() for unit in units}
_STATUSES = {
    "missing_liew": Status(
        "No equivalent width and no abundance, or none that is a number.",
        "Give non-detections as upper limits; leaving them out biases a sample young.",
    ),
    "invalid_error": Status(
        "`liew_err` is outside 0 to 300 mÅ, `a_li_err` outside 0 to 2 dex, or `teff_err` "
        " outside 0 to 1000 K.",
        "If the value means that there is none, list it under `null_values`.",
    ),
    "invalid_limit": Status(
        "The limit flag is neither a yes (1, true, `<`) nor a no (0, false, blank).",
        "Check which column is `liew_is_limit`. Lower limits cannot be used.",
    ),
    "liew_out_of_range": Status(
        "More than its error outside -300 to 800 mÅ.",
        "Check `liew_unit`, and list null markers under `null_values`.",
    ),
    "inconsistent": Status(
        "Over 4 sigma below or 5 sigma above every isochrone in the age range.",
        "Check the spectrum: it may be a Li-rich giant, a binary or a bad fit.",
    ),
}


class LithiumIntake(DwarfIntake):
    """Stars to date."""

    reading, quirks = WidthSettings, WidthQuirks
    teff_range, training_teff_range = lithium.TEFF_RANGE, lithium.GRID_TEFF_RANGE
    least_p_member, value_range, own_statuses = 0.9, LIEW_RANGE, _STATUSES
    _has_warned = False

    def __init__(self, inputs: Inputs = Inputs(), settings: Any = None, preset: Any = None) -> None:
        super().__init__(inputs, settings, preset)
        sets = tuple(ColumnSet(*astuple(columns)) for columns in self.preset.measurements)
        units = self.preset.liew_unit or "mA", self.settings.liew_unit
        abundance = abundances.measurement(self.preset.abundances)
        self.measurement = Measurement(LIEW, _MILLIANGSTROMS, *units, sets, stand_in=abundance)

    @property
    def columns(self) -> tuple[Column, ...]:
        blended = flag("liew_blended", "It may still include the Fe I 6707.4 blend.")
        return *super().columns, blended, *abundances.COLUMNS

    def adjust(self, stars: Values) -> Arrays:
        teff = stars["teff"]
        liew, error, limit_flag = (stars[name] for name in self.measurement.names)
        was_assumed = abundances.fill_in_widths(stars) if "a_li" in stars else False
        measured = ~np.isnan(liew)
        is_limit = stars["liew_is_limit"] = measured & (limit_flag == 1)
        blended = measured & ~stars["liew_corrected"]
        if blend := self.settings.fe_blend:
            is_deblended_here = blended & (teff > 4000) & ~is_limit
            liew -= blend * is_deblended_here
            blended &= ~is_deblended_here
        # Only where a survey has both kinds of width is one known to be second best.
        if len({columns.deblended for columns in self.preset.measurements}) > 1:
            stars["liew_blended"] = blended
            if blended.any() and not (blend or self._has_warned):
                self._has_warned = True
                log.warning(
                    "some widths are not known to be deblended, and liew_blended marks them; "
                    "if they include Fe I 6707.4, set fe_blend (--fe-blend 7.5)"
                )
        assumed = measured & np.isnan(error)
        stars["error_assumed"] = assumed | was_assumed
        share = self.settings.assumed_error_fraction * np.abs(liew[assumed])
        error[assumed] = np.maximum(self.settings.assumed_error, share)
        error[~measured] = np.nan
        if cool := self.preset.pseudo_continuum:
            is_limit |= (teff < cool.teff_below) & (liew < cool.liew_below)
        return {
            "invalid_error": outside(error, 0, MAX_LIEW_ERR),
            "invalid_limit": (limit_flag != 0) & (limit_flag != 1),
            "liew_out_of_range": (liew + error < LIEW_RANGE[0]) | (liew - error > LIEW_RANGE[1]),
        }

    def check(self, samples: list[Sample]) -> None:
        blended = (not (s.columns.is_corrected or s.columns.stands_in) for s in samples)
        if self.settings.fe_blend and not any(blended):
            name = samples[0].columns.value
            raise StarclockError(f"{name} is already deblended; leave out fe_blend")
        for columns, unit, value, error in samples:
            name = columns.value
            if columns.stands_in:
                abundances.check_abundances(name, value)
                continue
            # Distinct values, so that an undeclared null marker counts once.
            distinct, errors = np.unique(value[np.abs(value) > 0]), error[error > 0]
            if not distinct.size:
                continue
            sizes, is_converted = np.abs(distinct), self.measurement.size_of(unit) != 1
            too_large = np.mean(sizes > 1200) > 0.3 and (is_converted or sizes.size > 9)
            # One or two tiny widths with no error may be in mÅ, if the user says so.
            is_in_doubt = sizes.size > 2 or not (self.measurement.unit or is_converted)
            too_small = np.median(errors) < 0.2 if errors.size else is_in_doubt
            typical = f"its typical line would be {np.median(sizes):.3g} mÅ"
            advice = "set liew_unit (--liew-unit) to mA, A or pm"
            if too_large:
                raise StarclockError(f"column {name} cannot be in {unit}: {typical}; {advice}")
            if too_small and np.mean(sizes < 1) > 0.8:
                raise StarclockError(f"is column {name} in Å? In {unit}, {typical}; {advice}")
            if np.sum(distinct < -100) > max(9, 5 * np.sum(distinct > 50)):
                raise StarclockError(f"column {name} is mostly negative; absorption is positive")
