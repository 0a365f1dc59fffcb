"""Stellar ages for whole surveys. The config's keys are listed in config/README.md.

Loading this file changes nothing on disk. That begins with `onstart`.
"""

from snakemake.utils import min_version

from starclock.errors import exit_on_error
from starclock.workflow.run_state import lock_folder, save_notes

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/folders.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/masses.smk"
include: "workflow/rules/shards.smk"
include: "workflow/rules/ages.smk"
include: "workflow/rules/publish.smk"


rule all:
    default_target: True
    input:
        list(map(receipt, results())),


onstart:
    global LOCK
    with exit_on_error():
        LOCK = lock_folder()
        save_notes()


onsuccess:
    made = filter(os.path.exists, results())
    print("Results:", *(f"  {os.path.abspath(path)}" for path in made), sep="\n")
