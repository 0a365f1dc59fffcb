"""From a config to the jobs of a run. Every input is checked here, before any job starts."""

from pathlib import Path
from typing import Any

from starclock.config import Config
from starclock.validation import validate
from starclock.workflow.catalogue_plan import CataloguePlan
from starclock.workflow.jobs import job, stamp
from starclock.workflow.model_plan import ModelPlan
from starclock.workflow.shards import digest


class Plan:
    """`simulated` is the path of a simulated table, with `{name}` for its name."""

    def __init__(self, values: Any, simulated: str) -> None:
        self.config = config = validate(Config, values, "config")
        made = {Path(simulated.format(name=name)): s for name, s in config.simulations.items()}

        def version(path: Path) -> str:
            return digest(made[path]) if path in made else stamp(path)

        self.catalogues = {
            name: CataloguePlan(name, config, version, made) for name in config.catalogues
        }
        self.models = {
            name: ModelPlan(name, model, version, set(made))
            for name, model in config.models.items()
        }
        for catalogue in self.catalogues.values():  # last, since it is the one slow step
            catalogue.cut_shards()

    def simulate_job(self, name: str) -> str:
        """Arguments of `steps.simulate`."""
        return job("simulate", settings=self.config.simulations[name])
