"""Training a mass model from a table, and scoring it on the stars that it did not see."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from starclock.catalogues.arrays import to_floats
from starclock.catalogues.reader import Reader
from starclock.catalogues.sources.base import Source
from starclock.clocks.mass import training
from starclock.clocks.mass.attribution import by_source
from starclock.clocks.mass.clock import MassClock
from starclock.clocks.mass.forest import Features
from starclock.clocks.mass.intake import OBSERVED
from starclock.clocks.mass.levels import share_below
from starclock.clocks.mass.model import MassModel, Predictor
from starclock.clocks.mass.settings import ForestSettings
from starclock.config import Model
from starclock.errors import StarclockError
from starclock.pipeline.estimator import read_whole
from starclock.pipeline.requests import request_of
from starclock.pipeline.stars import date_stars, values_of
from starclock.support.files import file_digest
from starclock.support.installation import VERSION
from starclock.support.intake import Inputs

log = logging.getLogger("starclock")

MIN_STARS, MAX_ROWS = 100, 1_000_000
_TRUTH = ("true_mass", "true_age_myr")
"""Columns of a mock, which only its scores use."""


class MassTrainingSet:
    """The usable stars of a table, split into training, validation and test stars."""

    def __init__(self, model: Model, source: Source | None = None) -> None:
        ((self.settings, reading),) = model.tables
        self._source = source or Path(self.settings.table).expanduser()
        self.forest = forest = self.settings.only(ForestSettings)
        names, needed = (*forest.features, forest.label, *_TRUTH), forest.required_features
        request = request_of(MassClock, reading, Inputs(names, (*needed, forest.label)))
        reader = Reader(self._source, request)
        if reader.count() > MAX_ROWS:
            raise StarclockError(f"a training table may have at most {MAX_ROWS:,} rows")
        table = read_whole(reader)
        status = np.array(table["status"].to_pylist(), object)
        status[(status == "ok") & ~(to_floats(table[forest.label]) > 0)] = "invalid_mass"
        self.dropped = dict(Counter(status[status != "ok"]))
        self.table = table = table.filter(status == "ok")

        values = values_of(table, request.intake.names)
        features = Features.from_fields(values, forest.features)
        mass = Features.from_fields(values, (forest.label,))
        complete = int((~np.isnan(features.values)).all(1).sum())
        if complete < MIN_STARS:
            reasons = "".join(f"; {count} dropped as {why}" for why, count in self.dropped.items())
            found = f"{complete} stars have {forest.label} and every feature"
            raise StarclockError(f"only {found}; {MIN_STARS} are needed{reasons}")
        parts = training.split(len(table), forest)
        label, error = (self.settings.label_factor * column[:, 0] for column in mass)
        observed = {name: values[name] for name in OBSERVED}
        self.stars = training.Labelled(features, label, error, parts, observed)

    def model(self, predictors: dict[int, Predictor] | None = None) -> tuple[MassModel, Any]:
        """The model, from these forests or from new ones, and its results for the test stars.

        Those are of the training stars' field, and so are scored without the systematic error.
        """
        model = training.fit(self.stars, self.forest, predictors)
        if "logg" not in (*self.forest.features, *model.context):
            log.warning("the training stars lack logg, so the model cannot tell dwarfs from giants")
        tested = self._test(model)
        provenance = {"version": VERSION, "stars": len(self.table), "dropped": self.dropped}
        if isinstance(self._source, Path):
            provenance |= {"table": self._source.name, "sha256": file_digest(self._source)}
        provenance |= {"credit": self.settings.credit, "scale": self.settings.scale}
        provenance["label_factor"] = self.settings.label_factor
        refused, tested = int((tested.status != "ok").sum()), tested[tested.status == "ok"]
        if len(tested):
            provenance["held_out"] = mass_scores(tested, self.forest) | {"refused": refused}
        error = self.settings.systematic_error
        return replace(model, systematic_error=error, provenance=provenance), tested

    def _test(self, model: MassModel) -> pd.DataFrame:
        chosen = (self.stars.part == training.TEST) & ~np.isnan(self.stars.features.values).any(1)
        clock = MassClock(model=model)
        (results,) = date_stars([self.table.filter(chosen)], clock)
        features = self.stars.features.take(chosen)
        samples = clock.posteriors.samples(features, max(model.predictors))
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
