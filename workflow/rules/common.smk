"""The config, the plan that is made from it, and what all rules share."""

import os
import shlex
import sys

from starclock import StarclockError, bundled
from starclock.validation import read_yaml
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
DATASET = "results/{name}/ages"
GROUPS = "results/{name}/groups.parquet"
PLOTS = "results/{name}/plots"
P_COEVAL = "results/{name}/p_coeval.f32"

try:
    PLAN = Plan(config, SIMULATED)
except (StarclockError, OSError) as error:
    print(f"starclock: error: {error}", file=sys.stderr, flush=True)
    os._exit(1)  # Snakemake would wrap an exception, SystemExit too, in a traceback

RESULTS = [
    *expand(SIMULATED, name=PLAN.config.simulations),
    *expand(MODEL, name=PLAN.config.models),
    *expand(VALIDATION, name=[name for name, m in PLAN.config.models.items() if m.folds]),
    *expand(DATASET, name=PLAN.config.catalogues),
    *expand(GROUPS, name=[name for name, c in PLAN.config.catalogues.items() if c.group_by]),
    *expand(PLOTS, name=[name for name, c in PLAN.config.catalogues.items() if c.plots]),
]
STEP = f"{shlex.quote(sys.executable)} -P -m starclock.workflow"


wildcard_constraints:
    name="[^/]+",
    shard="[0-9a-f]+",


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
    return lambda w: pattern.format(name=w.name) if PLAN.config.catalogues[w.name].group_by else []


def each_shard(pattern):
    return lambda w: expand(pattern, name=w.name, shard=PLAN.catalogues[w.name].shards)
