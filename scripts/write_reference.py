"""Write the two reference pages from the code: python scripts/write_reference.py"""

from collections.abc import Iterable
from dataclasses import MISSING, fields
from pathlib import Path

import pyarrow as pa
import yaml

from starclock.catalogues import schema
from starclock.catalogues.parquet import describe
from starclock.catalogues.settings import Join, Preset, ReadSettings
from starclock.catalogues.statuses import ADVICE, GROUP_STATUSES, STATUSES
from starclock.config import Catalogue, Config, DiskSimulation, MassModelSettings, Model, Simulation

ROOT = Path(__file__).parents[1]
NOTE = "<!-- Written by scripts/write_reference.py. -->\n"


def table(title: str, header: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"\n## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def keys(title: str, kind: type, without: type | None = None) -> str:
    left_out = {field.name for field in fields(without)} if without else set()
    rows = []
    for field in sorted(fields(kind), key=lambda field: field.name not in ("path", "table")):
        if field.default is MISSING:
            default = "required" if field.default_factory is MISSING else ""
        elif field.default in (None, (), ""):
            default = ""
        else:
            default = f"`{yaml.safe_dump([field.default], default_flow_style=True).strip()[1:-1]}`"
        if field.name not in left_out:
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


def statuses(title: str, meanings: dict[str, str]) -> str:
    rows = ([f"`{name}`", meaning, ADVICE[name]] for name, meaning in meanings.items())
    return table(title, ["Status", "Meaning", "What to do"], rows)


def pages() -> dict[Path, str]:
    """The text of each page."""
    return {
        ROOT / "config/README.md": NOTE + "# Config keys\n\n"
        "An unknown key stops the run. Paths are relative to the working folder. A catalogue's\n"
        "keys are also the keywords of `estimate_ages` and, with hyphens, the options of\n"
        "`starclock ages`, except those about files and jobs.\n"
        + keys("Top level", Config)
        + keys("Reading a table (catalogues and models)", ReadSettings)
        + keys("Each entry of `join`", Join)
        + keys("A catalogue", Catalogue, without=ReadSettings)
        + keys("A lithium model", Model, without=ReadSettings)
        + keys("A mass model", MassModelSettings, without=ReadSettings)
        + keys("A simulated survey", Simulation)
        + keys("A simulated disk", DiskSimulation)
        + keys("A preset file", Preset),
        ROOT / "docs/columns.md": NOTE + "# Output columns\n\n"
        "A column that depends on an input field or a setting is present only with it.\n"
        + columns("Stars", schema.STARS)
        + columns("Masses", schema.MASSES)
        + "\nEach feature `x` has a column and, with `shap: true`, `shap_x` (solar masses) and\n"
        "`shap_norm_x` (from -1 to 1).\n"
        + statuses("Statuses of a star", STATUSES)
        + columns("Groups", schema.GROUPS)
        + statuses("Statuses of a group", GROUP_STATUSES),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
