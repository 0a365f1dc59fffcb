"""Write the two reference pages from the code: python scripts/write_reference.py"""

from collections.abc import Iterable
from dataclasses import MISSING, fields
from pathlib import Path

import pyarrow as pa
import yaml

from starclock.catalogues import schema
from starclock.catalogues.parquet import describe
from starclock.catalogues.settings import Join, Preset
from starclock.catalogues.statuses import ROW_STATUSES
from starclock.clocks.columns import GROUP_STATUSES, own_results
from starclock.clocks.joint.intake import GIANTS_ONLY
from starclock.clocks.registry import CLOCKS
from starclock.config import (
    CatalogueFiles,
    DiskSimulation,
    ModelKind,
    Options,
    Reading,
    Simulation,
    TopLevel,
)
from starclock.pipeline.groups import GROUPS
from starclock.pipeline.population import DISTRIBUTION
from starclock.support.declarations import Status

ROOT = Path(__file__).parents[1]
NOTE = "<!-- Written by scripts/write_reference.py. -->\n"


def table(title: str, header: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"\n## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def keys(title: str, *kinds: type) -> str:
    rows, every = [], {field.name: field for kind in kinds for field in fields(kind)}.values()
    for field in sorted(every, key=lambda field: field.name not in ("path", "table", "kind")):
        if field.default is MISSING:
            default = "required" if field.default_factory is MISSING else ""
        elif field.default in (None, (), ""):
            default = ""
        else:
            default = f"`{yaml.safe_dump([field.default], default_flow_style=True).strip()[1:-1]}`"
        rows.append([f"`{field.name}`", default, field.metadata["description"]])
    return table(title, ["Key", "Default", "Meaning"], rows)


def columns(title: str, described: pa.Schema) -> str:
    rows = []
    for field in described:
        about, kind = describe(field), "string" if field.type == schema.LABEL else str(field.type)
        unit = about.get("unit", "").replace("1e-13m", "mÅ")
        rows.append(
            [
                f"`{field.name}`",
                kind.replace("list<item: float>", "float[]"),
                unit,
                about["description"],
            ]
        )
    return table(title, ["Column", "Type", "Unit", "Meaning"], rows)


def statuses(title: str, meanings: dict[str, Status]) -> str:
    rows = ([f"`{name}`", *status] for name, status in meanings.items())
    return table(title, ["Status", "Meaning", "What to do"], rows)


def pages() -> dict[Path, str]:
    """The text of each page."""
    clocks, reading = CLOCKS.values(), Reading.kinds()
    dating = (kind for kind in Options.kinds(clocks) if kind not in reading)
    return {
        ROOT / "config/README.md": NOTE + "# Config keys\n\n"
        "An unknown key stops the run. Paths are relative to the working folder. A catalogue's\n"
        "keys are also the keywords of `estimate_ages` and, with hyphens, the options of\n"
        "`starclock ages`, except those about files and jobs.\n"
        + keys("Top level", TopLevel)
        + keys("Reading a table (catalogues and models)", *reading)
        + keys("Each entry of `join`", Join)
        + keys("A catalogue", CatalogueFiles, *dating)
        + keys("Any model", ModelKind)
        + "".join(keys(f"A {c.name} model", c.training) for c in clocks if c.training)
        + keys("A simulated survey", Simulation)
        + keys("A simulated disk", DiskSimulation)
        + keys("A preset file", Preset, *(clock.intake.quirks for clock in clocks)),
        ROOT / "docs/columns.md": NOTE + "# Output columns\n\n"
        "A column that depends on an input field or a setting is present only with it. So is\n"
        "each input of a model; with `shap: true`, a mass model's feature `x` also has `shap_x`\n"
        "(solar masses) and `shap_norm_x` (from -1 to 1).\n"
        + "".join(
            columns(f"The {c.name} clock: `{c.product}`", schema.star_schema(c.intake(), c.results))
            + statuses(f"Statuses of the {c.name} clock", c.intake().statuses)
            for c in clocks
        )
        + columns("Several clocks, for each of them", schema.schema_of(own_results("<clock>")))
        + statuses("Statuses beside other clocks", GIANTS_ONLY)
        + columns("The age distribution", DISTRIBUTION)
        + statuses("Statuses of any row", ROW_STATUSES)
        + columns("Groups", GROUPS)
        + statuses("Statuses of a group", GROUP_STATUSES),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
