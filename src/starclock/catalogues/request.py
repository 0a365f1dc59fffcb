"""What to read from a table: the fields, and the columns that may hold each."""

from collections.abc import Collection
from typing import NamedTuple

import pyarrow as pa

from starclock.catalogues.schema import COMMON_FIELDS
from starclock.catalogues.settings import Preset, ReadSettings
from starclock.catalogues.sources.base import find_column, name_key
from starclock.support.declarations import Field
from starclock.support.intake import ColumnSet, Intake, Measurement

ID = Field("id", likely=r"^(c?name|object|source_?id|star|target)$")


class Request(NamedTuple):
    """What to read from a table, and how."""

    settings: ReadSettings
    preset: Preset
    intake: Intake
    schema: pa.Schema
    """Of the output, results included."""
    foreign: Collection[str] = ()
    """Other clocks' fields, which `columns` may name too."""
    parts: tuple[tuple[str, Request], ...] = ()
    """Of several clocks: the name and the request of each."""
    is_optional: bool = False
    """Whether a table may lack the columns, which then count as blank."""

    @property
    def fields(self) -> dict[str, Field]:
        """By name, but for the measurement."""
        return {field.name: field for field in (ID, *COMMON_FIELDS, *self.intake.fields)}

    @property
    def null_values(self) -> tuple[float, ...]:
        """Numbers that stand for a missing value."""
        return (*self.preset.null_values, *self.settings.null_values)

    @property
    def marks(self) -> frozenset[str]:
        """`name_key`s of the columns that mark a table of stars."""
        if self.parts:
            return frozenset({*part.marks for _, part in self.parts})
        needed = (n for f in self.intake.fields if f.required for n in (f.name, *f.derived_from))
        names = [column for name in needed for column in self.candidates(name)]
        return frozenset(map(name_key, [*names, *(each.value for each in self.column_sets())]))

    def candidates(self, name: str) -> list[str]:
        """The columns that may hold a field, the best first."""
        settings, known_as = self.settings, self.fields[name].known_as
        if name == "group" and settings.group_by:
            return [settings.group_by]
        if name in settings.columns:
            return list(filter(None, [settings.columns[name]]))
        own = [name] if known_as is None else list(known_as)
        if name == "teff_err" and settings.preset:  # a survey's is not the additional error
            own = []
        elif name in ("colour", "reddening"):
            own = [name, *[settings.colour] * (name == "colour")] if settings.colour else []
        return [*self.preset.columns.get(name, ()), *own]

    def column_sets(self) -> list[ColumnSet]:
        """Those that may hold the measurement, and then its stand-in, the best first."""
        return [*self._sets_of(each) for each in self.intake.measurements]

    def _sets_of(self, measurement: Measurement) -> list[ColumnSet]:
        field, stands_in = measurement.field.name, measurement is not self.intake.measurement
        if name := self.settings.columns.get(field):
            known = [each for each in measurement.sets if name_key(each.value) == name_key(name)]
            return known or [ColumnSet(name, stands_in=stands_in)]
        if field in self.settings.columns and len(self.intake.measurements) > 1:
            return []  # the user wants the other one
        return list(measurement.sets) or [ColumnSet(field)]


def lacking(request: Request, columns: Collection[str]) -> list[str]:
    """A column for each field that a request needs, and that has none of these."""
    found, sets = fields_among(request, columns), request.column_sets()
    needed = () if request.intake.can_date(found) else request.intake.needs
    return [
        request.candidates(n)[0] if n in request.fields else sets[0].value if sets else n
        for n in needed
        if n not in found
    ]


def fields_among(request: Request, columns: Collection[str]) -> set[str]:
    """The fields of a request that have one of these `columns`, or that the user gave one."""
    candidates = {name: request.candidates(name) for name in request.fields}
    named = dict(request.settings.columns)
    if measurement := request.intake.measurement:
        candidates[name := measurement.field.name] = [each.value for each in request.column_sets()]
        named[name] = named.get(name) or named.get(request.intake.measurements[-1].field.name)
    return {n for n, names in candidates.items() if named.get(n) or find_column(names, columns)}
