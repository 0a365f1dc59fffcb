"""`results/report.html`: one self-contained page, whose size does not depend on the catalogues'."""

import base64
import io
import json
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from starclock import __version__
from starclock.catalogues.parquet import parts_of, read_provenance
from starclock.catalogues.statuses import ADVICE, GROUP_STATUSES, STATUSES
from starclock.files import atomic
from starclock.lithium.model import load_model
from starclock.masses.model import load_mass_model
from starclock.plots import save_to
from starclock.plots.lithium import model_figure
from starclock.plots.survey import ages_figure, groups_figure, plane_figure
from starclock.tally import GroupTally, StarTally
from starclock.wording import describe_age, myr


def _image(source: Figure | Path) -> str:
    if isinstance(source, Path):
        data = source.read_bytes()
    else:
        save_to(source, buffer := io.BytesIO(), "png", dpi=120)
        data = buffer.getvalue()
    return f"data:image/png;base64,{base64.b64encode(data).decode()}"


def catalogue_section(name: str, tables: dict[str, Path], model: str | None) -> dict[str, Any]:
    """What the page shows of one catalogue's `ages`, `masses` and `groups`."""
    section: dict[str, Any] = {"name": name, "products": [], "groups": None}
    for product in filter(tables.get, ("ages", "masses")):
        parts = parts_of(tables[product])
        stars, images = StarTally.stored_in(parts), []
        if stars.ages.any():
            images = [plane_figure(stars, load_model(model))] if model and product == "ages" else []
            images.append(ages_figure(stars))
        section["products"].append(
            {
                "name": product,
                "path": tables[product],
                "about": read_provenance(parts[0]),
                "stars": stars,
                "images": list(map(_image, images)),
            }
        )
    if path := tables.get("groups"):
        tally = GroupTally(path)
        image = (
            _image(groups_figure(tally.largest))
            if any(row["kind"] for row in tally.largest)
            else None
        )
        section["groups"] = {"path": path, "tally": tally, "image": image}
    return section


def model_section(
    name: str, product: str, location: str, validation: Path | None
) -> dict[str, Any]:
    """What the page shows of one model, with its validation if this run made one."""
    images = list(map(_image, sorted(validation.glob("*.png")))) if validation else []
    if product == "masses":
        return {
            "name": name,
            "product": product,
            "model": load_mass_model(location),
            "images": images,
        }
    model = load_model(location)
    scores = model.provenance.get("held_out")
    rows = {"benchmark": {"model": scores}} if scores else {}
    if validation:
        rows = json.loads((validation / "scores.json").read_text())["groups"]
    images.insert(0, _image(model_figure(model)))
    return {"name": name, "product": product, "model": model, "images": images, "scores": rows}


def write_report(
    path: Path, catalogues: list[dict[str, Any]], models: list[dict[str, Any]]
) -> None:
    """Write the page."""
    pages = Environment(
        loader=PackageLoader("starclock.report", "."), autoescape=True, undefined=StrictUndefined
    )
    pages.filters |= {"count": "{:,}".format, "age": describe_age, "myr": myr}
    text = pages.get_template("page.html").render(
        version=__version__,
        catalogues=catalogues,
        models=models,
        statuses=STATUSES,
        group_statuses=GROUP_STATUSES,
        advice=ADVICE,
    )
    with atomic(path) as partial:
        partial.write_text(text, "utf-8")
