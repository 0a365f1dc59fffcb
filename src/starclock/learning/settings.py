"""How a network is trained, and on what."""

from typing import Literal

from starclock.errors import StarclockError
from starclock.support.settings_base import Settings, required, setting


class KnownAgeTable(Settings):
    """A table of stars of known age."""

    table: str = required(
        "Stars of known age: the input fields and `age_myr`, with `age_myr_lo`, `age_myr_hi`, "
        "`group` and `source` where it has them."
    )
    weight: float = setting(1.0, "Weight of its stars; at 0 they serve only in validation.", ge=0)
    min_age_myr: float = setting(0.0, "Leave out its stars younger than this.", ge=0)
    nominal_age_myr: float | None = setting(
        None, "The age that it gives to field stars whose own is unknown.", gt=0
    )
    detection_limit: float | None = setting(
        None,
        "If it lists only detections: the least value (mÅ) at which it is complete. Its other "
        "rows are not trained on, and the likelihood allows for the cut.",
    )


class TrainSettings(Settings):
    """How the network is trained."""

    hidden: tuple[int, ...] = setting((64, 64, 64), "Units in each hidden layer.", min_length=1)
    activation: Literal["leaky_relu", "gelu"] = setting("leaky_relu", "That of the hidden layers.")
    dropout: float = setting(0.02, "Share of units dropped after each hidden layer.", ge=0, lt=1)
    learning_rate: float = setting(2e-3, "Adam's step size.", gt=0)
    batch_size: int = setting(128, "Stars in each step.", ge=1)
    epochs: int = setting(3000, "Most epochs to run.", ge=1)
    patience: int = setting(
        20, "Stop when the validation loss, averaged over this many epochs, stops falling.", ge=1
    )
    validation_fraction: float = setting(0.15, "Share of stars held out.", gt=0, lt=1)
    max_group_stars: int | None = setting(
        150, "A larger group, or set of field stars of one age, weighs as much as this many.", ge=1
    )
    non_members: float = setting(0.05, "Share of stars whose given age may be wrong.", ge=0, lt=1)
    age_error: float = setting(
        0.05, "Uncertainty (dex) of each group's given age, within which the fit may move it.", ge=0
    )
    group_teff_error: float = setting(
        0.0, "The same for the zero point of each group's temperatures (K).", ge=0
    )
    zero_point_error: float = setting(
        0.0, "The same for the zero point of each `source` of measurements.", ge=0
    )
    ensemble: int = setting(5, "Networks to train, each on its own split, and average.", ge=1)
    inputs: tuple[str, ...] = setting(
        (), "Extra numeric columns that the measurement depends on, such as a period.", max_length=8
    )
    seed: int = setting(0, "Seed of the weights, the split and the dropout.", ge=0, lt=2**31)

    def __post_init__(self) -> None:
        if min(self.hidden) < 1:
            raise StarclockError("each hidden layer needs at least one unit")
