"""From a config to the jobs of a run. Every input is checked here, before any job starts."""

from pathlib import Path
from typing import Any

from starclock.config import Config, Model
from starclock.files import stamp
from starclock.validation import validate
from starclock.workflow.catalogue_plan import CataloguePlan
from starclock.workflow.jobs import job
from starclock.workflow.model_plan import MassModelPlan, ModelPlan
from starclock.workflow.seals import discard_damaged
from starclock.workflow.shards import digest


class Plan:
    """`simulated` is the path of a simulated table, with `{name}` for its name.

    The simulations and models of the config `on_request` are made only if a target needs them.
    """

    def __init__(self, values: Any, simulated: str, on_request: Any) -> None:
        self.config = config = validate(Config, values, "config")
        spare = validate(Config, on_request, "built-in config")
        self._simulations = spare.simulations | config.simulations
        made = {Path(simulated.format(name=name)): s for name, s in self._simulations.items()}

        def version(path: Path) -> str:
            return digest(made[path]) if path in made else stamp(path)

        self.catalogues = {
            name: CataloguePlan(name, config, version, made) for name in config.catalogues
        }
        self.models = {
            name: ModelPlan(name, model, version, set(made))
            if isinstance(model, Model)
            else MassModelPlan(name, model, version, set(made))
            for name, model in (spare.models | config.models).items()
        }
        for catalogue in self.catalogues.values():  # last, since it is the one slow step
            catalogue.cut_shards()

    def simulate_job(self, name: str) -> str:
        """Arguments of `steps.simulate`."""
        return job("simulate", settings=self._simulations[name])

    def discard_damaged(self, dataset: str, result: str, *group_parts: str) -> list[Path]:
        """Delete every catalogue's damaged files, given the patterns of datasets and of work."""
        damaged = []
        for name, plan in self.catalogues.items():
            parts = [
                Path(p.format(name=name, part=n)) for p in group_parts for n in plan.group_parts
            ]
            for product in plan.products:
                shards = [
                    Path(result.format(name=name, product=product, shard=s)) for s in plan.shards
                ]
                work = [path for s in shards for path in s.parent.glob(f"{product}*.parquet")]
                work += filter(Path.exists, parts)
                whole = Path(dataset.format(name=name, product=product))
                damaged += discard_damaged(work, shards, whole)
        return damaged
