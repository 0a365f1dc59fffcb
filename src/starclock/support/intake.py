"""What a clock takes from a table. Catalogues see this much of a clock, and nothing else."""

__lazy_modules__ = ["numpy"]

from collections.abc import Collection, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from starclock.support.declarations import Column, Field, Status
from starclock.support.settings_base import Settings

LOWER_LIMIT = -0.5
"""The flag of a value written like `>20`. No table codes anything so."""

type Arrays = dict[str, np.ndarray]


class Values(dict[str, Any]):
    """An array for each field that some stars were given. Any other field reads as NaN."""

    def __init__(self, count: int, arrays: Arrays) -> None:
        super().__init__(arrays)
        self.count = count

    def take(self, where: "np.ndarray") -> "Values":
        """The stars `where` is true."""
        return Values(int(where.sum()), {name: values[where] for name, values in self.items()})

    def __missing__(self, name: str) -> "np.ndarray":
        return np.broadcast_to(np.nan, self.count)


class Labels(NamedTuple):
    """A result that is one of a few words, or none where its code is -1."""

    codes: "np.ndarray"
    words: list[str]

    @classmethod
    def of_sets(cls, members: Arrays) -> "Labels":
        """Such as `a+b`, from where each name applies."""
        codes = np.add.reduce([where << bit for bit, where in enumerate(members.values())])
        sets = range(1, 2 ** len(members))
        words = ["+".join(n for bit, n in enumerate(members) if code >> bit & 1) for code in sets]
        return cls(codes - 1, words)


class Inputs(NamedTuple):
    """The fields that one model takes, beyond those that its clock always does."""

    names: tuple[str, ...] = ()
    required: tuple[str, ...] = ()


class ColumnSet(NamedTuple):
    """The columns of a measurement, which are always taken together."""

    value: str
    error: str | None = None
    upper_error: str | None = None
    """If there are two error bars, `error` is the lower one, and their mean is used."""
    limit: str | None = None
    is_corrected: bool = False
    """Whether the survey has already made the clock's correction."""
    stands_in: bool = False
    """Whether they are of the measurement's `stand_in`."""


class Measurement(NamedTuple):
    """A field `x` with a unit, an error `x_err` and a limit flag `x_is_limit`.

    `Intake.screen` gets those three from the first of `sets` that has a value, and `x_corrected`.
    The flag is 1 for an upper limit, 0 for a detection, `LOWER_LIMIT`, or else invalid.
    """

    field: Field
    units: Mapping[str, float]
    """The size of each spelling, in lower case, in the clock's own unit."""
    default_unit: str
    unit: str | None = None
    """Overrides the file's."""
    sets: tuple[ColumnSet, ...] = ()
    least_error: float = 0.1
    """In a weighted mean, no value counts as better than this."""
    stand_in: "Measurement | None" = None
    """One with no unit, which `Intake.screen` converts for the stars that lack this one."""

    def held_by(self, columns: ColumnSet) -> "Measurement":
        """This one, or its stand-in."""
        return self.stand_in if columns.stands_in and self.stand_in else self

    @property
    def names(self) -> tuple[str, str, str]:
        """Of the three fields."""
        return self.field.name, f"{self.field.name}_err", f"{self.field.name}_is_limit"

    def size_of(self, unit: str) -> float | None:
        """The size of a unit as a file spells it, or None if it is not one of `units`."""
        return self.units.get(unit.strip("[]() ").replace(" ", "").casefold())


class Sample(NamedTuple):
    """The first rows of one set of a measurement's columns, converted from `unit`."""

    columns: ColumnSet
    unit: str
    value: "np.ndarray"
    error: "np.ndarray"


class Intake:
    """Subclasses declare `fields`, and may screen out more stars than those that lack one."""

    reading: ClassVar[type[Settings]] = Settings
    """The clock's own config keys for reading a table."""
    quirks: ClassVar[type[Settings]] = Settings
    """The clock's own keys in a survey's preset."""
    fields: tuple[Field, ...] = ()
    measurement: Measurement | None = None

    def __init__(self, inputs: Inputs = Inputs(), settings: Any = None, preset: Any = None) -> None:
        self.inputs = inputs
        self.parts: dict[str, Intake] = {}
        """That of each clock, if this is of several."""
        self.settings: Any = settings or self.reading()
        self.preset: Any = preset or self.quirks()

    @property
    def names(self) -> tuple[str, ...]:
        """Of every field that can be mapped to a column."""
        measured = (name for each in self.measurements for name in each.names)
        return (*(field.name for field in self.fields), *measured)

    @property
    def measurements(self) -> tuple[Measurement, ...]:
        """The `measurement` and its stand-in, where it has them."""
        own = self.measurement
        return tuple(filter(None, (own, own and own.stand_in)))

    @property
    def columns(self) -> tuple[Column, ...]:
        """The described columns of a screened star. Its other fields follow the results."""
        return tuple(field.column for field in self.fields if field.description)

    @property
    def statuses(self) -> dict[str, Status]:
        """Each reason that the clock has to give a star no age."""
        meaning = "No `{}`, or one that is not a number."
        needed = (field.name for field in self.fields if field.required)
        return {f"missing_{name}": Status(meaning.format(name)) for name in needed}

    @property
    def needs(self) -> tuple[str, ...]:
        """The fields that every star must have."""
        measured = self.measurement.names[:1] if self.measurement else ()
        return (*(field.name for field in self.fields if field.required), *measured)

    def can_date(self, names: Collection[str]) -> bool:
        """Whether a table with the fields `names` suffices."""
        parts = {field.name: field.derived_from for field in self.fields if field.derived_from}
        if self.measurement and self.measurement.stand_in:
            parts[self.measurement.field.name] = (self.measurement.stand_in.field.name,)
        return all(n in names or (n in parts and {*parts[n]} <= {*names}) for n in self.needs)

    def screen(self, stars: Values) -> Arrays:
        """Correct `stars` in place. Returns who fails, by status; a star takes its first."""
        return {f"missing_{f.name}": np.isnan(stars[f.name]) for f in self.fields if f.required}

    def check(self, samples: list[Sample]) -> None:
        """Raise `StarclockError` if the first rows show that the measurement is misread."""
