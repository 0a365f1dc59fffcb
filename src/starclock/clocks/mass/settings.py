"""The mass clock's config keys."""

from typing import Literal

from starclock.errors import StarclockError
from starclock.stellar_models.settings import GridChoice
from starclock.support.settings_base import Settings, required, setting

MAX_SHAP_FEATURES = 6
"""Exact SHAP values need a forest for each subset of the features: 63 for six."""
MassKind = Literal["current", "initial"]


class MassOptions(GridChoice):
    """How a table is dated."""

    mass_model: str = setting("giants", "`giants`, a mass model's path, or a name under `models`.")
    alpha_strength: float = setting(
        0.6, "Share of Salaris's correction for `alpha_m` or `alpha_fe`; 0 for none.", ge=0, le=2
    )


class ForestSettings(Settings):
    """How a probabilistic random forest is grown."""

    features: tuple[str, ...] = required(
        "Columns to predict from; `x` has the error `e_x` or `x_err`.", min_length=1, max_length=64
    )
    label: str = setting("mass", "The column of known masses (solar masses).")
    label_kind: MassKind = setting(
        "current", "Whether those are `current` masses, as seismic ones are, or `initial` ones."
    )
    optional_features: tuple[str, ...] = setting(
        (), "Those of `features` that a star may lack; at most 3.", max_length=3
    )
    trees: int = setting(250, "Trees, each of which gives one posterior sample.", ge=10, le=5000)
    leaf_size: int = setting(3, "Fewest stars in a leaf.", ge=1)
    validation_fraction: float = setting(0.2, "Share of stars to calibrate on.", gt=0, le=0.5)
    test_fraction: float = setting(0.1, "Share of stars that only score the model.", ge=0, le=0.4)
    shap: bool = setting(False, f"Give exact SHAP values; at most {MAX_SHAP_FEATURES} features.")
    shap_trees: int = setting(50, "Trees in the forests that serve only for SHAP values.", ge=10)
    seed: int = setting(0, "Seed of the split, the bootstraps and the noise.", ge=0, lt=2**31)

    def __post_init__(self) -> None:
        if len({self.label, *self.features}) <= len(self.features):
            raise StarclockError("the features must differ from each other and from the label")
        if not set(self.optional_features) < set(self.features):
            raise StarclockError("optional_features must be some, but not all, of the features")
        if self.shap and len(self.features) > MAX_SHAP_FEATURES:
            raise StarclockError(f"exact SHAP values are limited to {MAX_SHAP_FEATURES} features")

    @property
    def required_features(self) -> tuple[str, ...]:
        """Those without which a star gets no mass."""
        return tuple(name for name in self.features if name not in self.optional_features)

    def subsets(self) -> list[int]:
        """The sets of features that need a forest, as bit masks; bit i is feature i."""
        if self.shap:
            return list(range(1, 2 ** len(self.features)))
        masks = [2 ** len(self.features) - 1]
        for name in self.optional_features:
            masks += [mask & ~(1 << self.features.index(name)) for mask in masks]
        return sorted(set(masks))

    def predicts_with(self, subset: int) -> bool:
        """Whether a star with just these features gets a mass."""
        return all(subset >> self.features.index(name) & 1 for name in self.required_features)


class MassTraining(ForestSettings):
    """A mass model to train."""

    table: str = required("Stars of known mass.")
    credit: str = setting("", "Sources of the table, stored with the model.")
    scale: str = setting("", "The survey whose scale the features are on, recorded in outputs.")
    label_factor: float = setting(
        1.0, "Multiplies the known masses, to remove an offset seen in other stars.", ge=0.5, le=2
    )
    systematic_error: float = setting(
        0.0, "Error of ln(mass) for stars of other fields, added to every posterior.", ge=0, le=1
    )


class DiskSettings(Settings):
    """A mock of the Milky Way's low-alpha disk, after Frankel et al. (2018)."""

    stage: Literal["all", "red_clump"] = setting(
        "all", "`all` from the main sequence to the AGB, or the `red_clump` alone."
    )
    shuffle_ages: bool = setting(False, "Shuffle the ages, to cut their link with the chemistry.")
    luminosity_power: float = setting(
        0.5, "Selection: a star's chance is the IMF times this power of luminosity.", ge=0, le=2
    )
    radius_kpc: tuple[float, float] = setting((5.0, 13.0), "Selection: Galactocentric radius now.")
    max_age_gyr: float = setting(8.0, "Age of the disk.", gt=0.2, lt=12)
    formation_time_gyr: float = setting(6.8, "E-folding time of star formation.", gt=0)
    scale_length_kpc: float = setting(4.0, "Scale of birth radii today.", gt=0)
    inside_out: float = setting(0.3, "Share by which it was smaller 8 Gyr ago.", ge=0, le=0.65)
    migration_kpc: float = setting(3.6, "Spread of radial migration after 8 Gyr.", ge=0)
    first_abundance: float = setting(-1.0, "[Fe/H] and [Mg/H] at the centre 12 Gyr ago.")
    fe_centre: float = setting(0.6525, "[Fe/H] at the centre today.")
    fe_gradient: float = setting(-0.075, "Its gradient, dex/kpc.")
    fe_gamma: float = setting(0.3, "Power of time in its growth.", gt=0)
    mg_centre: float = setting(0.5, "[Mg/H] at the centre today.")
    mg_gradient: float = setting(-0.065, "Its gradient, dex/kpc.")
    mg_gamma: float = setting(0.1, "Power of time in its growth.", gt=0)
    abundance_error: float = setting(0.05, "Noise on [Fe/H] and [Mg/H], dex.", ge=0)
    logg_error: float = setting(0.1, "Noise on log g, dex.", ge=0)
    teff_error: float = setting(0.02, "Noise on Teff, as a share.", ge=0)
    mass_error: float = setting(0.04, "Noise on the mass, dex.", ge=0)
