"""From a config to the jobs of a run. Every input is checked here, before any job starts."""

from pathlib import Path
from typing import Any

from starclock.config import Config
from starclock.learning.settings import TrainSettings
from starclock.support.files import stamp
from starclock.workflow.catalogue_plan import CataloguePlan
from starclock.workflow.jobs import job
from starclock.workflow.model_plan import ForestPlan, NetworkPlan
from starclock.workflow.shards import digest


class Plan:
    """`simulated` is the path of a simulated table, with `{name}` for its name.

    The simulations and models of the config `on_request` are made only if a target needs them.
    """

    def __init__(self, values: Any, simulated: str, on_request: Any) -> None:
        self.config = config = Config(values)
        spare = Config(on_request, "built-in config")
        self._simulations = spare.simulations | config.simulations
        made = {Path(simulated.format(name=name)): s for name, s in self._simulations.items()}

        def version(path: Path) -> str:
            return digest(made[path]) if path in made else stamp(path)

        self.catalogues = {n: CataloguePlan(n, config, version, made) for n in config.catalogues}
        self.models = {}
        for name, model in (spare.models | config.models).items():
            plan = NetworkPlan if isinstance(model.training, TrainSettings) else ForestPlan
            self.models[name] = plan(name, model, version, set(made))
        for catalogue in self.catalogues.values():  # last, since it is the one slow step
            catalogue.cut_shards()

    def simulate_job(self, name: str) -> str:
        """The call of `steps.simulate`."""
        return job("simulate.table", settings=self._simulations[name])
