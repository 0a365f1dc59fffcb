"""Canonical stars for the mass clock: named numeric features in place of the lithium."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from starclock.catalogues import cells
from starclock.catalogues.canonical import Converter, Layout
from starclock.catalogues.schema import MASSES, assemble
from starclock.catalogues.sources.joined import UNMATCHED


@dataclass(frozen=True)
class FeatureConverter(Converter):
    """A star that lacks one of the `required` features gets a status."""

    required: tuple[str, ...]

    def field(self, raw: pa.Table, field: str) -> np.ndarray:
        if field == "c_n" and field not in self.mapping.fields:
            return np.asarray(self.field(raw, "c_fe") - self.field(raw, "n_fe"))
        values = super().field(raw, field)
        values[(values <= -999) | ((values <= 0) & (field.casefold() == "teff"))] = np.nan
        return values

    def convert(self, raw: pa.Table, first_row: int, layout: Layout) -> pa.Table:
        values = {field: self.field(raw, field) for field in layout.optional if field != "group"}
        missing = {name: np.isnan(values[name]) for name in self.required}
        unmatched = [
            absent & self.marked(raw, UNMATCHED + self.mapping.fields.get(name, ""))
            for name, absent in missing.items()
        ]
        status = self.status(
            raw,
            np.any(unmatched, axis=0),
            {"missing_feature": np.any(list(missing.values()), axis=0)},
        )
        columns = {field: cells.nullable(column) for field, column in values.items()}
        if "group" in layout.optional:
            columns["group"] = self.labels(raw, "group")
        return assemble(
            MASSES, {"status": status, **columns, **self.common(raw, first_row, layout, MASSES)}
        )
