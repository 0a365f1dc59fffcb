"""Which clocks date a table, where the user leaves that to its columns."""

from pathlib import Path

from starclock.catalogues.mapping import Request, fields_among
from starclock.catalogues.opened import Opened, with_joined_columns
from starclock.catalogues.sources.base import Source
from starclock.clocks.registry import clocks_for
from starclock.config import Options
from starclock.pipeline.requests import request_of


def survey(source: Path | Source, options: Options) -> tuple[Opened, list[str]]:
    """The table, and the clocks that it has columns for."""
    requests = {clock.name: request_of(clock, options.reading) for clock in clocks_for("ages")}
    first, *others = requests.values()
    if options.choice != "all" and _suffices(first, opened := Opened(source, first), whole=False):
        found = {name: r is first or _suffices(r, opened) for name, r in requests.items()}
    else:
        opened = Opened(source, first, *others)
        found = {name: _suffices(request, opened) for name, request in requests.items()}
    return opened, [name for name, suffices in found.items() if suffices]


def _suffices(request: Request, opened: Opened, *, whole: bool = True) -> bool:
    """Whether the table has the `whole` of what a clock needs, or else its own measurement."""
    fields, intake = fields_among(with_joined_columns(request), opened.units), request.intake
    return intake.can_date(fields) if whole else intake.needs[-1] in fields
