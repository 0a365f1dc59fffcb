# The config, the plan that is made from it, and what all rules share.

import os
import re

from starclock.config import RUN_KEYS
from starclock.errors import exit_on_error
from starclock.support import installation
from starclock.support.parsing import read_yaml
from starclock.workflow.fingerprints import fingerprint
from starclock.workflow.jobs import job
from starclock.workflow.ledger import Ledger
from starclock.workflow.model_plan import ForestPlan, NetworkPlan
from starclock.workflow.plan import Plan

# Rules' paths get the `prefix` of a `module` from Snakemake. Those in settings get it from this.
placed = workflow.modifier.path_modifier.replace_prefix
# Which config this is, among those that may share the folder.
CONFIG_NAME = " ".join([*map(os.path.relpath, workflow.configfiles), __name__ or ""]).strip()

# A `configfile:` line would merge the demo into a user's config.
if not workflow.config_settings.configfiles and config.keys() <= RUN_KEYS:
    config = read_yaml(installation.ROOT / "config" / "config.yaml") | config
EXPERIMENT = read_yaml(installation.ROOT / "config" / "mass-experiment.yaml")

SIMULATED = "results/simulated/{name}.parquet"
MODEL = "results/models/{name}/model.npz"
NETWORK = "results/models/{name}/network.npz"
HISTORY = "results/models/{name}/history.csv"
FOREST = "results/models/{name}/forests/{subset}.npz"
TRIALS = "results/models/{name}/folds/trials-{trial}.parquet"
HELD_OUT_GROUPS = "results/models/{name}/folds/groups-{fold}.parquet"
HELD_OUT_STARS = "results/models/{name}/folds/stars-{fold}.parquet"
VALIDATION = "results/models/{name}/validation"
# A product is what a clock makes: ages or masses.
STARS = "results/{name}/shards/{shard}/{product}-input.parquet"
MATCHES = "results/{name}/matches/{product}-join-{join}.parquet"
REPEATS = "results/{name}/matches/{product}-repeats.parquet"
RESULT = "results/{name}/shards/{shard}/{product}.parquet"
ISOCHRONE_TABLES = "results/{name}/isochrone-tables.npz"
DATASET = "results/{name}/{product}"
GROUPS = "results/{name}/groups.parquet"
GROUPS_PART = "results/{name}/group-parts/{part}/groups.parquet"
P_COEVAL = "results/{name}/group-parts/{part}/p_coeval.parquet"
USABLE = "results/{name}/shards/{shard}/ages-usable.txt"
CENSUS = "results/{name}/shards/{shard}/ages-census.npz"
DISTRIBUTION = "results/{name}/age_distribution.parquet"
PLOTS = "results/{name}/plots"
EXPORT = "results/{name}/{table}.{suffix}"
REPORT = "results/report.html"
EXPERIMENT_FOLDER = "results/mass_experiment"

with exit_on_error():
    LEDGER = Ledger(placed("results/"), CONFIG_NAME)
    PLAN = Plan(config, SIMULATED, EXPERIMENT, placed)

CATALOGUES, MODELS = PLAN.catalogues, PLAN.config.models


wildcard_constraints:
    name="[^/]+",
    shard="[0-9a-f]+",
    part="[0-9]+",
    join="[0-9]+",
    product="[a-z]+",
    table="[a-z_]+",
    suffix="fits|csv|ecsv",


def tables_of(name):
    """The paths of a catalogue's results, by table."""
    tables = {p: DATASET.format(name=name, product=p) for p in CATALOGUES[name].clocks}
    tables |= {"age_distribution": path for path in distribution_of(name)}
    return tables | ({"groups": GROUPS.format(name=name)} if CATALOGUES[name].group_parts else {})


def distribution_of(name, product="ages"):
    is_used = product == "ages" and CATALOGUES[name].has_distribution
    return [DISTRIBUTION.format(name=name)] * is_used


def plots_of(name):
    return [PLOTS.format(name=name)] if CATALOGUES[name].has_plots else []


def exports_of(name):
    """The table of each exported file."""
    return {
        EXPORT.format(name=name, table=table, suffix=suffix): path
        for table, path in tables_of(name).items()
        for suffix in CATALOGUES[name].options.files.exports
    }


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
        *(path for name in CATALOGUES for path in (*plots_of(name), *exports_of(name))),
        *([REPORT] if reported() else []),
    ]


def report_job():
    catalogues, models = {}, {}
    for name, plan in CATALOGUES.items():
        tables = {table: placed(path) for table, path in tables_of(name).items()}
        ages = {"ages": tables.get("age_distribution")}
        datasets = [(tables[p], clock.name, plan.models_of(p), ages.get(p)) for p, clock in plan.clocks.items()]
        catalogues[name] = (datasets, tables.get("groups"))
        models |= {model: (clock, model, None) for _, _, own, _ in datasets for clock, model in own.items() if model}
    for name, model in MODELS.items():
        validation = validation_of(name) and placed(validation_of(name))
        models[name] = (model.clock.name, placed(MODEL.format(name=name)), validation)
    code = fingerprint("starclock.workflow.steps.report")
    return job("report.page", catalogues=catalogues, models=models, code=code)


def training_tables(wildcards):
    return as_inputs(PLAN.models[wildcards.name].sources)


def source_files(wildcards):
    """Of one shard, or of all."""
    shards = CATALOGUES[wildcards.name].shards
    chosen = [shards[wildcards.shard]] if "shard" in wildcards.keys() else shards.values()
    return as_inputs(piece.path for shard in chosen for piece in shard)


def models_of(kind):
    """A pattern for the names of the models with one kind of plan."""
    names = [name for name, plan in PLAN.models.items() if isinstance(plan, kind)]
    return "|".join(map(re.escape, names)) or "/"


def each(pattern, wildcard, attribute):
    """The files of `pattern` for each value that a model's plan lists."""
    return lambda w: expand(pattern, name=w.name, **{wildcard: getattr(PLAN.models[w.name], attribute)})


def files_of(pattern, name, product):
    """All of a catalogue's working files of one `pattern`."""
    plan = CATALOGUES[name]
    if pattern == CENSUS and not distribution_of(name, product):
        return []
    if pattern == USABLE and not (product == "ages" and plan.may_be_sampled):
        return []
    if pattern == REPEATS and plan.options.repeats == "keep":
        return []
    values = {"shard": plan.shards, "join": range(plan.joins), "part": plan.group_parts if product == "ages" else []}
    return expand(pattern, name=name, product=product, **{w: v for w, v in values.items() if f"{{{w}}}" in pattern})


def all_of(pattern):
    """The same as an input function. Rules with no product in their outputs are about ages."""
    return lambda wildcards: files_of(pattern, wildcards.name, wildcards.get("product", "ages"))


def isochrone_tables(name):
    is_used = "ages" in CATALOGUES[name].clocks and "isochrone" in CATALOGUES[name].made_for("ages")
    return [ISOCHRONE_TABLES.format(name=name)] * is_used


def trained_model(wildcards):
    made = CATALOGUES[wildcards.name].made_for(wildcards.get("product", "ages"))
    tables = ISOCHRONE_TABLES.format(name=wildcards.name)
    return [tables if clock == "isochrone" else MODEL.format(name=name) for clock, name in made.items()]


def inferred_prior(wildcards):
    return distribution_of(wildcards.name, wildcards.get("product", "ages"))


def shard_inputs(wildcards):
    """What a clock's job reads: the catalogue's own files, or an earlier job's canonical stars."""
    if CATALOGUES[wildcards.name].is_direct:
        return {"files": source_files(wildcards), "matches": all_of(MATCHES)(wildcards), "stars": []}
    return {"matches": [], "stars": STARS.format(**{"product": "ages", **wildcards})}
