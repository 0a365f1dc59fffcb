"""Training a mass model from a table, and scoring it on the stars that it did not see."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from starclock import __version__
from starclock.catalogues.cells import to_floats
from starclock.catalogues.reader import Reader
from starclock.catalogues.settings import ReadSettings, Wanted
from starclock.catalogues.sources.base import Source
from starclock.config import MassModelSettings
from starclock.errors import StarclockError
from starclock.files import file_digest
from starclock.masses import training
from starclock.masses.attribution import by_source
from starclock.masses.clock import MassClock
from starclock.masses.isochrones import load_isochrones
from starclock.masses.model import MassModel, Predictor
from starclock.masses.samples import share_below
from starclock.masses.settings import ForestSettings
from starclock.weighing import to_features, weigh_stars

MIN_STARS, MAX_ROWS = 100, 1_000_000
_TRUTH = ("true_mass", "true_age_myr")
"""Columns of a mock, which only its scores use."""


class MassTrainingSet:
    """The usable stars of a table, split into training, validation and test stars."""

    def __init__(self, source: Path | Source, settings: MassModelSettings) -> None:
        self.settings, self._source = settings, source
        self.forest = forest = settings.only(ForestSettings)
        needed = (*forest.required_features, forest.label)
        reader = Reader(
            source,
            settings.only(ReadSettings),
            Wanted(features=(*forest.features, forest.label, *_TRUTH), required=needed),
        )
        if reader.count() > MAX_ROWS:
            raise StarclockError(f"{source}: a training table may have at most {MAX_ROWS:,} rows")
        table = pa.concat_tables(reader.batches())
        status = np.array(table["status"].to_pylist(), object)
        status[(status == "ok") & ~(to_floats(table[forest.label]) > 0)] = "invalid_mass"
        self.dropped = dict(Counter(status[status != "ok"]))
        self.table = table = table.filter(status == "ok")

        features, mass = to_features(table, forest.features), to_features(table, (forest.label,))
        complete = int((~np.isnan(features.values)).all(1).sum())
        if complete < MIN_STARS:
            raise StarclockError(
                f"only {complete} stars have {forest.label} and every feature; "
                f"{MIN_STARS} are needed"
                + "".join(
                    f"; {count} dropped as {reason}" for reason, count in self.dropped.items()
                )
            )
        parts = training.split(len(table), forest)
        self.stars = training.Labelled(features, mass.values[:, 0], mass.errors[:, 0], parts)

    def model(
        self, predictors: dict[int, Predictor] | None = None
    ) -> tuple[MassModel, pd.DataFrame]:
        """The model, from these forests or from new ones, and its results for the test stars."""
        model = (
            training.assemble(self.stars, predictors, self.forest)
            if predictors
            else training.fit(self.stars, self.forest)
        )
        tested = self._test(model)
        provenance: dict[str, Any] = {
            "version": __version__,
            "stars": len(self.table),
            "dropped": self.dropped,
        }
        if isinstance(self._source, Path):
            provenance |= {"table": self._source.name, "sha256": file_digest(self._source)}
        provenance |= {"credit": self.settings.credit, "scale": self.settings.scale}
        if len(tested):
            provenance["held_out"] = mass_scores(tested, self.forest)
        return replace(model, provenance=provenance), tested

    def _test(self, model: MassModel) -> pd.DataFrame:
        chosen = (self.stars.part == training.TEST) & ~np.isnan(self.stars.features.values).any(1)
        clock = MassClock(model, load_isochrones())
        (results,) = weigh_stars([self.table.filter(chosen)], clock)
        samples, _ = clock.samples(self.stars.features.take(chosen), max(model.predictors))
        label = self.stars.mass[chosen]
        return results.to_pandas().assign(known_mass=label, pit=share_below(samples, label))


def mass_scores(tested: pd.DataFrame, settings: ForestSettings) -> dict[str, Any]:
    """Scatter and bias of the mode (against a mock's truth), coverage, and SHAP shares."""
    error = tested.mass_mode - tested.true_mass.fillna(tested.known_mass)
    scores: dict[str, Any] = {
        "stars": len(tested),
        "scatter": round(float(error.std(ddof=0)), 4),
        "bias": round(float(error.mean()), 4),
        "in_68%_range": round(float(tested.pit.between(0.16, 0.84).mean()), 4),
        "in_95%_range": round(float(tested.pit.between(0.025, 0.975).mean()), 4),
    }
    if settings.shap:
        shares = {
            name: round(float(tested[f"shap_norm_{name}"].abs().mean()), 4)
            for name in settings.features
        }
        scores |= {"shap_share": shares, "shap_share_by_source": by_source(shares)}
    return scores
