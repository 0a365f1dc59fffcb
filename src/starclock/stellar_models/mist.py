"""MIST isochrones on a regular grid of [Fe/H], log age and equivalent evolutionary point (EEP)."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from starclock.errors import StarclockError
from starclock.support import installation
from starclock.support.archive import load_arrays, save_arrays
from starclock.support.files import find_files
from starclock.support.interpolation import locate

ALL_EEPS = np.append(np.arange(1, 280), np.arange(280, 809, 3))
"""From the pre-main sequence on. Among cool dwarfs, one EEP is up to a tenth of the mass."""
EEPS = np.arange(202, 809, 3)
"""Those that date a mass: from the zero-age main sequence to the thermally pulsing AGB."""
BUNDLED = installation.RESOURCES / "mist.npz"
TURN_OFF, RED_CLUMP = 454, (631, 707)
QUANTITIES = ("initial_mass", "mass", "log_teff", "logg", "log_l")
_MIST_NAMES = ("initial_mass", "star_mass", "log_Teff", "log_g", "log_L")
_LOG_AGE, _AGE = "log10_isochrone_age_yr", "isochrone_age_yr"
_YOUNGEST, _YOUNGEST_FOR_MASSES = 6.0, 8.0


class Isochrones(NamedTuple):
    """A grid of isochrones."""

    feh: np.ndarray
    log_age: np.ndarray
    values: np.ndarray
    """(feh, log_age, EEPs, QUANTITIES); NaN where an isochrone does not reach."""

    @classmethod
    def of(cls, rows: np.ndarray) -> "Isochrones":
        """At `ALL_EEPS`, from rows of [Fe/H], log age, EEP and `QUANTITIES`."""
        rows = rows[np.isin(rows[:, 2], ALL_EEPS) & (rows[:, 1] > _YOUNGEST - 1e-6)]
        (feh, i), (log_age, j) = (np.unique_inverse(rows[:, k].round(4)) for k in (0, 1))
        values = np.full((len(feh), len(log_age), len(ALL_EEPS), len(QUANTITIES)), np.nan, "f4")
        values[i, j, np.searchsorted(ALL_EEPS, rows[:, 2])] = rows[:, 3:]
        return cls(feh, log_age, values)

    def for_masses(self) -> "Isochrones":
        """The part at `EEPS`, from 100 Myr on."""
        is_old = self.log_age > _YOUNGEST_FOR_MASSES - 1e-6
        values = self.values.compress(is_old, 1).compress(np.isin(ALL_EEPS, EEPS), 2)
        return Isochrones(self.feh, self.log_age[is_old], values)

    def at(self, feh: np.ndarray, log_age: np.ndarray, place: Any = slice(None)) -> np.ndarray:
        """(stars, EEPs, QUANTITIES): each star's isochrone, bilinear at fixed EEP.

        If each star has its own `place` among the EEPs, that axis is left out.
        """
        (i, down), (j, across) = locate(self.feh, feh, "f4"), locate(self.log_age, log_age, "f4")
        grid, columns = self.values, (..., None, None) if isinstance(place, slice) else (..., None)
        low, high = (
            grid[k, j, place] + across[columns] * (grid[k, j + 1, place] - grid[k, j, place])
            for k in (i, np.minimum(i + 1, len(grid) - 1))
        )
        return np.asarray(low + down[columns] * (high - low))

    def save(self, path: Path) -> None:
        """Write the grid as a NumPy archive."""
        save_arrays(path, "isochrones", {}, self._asdict())


def _number_above(initial_mass: np.ndarray) -> np.ndarray:
    mass = initial_mass.astype(float)
    light = 0.5**-1.3 / 1.3 + 2 * (mass**-0.3 - 0.5**-0.3) / 0.3
    return np.where(mass > 0.5, mass**-1.3 / 1.3, light)


def number_of_stars(initial_mass: np.ndarray) -> np.ndarray:
    """By Kroupa's (2001) IMF, the stars between neighbouring EEPs, which are on the last axis."""
    return np.fmax(-np.diff(_number_above(initial_mass)), 0)


def share_above(initial_mass: np.ndarray) -> np.ndarray:
    """By that IMF, the share of the stars over 0.1 solar masses that are born heavier."""
    return np.asarray(_number_above(initial_mass) / _number_above(np.array(0.1)))


def equivalent_feh(feh: np.ndarray, alpha: np.ndarray, strength: float = 1.0) -> np.ndarray:
    """The [Fe/H] of the solar mixture that ages as the star does, after Salaris et al. (1993).

    Their correction is multiplied by `strength`. Where `alpha` is NaN there is none.
    """
    return np.asarray(feh + strength * np.nan_to_num(np.log10(0.638 * 10**alpha + 0.362)))


class MistFile(NamedTuple):
    """An official `.iso` or `.iso.cmd` file."""

    kind: dict[str, float | str]
    """What all the files of a grid must share."""
    blocks: list[np.ndarray]
    """Rows for `Isochrones.of`, an array for each isochrone."""


def read_mist(path: Path) -> MistFile:
    """The isochrones in a file, and their kind."""
    header, *blocks = path.read_text("ascii", "replace").split("# number of EEPs")
    version, isochrones = re.search(r"MIST version number\s*=\s*(\S+)", header), []
    try:
        lines = [line.split()[1:] for line in header.splitlines()]
        (names, numbers), *_ = ((a, b) for a, b in pairwise(lines) if "Yinit" in a)
        stated = dict(zip(names, map(float, numbers), strict=False))
        kind: dict[str, float | str] = {
            "version": version[1] if version else "not given",
            **{name: stated.get(name, "not given") for name in ("v/vcrit", "[a/Fe]")},
            "type": ".iso.cmd" if path.suffix == ".cmd" else ".iso",
        }
        for block in blocks:
            size, _, heading, *body = block.splitlines()
            names, rows = heading.split()[1:], np.loadtxt(body, ndmin=2)
            if len(rows) != int(size.split()[-2]):
                raise ValueError("it is cut short")
            column = dict(zip(names, rows.T, strict=True))
            log_age = column[_LOG_AGE] if _LOG_AGE in column else np.log10(column[_AGE])
            place = np.full(len(rows), stated["[Fe/H]"]), log_age, column["EEP"]
            isochrones.append(np.column_stack([*place, *(column[n] for n in _MIST_NAMES)]))
    except (ValueError, KeyError) as error:
        raise StarclockError(f"{path} is not a whole MIST isochrone file: {error}") from None
    return MistFile(kind, isochrones)


def _blocks_of_one_grid(paths: list[Path]) -> Iterator[np.ndarray]:
    """The files' isochrones, which must be of one kind, with none given twice."""
    advice, holders = "give `isochrones` a pattern that matches one grid", dict[tuple, Path]()
    files = list(map(read_mist, paths))
    for path, (kind, blocks) in zip(paths, files, strict=True):
        for name, first in files[0].kind.items():
            if kind[name] != first:
                difference = f"differ in {name} ({first} and {kind[name]})"
                raise StarclockError(f"{paths[0]} and {path} {difference}; {advice}")
        for block in blocks:
            feh, log_age = block[0, :2].round(4)
            if (other := holders.setdefault((feh, log_age), path)) != path:
                twice = f"both hold [Fe/H] {feh:g} at log age {log_age:g}"
                raise StarclockError(f"{other} and {path} {twice}; {advice}")
        yield from blocks


def load_grid(pattern: str | None = None) -> Isochrones:
    """The bundled grid, or that of the MIST files that match `pattern`, at `ALL_EEPS`."""
    if pattern is None:
        return Isochrones(**load_arrays(BUNDLED, "isochrones")[1])
    blocks = list(_blocks_of_one_grid(find_files(pattern)))
    return Isochrones.of(np.concatenate(blocks or [np.empty((0, 3 + len(QUANTITIES)))]))


@cache
def load_isochrones(pattern: str | None = None) -> Isochrones:
    """The part of `load_grid` that dates a mass."""
    grid = load_grid(pattern).for_masses()
    if len(grid.log_age) < 10 or np.isnan(grid.values).all((2, 3)).any():
        raise StarclockError(
            f"{pattern}: the isochrones need the same 10 or more ages over 100 Myr at each [Fe/H]"
        )
    return grid
