"""The config, the plan that is made from it, and what all rules share."""

import os
import re
import shlex
import sys

from starclock import StarclockError, bundled
from starclock.validation import read_yaml
from starclock.workflow.jobs import job
from starclock.workflow.lock import lock_folder
from starclock.workflow.plan import Plan

# A `configfile:` line would merge the demo into a user's config.
if not workflow.config_settings.configfiles and config.keys() <= {"shard_rows", "gpu"}:
    config = read_yaml(bundled.ROOT / "config" / "config.yaml") | config
EXPERIMENT = read_yaml(bundled.ROOT / "config" / "mass-experiment.yaml")

SIMULATED = "results/simulated/{name}.parquet"
MODEL = "results/models/{name}/model.npz"
FOREST = "results/models/{name}/forests/{subset}.npz"
TRIALS = "results/models/{name}/folds/trials-{trial}.parquet"
HELD_OUT_GROUPS = "results/models/{name}/folds/groups-{fold}.parquet"
HELD_OUT_STARS = "results/models/{name}/folds/stars-{fold}.parquet"
VALIDATION = "results/models/{name}/validation"
# A product is what a clock makes: ages or masses.
STARS = "results/{name}/shards/{shard}/{product}-input.parquet"
MERGED = "results/{name}/shards/{shard}/{product}-merged.parquet"
RESULT = "results/{name}/shards/{shard}/{product}.parquet"
DATASET = "results/{name}/{product}"
RETIRED = "results/{name}/.{product}.retired"
GROUPS = "results/{name}/groups.parquet"
GROUPS_PART = "results/{name}/group-parts/{part}/groups.parquet"
CHANCES = "results/{name}/group-parts/{part}/p_coeval.arrow"
PLOTS = "results/{name}/plots"
EXPORT = "results/{name}/{table}.{suffix}"
REPORT = "results/report.html"

try:
    PLAN = Plan(config, SIMULATED, on_request=EXPERIMENT)
    if workflow.is_main_process and not workflow.output_settings.dryrun:
        LOCK = lock_folder()
        for path in PLAN.discard_damaged(DATASET, RESULT, GROUPS_PART, CHANCES):
            print(f"{path} was damaged, and will be made again", file=sys.stderr)
except (StarclockError, OSError) as error:
    print(f"starclock: error: {error}", file=sys.stderr, flush=True)
    os._exit(1)  # Snakemake would wrap an exception, SystemExit too, in a traceback

CATALOGUES, MODELS = PLAN.config.catalogues, PLAN.config.models
# With no tasks of its own for the GPU, SLURM starts the job once.
GPU = {"gpu": 1, "tasks_per_gpu": 0} if PLAN.config.gpu else {}
STEP = f"{shlex.quote(sys.executable)} -P -m starclock.workflow"


wildcard_constraints:
    name="[^/]+",
    shard="[0-9a-f]+",
    part="[0-9]+",
    product="ages|masses",
    table="ages|masses|groups",
    suffix="fits|csv|ecsv",


def tables_of(name):
    """The paths of a catalogue's results, by table."""
    tables = {p: DATASET.format(name=name, product=p) for p in PLAN.catalogues[name].products}
    return tables | ({"groups": GROUPS.format(name=name)} if PLAN.catalogues[name].grouped else {})


def validation_of(name):
    return VALIDATION.format(name=name) if PLAN.models[name].is_validated else None


def reported():
    return [
        *expand(MODEL, name=MODELS),
        *filter(None, map(validation_of, MODELS)),
        *(path for name in CATALOGUES for path in tables_of(name).values()),
    ]


def results():
    return [
        *expand(SIMULATED, name=PLAN.config.simulations),
        *reported(),
        *expand(PLOTS, name=[n for n, c in CATALOGUES.items() if c.plots and "lithium" in c.clocks]),
        *(
            path
            for name, catalogue in CATALOGUES.items()
            for path in expand(EXPORT, name=name, table=tables_of(name), suffix=catalogue.exports)
        ),
        *([REPORT] if reported() else []),
    ]


def report_job():
    used = {name: {p: c.model_of(p) for p in c.products} for name, c in PLAN.catalogues.items()}
    models = {model: (p, model, None) for by_product in used.values() for p, model in by_product.items()}
    for name, model in MODELS.items():
        product = "masses" if model.kind == "mass" else "ages"
        models[name] = (product, MODEL.format(name=name), validation_of(name))
    return job("page", catalogues={n: (tables_of(n), used[n]) for n in CATALOGUES}, models=models)


def as_inputs(paths):
    """Snakemake reads braces in a name as a wildcard. Jobs' settings track every file anyway."""
    return sorted({str(path) for path in paths if "{" not in str(path)})


def training_tables(wildcards):
    return as_inputs(PLAN.models[wildcards.name].tables)


def source_files(wildcards):
    return as_inputs(piece.path for piece in PLAN.catalogues[wildcards.name].shards[wildcards.shard])


def models_of(kind):
    """A pattern for the names of the models of one kind."""
    names = [name for name, plan in PLAN.models.items() if plan.model.kind == kind]
    return "|".join(map(re.escape, names)) or "/"


def each(pattern, wildcard, attribute):
    """The files of `pattern` for each value that a model's plan lists."""
    return lambda w: expand(pattern, name=w.name, **{wildcard: getattr(PLAN.models[w.name], attribute)})


def each_shard(pattern, wildcards, product):
    shards = PLAN.catalogues[wildcards.name].shards
    return expand(pattern, name=wildcards.name, shard=shards, product=product)


def trained_model(product):
    def files(wildcards):
        name = PLAN.catalogues[wildcards.name].model_of(product)
        return MODEL.format(name=name) if name in MODELS else []

    return files


def each_group_part(pattern):
    return lambda w: expand(pattern, name=w.name, part=PLAN.catalogues[w.name].group_parts)


def stars_to_date(wildcards):
    return STARS if CATALOGUES[wildcards.name].repeats == "keep" else MERGED


def shard_inputs(product):
    """What a clock's job reads: the catalogue's own files, or an earlier job's canonical stars."""

    def files(wildcards):
        if PLAN.catalogues[wildcards.name].is_direct:
            return {"files": source_files(wildcards), "stars": []}
        return {"stars": stars_to_date(wildcards).format(product=product, **wildcards)}

    return unpack(files)
