"""Runs one job: python -m starclock.workflow STEP THREADS LOG SETTINGS_JSON --NAME PATH..."""

import json
import logging
import os
import sys
from inspect import signature
from typing import Any, get_origin

from pydantic import validate_call

from starclock.errors import exit_status
from starclock.workflow import steps

_GPU_STEPS = ("train", "grid")


def run(name: str, threads: str, log: str, settings: str, *paths: str) -> None:
    """Call the step `name` with its settings and paths."""
    # XLA sizes its thread pool by the machine and reserves most of a GPU unless it is told not to.
    os.environ["PJRT_NPROC"] = os.environ["OMP_NUM_THREADS"] = threads
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if name not in _GPU_STEPS:
        os.environ["JAX_PLATFORMS"] = "cpu"

    screen = logging.StreamHandler()
    screen.setLevel(logging.INFO)
    steps.log.setLevel(logging.DEBUG)
    steps.log.handlers = [screen, logging.FileHandler(log, "w", "utf-8")]

    step = getattr(steps, name)
    arguments: dict[str, Any] = json.loads(settings)
    arguments.pop("fingerprint", None)
    for word in paths:
        if word.startswith("--"):
            key = word[2:]
        elif get_origin(signature(step).parameters[key].annotation) is list:
            arguments.setdefault(key, []).append(word)
        else:
            arguments[key] = word
    validate_call(step)(**arguments)


raise SystemExit(exit_status(lambda: run(*sys.argv[1:])))
