"""Which clocks date a table, where the user leaves that to its columns."""

from collections.abc import Mapping
from pathlib import Path

from starclock.catalogues.opened import Opened, with_joined_columns
from starclock.catalogues.request import Request, fields_among
from starclock.catalogues.sources.base import Source
from starclock.clocks.registry import clocks_for
from starclock.config import Options
from starclock.pipeline.requests import request_of
from starclock.support.intake import Inputs


def survey(
    source: Path | Source, options: Options, inputs: Mapping[str, Inputs] = {}
) -> tuple[Opened, list[str]]:
    """The table, and the clocks that it has columns for. `inputs` are of models yet to be made."""
    requests = {clock.name: request_of(clock, options.reading) for clock in clocks_for("ages")}
    first, *others = requests.values()
    if options.choice != "all" and _suffices(first, opened := Opened(source, first), whole=False):
        return opened, [name for name, r in requests.items() if r is first or _suffices(r, opened)]
    opened = Opened(source, first, *others)
    usable = [name for name, request in requests.items() if _suffices(request, opened)]
    for clock in clocks_for("masses"):
        name = clock.model_name(options.by_clock[clock.name])
        taken = inputs.get(name) or clock.inputs_of(clock.load(name))
        usable += [clock.name] * _suffices(request_of(clock, options.reading, taken), opened)
    return opened, usable


def _suffices(request: Request, opened: Opened, *, whole: bool = True) -> bool:
    """Whether the table has the `whole` of what a clock needs, or else its own measurement."""
    fields, intake = fields_among(with_joined_columns(request), opened.units), request.intake
    return intake.can_date(fields) if whole else intake.needs[-1] in fields
