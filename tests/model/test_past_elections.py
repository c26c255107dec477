"""Properties of election-eve forecasts. The accuracy targets are in benchmarks/targets.py."""

from datetime import timedelta

import polars as pl
import pytest

import tossup
from tossup.datasets.catalog_tables import read_catalog_csv
from tossup.datasets.results import load_catalog_results
from tossup.elections.election import get_election_day
from tossup.elections.election_id import ElectionId


@pytest.mark.parametrize("year", [2008, 2012, 2016, 2020])
def test_presidential_forecast_has_every_state_and_positive_covariance(historical_data, year):
    forecast = tossup.forecast(
        f"president-{year}", as_of=get_election_day(year) - timedelta(1), draws=10
    )
    results = historical_data.results.filter(year=year).select(state="geography")
    assert forecast.races.filter(pl.col("seat").is_null()).join(results, on="state").height == 51
    assert forecast.distribution.covariance.min() > 0


@pytest.mark.parametrize(
    ("office", "expected_brier"), [("house", 0.0325), ("senate", 0.0530), ("governor", 0.0496)]
)
def test_congress_forecast_matches_538_classic_races_and_has_positive_covariance(
    office, expected_brier, public_data
):
    """`expected_brier` is 538 Classic's on the matched races: no fitted parameter affects it."""
    classic = read_catalog_csv("forecast-538-classic").filter(office=office.title())
    frames = []
    for year in classic["year"].unique():
        forecast = tossup.forecast(
            f"{office}-{year}", as_of=get_election_day(year) - timedelta(1), draws=10
        )
        assert forecast.distribution.covariance.min() > 0
        results = load_catalog_results(ElectionId(office, year))
        frames.append(
            forecast.races.join(results, on=["state", "seat"], nulls_equal=True).with_columns(
                year=year, district=pl.col("seat") if office == "house" else 0
            )
        )
    key = ["year", "state", "district"]
    races = pl.concat(frames).filter(pl.len().over(key) == 1)
    matched = races.join(classic.select(*key, "dem_prob"), on=key)
    matched = matched.filter((pl.col("race") != "senate-ME-1") | (pl.col("year") != 2018))
    brier = ((matched["dem_prob"] - matched["dem_won"]) ** 2).mean()
    assert brier == pytest.approx(expected_brier, abs=5e-5)
