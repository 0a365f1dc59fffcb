"""The mass clock's declarations."""

__lazy_modules__ = ["numpy", "starclock.clocks.mass", "starclock.stellar_models.mist"]

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from starclock.clocks.base import Clock
from starclock.clocks.columns import AGES, age_results, percentiles
from starclock.clocks.mass import ages, attribution, forest, migration, model, posteriors
from starclock.clocks.mass.intake import ALPHAS, OBSERVED, MassIntake
from starclock.clocks.mass.settings import MassOptions, MassTraining
from starclock.inference.settings import PERCENTILES
from starclock.stellar_models.mist import equivalent_feh, load_isochrones
from starclock.support.declarations import Column, flag
from starclock.support.files import find_files
from starclock.support.intake import Arrays, Inputs, Values


def _mass(name: str, description: str) -> Column:
    return Column(name, "float", description, "solMass", "phys.mass")


class MassClock(Clock):
    """Dates giants. It gives a posterior, which holds its training set's prior."""

    name, product, names_itself = "mass", "masses", False
    intake, options, training = MassIntake, MassOptions, MassTraining
    model_key, bundled_models = "mass_model", ("giants",)
    results = (
        _mass("mass_mode", "The most probable mass."),
        _mass("mass_mean", "The forest's mean, less its bias."),
        *(_mass(f"mass_p{p:02}", f"Percentile {p} of the mass.") for p in PERCENTILES),
        *AGES,
        flag("outside_training", "It has that status, or a feature just past the training range."),
        _mass("shap_base", "The mass predicted from no features."),
    )

    @classmethod
    def load(cls, name: str | Path) -> Any:
        return model.load_mass_model(name)

    @classmethod
    def inputs_of(cls, model: Any) -> Inputs:
        settings = getattr(model, "settings", model)
        return Inputs(settings.features, settings.required_features)

    @classmethod
    def files(cls, options: Any) -> list[Path]:
        pattern = options.isochrones
        return super().files(options) + (find_files(pattern) if pattern else [])

    @classmethod
    def check(cls, options: Any) -> None:
        load_isochrones(options.isochrones)

    def provenance(self) -> dict[str, Any]:
        scale = self.model.provenance.get("scale")
        return super().provenance() | {
            "mass_kind": self.model.settings.label_kind,
            "isochrones": self.settings.grid_name,
            "alpha_strength": self.settings.alpha_strength,
            **({"scale": scale} if scale else {}),
        }

    @cached_property
    def posteriors(self) -> "posteriors.MassPosteriors":
        """Of the masses, and of the ages from them."""
        regions = self.model.stored_regions or migration.regions_from_trees(self.model)
        to_age = ages.mass_to_age(self.settings.isochrones, self.model.settings.label_kind)
        return posteriors.MassPosteriors(self.model, regions, to_age)

    def date(self, stars: Values, usable: "np.ndarray") -> tuple[Arrays, Arrays]:
        names, observed = self.model.settings.features, np.array([stars[n] for n in OBSERVED])
        features = forest.Features.from_fields(stars, names)
        alpha, other = (stars[name] for name in ALPHAS)
        alpha = np.where(np.isnan(alpha), other, alpha)
        scaled_feh = equivalent_feh(stars["feh"], alpha, self.settings.alpha_strength)
        found = self.posteriors.estimate(features, observed, scaled_feh, usable)
        results = {"mass_mode": found.mode, "mass_mean": found.mean}
        results |= percentiles("mass", found.quantiles) | age_results(*found.ages)
        results["outside_training"] = found.refused | found.beyond_range
        if self.model.settings.shap:
            results["shap_base"] = np.full(stars.count, self.model.baseline, np.float32)
            shares = attribution.normalised(found.shap.T).T
            for prefix, values in (("shap", found.shap), ("shap_norm", shares)):
                results |= {f"{prefix}_{n}": v for n, v in zip(names, values, strict=True)}
        return results, {"outside_training": found.refused}
