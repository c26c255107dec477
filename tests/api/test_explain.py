"""`tossup.explain`: the decomposition is exact, and its weights are derivatives."""

import json
from dataclasses import replace
from datetime import date

import polars as pl
import pytest

import tossup
from tossup import TossupError
from tossup.cli import main

from support import simulate_polls


def assert_terms_sum_to_margin(explanation):
    contributions = explanation.contributions
    assert contributions["points"].sum() == pytest.approx(explanation.margin, abs=1e-9)
    assert contributions["weight"].sum() == pytest.approx(1)
    total_points = explanation.prior["points"].sum() + explanation.polls["points"].sum()
    assert total_points == pytest.approx(explanation.margin, abs=1e-9)


def test_contributions_sum_to_margin_in_every_race(example):
    margins = [*example.races["race", "margin"].rows(), ("US", example.national["margin"])]
    for race, margin in margins:
        explanation = tossup.explain(example, race)
        assert explanation.margin == margin
        assert_terms_sum_to_margin(explanation)


def test_poll_weight_equals_finite_difference_of_margin(monkeypatch):
    # With a normal national prior and no capped poll, the forecast is exactly linear.
    monkeypatch.setattr("tossup.model.influence.MAX_SUSPECTS", 0)
    monkeypatch.setattr("tossup.model.posterior.NATIONAL_PRIOR_DF", 1e9)
    polls = simulate_polls(120).with_columns(rep=92 - pl.col("dem"))
    forecast = tossup.forecast("president-2016", polls=polls, draws=10)
    poll = forecast.polls.filter("kept", race="president-OH").row(0, named=True)
    shift = 0.46 * (pl.int_range(pl.len()) == poll["row"] - 2)  # one point of two-party margin
    shifted_polls = polls.with_columns(dem=pl.col("dem") + shift, rep=pl.col("rep") - shift)
    shifted_forecast = tossup.forecast("president-2016", polls=shifted_polls, draws=10)
    for race in ("OH", "MI", "ME"):
        explanation = tossup.explain(forecast, race)
        poll_row = explanation.polls.filter(race="president-OH", margin=poll["margin"])
        difference = tossup.explain(shifted_forecast, race).margin - explanation.margin
        assert difference == pytest.approx(poll_row["weight"].item())


def test_since_margin_matches_forecast_as_of_that_date(example):
    earlier = tossup.forecast("president-2016", as_of="2016-10-20", draws=10)
    change = tossup.explain(example, "Penn.", since="2016-10-20").since
    assert change.margin == pytest.approx(tossup.explain(earlier, "PA").margin)
    assert change.polls["race"].count() == example.polls_used - earlier.polls_used
    assert change.polls["published"].min() > date(2016, 10, 20)


@pytest.mark.usefixtures("fixed_parameters")
def test_house_effects_identify_biased_pollster():
    bias = 4 * (pl.col("pollster") == "Firm 2")
    polls = simulate_polls(400, pollster_count=6).with_columns(dem=pl.col("dem") + bias)
    forecast = tossup.forecast("president-2016", polls=polls, draws=10)
    effects = dict(tossup.explain(forecast, "PA").house_effects["pollster", "house_effect"].rows())
    assert effects.pop("Firm 2") > max(effects.values()) + 2


def test_similar_races_are_sorted_and_exclude_own_districts(example):
    assert tossup.explain(example, "WI").similar["similarity"].is_sorted(descending=True)
    assert "president-ME-2" not in tossup.explain(example, "ME").similar["race"]


def test_to_dict_has_documented_keys(example):
    explanation = tossup.explain(example, "PA", since="2016-11-01").to_dict()
    assert list(explanation) == [
        *("race", "as_of", "margin", "p_dem", "contributions", "prior", "polls"),
        *("other_races", "similar", "house_effects", "since"),
    ]
    assert list(explanation["since"]) == ["date", "margin", "polls"]


def test_command_explains_saved_forecast(example, capsys):
    tossup.save(example, "out", report=False)
    main(["explain", "out", "PA", "--json", "--since", "2016-11-01"])
    output = json.loads(capsys.readouterr().out)
    total_points = sum(row["points"] for row in output["contributions"])
    assert total_points == pytest.approx(output["margin"])
    expected = json.loads(tossup.explain(example, "PA", since="2016-11-01").to_json())
    assert (output["polls"], output["since"]) == (expected["polls"], expected["since"])
    main(["explain", "out", "PA", "--since", "2016-11-01"])
    text = capsys.readouterr().out
    for heading in ("National swing", "most similar", "House effects", "Since 2016"):
        assert heading in text


def test_prior_has_all_weight_without_polls():
    forecast = tossup.forecast("president-2028", draws=10)
    explanation = tossup.explain(forecast, "PA", since="2025-01-01")
    assert explanation.contributions["weight"].to_list() == [1, 0, 0, 0]
    assert_terms_sum_to_margin(explanation)


@pytest.mark.parametrize(
    ("race", "since", "message"),
    [
        ("Narnia", None, "is not a state"),
        ("senate-PA", None, "Choose from president-PA"),
        ("PA", "2017-01-01", "after the forecast's date, 2016-11-08; got 2017-01-01"),
        ("PA", "soon", "`since` 'soon' is not a date"),
    ],
)
def test_invalid_arguments_raise(example, race, since, message):
    with pytest.raises(TossupError, match=message):
        tossup.explain(example, race, since=since)


def test_forecast_without_attribution_raises(example):
    with pytest.raises(TossupError, match="records no contributions"):
        tossup.explain(replace(example, attribution=None), "PA")


def test_all_offices_can_be_saved_explained_and_scored(public_data):
    roster = tossup.races(2020, money=True, ratings=True)
    forecast = tossup.forecast(
        2020, as_of="2020-09-01", races=roster, draws=300, out="all", report=False
    )
    loaded = tossup.load("all")
    assert loaded.control == forecast.control
    assert loaded.chambers == forecast.chambers
    assert loaded.national_votes == forecast.national_votes
    assert loaded.history.equals(forecast.history)
    for race in ("senate-GA-3", "house-TX-7", "house-WY-1", "governor-VT", "house-US"):
        assert_terms_sum_to_margin(tossup.explain(loaded, race))
    assert "expert ratings" in tossup.explain(loaded, "TX-7").contributions["source"]
    assert tossup.explain(loaded, "senate-AR").contributions.rows() == [("no opponent", 1, -100, 0)]
    with pytest.raises(TossupError, match="could be president-GA or senate-GA-2 or senate-GA-3"):
        tossup.explain(loaded, "GA")
    scores = json.loads(tossup.score("all", election="2020").to_json())
    assert sorted(score["races"] for score in scores) == [11, 35, 56, 435]
    assert all(score["joint_log_likelihood"] < 0 for score in scores)


def test_change_since_saved_forecast_includes_revised_polls(capsys):
    polls, earlier_date = simulate_polls(200), "2016-10-01"
    latest = tossup.forecast("president-2016", polls=polls, draws=10, out="latest", report=False)
    revised_polls = polls.with_columns(pl.col("dem") - 2)
    for earlier_polls, revision_row_count in ((polls, 0), (revised_polls, 1)):
        earlier = tossup.forecast(
            "president-2016", polls=earlier_polls, as_of=earlier_date, draws=10
        )
        tossup.save(earlier, "earlier", report=False)
        explanation = tossup.explain(latest, "PA", since="earlier")
        change = explanation.since
        earlier_margin = earlier.races.filter(state="PA")["margin"].item()
        assert (str(change.date), change.margin) == (earlier_date, earlier_margin)
        assert earlier_margin + change.polls["points"].sum() == pytest.approx(explanation.margin)
        assert change.polls["race"].null_count() == 1 + revision_row_count  # and the prior's row
    main(["explain", "latest", "PA", "--since", "earlier"])
    assert "changed nominees" in capsys.readouterr().out
    with pytest.raises(TossupError, match="got one of president-2028"):
        tossup.explain(latest, "PA", since=tossup.forecast("president-2028", draws=1))
