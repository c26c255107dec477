"""Markets: events, prices by race, and the venues' exports."""

import json

import polars as pl
import pytest

import tossup
from tossup import TossupError
from tossup.readers.contract_titles import translate_title
from tossup.readers.contracts import read_contracts
from tossup.readers.venues import VENUE_FEES, FeeRule

from support import write_file

PA_TITLE = "Will Democrats win the presidential election in Pennsylvania?"


def read_offers(forecast, content, file_name="market.csv"):
    """Return each contract's label and price, the set of fee rules, and the notes as one text."""
    if not isinstance(content, str):
        content, file_name = json.dumps(content), "market.json"
    contracts, notes = read_contracts(write_file(content, file_name), forecast, file_name)
    offers = [(contract.label, round(contract.price, 6)) for contract in contracts]
    return offers, {contract.fee_rule for contract in contracts}, " ".join(notes)


@pytest.mark.parametrize(
    ("title", "outcome", "expected"),
    [
        ("Will Democratics win the Senate race in West Virginia?", "", ["senate-WV=D"]),
        ("Will the Republicans win the Ohio governor race in 2026?", "Yes", ["governor-OH=R"]),
        ("Will Democrats win the U.S. Senate in 2026?", "Democratic party", ["senate=D"] * 2),
        (
            "Will the Democratic Party control the House after the 2026 Midterm elections?",
            "",
            ["house=D"],
        ),
        ("Will the Republican Party win the TX-07 House seat?", "", ["house-TX-07=R"]),
        (
            "Which party will win the House election in Iowa's 3rd district?",
            "GOP",
            ["house-IA-3=R"],
        ),
        (
            "Which party will win the Florida Senate special election?",
            "Democratic",
            ["senate-FL special=D"],
        ),
        ("Maine Senate Election Winner", "Susan Collins", ["senate-ME=Susan Collins"]),
        ("Will Democrats win the House popular vote?", "", ["house-US=D"]),
        ("Will Democrats win the Senate race in Ohio in 2028?", "", None),
        ("Will Republicans win the Ohio Senate election by 5%-10%?", "", None),
        ("Who will win the Republican Senate primary in Texas?", "Ken Paxton", None),
        ("Who will win the Republican Senate race in Texas?", "Ken Paxton", None),
        ("Which party will control the Texas Senate?", "Republican", None),
        ("Will Democrats win the Texas State Senate?", "", None),
        ("Will Democrats win the House and Senate?", "", None),
        ("Will Democrats win Ohio?", "", None),
        ("Will Democrats not win the Senate?", "", None),
        ("Which party will win the Senate?", "Democrats by 2 seats", None),
    ],
)
def test_title_is_translated_only_if_fully_understood(title, outcome, expected):
    assert translate_title(title, outcome, 2026) == expected


def test_events_with_bids_and_venues(example):
    offers, fee_rules, _ = read_offers(
        example, "Prices\nEvent;Price;Bid;Venue\nPA=R;31c;29c;Kalshi\n\nUS>3;0,55;;predictit\n"
    )
    assert offers == [("PA=R", 0.31), ("not PA=R", 0.71), ("US>3", 0.55)]
    assert fee_rules == {VENUE_FEES["kalshi"], VENUE_FEES["predictit"]}
    assert read_offers(example, [{"event": "PA=R", "price": 0.3}])[0] == [("PA=R", 0.3)]


def test_prices_by_race_use_last_price_up_to_election_day(example):
    offers, fee_rules, notes = read_offers(
        example,
        "date,office,state,price_dem\n2016-11-01,president,PA,.7\n2016-11-07,president,PA,.8\n"
        "2016-11-10,president,PA,.01\n2016-11-07,president,US,.75\n2016-11-07,senate,PA,.6",
    )
    assert offers == [
        ("president-PA=D", 0.8),
        ("president-PA=R", 0.2),
        ("president=D", 0.75),
        ("president=R", 0.25),
    ]
    assert fee_rules == {None}
    assert "has no senate-PA" in notes


@pytest.mark.parametrize(
    "prices",
    [{"yes_ask": 1, "no_ask": 100}, {"yes_ask_dollars": "0.0100", "no_ask_dollars": "1.0000"}],
)
def test_kalshi_export(example, prices):
    market = {"event_ticker": "PRESPA-16", "title": PA_TITLE, "status": "active", **prices}
    markets = [
        market | {"yes_sub_title": "Hillary Clinton", "price_ranges": [{"step": "0.01"}]},
        market | {"yes_sub_title": "Bernie Sanders"},
        market | {"event_ticker": "PRESPA-20"},
        market | {"status": "finalized"},
    ]
    offers, fee_rules, notes = read_offers(
        example, {"events": [{"event_ticker": "PRESPA-16", "markets": markets}]}
    )
    assert offers == [("president-PA=D", 0.01), ("not president-PA=D", 1)]
    assert fee_rules == {VENUE_FEES["kalshi"]}
    assert "skipped 2" in notes
    assert "closed" in notes


@pytest.mark.parametrize(
    ("fees", "expected"),
    [
        ({}, VENUE_FEES["polymarket"]),
        ({"feesEnabled": False}, FeeRule()),
        ({"feesEnabled": True, "feeSchedule": {"rate": 0.05}}, FeeRule(taker_rate=0.05)),
    ],
)
def test_polymarket_export(example, fees, expected):
    market = {"outcomes": '["Yes", "No"]', "outcomePrices": '["0.2", "0.8"]', **fees}
    market |= {"bestBid": 0.19, "bestAsk": 0.21, "closed": False}
    markets = [
        market | {"question": "Will Donald Trump win the 2016 US Presidential Election?"},
        market | {"question": "Will Gary Johnson win the 2016 US Presidential Election?"},
        market | {"question": PA_TITLE, "closed": True, "outcomePrices": "[]"},
        market | {"question": PA_TITLE, "outcomes": '["No", "Yes"]'},
    ]
    offers, fee_rules, _ = read_offers(example, [{"title": "Winner", "markets": markets}])
    assert offers == [("president=R", 0.21), ("not president=R", 0.81)]
    assert fee_rules == {expected}


def test_polymarket_history_uses_first_price_of_election_day(example):
    noon = 1_478_606_400  # 8 November 2016, 12:00 UTC
    history = [
        {"t": noon + 3_600 * hours, "p": p} for hours, p in ((-12, 0.7), (0, 0.8), (15, 0.1))
    ]
    offers, fee_rules, _ = read_offers(example, {"Pennsylvania": history, "Ohio": []})
    assert offers == [("president-PA=D", 0.8), ("president-PA=R", 0.2)]
    assert fee_rules == {FeeRule()}


def test_predictit_export(example):
    contracts = [
        {"name": "Democratic", "status": "Open", "bestBuyYesCost": 0.46, "bestBuyNoCost": 0.56},
        {"name": "Republican", "status": "Open", "bestBuyYesCost": 0.57, "bestBuyNoCost": None},
    ]
    name = "Which party will win ME-02 in the 2016 presidential election?"
    offers, fee_rules, _ = read_offers(
        example, {"markets": [{"name": name, "contracts": contracts}]}
    )
    assert offers == [
        ("president-ME-2=D", 0.46),
        ("not president-ME-2=D", 0.56),
        ("president-ME-2=R", 0.57),
    ]
    assert fee_rules == {VENUE_FEES["predictit"]}


def test_predictit_price_history_needs_a_race(example):
    market = write_file(
        "ContractName,Date,OpenSharePrice,CloseSharePrice,TradeVolume\n"
        "Democratic,11/6/2016 12:00:00 AM,$0.70,$0.72,10\n"
        "Democratic,11/7/2016 12:00:00 AM,$0.72,$0.78,10\n"
    )
    with pytest.raises(TossupError, match="`race`"):
        tossup.bet(example, market=market, bankroll=100)
    bets = tossup.bet(example, market=market, bankroll=100, race="PA").bets
    assert bets["event", "price"].rows() == [("president-PA=D", 0.78)]


def test_race_whose_prices_imply_a_third_candidate_gets_no_stake(example):
    market = pl.DataFrame({"state": ["PA", "VA"], "price_dem": [0.01, 0.3], "price_rep": 0.7})
    plan = tossup.bet(example, market=market, bankroll=100)
    assert plan.bets.filter(pl.col("stake") > 0)["event"].to_list() == ["president-VA=D"]
    assert any("No stake on president-PA" in note for note in plan.notes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("event,price\nPA=D,0.5\nPA,0.5", "row 3: 'PA' is not an event"),
        ("event,price\nPA=D,0.5\nFL=D,0.4\nOH=D,1.4", "is not from 0 to 1"),
        ("event,price,bid\nPA=D,0.5,0.6", "exceeds the asking price"),
        ("event,price,side\nPA=D,0.5,no", "'side'"),
        ("event,cost\nPA=D,0.5", "no column 'price'"),
        ("event,odds\nPA=D,0.5", "'odds' value '0.5' could be a price or odds"),
        ("event,odds\nPA=D,60", "could be a price or odds"),
        ("event,price\nPA=D,2.50\nFL=D,1.8", "row 2: 'price' value '2.50' .* 'decimal_odds'"),
        ("event,price\nPA=D,1.85\nFL=D,15\nOH=D,26", "could be a price or odds"),
        ("state,price_dem\nPA,3", "'dem_decimal_odds'"),
        ("event,decimal_odds\nPA=D,0.4", "is not decimal odds"),
        ("event,odds\nPA=D,-200\nFL=D,150\nOH=D,15", "row 4: .* is not American odds"),
        ("event,odds\nPA=D,1/4\nFL=D,2\nOH=D,3", "row 3: 'odds' value '2' .* odds as 3/2"),
        ("event,fractional_odds\nPA=D,4", "is not fractional odds"),
        ("state,office,price_dem\nPA,senate,0.5", "offers no contract on president-2016"),
    ],
)
def test_invalid_market_raises(example, content, message):
    with pytest.raises(TossupError, match=message):
        read_offers(example, content)


@pytest.mark.parametrize(
    "content",
    [
        "event,price\nPA=D,2.50\nPA=R,1.60",
        "event,price\nPA=D,40\nPA=R,62.5",
        "event,price\nPA=D,40 cents\nPA=R,62.5C",
        "event,odds\nPA=D,2.5\nPA=R,1.6",
        "Event;Odds (decimal)\nPA=D;2,50\nPA=R;1,60",
        "event,price\nPA=D,+150\nPA=R,\u2212166.6667",
        "event,odds\nPA=D,150\nPA=R,-166.6667",
        "event,moneyline\nPA=D,150\nPA=R,-166.6667",
        "event,odds\nPA=D,6/4\nPA=R,3 to 5",
        "state,price_dem,price_rep\nPA,2.5,1.6",
        "state,Dem odds,GOP odds\nPA,40,62.5",
        "state,dem_decimal_odds,rep_odds\nPA,2.5,3/5",
        "state,party,odds\nPA,D,2.5\nPA,R,1.6",
    ],
)
def test_odds_in_each_notation_give_the_same_prices(example, content):
    assert [price for _, price in read_offers(example, content)[0]] == [0.4, 0.625]
    scores = tossup.score(
        write_file("state,p_dem\nPA,0.9", "forecast.csv"),
        results=write_file("state,margin\nPA,1", "results.csv"),
        market=write_file(content),
        fee=0,
    )
    assert scores.bets["flat_profit"].item() == pytest.approx(1.5)


def test_american_odds_may_have_a_thousands_separator(example):
    offers, _, _ = read_offers(example, 'event,odds\nPA=R,"+2,400"\nPA=D,"-9,900"\nFL=D,+150')
    assert [price for _, price in offers] == [0.04, 0.99, 0.4]


def test_column_option_states_the_notation_of_ambiguous_odds(example):
    market = pl.DataFrame({"event": ["PA=D"], "price": [2.5]})
    plan = tossup.bet(example, market=market, bankroll=100, column={"decimal_odds": "price"})
    assert plan.bets["price"].to_list() == [0.4]


def test_score_settles_events_on_winners(example):
    results = example.races.select("race", margin=pl.col("margin") - 6)
    by_event = write_file("event,price\nPA=R,0.01\npresident=R,0.01\nUS=D,0.1\nPA>3,0.1", "a.csv")
    chances = example.races["race", "p_dem"]
    scores = tossup.score(
        chances, election="president-2016", results=results, market=by_event, fee=0
    )
    assert scores.bets["race", "side"].rows() == [("president-PA", "R"), ("US", "R")]
    assert any("not US=D, PA>3" in note for note in scores.notes)


@pytest.mark.parametrize("file_name", ["rival.csv", "market-beater.csv", "predictit.csv"])
def test_forecast_as_market_pays_no_fee_whatever_its_file_name(file_name):
    scores = tossup.score(
        write_file("state,p_dem\nPA,0.9", "forecast.csv"),
        results=write_file("state,margin\nPA,1", "results.csv"),
        market=write_file("state,p_dem\nPA,0.5", file_name),
    )
    assert scores.bets["flat_profit"].item() == 1
