"""A table with those that are joined to it, before any column is given a meaning."""

from dataclasses import replace
from pathlib import Path

from starclock.catalogues.joins import JoinedTable
from starclock.catalogues.request import Request
from starclock.catalogues.sources import open_source, reading
from starclock.catalogues.sources.base import Source


def with_joined_columns(request: Request) -> Request:
    """With the `columns` of its joins among its own."""
    settings = request.settings
    joined = {field: column for join in settings.join for field, column in join.columns.items()}
    parts = tuple((name, with_joined_columns(part)) for name, part in request.parts)
    settings = replace(settings, columns=joined | settings.columns)
    return request._replace(settings=settings, parts=parts)


class Opened:
    """The tables in which the columns of some `requests` are looked for."""

    def __init__(self, source: Path | Source, *requests: Request) -> None:
        self.where = str(source) if isinstance(source, Path) else "the table"
        self.name = source.name if isinstance(source, Path) else "table"
        request, self.joins = with_joined_columns(requests[0]), list[JoinedTable]()
        marks = frozenset({*with_joined_columns(each).marks for each in requests})
        settings = request.settings
        with reading(self.where):
            if isinstance(source, Path):
                hdus = settings.hdu, request.preset.hdu
                source = open_source(source, marks, *hdus, settings.encoding)
            self.source, self.units = source, source.units
            for join in settings.join:
                self.joins.append(JoinedTable(join, self.units, request, marks))
                self.units = self.joins[-1].units
