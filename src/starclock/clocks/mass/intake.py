"""What the mass clock takes from a table: its model's features, with their errors."""

__lazy_modules__ = ["numpy"]

from typing import Any

import numpy as np

from starclock.support.declarations import Field, Status, field_named
from starclock.support.intake import Arrays, Inputs, Intake, Values

OBSERVED = ("teff", "logg", "feh")
"""What turns a mass into an age, whether or not the model uses them."""
ALPHAS = ("alpha_m", "alpha_fe")
"""The first that a star has corrects its age."""
_RATIOS = ("c_fe", "n_fe")


class MassIntake(Intake):
    """`c_n` and its error are worked out from `c_fe` and `n_fe` if the table lacks it."""

    def __init__(self, inputs: Inputs = Inputs(), settings: Any = None, preset: Any = None) -> None:
        super().__init__(inputs, settings, preset)
        ratios = _RATIOS if "c_n" in inputs.names else ()
        fields = [field_named(name, kept="until_dated") for name in (*OBSERVED, *ratios)]
        fields += [field_named(name, kept="until_dated", possible=(-1, 1.5)) for name in ALPHAS]
        for name in inputs.names:
            parts = _RATIOS if name == "c_n" else ()
            fields.append(field_named(name, required=name in inputs.required, derived_from=parts))
        fields += [Field(f"e_{n}", kept="never", error_of=n) for n in ratios]
        fields += [Field(f"e_{n}", kept="until_dated", error_of=n) for n in inputs.names]
        self.fields = tuple({field.name: field for field in fields}.values())

    @property
    def statuses(self) -> dict[str, Status]:
        advice = "Train a model that has that feature under `optional_features`."
        return {
            "missing_feature": Status("It lacks a feature that the mass model needs.", advice),
            "outside_training": Status(
                "The mass model was trained on no stars like it.",
                "Check that its features are on the model's scale, or train a model on such stars.",
            ),
        }

    def screen(self, stars: Values) -> Arrays:
        for name in stars.keys() & self.names:
            stars[name][stars[name] <= (0 if name.casefold() == "teff" else -999)] = np.nan
        if "c_n" not in stars:
            stars["c_n"] = stars["c_fe"] - stars["n_fe"]
            given, parts = stars["e_c_n"], np.array([stars[f"e_{n}"] for n in _RATIOS])
            derived = np.hypot(*np.where(parts >= 0, parts, np.nan))
            stars["e_c_n"] = np.where(given >= 0, given, derived)
        return {"missing_feature": np.any(list(super().screen(stars).values()), axis=0)}
