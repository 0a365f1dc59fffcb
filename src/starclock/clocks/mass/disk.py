"""A mock of the Milky Way's low-alpha disk, with the forms of Frankel et al. (2018)."""

import numpy as np

from starclock.clocks.mass.settings import DiskSettings
from starclock.errors import StarclockError
from starclock.stellar_models.mist import EEPS, QUANTITIES, RED_CLUMP, Isochrones, number_of_stars

_GALAXY_GYR, _REFERENCE_GYR = 12.0, 8.0
_BATCH = 2000


def draw_population(
    count: int, disk: DiskSettings, isochrones: Isochrones, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Ages (Gyr), present radii and birth abundances of stars that pass the selection."""
    youngest, tau = 10 ** (isochrones.log_age[0] - 9), disk.formation_time_gyr
    size = max(20 * count, 10_000)
    growth = np.expm1((disk.max_age_gyr - youngest) / tau)
    age = youngest + tau * np.log1p(rng.random(size) * growth)
    birth = rng.exponential(disk.scale_length_kpc * (1 - disk.inside_out * age / _REFERENCE_GYR))
    radius = birth + disk.migration_kpc * np.sqrt(age / _REFERENCE_GYR) * rng.normal(size=size)

    def abundance(centre: float, gradient: float, gamma: float) -> np.ndarray:
        growth = (centre - disk.first_abundance) * (1 - age / _GALAXY_GYR) ** gamma
        return np.asarray(disk.first_abundance + gradient * birth + growth)

    feh = abundance(disk.fe_centre, disk.fe_gradient, disk.fe_gamma)
    mgh = abundance(disk.mg_centre, disk.mg_gradient, disk.mg_gamma)
    inside = (radius >= disk.radius_kpc[0]) & (radius <= disk.radius_kpc[1])
    rows = np.flatnonzero(inside & (feh >= isochrones.feh[0]) & (feh <= isochrones.feh[-1]))[:count]
    if len(rows) < count:
        raise StarclockError("under 5% of the mock disk is selected; widen radius_kpc")
    return {"age": age[rows], "radius": radius[rows], "feh": feh[rows], "mgh": mgh[rows]}


def draw_stages(curves: np.ndarray, disk: DiskSettings, rng: np.random.Generator) -> np.ndarray:
    """(stars, 1 + QUANTITIES): a point on each of the isochrones `curves`, starting with its EEP.

    Intervals of EEP are weighted by the IMF, since late stages share their initial mass.
    """
    luminosity = 10 ** (disk.luminosity_power * curves[:, 1:, QUANTITIES.index("log_l")])
    weight = np.nan_to_num(number_of_stars(curves[..., 0]) * luminosity)
    if disk.stage == "red_clump":
        weight *= (EEPS[:-1] >= RED_CLUMP[0]) & (EEPS[1:] <= RED_CLUMP[1])
    below = weight.cumsum(1)
    left = (below < (1 - rng.random((len(curves), 1))) * below[:, -1:]).sum(1)
    star, share = np.arange(len(curves)), rng.random((len(curves), 1))
    start, end = (np.column_stack([EEPS[k], curves[star, k]]) for k in (left, left + 1))
    return np.asarray(start + share * (end - start))


def draw_disk(
    count: int, disk: DiskSettings, isochrones: Isochrones, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Columns of simulated observations with their errors, and the truth behind them."""
    born = draw_population(count, disk, isochrones, rng)
    age_myr = 1e3 * (rng.permutation(born["age"]) if disk.shuffle_ages else born["age"])
    parts = (slice(start, start + _BATCH) for start in range(0, count, _BATCH))
    curves = (isochrones.at(born["feh"][p], np.log10(age_myr[p]) + 6) for p in parts)
    stages = [draw_stages(each, disk, rng) for each in curves]
    eep, mass, _, log_teff, logg, _ = np.concatenate(stages).T

    noise, ones = rng.normal(size=(5, count)), np.ones(count)
    teff = 10**log_teff * (1 + disk.teff_error * noise[0])
    feh, mgh = np.array([born["feh"], born["mgh"]]) + disk.abundance_error * noise[1:3]
    label = mass * 10 ** (disk.mass_error * noise[3])
    return {
        "teff": teff,
        "e_teff": disk.teff_error * teff,
        "logg": logg + disk.logg_error * noise[4],
        "e_logg": disk.logg_error * ones,
        "feh": feh,
        "e_feh": disk.abundance_error * ones,
        "mg_fe": mgh - feh,
        "e_mg_fe": np.sqrt(2) * disk.abundance_error * ones,
        "mass": label,
        "e_mass": np.log(10) * disk.mass_error * label,
        "true_mass": mass,
        "true_age_myr": age_myr,
        "true_teff": 10**log_teff,
        "true_logg": logg,
        "true_feh": born["feh"],
        "true_eep": eep,
        "radius_kpc": born["radius"],
    }
