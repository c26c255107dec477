"""The statistics of `average`, on series whose truth is known."""

from datetime import date, timedelta
from functools import partialmethod

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

import tossup
from tossup.averages import chances, state_space
from tossup.averages.series import PollSeries, to_angle, to_share

FIRST_DAY = date(2023, 1, 1)
HOUSE_EFFECTS = {"Alder": 3.0, "Birch": -2.0, "Cedar": -1.0, "Dogwood": 0.0, "Elm": 0.0}


def simulate_polls(truth, *, seed=0):
    """Simulate one poll a day. `truth` maps each answer to its daily share, NaN if not asked."""
    rng = np.random.default_rng(seed)
    shares = np.column_stack(list(truth.values())).astype(float)
    pollsters = np.resize(list(HOUSE_EFFECTS), len(shares))
    shares[:, :2] += np.outer([HOUSE_EFFECTS[name] for name in pollsters], [1, -1])
    shares += rng.normal(size=shares.shape) * np.sqrt(shares * (100 - shares) / 1500)
    return pl.DataFrame(
        {
            "pollster": pollsters,
            "end_date": [FIRST_DAY + timedelta(day) for day in range(len(shares))],
            "sample_size": 1500,
            **dict(zip(truth, shares.round(1).T, strict=True)),
        },
        nan_to_null=True,
    )


def get_series(average, answer, column="mean"):
    return average.daily.filter(answer=answer)[column].to_numpy()


@pytest.fixture(scope="module")
def flat_polls():
    return simulate_polls({"Ash": np.full(100, 50), "Oak": np.full(100, 35)})


def test_average_matches_dense_gaussian_process(flat_polls):
    average = tossup.average(flat_polls)

    scales, day = average.scales, np.arange(100)
    pollster = flat_polls["pollster"].to_numpy()
    period = day // state_space.HOUSE_PERIOD_DAYS
    walk = state_space.INITIAL_VARIANCE + scales.drift**2 * (1 + np.minimum.outer(day, day))
    house = scales.house**2 + scales.house_period**2 * (period[:, None] == period)
    noise = scales.sampling**2 * 2500 / 1500 + scales.noise**2
    covariance = walk + house * (pollster[:, None] == pollster) + noise * np.eye(100)
    weights = np.linalg.solve(covariance, walk)
    angles = to_angle(flat_polls["Oak"].to_numpy())
    mean = angles[0] + (angles - angles[0]) @ weights
    upper = mean + stats.norm.ppf(0.95) * np.sqrt(np.diag(walk - walk @ weights))
    np.testing.assert_allclose(get_series(average, "Oak"), to_share(mean), atol=2e-3)
    np.testing.assert_allclose(get_series(average, "Oak", "p95"), to_share(upper), atol=2e-3)
    np.testing.assert_allclose(average.polls["weight"], weights[:, -1], atol=1e-5)


def test_house_effects_are_recovered(flat_polls):
    effects = tossup.average(flat_polls).house_effects
    for answer, sign in (("Ash", 1), ("Oak", -1)):
        estimates = dict(effects.filter(answer=answer)["pollster", "effect"].iter_rows())
        expected = {name: sign * effect for name, effect in HOUSE_EFFECTS.items()}
        assert estimates == pytest.approx(expected, abs=0.7)


def test_population_and_sponsor_effects_are_removed(flat_polls):
    is_registered, is_sponsored = (pl.int_range(100) % period == 0 for period in (3, 7))
    polls = flat_polls.select(
        pl.exclude("Ash", "Oak"),
        dem=pl.col("Ash") + 3 * is_registered,
        rep=pl.col("Oak") + 4 * is_sponsored,
        population=pl.when(is_registered).then(pl.lit("rv")).otherwise(pl.lit("lv")),
        partisan=pl.when(is_sponsored).then(pl.lit("R")),
    )
    average = tossup.average(polls)
    assert average.population == "lv"
    assert average.effects.filter(group="rv", answer="dem")["effect"].item() == pytest.approx(
        3, abs=0.7
    )
    assert average.effects.filter(group="REP", answer="rep")["effect"].item() == pytest.approx(
        4, abs=0.9
    )
    assert average.latest["mean"].to_list() == pytest.approx([50, 35], abs=0.8)


def test_known_average_uses_no_later_poll():
    day = np.arange(150)
    truth = {"Ash": 45 + 9 * (day >= 70), "Oak": 35 - 9 * (day >= 70)}
    polls = simulate_polls(truth | {"Yew": np.where(day < 100, 9, np.nan)})
    full = tossup.average(polls).daily
    for last_day in (FIRST_DAY + timedelta(count) for count in (30, 71, 75, 102)):
        truncated = tossup.average(polls.filter(pl.col("end_date") <= last_day)).daily
        assert_frame_equal(tossup.average(polls, as_of=last_day).daily, truncated)
        known = [
            daily.filter(pl.col("date") < last_day, pl.col("answer") != "Yew").select("^known.*$")
            for daily in (full, truncated)
        ]
        assert_frame_equal(*known, abs_tol=2e-3)


def test_known_average_ends_at_the_latest_average(flat_polls):
    last_day = tossup.average(flat_polls).daily.tail(2)
    for name in ("mean", "p05", "p95"):
        np.testing.assert_allclose(last_day[f"known_{name}"], last_day[name], atol=2e-3)


def test_shared_filter_of_long_series_is_close_to_exact_filters(monkeypatch):
    wave, rng = 3 * np.sin(np.arange(500) / 40), np.random.default_rng(1)
    truth = {"Ash": 35 + wave, "Oak": 30 - wave, "Yew": np.full(500, 20)}
    polls = simulate_polls(
        {name: np.where(rng.random(500) < 0.1, np.nan, shares) for name, shares in truth.items()}
    )
    shared = tossup.average(polls).daily.tail(300)
    group_answers = partialmethod(PollSeries.group_answers, max_exact_count=10**9)
    monkeypatch.setattr(PollSeries, "group_answers", group_answers)
    exact = tossup.average(polls).daily.tail(300)
    assert not shared.equals(exact)
    assert_frame_equal(shared, exact, abs_tol=0.25)


def test_average_jumps_when_a_hypothetical_matchup_becomes_real():
    def build_rows(days, name, share):
        rows = simulate_polls({name: np.full(60, share), "Oak (R)": np.full(60, 92 - share)})
        return rows[list(days)]

    hypothetical, real = (
        build_rows(range(0, 57, 2), "Yew (D)", 43),
        build_rows(range(57, 60), "Yew (D)", 45),
    )
    predecessor = build_rows(range(57), "Ash (D)", 45)
    alone, replacing = (
        tossup.average(pl.concat(frames, how="diagonal"), answers="Yew (D),Oak (R)")
        for frames in ([hypothetical, real], [predecessor, hypothetical, real])
    )
    assert alone.shift_dates == replacing.shift_dates == ()
    assert get_series(replacing, "Yew (D)")[-1] == pytest.approx(real["Yew (D)"].mean(), abs=0.7)
    assert get_series(alone, "Yew (D)")[-1] < get_series(replacing, "Yew (D)")[-1] - 1


def test_sudden_shift_is_dated_and_not_smeared():
    is_after = np.arange(120) >= 60
    average = tossup.average(simulate_polls({"Ash": 45 + 10 * is_after, "Oak": 45 - 10 * is_after}))
    assert average.shift_dates == (FIRST_DAY + timedelta(60),)
    assert get_series(average, "Ash")[[58, 61]] == pytest.approx([45, 55], abs=1)
    assert get_series(average, "Ash", "known_mean")[64] == pytest.approx(55, abs=1.5)


def test_one_extreme_poll_is_not_a_shift(flat_polls):
    is_last = pl.int_range(100) == 99
    average = tossup.average(flat_polls.with_columns(pl.col("Ash") - 25 * is_last))
    assert average.shift_dates == ()
    assert average.latest["mean"][0] == pytest.approx(50, abs=1)


def test_drift_is_estimated_from_the_series(flat_polls):
    wave = 8 * np.sin(np.arange(100) / 8)
    moving = tossup.average(simulate_polls({"Ash": 50 + wave, "Oak": 35 - wave}))
    assert moving.scales.drift > 4 * tossup.average(flat_polls).scales.drift
    assert np.abs(get_series(moving, "Ash") - 50 - wave).mean() < 1


def test_answers_enter_and_drop_out():
    day = np.arange(120)
    polls = simulate_polls(
        {
            "Ash": 30 + 18 * (day >= 80),
            "Oak": 40 - 8 * (day >= 30),
            "Yew": np.where(day < 80, 20, np.nan),
            "Fir": np.where(day >= 30, 10, np.nan),
            "Box": np.where(day % 5 == 0, 3, np.nan),  # only one pollster asks
        }
    )
    average = tossup.average(polls, election_day=FIRST_DAY + timedelta(125))
    assert [len(get_series(average, name)) for name in ("Yew", "Fir", "Box")] == [80, 90, 120]
    assert get_series(average, "Ash")[[78, 82]] == pytest.approx([30, 48], abs=1.5)
    assert average.p_win["Yew"] == 0
    assert sum(average.p_win.values()) == pytest.approx(1)


def test_answer_in_one_poll_does_not_move_the_others(flat_polls):
    extra = pl.when(pl.int_range(100) == 90).then(12)
    expected = get_series(tossup.average(flat_polls), "Ash")
    actual = get_series(tossup.average(flat_polls.with_columns(Yew=extra)), "Ash")
    np.testing.assert_allclose(actual, expected, atol=0.15)


@pytest.mark.parametrize("shares", [(52, 51, 0), (100, 0, 0), (60, 40, 0.2)])
def test_shares_are_bounded_and_sum_to_at_most_100(flat_polls, shares):
    daily = tossup.average(
        flat_polls.with_columns(**dict(zip(("Ash", "Oak", "Yew"), shares, strict=True)))
    ).daily
    assert daily.select((pl.col("p05") >= 0) & (pl.col("p95") <= 100)).to_series().all()
    assert daily.select(pl.col("mean").is_between("p05", "p95")).to_series().all()
    totals = daily.group_by("date").agg(pl.sum("mean", "known_mean")).drop("date")
    assert totals.to_numpy().max() <= 100 + 1e-9


def test_tracker_counts_each_day_of_fieldwork_once(flat_polls):
    tracker = flat_polls.with_columns(
        pollster=pl.lit("Fir"), start_date=pl.col("end_date") - timedelta(4), Ash=55
    )
    average = tossup.average(flat_polls, tracker)
    assert average.polls.filter(pollster="Fir")["new_share"].sum() == pytest.approx(1 + 99 / 5)
    assert average.latest["mean"][0] == pytest.approx((5 * 50 + 55) / 6, abs=0.6)
    assert average.scales.sampling > 0.6


def test_moves_sum_to_the_change_in_the_known_average(flat_polls):
    average = tossup.average(flat_polls)
    known = get_series(average, "Ash", "known_mean")
    moves = average.moves.filter(answer="Ash")["move"]
    np.testing.assert_allclose(moves, np.diff(known), atol=3e-3)


def test_band_of_one_poll_is_wider_than_its_sampling_error(flat_polls):
    poll = flat_polls.head(1)
    ash = tossup.average(poll).latest.row(0, named=True)
    assert ash["mean"] == pytest.approx(poll["Ash"].item(), abs=1e-3)
    assert 2.1 < ash["p95"] - ash["mean"] < 5


def test_two_answer_probability_matches_student_t():
    angles, scale = to_angle(np.array([48.0, 44])), np.array([2.0, 2])
    lead_scale = 2 * np.sqrt(2 + 2 * np.sqrt(48 / 52 * 44 / 56))
    expected = stats.t.cdf((angles[0] - angles[1]) / lead_scale, 6)
    actual = chances.compute_win_probabilities(angles, scale, 6)
    assert actual == pytest.approx([expected, 1 - expected], abs=0.005)


def test_probability_depends_on_election_type_and_horizon(flat_polls):
    def get_probability(polls, election_day, **options):
        return max(tossup.average(polls, election_day=election_day, **options).p_win.values())

    general = get_probability(flat_polls, "2023-04-12", election_type="general")
    assert get_probability(flat_polls.rename({"Ash": "dem", "Oak": "rep"}), "2023-04-12") == general
    assert get_probability(flat_polls, "2023-04-12") < general - 0.05
    assert get_probability(flat_polls, "2023-11-07", election_type="general") < general - 0.02


def test_election_errors_are_fitted_on_earlier_years():
    assert chances.read_election_errors("primary", 2020).last_year == 2016
    assert chances.read_election_errors("general", 2016).last_year == 2012


def test_state_follows_national_polls_between_its_own():
    rise = np.arange(100) / 100 * 8
    nation = simulate_polls({"dem": 42 + rise, "rep": 50 - rise}).with_columns(state=pl.lit("US"))
    state = simulate_polls({"dem": 36 + rise, "rep": 56 - rise}, seed=1)
    polls = pl.concat([nation, state.head(20).with_columns(state=pl.lit("OH"))])

    average = tossup.average(polls, race="OH")
    alone = tossup.average(polls, race="OH", as_of=average.as_of, no_national=True)
    earlier = tossup.average(polls, race="OH", as_of=FIRST_DAY + timedelta(60))

    # The nation rises 7.2 points after the state's mean poll, of which three quarters are carried.
    assert get_series(average, "dem")[-1] == pytest.approx(36.8 + 0.75 * 7.2, abs=1.2)
    assert get_series(alone, "dem")[-1] == pytest.approx(37, abs=1.2)
    known, known_earlier = (
        get_series(item, "dem", "known_mean")[:60] for item in (average, earlier)
    )
    np.testing.assert_allclose(known, known_earlier, atol=3e-3)
