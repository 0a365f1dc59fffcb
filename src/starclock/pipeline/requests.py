"""What a clock asks of a catalogue."""

from collections.abc import Callable, Iterable

from starclock.catalogues.presets import load_preset
from starclock.catalogues.request import Request
from starclock.catalogues.schema import star_schema
from starclock.catalogues.settings import Preset
from starclock.clocks.base import Clock
from starclock.clocks.joint.clock import JointClock
from starclock.clocks.registry import CLOCKS
from starclock.config import Reading
from starclock.errors import StarclockError
from starclock.support.declarations import SHARED_FIELDS
from starclock.support.intake import Inputs, Intake


def request_of(
    clock: type[Clock],
    reading: Reading,
    inputs: Inputs = Inputs(),
    *,
    intake: Callable[..., Intake] | None = None,
    others: Iterable[str] = (),
) -> Request:
    """For a model with these `inputs`. `others` are fields that other models take of the table."""
    preset = load_preset(reading.table.preset, *(each.intake.quirks for each in CLOCKS.values()))
    settings, quirks = reading.by_clock[clock.name], preset[clock.intake.quirks]
    taken = (intake or clock.intake)(inputs, settings, quirks)
    schema = star_schema(taken, clock.results)
    numbers = {name for name, field in SHARED_FIELDS.items() if not field.is_text} - {"age_myr"}
    for name in {*star_schema(clock.intake(), clock.results).names, "caution"} - numbers:
        if name in inputs.names:
            raise StarclockError(f"a model's input cannot be named {name}; map it under columns")
    foreign = {*SHARED_FIELDS, *others}.union(*(each.intake().names for each in CLOCKS.values()))
    return Request(reading.table, preset[Preset], taken, schema, foreign)


def request_for(
    clock: type[Clock],
    reading: Reading,
    inputs: dict[str, Inputs],
    *,
    others: Iterable[str] = (),
    is_optional: bool = False,
) -> Request:
    """For any clock, joint or not, with the `inputs` of each of its models."""
    others = {
        *others,
        *(name for kind in clock.kinds() for name in kind.intake(inputs[kind.name]).names),
    }
    parts = {k.name: request_of(k, reading, inputs[k.name], others=others) for k in clock.kinds()}
    first, *_ = parts.values()
    if not issubclass(clock, JointClock):
        return first
    intake = clock.intake({name: part.intake for name, part in parts.items()})
    schema = star_schema(intake, clock.results)
    own = ((n, part._replace(schema=schema, is_optional=is_optional)) for n, part in parts.items())
    return first._replace(intake=intake, schema=schema, parts=tuple(own))
