"""Fit the curve of growth in resources/growth.json: python scripts/fit_growth.py DATA/lithium

Gaia-ESO's abundances are paired with three kinds of width, each kind with the same total weight:
those measured for the same stars; unsaturated ones from the curves of Soderblom et al. (1993); and,
for cool stars too young to have lost any lithium, the median of such stars at that temperature.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from starclock.clocks.lithium.growth import COOLEST, Curve

SATURATED, UNDEPLETED_MYR, NEAR_K = 250, 5, 200
LEAST_POWER = 0.1
"""About that of a line whose Doppler core is saturated."""
COLUMNS = ["teff", "ali", "liew"]


def pairs(folder: Path) -> list[pd.DataFrame]:
    """The three kinds, the measured first."""
    abundances = pd.read_csv(folder / "ges_abundances.csv").query("probably_upper_limit == 0")
    widths = pd.read_csv(folder / "stars.csv").query("caution.isna() and liew_is_limit == 0")
    measured = abundances.merge(widths[["id", "liew"]], left_on="star_id", right_on="id")
    derived = abundances.assign(liew=abundances.liew_from_cog).query(f"0 < liew < {SATURATED}")
    young, others = (table.query(f"age_myr < {UNDEPLETED_MYR}") for table in (abundances, widths))
    typical = [others.liew[(others.teff - teff).abs() < NEAR_K].median() for teff in young.teff]
    undepleted = young.assign(liew=typical).query("teff < 5000 and ali > 2.5")
    return [
        kind[COLUMNS].dropna()
        for kind in (measured.query(f"teff >= {COOLEST}"), derived, undepleted)
    ]


def curve_of(terms: np.ndarray) -> Curve:
    return Curve(terms[:3].tolist(), terms[3:5].tolist(), *terms[5:].tolist())


def fit(kinds: list[pd.DataFrame]) -> Curve:
    """Its shape by robust least squares, and its error by the measured widths alone."""
    teff, a_li, liew = pd.concat(kinds).to_numpy().T
    weight = np.concatenate([np.full(len(kind), 1 / len(kind)) for kind in kinds])

    def misfit(terms: np.ndarray) -> np.ndarray:
        z = (curve_of(terms).at(teff, a_li)[0] - liew) / np.hypot(5, 0.05 * liew)
        return np.sign(z) * np.sqrt(weight * np.log1p(z**2 / 4))

    start, lowest = [0, 6, 0.3, 0.5, 2.2, 0.2, 1.5], [*[-np.inf] * 5, LEAST_POWER, 0.1]
    curve = curve_of(least_squares(misfit, start, bounds=(lowest, np.inf)).x.round(4))
    residual = kinds[0].liew - curve.at(kinds[0].teff.to_numpy(), kinds[0].ali.to_numpy())[0]
    return curve._replace(error=round(float(residual.abs().quantile(0.68)), 1))


def main() -> None:
    credit = (
        "Fitted by scripts/fit_growth.py to abundances of Gaia-ESO DR5, widths of Randich+2018, "
        "Bouvier+2016 and Sacco+2017, and the curves of Soderblom+1993."
    )
    text = json.dumps(
        {"credit": credit, "curve": fit(pairs(Path(sys.argv[1])))._asdict()}, indent=2
    )
    (Path(__file__).parents[1] / "resources" / "growth.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
