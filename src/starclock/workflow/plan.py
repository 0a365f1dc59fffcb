"""From a config to the jobs of a run. Every input is checked here, before any job starts."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from starclock.config import Config
from starclock.learning.settings import TrainSettings
from starclock.workflow.catalogue_plan import CataloguePlan
from starclock.workflow.jobs import job
from starclock.workflow.model_plan import ForestPlan, NetworkPlan


class Plan:
    """`simulated` is the path of a simulated table, with `{name}` for its name.

    The simulations and models of the config `on_request` are made only if a target needs them.
    `placed` gives an output's true path, where another workflow has moved it.
    """

    def __init__(
        self, values: Any, simulated: str, on_request: Any, placed: Callable = str
    ) -> None:
        names = [*Config(values).simulations, *on_request.get("simulations", ())]
        moved = {path: placed(path) for path in (simulated.format(name=name) for name in names)}
        self.config = config = Config(_replaced(values, moved))
        spare = Config(_replaced(on_request, moved), "built-in config")
        self.simulations = spare.simulations | config.simulations
        made = {Path(moved[simulated.format(name=n)]): s for n, s in self.simulations.items()}
        self.catalogues = {n: CataloguePlan(n, config, made) for n in config.catalogues}
        self.models = {}
        for name, model in (spare.models | config.models).items():
            plan = NetworkPlan if isinstance(model.training, TrainSettings) else ForestPlan
            self.models[name] = plan(name, model, made)
        for catalogue in self.catalogues.values():  # last, since it is the one slow step
            catalogue.cut_shards()
        self.tables = {*p.tables for p in (*self.catalogues.values(), *self.models.values())}
        self.tables -= made.keys()
        """Every table that is read and not simulated."""
        self.inputs = self.tables.union(*(p.model_files for p in self.catalogues.values()))

    def simulate_job(self, name: str) -> str:
        """The call of `steps.simulate`."""
        return job("simulate.table", settings=self.simulations[name])


def _replaced(values: Any, texts: dict[str, str]) -> Any:
    """A config with some of its values replaced, at any depth."""
    if isinstance(values, dict):
        return {key: _replaced(value, texts) for key, value in values.items()}
    if isinstance(values, list | tuple):
        return [_replaced(value, texts) for value in values]
    return texts.get(values, values) if isinstance(values, str) else values
