"""The poll-average baseline."""

import polars as pl
import pytest

import tossup


def test_margin_is_mean_of_latest_polls_or_lean_plus_national_mean():
    polls = pl.DataFrame(
        {
            "state": ["PA", "PA", "PA", "US"],
            "pollster": ["Firm A", "Firm B", "Firm C", "Firm D"],
            "end_date": ["2016-08-01", "2016-10-20", "2016-11-01", "2016-11-01"],
            "sample_size": 800,
            "dem": [40, 52, 54, 51],
            "rep": [60, 48, 46, 49],
        }
    )
    forecast = tossup.forecast("president-2016", model="poll-average", polls=polls, draws=500)
    margins = dict(forecast.races["race", "margin"].rows())
    ohio_lean = tossup.races("president-2016").filter(race="president-OH")["lean"].item()
    assert margins["president-PA"] == pytest.approx(6, abs=1e-4)
    assert margins["president-OH"] == pytest.approx(ohio_lean + 2, abs=0.06)
