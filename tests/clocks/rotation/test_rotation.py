from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from reference import LOG_AGE, posterior, quantiles
from scipy.stats import norm

from starclock import StarclockError, estimate_ages, estimate_group_ages
from starclock.cli import main
from starclock.clocks.lithium.simulation import draw_log_ages
from starclock.clocks.rotation.model import load_model
from starclock.clocks.rotation.simulation import draw_columns
from starclock.clocks.tabulated.cross_validation import date_groups, fit_without
from starclock.config import Model
from starclock.learning.folds import assign_folds
from starclock.pipeline.known_ages import read_training_set

GYRO = load_model("gyro")
PERCENTILES = [f"log_age_p{percent:02}" for percent in (5, 16, 50, 84, 95)]


def simulated(log_age, seed=0, **more):
    return pd.DataFrame(
        draw_columns(GYRO, {"log_age": log_age}, np.random.default_rng(seed), **more)
    )


def dated(prior="age", **columns):
    return estimate_ages(pd.DataFrame(columns), prior=prior)


def direct(star):
    """The likelihood at `LOG_AGE` in double precision, from the model's surfaces alone."""
    offsets = np.linspace(-4, 4, 81)[:, None] if star.teff_err else np.zeros((1, 1))
    teff = star.teff + star.teff_err * offsets
    value, error = 100 * np.log(star.prot / 10), 100 * star.prot_err / star.prot
    slowest = GYRO.predict(np.floor(star.teff), 10.1)[0]
    mean, scatter = GYRO.predict(teff, LOG_AGE)
    share, drop, width = map(GYRO.interpolator(teff, LOG_AGE), GYRO.tail)
    form, flat = norm.pdf, 1 / (100 * np.log(2000))
    if value > slowest:
        form, value, flat = norm.sf, slowest, flat * (100 * np.log(20) - slowest)
    slow = form(value, mean, np.hypot(scatter, error))
    fast = form(value, mean - drop, np.hypot(width, error))
    each = 0.997 * ((1 - share) * slow + share * fast) + 0.003 * flat
    return (norm.pdf(offsets) * each).sum(0)


@pytest.mark.parametrize(("teff_err", "count"), [(0, 400), (60, 25)])
def test_quantiles_match_a_direct_calculation(teff_err, count):
    stars = simulated(draw_log_ages("log-age", count, np.random.default_rng(1)))
    stars = stars.assign(teff_err=teff_err).query("0.1 < prot < 200")
    found = estimate_ages(stars, prior="log-age")[PERCENTILES].to_numpy()
    expected = [quantiles(posterior(np.log(direct(star)))) for star in stars.itertuples()]
    assert np.abs(found - expected).max() < 0.005


@pytest.mark.parametrize("prior", ["age", "log-age"])
def test_ranges_hold_simulated_ages(prior):
    log_age = draw_log_ages(prior, 60_000, np.random.default_rng(2))
    ages = estimate_ages(simulated(log_age), prior=prior).query("status == 'ok'")
    p05, p16, _, p84, p95 = ages[PERCENTILES].to_numpy().T
    truth = log_age[ages.index]
    assert len(ages) > 59_800
    assert np.mean((p16 < truth) & (truth < p84)) == pytest.approx(0.68, abs=0.01)
    assert np.mean((p05 < truth) & (truth < p95)) == pytest.approx(0.90, abs=0.01)


def test_the_sun_gets_bounds_that_hold_its_age():
    (sun,) = dated(teff=[5772], prot=[25.4]).itertuples()
    assert 1500 < sun.age_myr_lo < 4570
    assert not sun.age_myr_hi < 4570


@pytest.mark.parametrize("teff", range(3800, 6201, 300))
def test_on_the_slow_sequence_a_longer_period_is_never_younger(teff):
    shortest, longest = (10 * np.exp(GYRO.predict(teff, age)[0] / 100) for age in (8.3, 10))
    ages = dated(teff=teff, prot=np.geomspace(shortest, 2 * longest, 200))
    assert np.diff(ages.log_age_p50).min() > -0.002


def test_beyond_the_calibration_a_star_gets_a_limit_or_a_status():
    ages = dated(
        teff=[5500, 5500, 3000, 6900, 5500, 5500, 5500, 5500, 5500],
        prot=[45, 150, 120, 2, 20, 20, 900, None, 10],
        prot_err=[*[None] * 8, -1],
        logg=[*[None] * 4, 2.5, 3.7, *[None] * 3],
    )
    assert list(ages.kind[:3]) == ["lower_limit"] * 3
    assert ages.age_myr_lo[0] == pytest.approx(ages.age_myr_lo[1], rel=0.01)
    assert ages.age_myr_lo[0] < 4500
    assert ages.age_myr_lo[2] < 1000
    assert list(ages.status[3:]) == [
        *("teff_out_of_range", "giant", "subgiant"),
        *("prot_out_of_range", "missing_prot", "invalid_error"),
    ]


def test_a_limit_may_be_on_either_side_and_spelled_in_any_way():
    written = dated(teff=5200, prot=[">12", "<5", "12"])
    flagged = dated(teff=5200, prot=[12, 5, 12], l_prot=[">", "<", ""])
    named = dated(
        teff=5200, prot=[12, 5, 12], prot_is_lower_limit=[1, 0, 0], prot_is_limit=[0, 1, 0]
    )
    assert list(written.kind) == ["lower_limit", "upper_limit", "peak"]
    assert list(written.prot_is_lower_limit) == [True, False, False]
    for other in (flagged, named):
        pd.testing.assert_frame_equal(other, written)


def test_periods_in_hours_are_converted_or_refused():
    days = simulated(np.full(40, 9.3)).query("prot > 9")
    hours = days.assign(prot=24 * days.prot, prot_err=24 * days.prot_err)
    converted = estimate_ages(hours, prot_unit="h")
    np.testing.assert_allclose(converted.log_age_p50, estimate_ages(days).log_age_p50, atol=1e-3)
    with pytest.raises(StarclockError, match="prot_unit"):
        estimate_ages(hours)


def test_a_colour_gives_the_calibrations_own_temperature(data):
    stars = pd.read_csv(data / "rotation/stars.csv").query("3500 < teff < 6300 and age_myr > 50")
    ages = estimate_ages(stars[["bp_rp", "prot"]], colour="bp_rp")
    difference = (ages.teff - stars.teff).groupby(stars.teff // 300).median()
    assert difference.abs().max() < 12


def test_groups_are_dated_among_non_members():
    rng = np.random.default_rng(3)
    truth, (group, place) = rng.uniform(8, 9.4, 200), np.divmod(np.arange(10_000), 50)
    log_age = np.where(place < 30, truth[group], draw_log_ages("age", len(group), rng))
    groups = estimate_group_ages(simulated(log_age).assign(group=group))
    assert abs(np.median(groups.log_age_p50_stat - truth)) < 0.01
    assert (
        0.6 < np.mean((groups.log_age_p16_stat < truth) & (truth < groups.log_age_p84_stat)) < 0.8
    )
    assert groups.n_coeval.median() == pytest.approx(30, abs=4)


def test_the_defaults_date_real_groups_that_they_did_not_see(data):
    model = Model.parse({"table": str(data / "rotation/stars.csv"), "kind": "rotation"})
    stars = read_training_set(model)
    held_out = assign_folds(stars.known.group, stars.known.log_age, stars.known.weight, 4) == 0
    fitted = fit_without(stars.clock, stars.known, held_out, replace(model.training, ensemble=1))
    groups = date_groups(stars.clock(model=fitted), stars.known.take(held_out & stars.datable))
    assert len(groups) >= 6
    assert (groups.log_age_p50 - groups.log_age).abs().median() < 0.15


def test_one_star_on_the_command_line(capsys):
    assert main(["star", "--teff", "5200", "--prot", "9.8"]) == 0
    age = float(capsys.readouterr().out.split()[1])
    assert 500 < age < 1100  # such stars of the Hyades and Praesepe


@pytest.mark.parametrize("name", ["Prot", "Per", "period_days", "P_rot", "rotation_period"])
def test_inspect_finds_the_period(tmp_path, capsys, name):
    (path := tmp_path / "stars.csv").write_text(f"Teff,{name},peri\n5200,9.8,1\n")
    assert main(["inspect", str(path)]) == 0
    printed = capsys.readouterr().out
    assert f"prot           {name}" in printed
    assert "1 rows: 1 ok" in printed
