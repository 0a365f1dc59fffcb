"""`results/report.html`: one self-contained page, whose size does not depend on the catalogues'."""

import base64
import io
import json
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from starclock import __version__
from starclock.catalogues.parquet import read_provenance
from starclock.catalogues.statuses import ADVICE, GROUP_STATUSES, STATUSES
from starclock.files import atomic
from starclock.lithium.model import LithiumModel, load_model
from starclock.plots import save_to
from starclock.plots.lithium import model_figure
from starclock.plots.survey import ages_figure, groups_figure, plane_figure
from starclock.report.tally import GroupTally, StarTally
from starclock.wording import describe_age, myr


def _image(source: Figure | Path) -> str:
    if isinstance(source, Path):
        data = source.read_bytes()
    else:
        save_to(source, buffer := io.BytesIO(), "png", dpi=120)
        data = buffer.getvalue()
    return f"data:image/png;base64,{base64.b64encode(data).decode()}"


def catalogue_section(
    name: str, dataset: Path, groups: Path | None, model: LithiumModel
) -> dict[str, Any]:
    """What the page shows of one catalogue."""
    parts = sorted(dataset.glob("part-*.parquet"))
    stars = StarTally(parts)
    section = {
        "name": name,
        "path": dataset,
        "about": read_provenance(parts[0]),
        "stars": stars,
        "images": [_image(plane_figure(stars, model)), _image(ages_figure(stars))]
        if stars.dated
        else [],
        "groups": None,
    }
    if groups:
        tally = GroupTally(groups)
        image = _image(groups_figure(tally.largest)) if tally.statuses["ok"] else None
        section["groups"] = {"path": groups, "tally": tally, "image": image}
    return section


def model_section(name: str, location: str | Path, validation: Path | None) -> dict[str, Any]:
    """What the page shows of one model, with its validation if this run made one."""
    model = load_model(location)
    images, scores = [_image(model_figure(model))], model.provenance.get("held_out")
    rows = {"benchmark": {"model": scores}} if scores else {}
    if validation:
        images += map(_image, sorted(validation.glob("*.png")))
        rows = json.loads((validation / "scores.json").read_text())["groups"]
    return {"name": name, "model": model, "images": images, "scores": rows}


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
