# Where jobs run, with what, and how they are started.
#
# Memory and time stand in the rules, since an option such as --default-resources replaces a profile's.

import shlex
import sys

from snakemake.settings.types import DeploymentMethod

TOP = PLAN.config.top
SHARDS = sum(len(plan.shards) * len(plan.clocks) for plan in CATALOGUES.values())
# A conda environment holds the libraries. starclock itself is the one that made the plan.
IN_CONDA = "import runpy, sys; sys.path.append(sys.argv.pop(1)); runpy.run_module('starclock.workflow')"


def needs(mem_mb=1000, minutes=10, gpu=False):
    """A job's resources, which grow with each retry.

    Memory is about twice the peaks in docs/performance.md. Minutes are ten times the measured ones or
    more, for slow file systems.
    """
    asked = {
        "mem_mb": lambda wildcards, attempt: mem_mb * 2 ** (attempt - 1),
        "runtime": lambda wildcards, attempt: minutes * attempt,
        "slurm_account": TOP.slurm_account,
        "slurm_partition": TOP.slurm_partition,
    }
    if gpu:
        # With no tasks of its own for the GPU, SLURM starts the job once.
        asked |= {"gpu": 1, "tasks_per_gpu": 0, "slurm_partition": TOP.slurm_gpu_partition or TOP.slurm_partition}
    return {name: value for name, value in asked.items() if value is not None}


def shard_threads(wildcards):
    """Where there are cores to spare, a second one reads and writes for each shard.

    Beside several clocks that is too little work to be worth its memory.
    """
    if len(CATALOGUES[wildcards.name].clocks[wildcards.product].kinds()) > 1:
        return 1
    cores = 1 if workflow.non_local_exec or workflow.remote_exec else workflow.resource_settings.cores or 1
    return 2 if cores >= 2 * SHARDS else 1


def step(wildcards, threads, resources):
    """The start of each job's command. As it derives from the resources, a change reruns nothing."""
    words = [sys.executable, "-P", "-m", "starclock.workflow"]
    if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
        words = ["python", "-P", "-c", IN_CONDA, installation.PACKAGE.parent]
    holds_gpu = any(map(resources.get, ["gpu", "gpu_model"])) or "gpu" in resources.get("gres", "")
    return shlex.join(map(str, [*words, threads, int(holds_gpu), placed("results/")]))
