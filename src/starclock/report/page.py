"""`results/report.html`: one self-contained page, whose size does not depend on the catalogues'."""

import base64
import io
import json
from pathlib import Path
from typing import Any

import pyarrow as pa
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from starclock.catalogues.parquet import parts_of, read_all, read_provenance
from starclock.catalogues.statuses import ROW_STATUSES
from starclock.clocks.base import Clock
from starclock.clocks.columns import GROUP_STATUSES
from starclock.clocks.mass.attribution import by_source
from starclock.report.age_text import describe_age, describe_prior, describe_two_ages, myr
from starclock.report.plots import save_to
from starclock.report.plots.diagrams import model_figure
from starclock.report.plots.overview import distribution_figure, pairs_figure
from starclock.report.plots.survey import ages_figure, groups_figure, plane_figure
from starclock.report.tally import NARROW_DEX, GroupTally, StarTally
from starclock.support.files import atomic
from starclock.support.folders import written_to
from starclock.support.installation import VERSION
from starclock.support.startup import kept


def _png(figure: Figure) -> bytes:
    save_to(figure, buffer := io.BytesIO(), "png", dpi=120)
    return buffer.getvalue()


def _image(source: Figure | bytes) -> str:
    data = source if isinstance(source, bytes) else _png(source)
    return f"data:image/png;base64,{base64.b64encode(data).decode()}"


def stars_section(
    dataset: Path, clock: type[Clock], models: dict[str, Any], distribution: Path | None = None
) -> dict[str, Any]:
    """What the page shows of one table of stars. `models` has that of each of its clocks."""
    stars, figures, overview = StarTally.stored_in(parts := parts_of(dataset), clock), [], {}
    if distribution and stars.dated:
        table = pa.concat_tables(read_all([distribution]))
        overview["The inferred distribution of ages"] = distribution_figure(table, stars)
    if pairs := {pair: counts for pair, counts in stars.pairs.items() if counts.any()}:
        overview["The clocks against each other"] = pairs_figure(pairs)
    if stars.ages.any():
        shown = (kind for kind in clock.kinds() if stars.by_clock[kind.name])
        figures += [plane_figure(stars, models[k.name], k.diagram) for k in shown if k.diagram]
        figures.append(ages_figure(stars))
    return {
        "clock": clock,
        "path": dataset,
        "about": read_provenance(parts[0]),
        "stars": stars,
        "statuses": ROW_STATUSES | clock.intake().statuses,
        "shares": by_source({n: total / stars.dated for n, total in stars.shap.items() if total}),
        "overview": {about: _image(figure) for about, figure in overview.items()},
        "distribution": distribution,
        "images": list(map(_image, figures)),
    }


def groups_section(path: Path) -> dict[str, Any]:
    """What the page shows of a catalogue's groups."""
    tally = GroupTally(path)
    bounded = [row for row in tally.largest if row["age_myr_lo"] or row["age_myr_hi"]]
    image = _image(groups_figure(bounded)) if bounded else None
    return {"path": path, "tally": tally, "image": image}


def model_section(
    name: str, clock: type[Clock], model: Any, validation: Path | None, code: str
) -> dict:
    """What the page shows of one model, with its validation if this run made one.

    Its figure is drawn once for each state of the `code`.
    """
    figures = []
    if diagram := clock.diagram:
        stored = f"figures/{clock.name}-{model.digest[:16]}-{code}"
        figures.append(kept(stored, lambda: _png(model_figure(model, diagram))))
    scores = model.provenance.get("held_out")
    rows = {"benchmark": {"model": scores}} if scores else {}
    if validation:
        figures += [path.read_bytes() for path in written_to(validation) if path.suffix == ".png"]
        rows = json.loads((validation / "scores.json").read_text()).get("groups")
    images = list(map(_image, figures))
    return {"name": name, "clock": clock, "model": model, "images": images, "scores": rows}


def write_report(path: Path, catalogues: list[dict], models: list[dict]) -> None:
    """Write the page."""
    pages = Environment(
        loader=PackageLoader("starclock.report", "."), autoescape=True, undefined=StrictUndefined
    )
    pages.filters |= {"count": "{:,}".format, "age": describe_age, "myr": myr}
    pages.filters |= {"two_ages": describe_two_ages, "prior": describe_prior}
    text = pages.get_template("page.html").render(
        version=VERSION,
        catalogues=catalogues,
        models=models,
        group_statuses=GROUP_STATUSES,
        narrow=NARROW_DEX,
    )
    with atomic(path) as partial:
        partial.write_text(text, "utf-8")
