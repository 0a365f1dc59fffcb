"""The steps that show results."""

from collections import deque
from pathlib import Path

from starclock.catalogues.parquet import parts_of, read_all
from starclock.clocks.registry import CLOCKS, clock_named
from starclock.report.page import groups_section, model_section, stars_section, write_report
from starclock.support.folders import refill
lazy from starclock.report.plots.results import ResultPlots
lazy from starclock.workflow.inputs import clock_of


def plot(
    dataset: Path,
    folder: Path,
    keys: dict,
    suffix: str,
    groups: list[Path],
    trained: list[Path],
    prior: list[Path],
) -> None:
    """Plot a catalogue's first groups, or its first stars."""
    figures = ResultPlots(clock_of(keys, trained, prior))
    if groups:
        deque(figures.watch_groups(read_all(groups)), maxlen=0)
    deque(figures.watch_stars(read_all(parts_of(dataset))), maxlen=0)
    with refill(folder) as fresh:
        figures.save(fresh, suffix)


def page(
    report: Path,
    catalogues: dict[str, tuple[list[tuple[Path, str, dict[str, str], Path | None]], Path | None]],
    models: dict[str, tuple[str, str, Path | None]],
    code: str,
) -> None:
    """Write the report.

    A catalogue has its datasets, each with its clock, its models by clock and its distribution; and
    its groups. A model has its clock, its place and its validation. `code` is the fingerprint of
    this module.
    """
    loaded = {name: CLOCKS[clock].load(place) for name, (clock, place, _) in models.items()}
    sections = []
    for name, (datasets, groups) in catalogues.items():
        products = [
            stars_section(
                path, clock_named(clock), {c: loaded.get(m) for c, m in own.items()}, ages
            )
            for path, clock, own, ages in datasets
        ]
        found = groups and groups_section(groups)
        sections.append({"name": name, "products": products, "groups": found})
    cards = [
        model_section(n, CLOCKS[c], loaded[n], folder, code) for n, (c, _, folder) in models.items()
    ]
    write_report(report, sections, cards)
