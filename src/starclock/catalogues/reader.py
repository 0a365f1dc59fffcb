"""One table of stars: opening it, checking it, and reading it in batches."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from starclock.catalogues import carried, cells, mapping
from starclock.catalogues.canonical import TEFF_RANGE, Converter, Layout
from starclock.catalogues.features import FeatureConverter
from starclock.catalogues.presets import load_preset
from starclock.catalogues.scales import check_scales
from starclock.catalogues.schema import MASSES, STARS
from starclock.catalogues.settings import OBSERVED, Join, ReadSettings, Wanted
from starclock.catalogues.sources import open_source, reading
from starclock.catalogues.sources.base import Source, Span, name_key
from starclock.catalogues.sources.joined import JoinedSource
from starclock.errors import StarclockError
from starclock.files import find_files

log = logging.getLogger("starclock")

OPTIONAL = ("group", "ra", "dec", "teff_err", "logg", "feh", "p_member")
"""Fields that are in the output only if the input has them."""
_ROWS_CHECKED = 50_000


class Reader:
    """Gives canonical stars for the lithium clock or, if features are `wanted`, the mass clock."""

    def __init__(
        self,
        source: Path | Source,
        settings: ReadSettings,
        wanted: Wanted | None = None,
        *,
        name: str | None = None,
        teff_range: tuple[float, float] = TEFF_RANGE,
    ) -> None:
        self._wanted = wanted = wanted or Wanted()
        outputs = {*(MASSES if wanted.features else STARS).names, "age_myr", "caution"}
        allowed = {*OPTIONAL[1:], *(OBSERVED if wanted.features else ())}
        for taken in outputs.intersection(wanted.numbers) - allowed:
            raise StarclockError(f"a model's input cannot be named {taken}; map it under columns")
        self._preset = load_preset(settings.preset)
        self._where = str(source) if isinstance(source, Path) else "the table"
        name = name or (source.name if isinstance(source, Path) else "table")
        joined = {field: column for join in settings.join for field, column in join.columns.items()}
        self.settings = settings = replace(settings, columns=joined | settings.columns)
        with reading(self._where):
            if isinstance(source, Path):
                marks = mapping.key_columns(settings, self._preset, wanted)
                source = open_source(source, marks, settings.hdu, self._preset.hdu)
            for join in settings.join:
                source = self._joined(source, join)
            self.source = source
            self.mapping = mapping.resolve(source.units, settings, self._preset, wanted)
        parts = name, settings, self._preset, self.mapping, teff_range
        self._converter = (
            FeatureConverter(*parts, wanted.required) if wanted.features else Converter(*parts)
        )

    @cached_property
    def layout(self) -> Layout:
        """The optional fields that this table has, the model's inputs, and the carried columns."""
        present = [field for field in OPTIONAL if field in self.mapping.fields]
        if self._wanted.features:
            present = [field for field in present if field in MASSES.names]
        kinds = {
            name: carried.kind_of(cells.plain(self._sample[column]))
            for name, column in self.mapping.carried.items()
        }
        return Layout(list(dict.fromkeys([*present, *self._wanted.numbers])), kinds)

    def count(self) -> int:
        """The number of rows."""
        with reading(self._where):
            return self.source.count()

    def check(self) -> None:
        """Stop if the first rows show that a column is in another unit than it is taken to be."""
        for name in (*self._wanted.inputs, *self.mapping.untested):
            if name not in self.mapping.fields:
                log.warning("%s has no column %s, so that is not used", self._where, name)
        sample = self._sample
        with reading(self._where):
            check_scales(self._converter, sample)

    def batches(self, span: Span | None = None, layout: Layout | None = None) -> Iterator[pa.Table]:
        """Canonical stars, with the columns of `layout` even if null; at least one batch."""
        span, layout = span or Span(), layout or self.layout
        row = span.start
        with reading(self._where):
            for raw in self.source.read(self.mapping.columns, span):
                yield self._converter.convert(raw, row, layout)
                row += len(raw)
        if row == span.start:
            yield self._converter.convert(self._empty(), row, layout)

    @cached_property
    def _sample(self) -> pa.Table:
        with reading(self._where):
            return next(
                self.source.read(self.mapping.columns, Span(0, _ROWS_CHECKED)), self._empty()
            )

    def _empty(self) -> pa.Table:
        return pa.table(dict.fromkeys(self.mapping.columns, pa.array([], pa.string())))

    def _joined(self, source: Source, join: Join) -> JoinedSource:
        key = mapping.join_key(join, source.units, self.settings, self._preset)
        other_key = join.other_key or key
        wanted = frozenset(map(name_key, [other_key, *join.columns.values()]))
        wanted |= mapping.key_columns(self.settings, self._preset, self._wanted)
        others = {}
        for path in find_files(join.path):
            with reading(f"the joined table {path}"):
                others[str(path)] = open_source(path, wanted, join.hdu)
        preferred = list(join.columns.values())
        return JoinedSource(
            source, others, (key, other_key), preferred, lambda rows: self._converter.score(rows)
        )
