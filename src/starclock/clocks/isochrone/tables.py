"""Isochrones as weighted points, spaced by the errors, in blocks that a star can pick from.

A block is `SLOTS` successive points on each of `BAND` successive isochrones of one surface [Fe/H].
Each point has its slope with [Fe/H] at equal EEP, so that [Fe/H] can be integrated out exactly.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from starclock.clocks.isochrone.settings import FLOORS
from starclock.clocks.isochrone.stars import teff_floor
from starclock.stellar_models.bolometric import load_corrections
from starclock.stellar_models.corrections import cool_dwarf_shift, surface_less_initial
from starclock.stellar_models.mist import ALL_EEPS, RED_CLUMP, Isochrones, share_above

SLOTS, BAND, BANDS = 8, 32, 3
LOG_AGES = np.interp(np.arange(BAND * BANDS), (0, 18, 48, 95), (6, 7.3, 8.8, 10.12))
"""Closest together where stars' ages are sharpest."""
FEH_STEP, MAX_MASS = 0.125, 10.0
QUANTITIES = ("teff", "kmag", "gmag", "logg", "mass")
"""Of a point. The magnitudes are absolute, and are stored as `Stars.dimness`."""
RESOLUTIONS = (FLOORS, {"kmag": 0.16, "gmag": 0.2, "logg": 0.09, "mass": 0.08})
"""The least errors that the fine points serve, and the coarse ones."""
FAINTEST, HOTTEST = np.linspace(-4, 10, 57), np.array([*range(5000, 8000, 250), 8500, 1e4, 1e5])
"""Limits in absolute Ks and in Teff that a list of stars may have."""
_SPACING = 2.0
"""In those errors. A sum of Gaussians so far apart ripples by 1%."""
_FEH_REACH = 0.15
"""A block's box holds its points up to this far from its [Fe/H]."""
_ALIGNED_AT = 3.0
_MAX_WEIGHT_SLOPE, _MAX_DIMNESS_SLOPE, _NO_WEIGHT = 6.0, 3.0, -200.0


class Tables(NamedTuple):
    """A shelf is the blocks of one resolution and [Fe/H]; the fine shelves come first."""

    feh: np.ndarray
    points: dict[str, np.ndarray]
    """(2, blocks, SLOTS, BAND): the value and slope of `QUANTITIES`, and of `log_weight`."""
    band: np.ndarray
    """(blocks,): which of `LOG_AGES` it has."""
    first: np.ndarray
    """(shelves,): the first block."""
    boxes: np.ndarray
    """(QUANTITIES, 2, shelves, most blocks): the least and the greatest value."""
    counts: np.ndarray
    """(feh, FAINTEST, HOTTEST, LOG_AGES): the share of the stars born that are within both."""
    main_sequence: np.ndarray
    """(2, points): Teff and absolute Ks of unevolved stars of the Sun's [Fe/H]."""


def observable(grid: Isochrones) -> Isochrones:
    """The grid up to the red clump, with initial mass and `QUANTITIES`; magnitudes are plain."""
    values = grid.values[:, :, RED_CLUMP[1] >= ALL_EEPS]
    initial, mass, log_teff, logg, log_l = np.moveaxis(values, -1, 0)
    teff = 10**log_teff
    magnitudes = load_corrections().magnitudes(log_l, teff, logg, grid.feh[:, None, None])
    teff += cool_dwarf_shift(teff, logg)
    values = np.stack([initial, teff, *np.moveaxis(magnitudes, -1, 0), logg, mass], -1, dtype="f4")
    values[initial > MAX_MASS] = np.nan
    for curve in values.reshape(-1, *values.shape[2:]):
        # Isochrones start at different EEPs, and some skip a few: either would leave a hole.
        if (known := np.flatnonzero(~np.isnan(curve[:, 0]))).size:
            eeps = ALL_EEPS[: known[-1] + 1]
            curve[: len(eeps)] = np.transpose(
                [np.interp(eeps, eeps[known], column) for column in curve[known].T]
            )
    return grid._replace(values=values)


def build(grid: Isochrones) -> Tables:
    """From an `observable` grid."""
    feh = np.arange(grid.feh[0], grid.feh[-1] + FEH_STEP / 2, FEH_STEP)
    by_feh = [list(_shelves(grid, each)) for each in feh]
    shelves = [shelf for level in zip(*by_feh, strict=True) for shelf in level]
    sizes = [len(band) for _, band in shelves]
    boxes = np.full((len(QUANTITIES), 2, len(sizes), -(-max(sizes) // 16) * 16), 1e9, "f4")
    for number, (blocks, band) in enumerate(shelves):
        value, reach = blocks[1:, 0], _FEH_REACH * np.abs(blocks[1:, 1])
        is_real = blocks[0, 0] > _NO_WEIGHT
        low = (value - reach).min((2, 3), where=is_real, initial=np.inf)
        high = (value + reach).max((2, 3), where=is_real, initial=-np.inf)
        boxes[:, :, number, : len(band)] = np.stack([low, high], 1)
    points = {
        name: np.concatenate([blocks[i] for blocks, _ in shelves], 1)
        for i, name in enumerate(("log_weight", *QUANTITIES))
    }
    first = np.cumsum([0, *sizes[:-1]], dtype="i4")
    counts = np.array([_counts(*coarse) for _, coarse in by_feh], "f4")
    (young,) = grid.at(np.zeros(1), np.full(1, 8.2))
    dwarfs = young[: np.nanargmax(young[:, 1]), 1:3].T
    bands = np.concatenate([band for _, band in shelves])
    return Tables(feh, points, bands, first, boxes, counts, dwarfs)


def _counts(blocks: np.ndarray, band: np.ndarray) -> np.ndarray:
    """Of one shelf. A list's limits are not sharp, so neither are these."""
    counts = []
    for number in range(BANDS):
        log_weight, teff, dimness = blocks[:3, 0, band == number].reshape(3, -1, BAND).mT[..., None]
        bright = 1 + np.tanh((FAINTEST - 5 * np.log10(np.abs(dimness))) / 0.3, dtype="f4")
        cool = (1 + np.tanh((HOTTEST - teff) / 200, dtype="f4")) * np.exp(log_weight) / 4
        counts.append(bright.mT @ cool)
    return np.moveaxis(np.concatenate(counts), 0, -1)


def _shelves(grid: Isochrones, feh: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """At each resolution: (1 + QUANTITIES, 2, blocks, SLOTS, BAND), and the blocks' bands."""
    beside = np.clip(feh + FEH_STEP * np.arange(-1, 4), grid.feh[0], grid.feh[-1])
    curves = np.array([grid.at(np.full(len(LOG_AGES), each), LOG_AGES) for each in beside])
    lighter = np.nan_to_num(np.fmax.accumulate(-share_above(curves[..., 0]), axis=-1))
    for errors in RESOLUTIONS:
        edges = _edges(curves[1, ..., 1:], errors)
        bounds = _along(lighter[..., None], edges)[..., 0]
        weight = np.diff(bounds)
        # A point stands for the stars between two edges, so it lies at their centre.
        levels = bounds[1, :, :-1, None] + weight[1, ..., None] * np.linspace(1, 7, 4) / 8
        index = np.arange(lighter.shape[-1])
        centre = np.array(
            [np.interp(*pair, index) for pair in zip(levels, lighter[1], strict=True)]
        )
        values = _along(curves[..., 1:], centre.mean(2).clip(edges[:, :-1], edges[:, 1:]))
        surface = beside[:, None, None] - feh
        surface = surface + surface_less_initial(LOG_AGES[:, None], values[..., 0], values[..., 3])
        values[..., 1:3] = 10 ** (0.2 * values[..., 1:3])
        log_weight = np.log(np.where(weight > 0, weight, np.nan))
        value, slope = _linear(np.concatenate([log_weight[..., None], values], -1), surface, beside)
        is_void = np.isnan(value).any(-1)
        value[is_void], slope[is_void] = [_NO_WEIGHT, *np.ones(len(QUANTITIES))], 0
        blocks = np.array([value, slope]).reshape(2, BANDS, BAND, -1, SLOTS, value.shape[-1])
        blocks = blocks.transpose(5, 0, 1, 3, 4, 2)
        band, place = np.nonzero((blocks[0, 0] > _NO_WEIGHT).any((2, 3)))
        yield blocks[:, :, band, place], band.astype("i4")


def _linear(values: np.ndarray, surface: np.ndarray, initial: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each point at a `surface` of 0, and its slope, from the three nearest on the first axis."""
    near = np.nan_to_num(np.abs(surface[1:-1]), nan=9).argmin(0) + np.arange(3)[:, None, None]
    low, value, high = np.take_along_axis(values, near[..., None], 0)
    surface, initial = np.take_along_axis(surface, near, 0), initial[near]
    span, born = np.fmax(surface[2] - surface[0], 0.05), np.fmax(initial[2] - initial[0], 0.05)
    slope = np.nan_to_num((high - low) / span[..., None])
    slope[..., 0] = slope[..., 0].clip(-_MAX_WEIGHT_SLOPE, _MAX_WEIGHT_SLOPE)
    # A steeper line would reach a dimness of 0, and let an M dwarf pass for a giant.
    steepest = _MAX_DIMNESS_SLOPE * value[..., 2:4]
    slope[..., 2:4] = slope[..., 2:4].clip(-steepest, steepest)
    value[..., 0] += np.log(born / span)
    return (value - slope * surface[1, ..., None]).astype("f4"), slope.astype("f4")


def _edges(curves: np.ndarray, errors: dict[str, float]) -> np.ndarray:
    """(ages, slots + 1): the fractional indices that cut isochrones into equal lengths."""
    teff, kmag, gmag, logg, mass = np.moveaxis(curves, -1, 0)
    steps = (
        np.diff(teff) / teff_floor(teff[:, 1:]),
        np.maximum(np.abs(np.diff(kmag)) / errors["kmag"], np.abs(np.diff(gmag)) / errors["gmag"]),
        np.diff(logg) / errors["logg"],
        np.diff(np.log(mass)) / errors["mass"],
    )
    step = np.sqrt(sum(np.square(steps))) / _SPACING
    length = np.cumulative_sum(np.nan_to_num(step), axis=1, include_initial=True)
    # Slots are counted from one magnitude, so that a block's isochrones share a small box.
    reached = np.nan_to_num(np.fmax.accumulate(-kmag, axis=1), nan=-99)
    length -= [[np.interp(-_ALIGNED_AT, *pair)] for pair in zip(reached, length, strict=True)]
    length -= SLOTS * (length.min() // SLOTS)
    slots = np.arange(SLOTS * (length.max() // SLOTS + 1) + 1)
    ends = np.maximum((~np.isnan(teff)).sum(1), 1)
    return np.array(
        [np.interp(slots, s[:n], np.arange(n)) for s, n in zip(length, ends, strict=True)]
    )


def _along(curves: np.ndarray, index: np.ndarray) -> np.ndarray:
    """(feh, ages, EEPs, columns) at the fractional `index`, which is (ages, points)."""
    left, ages = np.maximum(np.ceil(index).astype(int) - 1, 0), np.arange(len(index))[:, None]
    start, share = curves[:, ages, left], (index - left)[..., None].astype(curves.dtype)
    return np.asarray(start + share * (curves[:, ages, left + 1] - start))
