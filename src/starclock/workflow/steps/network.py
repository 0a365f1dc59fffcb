"""The steps that make a network's model: search, held-out folds, training and the grid."""

import logging
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd

from starclock.clocks.learners import LEARNERS
from starclock.clocks.registry import CLOCKS
from starclock.clocks.tabulated import cross_validation
from starclock.clocks.tabulated.settings import GridSettings
from starclock.config import Model
from starclock.learning.folds import fit_systematic, settings_errors
from starclock.learning.weights import load_networks, save_networks
from starclock.pipeline.known_ages import read_training_set
from starclock.report import scores
from starclock.support.files import atomic, remove_own
from starclock.support.installation import VERSION
from starclock.support.parsing import validate
from starclock.workflow.fingerprints import fingerprint
from starclock.workflow.shards import digest

log = logging.getLogger("starclock")


def _write(frame: pd.DataFrame, path: Path) -> None:
    with atomic(path) as file:
        frame.to_parquet(file, index=False)


def read_frames(paths: list[Path]) -> pd.DataFrame:
    return pd.concat(map(pd.read_parquet, paths), ignore_index=True)


def _best(trials: pd.DataFrame) -> int:
    errors = settings_errors(trials)
    return int(errors.idxmin()) if len(errors) else 0


def search(trials: Path, data: dict, folds: int, keys: dict, candidate: int, pairs: list) -> None:
    """Try one candidate's settings with each of some pairs of folds held out."""
    stars = read_training_set(Model.parse(data))
    fold = stars.folds(folds)
    given = (
        stars.clock,
        stars.known,
        fold,
        stars.datable,
        validate(stars.clock.network, keys, "job"),
    )
    attempt = partial(cross_validation.try_settings, *given)
    tried = map(attempt, pairs)
    _write(pd.concat(tried).assign(candidate=candidate), trials)


def hold_out(
    trials: list[Path],
    groups: Path,
    stars: Path,
    data: dict[str, Any],
    folds: int,
    candidates: list[dict],
    fold: int,
) -> None:
    """Date one fold with settings, weights and a systematic error that owe nothing to it."""
    inner = read_frames(trials).query(f"serves == {fold}")
    candidate = _best(inner)
    everything = read_training_set(Model.parse(data))
    clock = everything.clock
    settings = validate(clock.network, candidates[candidate], "job")
    held_out = everything.folds(folds) == fold
    model = replace(
        cross_validation.fit_without(clock, everything.known, held_out, settings),
        systematic=fit_systematic(inner[inner.candidate == candidate]),
    )

    scored = held_out & everything.datable
    known, frame = everything.known.take(scored), everything.frame[scored].reset_index(drop=True)
    models = {"": clock(model=model)}
    if clock.reference:
        models[f"{clock.reference}_"] = clock(model=clock.load(clock.reference))
    ours, *theirs = (
        cross_validation.date_groups(m, known).add_prefix(p) for p, m in models.items()
    )
    facts = frame.groupby("number").agg({"group": "first", "age_myr": "median", "feh": "median"})
    estimates = (each.filter(regex="_log_age_|has_age") for each in theirs)
    facts = facts.loc[ours.pop("group")].reset_index(drop=True)
    by_group = pd.concat([facts, ours, *estimates], axis=1)
    _write(by_group.assign(fold=fold, candidate=candidate), groups)

    columns = ["id", "group", "age_myr", "teff", *clock.intake().measurement.names, "feh"]
    columns += ["age_origin", "weight", *settings.inputs]
    given = {f"known_{name}": frame[name] for name in ("age_myr_lo", "age_myr_hi")}
    parts = [frame[list(dict.fromkeys(columns))].assign(**given, log_age=known.log_age)]
    parts += [cross_validation.date_stars(m, known).add_prefix(p) for p, m in models.items()]
    for index, name in enumerate(settings.inputs):
        hidden = np.where(np.arange(len(settings.inputs)) == index, np.nan, known.stars.extras)
        without = known._replace(stars=known.stars._replace(extras=hidden))
        parts.append(
            cross_validation.date_stars(models[""], without).add_prefix(f"without_{name}_")
        )
    _write(pd.concat(parts, axis=1), stars)


def train(
    network: Path, history: Path, data: dict, candidates: list[dict], trials: list[Path]
) -> None:
    """Train with the best of the candidates' settings, and write the weights and the losses."""
    stars = read_training_set(Model.parse(data))
    keys, clock = candidates[_best(read_frames(trials)) if trials else 0], stars.clock
    settings = validate(clock.network, keys, "job")
    for table in stars.tables:
        log.info("%(name)s: %(stars)d stars; dropped: %(dropped)s", table)
    log.info("training on the %s", jax.default_backend())
    checkpoints = network.parent / ".checkpoints"
    own = checkpoints / digest([fingerprint(__name__), data, settings, stars.tables])
    ensemble, epochs = LEARNERS[clock.name].train(
        stars.known, settings, progress=True, checkpoints=own
    )
    losses = pd.DataFrame(epochs)
    last = losses.groupby("network").last()
    log.info("stopped after %s epochs", ", ".join(map(str, last.epoch)))
    provenance: dict[str, Any] = {"version": VERSION, "tables": stars.tables}
    provenance["feh_range"] = stars.feh_range
    provenance |= {"epochs_run": last.epoch.tolist(), "training": asdict(settings)}
    if keys.get("anchor") or keys.get("anchor_everywhere"):
        provenance["anchor"] = (
            "The network is anchored to the analytic model of Jeffries et al. (2023), "
            f"{'most ' if keys['anchor_everywhere'] else ''}where the table has no stars, "
            "and is not independent of it."
        )
    save_networks(network, clock.name, ensemble, provenance)
    with atomic(history) as file:
        losses.to_csv(file, index=False, float_format="%.5f")
    for folder in [*checkpoints.glob("[0-9a-f]" * 16), checkpoints]:
        remove_own(folder, r"\d+\.npz")


def grid(
    network: Path, model: Path, kind: str, settings: GridSettings, credit: str, groups: list[Path]
) -> None:
    """Write the MC-dropout grid as a model, with the systematic error of held-out `groups`."""
    clock: Any = CLOCKS[kind]
    ensemble, provenance = load_networks(network, kind)
    seed = provenance["training"]["seed"]
    built = LEARNERS[clock.name].build_model(ensemble, settings.draws, seed, progress=True)
    provenance |= {"draws": settings.draws, "credit": credit}
    if groups:
        held_out = read_frames(groups)
        systematic = fit_systematic(held_out)
        provenance["systematic"] = f"Measured on {held_out.has_age.sum()} held-out groups."
        benchmark = held_out[held_out.is_benchmark]
        if len(benchmark):
            provenance["held_out"] = scores.rounded(scores.group_scores(benchmark))
    else:
        systematic = clock.load(clock.bundled_models[0]).systematic
        provenance["systematic"] = "Not measured for this model; that of the bundled one stands in."
    feh_range = settings.feh_range or tuple(provenance.get("feh_range", built.feh_range))
    whole = replace(built, systematic=systematic, feh_range=feh_range)
    replace(whole, provenance=provenance).save(model)
    log.info("%s: grid of %d draws", model, settings.draws)
