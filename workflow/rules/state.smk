# The state of the results: what is outdated, damaged or left over, and the start of a run.
#
# Snakemake would delete an output that is a folder, with all that a user has put into it. So a step's
# output is a receipt beside the folder, and it replaces only the files that it wrote.

from functools import cache
from pathlib import Path

from snakemake.io import IOFile
from snakemake.settings.enums import RerunTrigger

from starclock.support.folders import is_whole, written_to
from starclock.workflow.damage import damaged, older
from starclock.workflow.run_state import lock_folder, save_notes

DATASETS = {DATASET.format(name=n, product=p): (n, p) for n in CATALOGUES for p in CATALOGUES[n].clocks}
FOLDERS = [*DATASETS, *(f for name in CATALOGUES for f in plots_of(name))]
FOLDERS += [*filter(None, map(validation_of, PLAN.models)), EXPERIMENT_FOLDER]


def hidden_receipt(folder):
    return "{}/.{}.done".format(*os.path.split(folder))


def receipt(path):
    """The output that stands for a result. A file stands for itself."""
    return f"{path}.json" if path in DATASETS else hidden_receipt(path) if path in FOLDERS else path


def working_files(name, product):
    patterns = [MATCHES, REPEATS, GROUPS_PART, P_COEVAL, USABLE, CENSUS, RESULT]
    patterns += [STARS] * (not CATALOGUES[name].is_direct)
    return [placed(path) for pattern in patterns for path in files_of(pattern, name, product)]


def list_outputs():
    def plan(entry, kept, working=()):
        receipts = [placed(receipt(path)) for path in kept]
        summaries = [receipt(path) for path in kept if path in DATASETS]
        LEDGER.plan(entry, map(placed, [*kept, *summaries]), [*working, *receipts])

    for name, catalogue in CATALOGUES.items():
        working = [path for product in catalogue.clocks for path in working_files(name, product)]
        working += map(placed, isochrone_tables(name))
        plan(f"catalogues.{name}", [*tables_of(name).values(), *plots_of(name), *exports_of(name)], working)
    for name, model in PLAN.models.items():
        if isinstance(model, NetworkPlan):
            kept = [*expand([MODEL, NETWORK, HISTORY], name=name), *filter(None, [validation_of(name)])]
            working = expand(TRIALS, name=name, trial=model.trials)
            working += expand([HELD_OUT_GROUPS, HELD_OUT_STARS], name=name, fold=model.folds)
        else:
            kept, working = expand([MODEL, VALIDATION], name=name), expand(FOREST, name=name, subset=model.subsets)
        plan(f"models.{name}", kept, map(placed, working))
    for name in PLAN.simulations:
        plan(f"simulations.{name}", expand(SIMULATED, name=name))
    plan("overview", [EXPERIMENT_FOLDER, *[REPORT] * bool(reported())])


def to_mend():
    """The outputs that Snakemake would wrongly take for current."""
    receipts = {placed(folder): placed(receipt(folder)) for folder in FOLDERS}
    faults = {f: done for f, done in receipts.items() if os.path.exists(done) and not is_whole(Path(f))}
    for dataset, (name, product) in DATASETS.items():
        summary = receipts[placed(dataset)]
        faults |= {path: path for path in damaged(working_files(name, product), summary)}
        faults |= dict.fromkeys(damaged(written_to(Path(placed(dataset))), summary), summary)
    for path in faults:
        print(f"{path} was damaged, and will be made again", file=sys.stderr)

    # A receipt's contents may stay the same when its folder's do not.
    made_from = {REPORT: reported(), EXPERIMENT_FOLDER: expand(VALIDATION, name=EXPERIMENT["models"])}
    for name in CATALOGUES:
        made_from |= {path: [tables_of(name)["ages"]] for path in plots_of(name)}
        made_from |= {path: [table] for path, table in exports_of(name).items()}
    behind = older({placed(receipt(p)): [placed(receipt(t)) for t in made_from[p]] for p in made_from})

    files = filter(os.path.isfile, LEDGER.planned())
    unrecorded = [path for path in files if not workflow.persistence.metadata(IOFile(path))]
    return [*faults.values(), *behind, *unrecorded]


@cache
def begin():
    """Clear up and have outputs mended, once Snakemake looks for jobs. A dry run only says so.

    `onstart` would be skipped in a module, and where there is nothing else to do.
    """
    if not workflow.is_main_process:
        return
    is_real = workflow.executor_plugin and not workflow.dryrun
    with exit_on_error():
        if is_real:
            lock_folder()
            for path, place in LEDGER.begin(PLAN.inputs).items():
                print(f"{path} is outdated, and was moved to {place}", file=sys.stderr)
        for path, made in LEDGER.outdated(PLAN.inputs).items():
            if made.is_result and path.exists():
                print(f"{path} is outdated, and a run will move it away", file=sys.stderr)
        workflow.dag.forcefiles.update(to_mend())
        if is_real:
            save_notes()


def as_inputs(paths):
    """A user's tables, as the inputs with which every chain of jobs starts."""
    begin()
    # Snakemake reads braces in a name as a wildcard. Jobs' settings track every file anyway.
    return list(map(as_input, sorted({str(path) for path in paths if "{" not in str(path)})))


@cache
def as_input(path):
    """Its contents decide what reruns, and not its time, unless a job makes it."""
    others = (each for each in workflow.rules if each.module_globals is not globals())
    is_made = Path(path) not in PLAN.tables or any(each.is_producer(path) for each in others)
    return local(path if is_made or RerunTrigger.PARAMS not in workflow.rerun_triggers else ancient(path))


list_outputs()
with exit_on_error():
    LEDGER.refuse_own(PLAN.tables)
