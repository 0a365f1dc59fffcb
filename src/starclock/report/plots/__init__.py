"""Figures. Each function returns a Matplotlib figure; nothing here opens a window."""

import warnings
from pathlib import Path
from typing import IO, Any

import matplotlib as mpl
from matplotlib.figure import Figure

from starclock.errors import StarclockError
from starclock.support.files import atomic

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#666666"
TEFF_LABEL = "Teff (K)"
SUFFIXES = (".png", ".pdf", ".svg")

_STYLE: Any = {"xtick.direction": "in", "ytick.direction": "in", "xtick.top": 1, "ytick.right": 1}


def new_figure(rows: int = 1, columns: int = 1, size: tuple[float, float] = (5.2, 3.8)) -> Figure:
    """A figure with a grid of axes, each `size` inches."""
    with mpl.rc_context(_STYLE):
        figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        figure.subplots(rows, columns)
    return figure


def fix_margins(figure: Figure) -> Figure:
    """For a figure whose labels are known to fit. Working margins out triples the time to draw."""
    width, height = figure.get_size_inches()
    figure.set_layout_engine(None)
    figure.subplots_adjust(0.7 / width, 0.55 / height, 1 - 0.3 / width, 1 - 0.15 / height, 0.18)
    return figure


def literal(text: str) -> str:
    """A user's text, shortened, such that Matplotlib does not read it as mathematics."""
    text = " ".join(text.split())
    return (text if len(text) <= 40 else text[:39] + "…").replace("$", r"\$")


def check_image_suffix(path: Path) -> None:
    """Stop unless `path` names an image format."""
    if path.suffix.lower() not in SUFFIXES:
        raise StarclockError(f"{path} must end in one of {', '.join(SUFFIXES)}")


def save_to(figure: Figure, file: IO[bytes], kind: str, dpi: int = 200) -> None:
    """Write a figure to an open file as `png`, `pdf` or `svg`."""
    with mpl.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=kind, dpi=dpi)


def save(figure: Figure, path: Path) -> None:
    """Write a figure, whole or not at all."""
    with atomic(path) as partial, partial.open("wb") as file:
        save_to(figure, file, path.suffix[1:].lower())
