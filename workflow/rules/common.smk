"""The config, the plan that is made from it, and what all rules share."""

import os
import shlex
import sys

from starclock import StarclockError, bundled
from starclock.validation import read_yaml
from starclock.workflow.jobs import job
from starclock.workflow.plan import Plan

# A `configfile:` line would merge the demo into a user's config.
if not workflow.config_settings.configfiles and config.keys() <= {"shard_rows"}:
    config = read_yaml(bundled.ROOT / "config" / "config.yaml") | config

SIMULATED = "results/simulated/{name}.parquet"
MODEL = "results/models/{name}/model.npz"
TRIALS = "results/models/{name}/folds/trials-{trial}.parquet"
HELD_OUT_GROUPS = "results/models/{name}/folds/groups-{fold}.parquet"
HELD_OUT_STARS = "results/models/{name}/folds/stars-{fold}.parquet"
VALIDATION = "results/models/{name}/validation"
STARS = "results/{name}/shards/{shard}/stars.parquet"
MERGED = "results/{name}/shards/{shard}/merged.parquet"
DATASET = "results/{name}/ages"
GROUPS = "results/{name}/groups.parquet"
PLOTS = "results/{name}/plots"
EXPORT = "results/{name}/{table}.{suffix}"
REPORT = "results/report.html"
P_COEVAL = "results/{name}/p_coeval.f32"

try:
    PLAN = Plan(config, SIMULATED)
except (StarclockError, OSError) as error:
    print(f"starclock: error: {error}", file=sys.stderr, flush=True)
    os._exit(1)  # Snakemake would wrap an exception, SystemExit too, in a traceback

CATALOGUES, MODELS = PLAN.config.catalogues, PLAN.config.models
REPORTED = [
    *expand(MODEL, name=MODELS),
    *expand(VALIDATION, name=[name for name, model in MODELS.items() if model.folds]),
    *expand(DATASET, name=CATALOGUES),
    *expand(GROUPS, name=[name for name, c in CATALOGUES.items() if c.group_by]),
]
RESULTS = [
    *expand(SIMULATED, name=PLAN.config.simulations),
    *REPORTED,
    *expand(PLOTS, name=[name for name, c in CATALOGUES.items() if c.plots]),
    *(
        EXPORT.format(name=name, table=table, suffix=suffix)
        for name, c in CATALOGUES.items()
        for table in (["ages", "groups"] if c.group_by else ["ages"])
        for suffix in c.exports
    ),
    *([REPORT] if REPORTED else []),
]
STEP = f"{shlex.quote(sys.executable)} -P -m starclock.workflow"


wildcard_constraints:
    name="[^/]+",
    shard="[0-9a-f]+",
    table="ages|groups",
    suffix="fits|csv|ecsv",


def as_inputs(paths):
    """Snakemake reads braces in a name as a wildcard. Jobs' settings track every file anyway."""
    return sorted({str(path) for path in paths if "{" not in str(path)})


def training_tables(wildcards):
    return as_inputs(PLAN.models[wildcards.name].tables)


def each(pattern, wildcard, attribute):
    """The files of `pattern` for each value that a model's plan lists."""
    return lambda w: expand(pattern, name=w.name, **{wildcard: getattr(PLAN.models[w.name], attribute)})


def source_files(wildcards):
    return as_inputs(piece.path for piece in PLAN.catalogues[wildcards.name].shards[wildcards.shard])


def trained_model(wildcards):
    return expand(MODEL, name=PLAN.catalogues[wildcards.name].trained)


def if_grouped(pattern):
    return lambda w: pattern.format(name=w.name) if CATALOGUES[w.name].group_by else []


def each_shard(pattern):
    return lambda w: expand(pattern, name=w.name, shard=PLAN.catalogues[w.name].shards)


def stars_to_date(wildcards):
    return STARS if CATALOGUES[wildcards.name].repeats == "keep" else MERGED


def report_job():
    catalogues = {
        name: (DATASET.format(name=name), c.group_by and GROUPS.format(name=name), c.model)
        for name, c in CATALOGUES.items()
    }
    models = {c.model: (c.model, None) for c in CATALOGUES.values()} | {
        name: (MODEL.format(name=name), VALIDATION.format(name=name) if model.folds else None)
        for name, model in MODELS.items()
    }
    return job("page", catalogues=catalogues, models=models)
