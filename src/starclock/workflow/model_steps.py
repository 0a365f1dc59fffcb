"""The steps that make a model: search, validation, training and the grid."""

import json
import logging
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd
import pyarrow as pa

from starclock import __version__, scores
from starclock.calibration import group_key, literature, read_training_set
from starclock.catalogues.export import as_spreadsheet_text
from starclock.config import TrainingData
from starclock.files import atomic
from starclock.lithium import training, validation
from starclock.lithium.grid import build_grid
from starclock.lithium.model import analytic_model, load_model
from starclock.lithium.settings import GridSettings, TrainSettings
from starclock.lithium.weights import load_networks, save_networks
from starclock.workflow.shards import digest

log = logging.getLogger("starclock")


def _write(frame: pd.DataFrame, path: Path) -> None:
    with atomic(path) as partial:
        frame.to_parquet(partial, index=False)


def _read(paths: list[Path]) -> pd.DataFrame:
    return pd.concat(map(pd.read_parquet, paths), ignore_index=True)


def _best(trials: pd.DataFrame) -> int:
    errors = validation.settings_errors(trials)
    return int(errors.idxmin()) if len(errors) else 0


def search(
    trials: Path,
    data: TrainingData,
    folds: int,
    settings: TrainSettings,
    candidate: int,
    pairs: list[tuple[int, int]],
) -> None:
    """Try one candidate's settings with each of some pairs of folds held out."""
    stars = read_training_set(data, settings.inputs)
    fold = validation.assign_folds(stars.known, folds)
    tried = (
        validation.try_settings(stars.known, fold, stars.datable, settings, pair) for pair in pairs
    )
    _write(pd.concat(tried).assign(candidate=candidate), trials)


def hold_out(
    trials: list[Path],
    groups: Path,
    stars: Path,
    data: TrainingData,
    folds: int,
    candidates: list[TrainSettings],
    fold: int,
) -> None:
    """Date one fold with settings, weights and a systematic error that owe nothing to it."""
    inner = _read(trials).query(f"serves == {fold}")
    candidate = _best(inner)
    settings = candidates[candidate]
    everything = read_training_set(data, settings.inputs)
    held_out = validation.assign_folds(everything.known, folds) == fold
    model = replace(
        validation.fit_without(everything.known, held_out, settings),
        systematic=validation.fit_systematic(inner[inner.candidate == candidate]),
    )

    scored = held_out & everything.datable
    known, frame = everything.known.take(scored), everything.frame[scored].reset_index(drop=True)
    models = {"": model, "analytic_": analytic_model()}
    ours, theirs = (validation.date_groups(each, known) for each in models.values())
    facts = frame.groupby("number").agg({"group": "first", "age_myr": "median", "feh": "median"})
    estimates = theirs.filter(regex="^log_age_|has_age").add_prefix("analytic_")
    _write(
        pd.concat(
            [facts.loc[ours.pop("group")].reset_index(drop=True), ours, estimates], axis=1
        ).assign(fold=fold, candidate=candidate),
        groups,
    )

    columns = [
        "id",
        "group",
        "age_myr",
        "teff",
        "liew",
        "liew_err",
        "liew_is_limit",
        "feh",
        "weight",
    ]
    parts = [frame[list(dict.fromkeys([*columns, *settings.inputs]))].assign(log_age=known.log_age)]
    parts += [
        validation.date_stars(each, known).add_prefix(prefix) for prefix, each in models.items()
    ]
    for index, name in enumerate(settings.inputs):
        hidden = np.where(np.arange(len(settings.inputs)) == index, np.nan, known.stars.extras)
        without = known._replace(stars=known.stars._replace(extras=hidden))
        parts.append(validation.date_stars(model, without).add_prefix(f"without_{name}_"))
    _write(pd.concat(parts, axis=1), stars)


def train(
    network: Path,
    history: Path,
    data: TrainingData,
    candidates: list[TrainSettings],
    trials: list[Path] | None = None,
) -> None:
    """Train with the best of the candidates' settings, and write the weights and the losses."""
    settings = candidates[_best(_read(trials)) if trials else 0]
    stars = read_training_set(data, settings.inputs)
    for table in stars.tables:
        log.info("%(name)s: %(stars)d stars; dropped: %(dropped)s", table)
    log.info("training on the %s", jax.default_backend())
    checkpoints = network.parent / ".checkpoints"
    own = checkpoints / digest([__version__, data, settings, stars.tables])
    ensemble, epochs = training.train(stars.known, settings, progress=True, checkpoints=own)
    losses = pd.DataFrame(epochs)
    last = losses.groupby("network").last()
    log.info("stopped after %s epochs", ", ".join(map(str, last.epoch)))
    provenance = {
        "version": __version__,
        "tables": stars.tables,
        "epochs_run": last.epoch.tolist(),
        "training": asdict(settings),
    }
    if settings.anchor or settings.anchor_everywhere:
        provenance["anchor"] = (
            "The network is anchored to the analytic model of Jeffries et al. (2023), "
            f"{'most ' if settings.anchor_everywhere else ''}where the table has no stars, "
            "and is not independent of it."
        )
    save_networks(network, ensemble, provenance)
    with atomic(history) as partial:
        losses.to_csv(partial, index=False, float_format="%.5f")
    shutil.rmtree(checkpoints, ignore_errors=True)


def grid(
    network: Path,
    model: Path,
    settings: GridSettings,
    credit: str,
    groups: list[Path] | None = None,
) -> None:
    """Write the MC-dropout grid as a model, with the systematic error of held-out `groups`."""
    ensemble, provenance = load_networks(network)
    built = build_grid(ensemble, settings.draws, provenance["training"]["seed"], progress=True)
    provenance |= {"draws": settings.draws, "credit": credit}
    if groups:
        held_out = _read(groups)
        systematic = validation.fit_systematic(held_out)
        provenance["systematic"] = f"Measured on {held_out.has_age.sum()} held-out groups."
        benchmark = held_out[scores.is_benchmark(held_out)]
        if len(benchmark):
            provenance["held_out"] = _rounded(scores.group_scores(benchmark))
    else:
        systematic = load_model("ann").systematic
        provenance["systematic"] = "Not measured for this model; that of the bundled one stands in."
    replace(built, systematic=systematic, feh_range=settings.feh_range, provenance=provenance).save(
        model
    )
    log.info("%s: grid of %d draws", model, settings.draws)


def report(
    model: Path,
    groups: list[Path],
    stars: list[Path],
    trials: list[Path],
    folder: Path,
    aliases: dict[str, str],
    searched: list[dict[str, Any]],
    published_points: Path | None,
) -> None:
    """Write a validation's tables, scores and figures."""
    from starclock.plots import save
    from starclock.plots import validation as figures

    final, by_group, by_star = load_model(model), _read(groups).sort_values("log_age"), _read(stars)
    keys = by_group.group.map(lambda name: group_key(name, aliases))
    by_group["in_analytic_fit"] = keys.isin(
        [group_key(n, aliases) for n in literature()["analytic_fit"]]
    )
    paper = {
        group_key(name, aliases): age for name, age in literature()["paper_median_myr"].items()
    }
    by_group["paper_median_myr"] = keys.map(paper)
    found = scores.all_scores(by_group, by_star, final.inputs)
    if published_points:
        found["published_points"] = scores.against_published(final, published_points)
    errors = validation.settings_errors(_read(trials))
    chosen = by_group.groupby("candidate").fold.nunique()
    tried = pd.DataFrame(searched).assign(mean_error_dex=errors, folds_that_chose_it=chosen)

    with atomic(folder) as partial:
        partial.mkdir()
        (partial / "scores.json").write_text(json.dumps(_rounded(found), indent=2) + "\n")
        by_star.to_parquet(partial / "stars.parquet", index=False)
        tried.fillna({"folds_that_chose_it": 0}).to_csv(
            partial / "search.csv", index_label="candidate"
        )
        names = as_spreadsheet_text(pa.array(by_group.group.tolist(), pa.string())).to_pylist()
        by_group.assign(group=names).to_csv(
            partial / "groups.csv", index=False, float_format="%.4f"
        )
        trained_on = by_star[by_star.weight > 0]
        save(figures.ages_figure(by_group), partial / "ages.png")
        save(figures.calibration_figure(trained_on), partial / "calibration.png")
        save(figures.residuals_figure(trained_on), partial / "residuals.png")
        save(figures.difference_figure(final), partial / "difference.png")
    log.info(
        "%s: held-out groups: %s", folder, _rounded(next(iter(found["groups"].values()))["model"])
    )


def _rounded(value: Any) -> Any:
    """Scores as plain JSON values."""
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return (
        value if isinstance(value, int) else round(float(value), 4) if np.isfinite(value) else None
    )
