"""Canonical stars in, masses and ages out: where the tables meet the mass clock."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from starclock.catalogues.cells import nullable, to_floats
from starclock.catalogues.results import age_columns, percentile_columns
from starclock.catalogues.schema import MASSES, assemble, decode
from starclock.catalogues.settings import OBSERVED
from starclock.catalogues.statuses import STATUSES
from starclock.masses.attribution import normalised
from starclock.masses.clock import MassClock
from starclock.masses.forest import Features
from starclock.masses.model import MassModel


def provenance(name: str, model: MassModel, isochrones: str | None) -> dict[str, Any]:
    """What an output file records of how its masses were made."""
    return {
        "model": name,
        "model_digest": model.digest,
        "mass_kind": model.settings.label_kind,
        "isochrones": isochrones or "MIST v1.2, v/vcrit 0.4",
        **({"scale": model.provenance["scale"]} if model.provenance.get("scale") else {}),
    }


def to_features(table: pa.Table, names: tuple[str, ...]) -> Features:
    """The features in a table of canonical stars."""
    return Features(
        *(
            np.column_stack([to_floats(table[prefix + name]) for name in names])
            for prefix in ("", "e_")
        )
    )


def weigh_stars(batches: Iterable[pa.Table], clock: MassClock) -> Iterator[pa.Table]:
    """One output row for each canonical star."""
    features = clock.model.settings.features
    for table in batches:
        usable = decode(table["status"], list(STATUSES)) == 0
        observed = np.array([to_floats(table[name]) for name in OBSERVED])
        found = clock.weigh(to_features(table, features), observed, usable)
        unused = set(clock.model.settings.wanted().numbers).difference(features)
        columns = {name: table[name] for name in table.column_names if name not in unused}
        columns |= {
            "mass_mode": nullable(found.mode),
            "mass_mean": nullable(found.mean),
            **percentile_columns("mass", found.quantiles, usable),
            **age_columns(*found.ages, usable),
            "outside_training": found.outside_training,
        }
        if clock.model.settings.shap:
            columns["shap_base"] = nullable(
                np.full(len(table), clock.model.baseline, np.float32), usable
            )
            for prefix, values in (("shap", found.shap), ("shap_norm", normalised(found.shap.T).T)):
                columns |= {
                    f"{prefix}_{name}": nullable(v)
                    for name, v in zip(features, values, strict=True)
                }
        yield assemble(MASSES, columns)
