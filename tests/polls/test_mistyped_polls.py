"""A mistyped or extreme poll has a bounded effect on a forecast."""

import polars as pl
import pytest

import tossup

GOOD_POLL = ("PA", "Firm B", "2016-10-31", 48, 44)


def run_forecast(rows):
    columns = ["state", "pollster", "end_date", "dem", "rep"]
    polls = pl.DataFrame(rows, columns, orient="row").with_columns(sample_size=800)
    return tossup.forecast("president-2016", polls=polls, draws=100)


def get_race(forecast, state):
    return forecast.races.filter(race=f"president-{state}").row(0, named=True)


@pytest.mark.parametrize(
    "mistyped_rows",
    [
        [("PA", "Firm A", "2016-10-23", 4, 44)],
        [("PA", "Firm A", "2016-11-03", 18, 44)],
        [("PA", "Firm A", "2016-11-03", 48, 4)],
        [("PA", "Firm A", "2016-10-23", 4.8, 44)],
        [("PA", "Firm A", "2016-10-23", 4, 44), ("PA", "Firm C", "2016-11-03", 5, 44)],
    ],
)
def test_mistyped_shares_barely_change_margin_or_width(mistyped_rows):
    expected = get_race(run_forecast([GOOD_POLL]), "PA")
    forecast = run_forecast([GOOD_POLL, *mistyped_rows])
    actual = get_race(forecast, "PA")
    assert actual["margin"] == pytest.approx(expected["margin"], abs=1.5)
    assert actual["margin_sd"] == pytest.approx(expected["margin_sd"], rel=0.1)
    assert any("count for less" in note for note in forecast.notes)


def test_poll_past_its_bound_moves_other_states_no_further():
    national_poll = ("US", "Firm A", "2016-10-20", 48, 46)
    extreme, more_extreme = (
        get_race(run_forecast([national_poll, ("WY", "Firm C", "2016-10-26", dem, 95 - dem)]), "PA")
        for dem in (50, 80)
    )
    assert more_extreme["margin"] == pytest.approx(extreme["margin"], abs=1e-6)
