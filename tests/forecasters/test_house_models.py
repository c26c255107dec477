"""The published House models, Blairvoyance and CANTOR."""

import numpy as np
import polars as pl
import pytest

import tossup
from tossup import TossupError
from tossup.cli import main
from tossup.datasets.catalog_tables import add_geography_columns
from tossup.datasets.downloads import fetch_catalog_file
from tossup.datasets.published_inputs import load_polistat_districts
from tossup.forecasters.blairvoyance import interpolate_rbf

from support import build_race_polls

pytestmark = pytest.mark.usefixtures("public_data")
POLLED_DISTRICTS = ("PA-7", "PA-8", "MI-7", "VA-7", "NE-2", "TX-28", "NY-17", "CA-22")


def run_model(model, election="house-2022", **options):
    return tossup.forecast(election, model=model, draws=200, **options)


def build_polls(*, dem_shift=0, year=2022):
    """Build five polls of each of POLLED_DISTRICTS, followed by five of the generic ballot."""
    district_polls = [
        build_race_polls(f"house-{district}", 46 + index + dem_shift, 47, year=year)
        for index, district in enumerate(POLLED_DISTRICTS)
    ]
    return pl.concat([*district_polls, build_race_polls("house-US", 45, 46, year=year)])


def get_margins(forecast):
    return dict(forecast.races["race", "margin"].rows())


def test_blairvoyance_matches_published_forecast():
    forecast = tossup.forecast("house-2018", model="blairvoyance")
    published = pl.read_json(fetch_catalog_file("polistat-published"))["fields"].struct.unnest()
    races = add_geography_columns(published, "district").join(forecast.races, on=["state", "seat"])
    assert (races.height, races["unopposed"].count()) == (435, 41)
    np.testing.assert_allclose(races["dem_share"] / 100, races["dem_perc"], atol=1e-4)
    np.testing.assert_allclose(races["margin_sd"] / 200, races["prediction_std"], atol=1e-6)
    np.testing.assert_allclose(races["p_dem"], races["dem_win_percent"], atol=0.002)
    assert forecast.control["house"]["p_dem"] == pytest.approx(0.7745, abs=0.007)
    assert forecast.control["house"]["mean_dem"] == pytest.approx(229.9, abs=0.05)


def test_interpolation_off_sets_unpolled_seats_to_bigmood_and_leaves_polled_seats_unchanged():
    enabled = run_model("blairvoyance", "house-2018", settings={"interpolation": 1})
    disabled = run_model("blairvoyance", "house-2018", settings={"interpolation": 0})
    uncapped_races = disabled.races.filter(pl.col("margin").abs() < 100)
    unpolled = disabled.tables["districts"].join(uncapped_races, on="race").filter(polls=0)
    np.testing.assert_allclose(unpolled["margin"], unpolled["bigmood"])
    is_polled = pl.col("polls") > 0
    assert enabled.races.filter(is_polled).equals(disabled.races.filter(is_polled))


def test_repair_raises_correlation_of_shifted_columns_with_other_columns():
    shifted_columns = np.arange(3, 25)

    def compute_max_correlations(*, repair):
        _, demographics = load_polistat_districts(repair=repair)
        correlations = np.corrcoef(demographics[1:].T)[shifted_columns]
        return np.abs(np.delete(correlations, shifted_columns, axis=1)).max(axis=1)

    original = compute_max_correlations(repair=False)
    repaired = compute_max_correlations(repair=True)
    assert (repaired > original).all()
    assert repaired.mean() > 2 * original.mean()


def test_interpolate_rbf_is_exact_and_averages_duplicate_points():
    features = np.random.default_rng(0).normal(size=(12, 4))
    features[5] = features[4]
    values = np.array([0.1, -0.2, 0.05, 0.0, 0.3, 0.1])
    interpolant = interpolate_rbf(features, np.arange(12) < 6, values)
    np.testing.assert_allclose(interpolant[:6], [0.1, -0.2, 0.05, 0, 0.2, 0.2], atol=1e-9)


def test_blairvoyance_excludes_misdated_poll_from_early_forecast():
    settings = {"interpolation": False}
    forecast = run_model("blairvoyance", "house-2018", as_of="2017-06-01", settings=settings)
    assert forecast.polls_used == 0


@pytest.mark.parametrize("model", ["blairvoyance", "cantor"])
def test_forecast_is_independent_of_poll_order(model):
    polls = build_polls(year=2026)
    forecast = run_model(model, "house-2026", polls=polls)
    reordered = run_model(model, "house-2026", polls=polls.reverse())
    np.testing.assert_allclose(forecast.races["margin"], reordered.races["margin"], atol=1e-9)
    assert forecast.polls_used == polls.height


@pytest.mark.parametrize("model", ["blairvoyance", "cantor"])
def test_one_polled_district_is_rejected(model):
    with pytest.raises(TossupError, match="fewer than two have polls"):
        run_model(model, "house-2026", polls=build_polls(year=2026).tail(10))


@pytest.mark.usefixtures("fixed_parameters")
def test_cantor_uses_residuals_of_neighbours_instead_of_their_margins():
    margins = get_margins(run_model("cantor", polls=build_polls()))
    shifted_margins = get_margins(run_model("cantor", polls=build_polls(dem_shift=3)))
    changes = {race: shifted_margins[race] - margin for race, margin in margins.items()}
    assert margins["house-KY-5"] < -50 < 50 < margins["house-NY-15"]
    assert 0.6 < changes["house-KY-5"] / changes["house-MI-7"] < 1
    assert margins["house-MI-7"] == pytest.approx(100 * (48 - 47) / (48 + 47))


@pytest.mark.usefixtures("fixed_parameters")
def test_cantor_discounts_old_polls_and_ignores_ratings():
    old_polls = pl.concat(
        build_race_polls(f"house-{district}", 70, 25, year=2022, poll_count=1)
        for district in POLLED_DISTRICTS[:2]
    ).with_columns(end_date=pl.date(2020, 12, 3))
    ratings = pl.DataFrame({"race": ["IL-6"], "rating": ["Safe R"]})
    forecast = run_model("cantor", polls=old_polls, races=ratings)
    opposite = run_model("cantor", polls=old_polls.with_columns(dem=25, rep=70))
    np.testing.assert_allclose(forecast.races["margin"], opposite.races["margin"], atol=0.01)


@pytest.mark.parametrize(
    ("weighting", "expected_range"), [("lite", (0, 1)), ("classic", (0.03, 0.1))]
)
def test_cantor_weight_spans_published_range(weighting, expected_range):
    weights = run_model("cantor", settings={"weighting": weighting}).races["cantor_weight"]
    assert (weights.min(), weights.max()) == pytest.approx(expected_range)


@pytest.mark.usefixtures("fixed_parameters")
def test_cantor_explanation_lists_neighbours_that_sum_to_their_contribution(capsys):
    forecast = run_model("cantor", settings={"weighting": "classic"}, out="cantor", report=False)
    explanation = tossup.explain("cantor", "IL-6")
    neighbours = explanation.similar
    contribution = explanation.contributions.row(
        by_predicate=pl.col("source") == "similar districts", named=True
    )
    assert neighbours.height == 10
    assert 0.5 < neighbours["weight"].sum() < 1
    weighted_residual = neighbours["weight"].dot(neighbours["average"] - neighbours["expected"])
    assert contribution["weight"] * weighted_residual == pytest.approx(contribution["points"])
    assert neighbours["points"].sum() == pytest.approx(contribution["points"])
    assert (forecast.tables["neighbours"]["race"] != forecast.tables["neighbours"]["other"]).all()

    main(["explain", "cantor", "IL-6"])
    output = capsys.readouterr().out
    assert all(text in output for text in (*neighbours["race"], "Incumbent", "Dem $"))
