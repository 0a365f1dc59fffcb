"""Stellar ages for whole surveys. The config's keys are listed in config/README.md."""

from snakemake.utils import min_version

from starclock.startup import prepare_exit

min_version("9.0")


include: "workflow/rules/common.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/shards.smk"
include: "workflow/rules/ages.smk"
include: "workflow/rules/masses.smk"
include: "workflow/rules/publish.smk"


rule all:
    default_target: True
    input:
        results(),


onsuccess:
    made = filter(os.path.exists, results())
    print("Results:", *(f"  {os.path.abspath(path)}" for path in made), sep="\n")
    prepare_exit()
