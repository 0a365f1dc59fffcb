"""The isochrone likelihood as a plain sum over millions of models: the kernel's reference.

It shares the grid and the stated errors with the clock, and none of its tables or arithmetic.
"""

import numpy as np

from starclock.clocks.isochrone import settings
from starclock.stellar_models.corrections import surface_less_initial
from starclock.stellar_models.mist import ALL_EEPS, Isochrones

LOG_AGES = np.linspace(6.01, 10.09, 205)
_FEH_STEP, _GIANT_TIP = 0.05, 605
_COLUMNS = ("initial_mass", "teff", "kmag", "gmag", "logg", "mass")


def normal(residual: np.ndarray, sigma: float) -> np.ndarray:
    """The Gaussian density."""
    return np.exp(-0.5 * (residual / sigma) ** 2) / (np.sqrt(2 * np.pi) * sigma)


class DirectSum:
    """Every `_FEH_STEP` between two [Fe/H], and every 0.03 mag and 1% of Teff or less."""

    def __init__(self, grid: Isochrones, low: float, high: float) -> None:
        self.shelves = {}
        for feh in np.arange(low, high + _FEH_STEP / 2, _FEH_STEP):
            curves = grid.at(np.full(len(LOG_AGES), feh), LOG_AGES)
            start, step = curves[:, :-1], np.diff(curves, axis=1)
            age, eep = np.nonzero(step[..., 0] > 0)
            start, step = start[age, eep], step[age, eep]
            parts = np.ceil(
                np.maximum(abs(step[:, 2]) / 0.03, abs(step[:, 1] / start[:, 1]) / 0.01)
            )
            parts = np.maximum(parts, 1).astype(int)
            row = np.repeat(np.arange(len(parts)), parts)
            place = (np.arange(len(row)) - (parts.cumsum() - parts)[row] + 0.5) / parts[row]
            points = dict(zip(_COLUMNS, (start[row] + place[:, None] * step[row]).T, strict=True))
            mass = points["initial_mass"]
            imf = np.where(mass < 0.5, 2 * mass**-1.3, mass**-2.3) / 6.989
            points |= {"age": age[row], "weight": imf * (step[:, 0] / parts)[row]}
            drift = surface_less_initial(LOG_AGES[age[row]], points["teff"], points["logg"])
            points["feh"] = feh + drift
            order = np.argsort(points["teff"])
            self.shelves[feh] = {name: column[order] for name, column in points.items()}

    def terms(self, star: dict[str, float]) -> dict[str, np.ndarray]:
        """The models near a star, whose fields all have errors, with each one's `likelihood`."""
        error = {n: max(star.get(f"{n}_err", 0), f) for n, f in settings.FLOORS.items()}
        if "mass" in star:
            error["mass"] = max(star["mass_err"], settings.FLOORS["mass"] * star["mass"])
        floor = np.interp(star["teff"], *np.transpose(list(settings.TEFF_FLOORS.items())))
        error["teff"], found = np.hypot(floor, star["teff_err"]), []
        for feh, shelf in self.shelves.items():
            if abs(feh - star["feh"]) > 4 * error["feh"] + 0.1:
                continue
            ends = np.searchsorted(shelf["teff"], star["teff"] + error["teff"] * np.array([-5, 5]))
            near = {name: column[slice(*ends)] for name, column in shelf.items()}
            like = (
                near["weight"] * 1e4 * _FEH_STEP * normal(near["feh"] - star["feh"], error["feh"])
            )
            for name in star.keys() & {"teff", "logg", "mass"}:
                like *= normal(near[name] - star[name], error[name])
            for band in star.keys() & {"kmag", "gmag"}:
                pair = np.hypot(error[band], settings.BINARY_SCATTER)
                one = _light(star, star[band] - near[band], error[band])
                two = _light(star, star[band] + settings.BINARY_EXCESS - near[band], pair)
                like *= (1 - settings.BINARY_SHARE) * one + settings.BINARY_SHARE * two
            found.append(near | {"likelihood": like})
        return {name: np.concatenate([each[name] for each in found]) for name in found[0]}

    def likelihood(self, star: dict[str, float]) -> np.ndarray:
        """At `LOG_AGES`, with the outliers' term."""
        terms = self.terms(star)
        return np.bincount(terms["age"], terms["likelihood"], len(LOG_AGES)) + outliers(star)


def outliers(star: dict[str, float]) -> float:
    """The term that does not depend on age."""
    sizes = [1, 10 ** (0.7 * (star.get("logg", 4) - 4))]
    for band in star.keys() & {"kmag", "gmag"}:
        error = max(star[f"{band}_err"], settings.FLOORS[band])
        sigma = np.hypot(star["parallax_err"], 0.4605 * error * star["parallax"])
        faintest = star[band] + 5 * np.log10(max(star["parallax"], 0) + 2 * sigma) - 10
        sizes.append(10 ** (0.3 * (faintest - 3.01)))
    span = np.prod([span for name, span in settings.OUTLIER_SPANS.items() if name in star])
    by_teff = 0.25 * (max(star["teff"], 3600) / 5800) ** -8
    return settings.OUTLIER_SHARE * by_teff * max(min(sizes), 1e-4) / span


def _light(star: dict[str, float], modulus: np.ndarray, error: float) -> np.ndarray:
    """Per magnitude: the likelihood of the parallax that each distance modulus implies."""
    parallax = star["parallax"]
    sigma = np.hypot(star["parallax_err"], 0.4605 * error * parallax)
    per_magnitude = np.hypot(0.4605 * max(parallax, 0), np.sqrt(2 * np.pi) * sigma / 10)
    return per_magnitude * normal(10 ** (2 - 0.2 * modulus) - parallax, sigma)


def percentiles(likelihood: np.ndarray, prior: str = "age") -> np.ndarray:
    """The 16th, 50th and 84th of log age."""
    below = np.append(0, np.cumsum(likelihood * (10 ** (LOG_AGES - 10) if prior == "age" else 1)))
    return np.interp([0.16, 0.5, 0.84], below / below[-1], np.linspace(6, 10.1, len(below)))


def random_stars(
    grid: Isochrones, count: int, feh: tuple[float, float], rng: np.random.Generator
) -> list[dict[str, float]]:
    """Simulated stars up to the red giants' tip, with any measurements, and errors of any size."""
    sets = ("kmag", "kmag", "gmag", "logg", "mass", "kmag logg", "kmag mass", "gmag logg mass")
    stars: list[dict[str, float]] = []
    while len(stars) < count:
        true = {"feh": rng.uniform(*feh)}
        log_age = rng.uniform(rng.choice([6, 9]), 10.1)
        (curve,) = grid.at(np.array([true["feh"]]), np.array([log_age]))
        curve = curve[: np.searchsorted(ALL_EEPS, _GIANT_TIP)]
        curve = curve[(curve[:, 1] > 3100) & (curve[:, 1] < 18_000)]
        steps = np.hypot(np.diff(curve[:, 2]), np.diff(curve[:, 4]))
        length = np.cumulative_sum(steps, include_initial=True)
        place = rng.uniform(0, length[-1])
        true |= {n: np.interp(place, length, c) for n, c in zip(_COLUMNS, curve.T, strict=True)}
        most = {"teff": 300, "feh": 0.3, "kmag": 0.2, "gmag": 0.2, "logg": 0.4}
        most["mass"], star = 0.25 * true["mass"], {}
        for name in ("teff", "feh", *str(rng.choice(sets)).split()):
            star[f"{name}_err"] = error = most[name] * 10 ** rng.uniform(-1.5, 0)
            star[name] = true[name] + error * rng.normal()
        for band in star.keys() & {"kmag", "gmag"}:  # at 1 kpc
            error = 10 ** rng.uniform(-2.5, 0.3)
            star |= {"parallax": 1 + error * rng.normal(), "parallax_err": error, "a_v": 0}
            star[band] += 10
        if feh[0] <= star["feh"] <= feh[1]:
            stars.append(star)
    return stars
