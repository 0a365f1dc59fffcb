"""Settings of the lithium clock, with their defaults."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from starclock.errors import StarclockError
from starclock.setting import Settings, setting

Prior = Literal["age", "log-age"]

KINDS = ("peak", "upper_limit", "lower_limit", "unconstrained")

GRID_TEFF_RANGE = (2900.0, 6600.0)
"""Temperatures (K) that training and the grid span."""
LOG_AGE_RANGE = (6.0, 10.1)
MIN_GROUP_STARS = 10
"""In validation, a smaller group is held out like any other, but its age is not scored."""
FEH_RANGE = (-0.3, 0.2)
"""[Fe/H] of the clusters that calibrate the published models."""


@dataclass(frozen=True, kw_only=True)
class AgeRange(Settings):
    """The support of the age prior."""

    log_age_min: float = setting(6.0, "Youngest age allowed, log10(age/yr).", ge=6.0, le=10.1)
    log_age_max: float = setting(10.1, "Oldest age allowed, log10(age/yr).", ge=6.0, le=10.1)

    def __post_init__(self) -> None:
        if self.log_age_max - self.log_age_min < 0.05:
            raise StarclockError("log_age_max must be at least 0.05 above log_age_min")

    def provenance(self, model: str, digest: str) -> dict[str, Any]:
        """What an output file records: these settings and the model."""
        values = {key.removeprefix("group_"): value for key, value in asdict(self).items()}
        return {"model": model, "model_digest": digest, **values}


@dataclass(frozen=True, kw_only=True)
class StarSettings(AgeRange):
    """How single stars are dated."""

    prior: Prior = setting("age", "A star's prior: flat in `age` or in `log-age`.")
    store_posteriors: bool = setting(False, "Write each star's full posterior (3.3 kB a star).")


@dataclass(frozen=True, kw_only=True)
class GroupSettings(AgeRange):
    """How groups are dated."""

    group_prior: Prior = setting("log-age", "A group's prior: flat in `age` or in `log-age`.")
    group_method: Literal["mixture", "product"] = setting(
        "mixture", "`mixture` allows for non-members; `product` takes every star for a member."
    )


@dataclass(frozen=True, kw_only=True)
class TrainSettings(Settings):
    """How the network is trained. The defaults are those of Weaver et al. (2024), where given."""

    hidden: tuple[int, ...] = setting(
        (60, 120, 240, 480, 240, 120, 60), "Units in each hidden layer.", min_length=1
    )
    dropout: float = setting(0.2, "Share of units dropped after each hidden layer.", ge=0, lt=1)
    learning_rate: float = setting(1e-3, "Adam's step size.", gt=0)
    batch_size: int = setting(128, "Stars in each step.", ge=1)
    epochs: int = setting(3000, "Most epochs to run.", ge=1)
    patience: int = setting(
        20, "Stop when the validation loss, averaged over this many epochs, stops falling.", ge=1
    )
    validation_fraction: float = setting(0.15, "Share of stars held out.", gt=0, lt=1)
    anchor: float = setting(
        1.0,
        "Pull toward the analytic model where the table has no stars, as the number of stars "
        "that each 200 K by 0.2 dex is worth; 0 turns it off.",
        ge=0,
    )
    anchor_everywhere: float = setting(0.0, "The same pull, where the table has stars too.", ge=0)
    max_group_stars: int | None = setting(
        None, "A larger group, or the field, weighs only as much as this many stars.", ge=1
    )
    non_members: float = setting(
        0.0, "Share of stars whose given age may not be theirs.", ge=0, lt=1
    )
    age_error: float = setting(
        0.0, "Uncertainty (dex) of each group's given age, within which the fit may move it.", ge=0
    )
    ensemble: int = setting(1, "Networks to train, each on its own split, and average.", ge=1)
    inputs: tuple[str, ...] = setting(
        (),
        "Extra numeric columns that the lithium depends on, such as a rotation period.",
        max_length=8,
    )
    seed: int = setting(0, "Seed of the weights, the split and the dropout.", ge=0, lt=2**31)

    def __post_init__(self) -> None:
        if min(self.hidden) < 1:
            raise StarclockError("each hidden layer needs at least one unit")


@dataclass(frozen=True, kw_only=True)
class GridSettings(Settings):
    """How the MC-dropout grid is built."""

    draws: int = setting(2000, "Dropout draws averaged into the grid.", ge=2)
    feh_range: tuple[float, float] = setting(
        FEH_RANGE, "[Fe/H] outside which a star is flagged `outside_calibration`."
    )
