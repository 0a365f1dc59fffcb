"""Folders of results, and damaged files.

Snakemake would delete an output that is a folder, with all that a user has put into it. So a rule's
output is a receipt beside the folder, and its step replaces only the files that it wrote.
"""

from functools import cache
from pathlib import Path

from starclock.support.folders import is_whole, written_to
from starclock.workflow.damage import damaged

DATASETS = {DATASET.format(name=n, product=p): (n, p) for n in CATALOGUES for p in CATALOGUES[n].clocks}
FOLDERS = [
    *DATASETS,
    *expand(PLOTS, name=[name for name, plan in CATALOGUES.items() if plan.has_plots]),
    *filter(None, map(validation_of, PLAN.models)),
    EXPERIMENT_FOLDER,
]


def hidden_receipt(folder):
    return "{}/.{}.done".format(*os.path.split(folder))


def receipt(path):
    """The output that stands for a result. A file stands for itself."""
    return f"{path}.json" if path in DATASETS else hidden_receipt(path) if path in FOLDERS else path


@cache
def to_mend():
    faults = {f: receipt(f) for f in FOLDERS if os.path.exists(receipt(f)) and not is_whole(Path(f))}
    for dataset, (name, product) in DATASETS.items():
        for pattern in (MATCHES, STARS, REPEATS, GROUPS_PART, P_COEVAL, RESULT):
            faults |= {p: p for p in damaged(files_of(pattern, name, product), receipt(dataset))}
        faults |= dict.fromkeys(damaged(written_to(Path(dataset)), receipt(dataset)), receipt(dataset))
    for path in faults:
        print(f"{path} was damaged, and will be made again", file=sys.stderr)
    return list(faults.values())


def mending(wildcards):
    """An input function that adds no input, but has damaged outputs redone as --forcerun would."""
    if workflow.is_main_process:
        workflow.dag.forcefiles.update(to_mend())
    return []


# So that a folder can still be named as a target.
for folder in FOLDERS:

    rule:
        name:
            folder
        input:
            receipt(folder),
