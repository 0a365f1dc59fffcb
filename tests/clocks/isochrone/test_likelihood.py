"""The kernel against a direct sum, and the likelihood's calibration on simulated stars."""

import direct_sum
import numpy as np
import pandas as pd
import pytest
from isochrone_ages import date, group_ages, score, simulated_groups

from starclock.clocks.isochrone.clock import IsochroneClock
from starclock.clocks.isochrone.model import bundled_model
from starclock.inference.batches import take
from starclock.support.intake import Values


@pytest.fixture(scope="module")
def exact():
    return direct_sum.DirectSum(bundled_model().grid, -0.75, 0.25)


def likelihoods(stars, log_age):
    clock = IsochroneClock()
    likelihood, found = clock.likelihood(), np.empty((len(stars), len(log_age)))
    measured = clock.measurements(Values(len(stars), {n: c.to_numpy() for n, c in stars.items()}))
    for case, rows in likelihood.by_case(measured):
        found[rows] = likelihood.density(likelihood.tabulate(log_age), take(measured, rows), case)
    return found


def test_the_likelihood_is_that_of_a_direct_sum(exact):
    drawn = direct_sum.random_stars(
        bundled_model().grid, 90, (-0.35, -0.2), np.random.default_rng(0)
    )
    drawn = [s for s in drawn if s["feh_err"] < 0.17 and not {"gmag", "mass"} <= s.keys()]
    wanted = np.array([exact.likelihood(star) for star in drawn])
    found = likelihoods(pd.DataFrame(drawn), direct_sum.LOG_AGES)
    assert np.quantile(np.abs(found.sum(1) / wanted.sum(1) - 1), 0.8) < 0.06
    errors = [
        direct_sum.percentiles(a) - direct_sum.percentiles(b)
        for a, b in zip(found, wanted, strict=True)
    ]
    assert (np.abs(errors)[:, 1] < 0.02).mean() > 0.96
    assert np.median(np.abs(errors)) < 0.003


@pytest.mark.parametrize(("teff", "kmag"), [(5800, 13.2), (6200, 12.2), (5100, 11.4)])
def test_mass_and_radius_are_those_of_a_direct_sum(exact, teff, kmag):
    star = {"teff": teff, "teff_err": 0, "feh": -0.2, "feh_err": 0.1, "kmag": kmag}
    star |= {"kmag_err": 0.02, "parallax": 1.0, "parallax_err": 0.02}
    found, terms = date(pd.DataFrame([star]), isochrone_details=True), exact.terms(star)
    terms["radius"] = np.sqrt(terms["mass"] * 10 ** (4.438 - terms["logg"]))
    weights = terms["likelihood"] * 10 ** direct_sum.LOG_AGES[terms["age"]]
    for name in ("mass", "radius"):
        wanted = np.quantile(terms[name], [0.16, 0.5, 0.84], weights=weights, method="inverted_cdf")
        assert found.filter(regex=f"{name}_p").iloc[0].tolist() == pytest.approx(wanted, rel=0.02)


def test_no_dwarf_is_extrapolated_to_a_bright_giant():
    giant = {"teff": 3960, "teff_err": 210, "feh": -0.38, "feh_err": 0.27, "kmag": 5.26}
    stars = pd.DataFrame([giant | {"parallax": 1.0, "parallax_err": 0.004}])
    assert likelihoods(stars, np.linspace(9.5, 10.1, 40)).max() < 0.01


def test_every_model_star_is_likely_at_its_own_age():
    """A hole in the tables would leave only the outliers' term."""
    grid, rng = bundled_model().grid, np.random.default_rng(0)
    ages = np.linspace(6.02, 10.08, 59)
    feh, age = rng.uniform(-2, 0.45, 6000), rng.integers(len(ages), size=6000)
    points = grid.at(feh, ages[age], rng.integers(grid.values.shape[2] - 34, size=6000))
    stars = pd.DataFrame({"teff": points[:, 1], "kmag": points[:, 2] + 10, "feh": feh, "age": age})
    stars = stars.assign(parallax=1.0, parallax_err=0.01).query("3000 < teff < 9000 and kmag > 7")
    found = likelihoods(stars, ages)[np.arange(len(stars)), stars.age]
    errors = {"kmag_err": 0, "parallax_err": 0.01}
    floors = [direct_sum.outliers(star | errors) for star in stars.to_dict("records")]
    assert len(stars) > 3000
    assert (found / floors).min() > 1.5


def test_simulated_stars_ranges_hold_and_no_batch_changes_them():
    rng = np.random.default_rng(0)
    age_myr = rng.uniform(1, 10**4.1, 12_000)
    stars = pd.DataFrame(IsochroneClock.draw({"log_age": np.log10(age_myr) + 6}, rng))
    stars.loc[::3, "parallax"], stars.loc[::5, "feh_err"] = np.nan, 0.2
    found = date(stars)
    assert score(found, age_myr)["68% holds"] == pytest.approx(0.68, abs=0.02)
    some, results = rng.permutation(len(stars))[:500], slice("status", None)
    again = date(stars.iloc[some]).loc[:, results]
    pd.testing.assert_frame_equal(
        again, found.loc[some, results].reset_index(drop=True), check_exact=True
    )


def test_simulated_groups_allow_for_the_errors_that_their_stars_share():
    found = group_ages(simulated_groups(25, np.random.default_rng(0)))
    scores = score(found, found.known)
    assert abs(scores["offset"]) < 0.04
    assert scores["68% holds"] > 0.68
    widths = found.log_age_p84 - found.log_age_p16
    assert widths.max() > 1.2 * widths.min() > 0.2
