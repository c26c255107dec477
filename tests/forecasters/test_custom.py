"""Users' own models."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tossup

from support import build_race_polls


def simulate_swing(inputs):
    rng = np.random.default_rng(inputs.seed)
    errors = rng.normal(2, 4, (inputs.draw_count, 1))
    errors = errors + rng.normal(0, 3, (inputs.draw_count, inputs.races.height))
    margins = (inputs.races["lean"].to_numpy() + errors).clip(-100, 100)
    return pl.DataFrame(margins, schema=inputs.races["race"].to_list())


def run_forecast(model, election="president-2016", **options):
    return tossup.forecast(election, model=model, **{"draws": 600} | options)


def test_inputs_hold_only_what_was_known_on_forecast_date():
    received = []

    def record_inputs(inputs):
        received.append(inputs)
        return simulate_swing(inputs)

    forecast = run_forecast(record_inputs, as_of="2016-09-01", seed=7)
    (inputs,) = received
    assert isinstance(inputs, tossup.ForecastInputs)
    assert (inputs.election, str(inputs.as_of)) == ("president-2016", "2016-09-01")
    assert (inputs.draw_count, inputs.seed) == (600, 7)
    assert inputs.polls.height == forecast.polls_used
    assert inputs.polls["published"].max() <= inputs.as_of
    leans = dict(inputs.races["race", "lean"].rows())
    assert leans["president-ME-2"] < leans["president-ME"] < leans["president-ME-1"]


def test_forecast_summarizes_returned_draws():
    outputs = []

    def record_output(inputs):
        outputs.append(simulate_swing(inputs))
        return outputs[0].select(reversed(outputs[0].columns))

    forecast = run_forecast(record_output)
    margins, races = outputs[0].to_numpy(), forecast.races
    np.testing.assert_allclose(forecast.draws.to_numpy(), margins, atol=1e-4)
    np.testing.assert_allclose(races["p_dem"], (margins > 0).mean(axis=0))
    electors = (margins > 0) @ races["weight"].to_numpy()
    assert forecast.control["president"]["p_dem"] == (electors >= 270).mean()
    national = margins @ races["turnout"].to_numpy()
    assert forecast.national["margin"] == pytest.approx(national.mean(), abs=1e-4)
    assert forecast.model == "record_output"


def test_pandas_frame_with_short_race_names_is_equivalent():
    def simulate_with_pandas(inputs):
        frame = simulate_swing(inputs)
        return pd.DataFrame(frame.to_numpy(), columns=[c.partition("-")[2] for c in frame.columns])

    assert run_forecast(simulate_with_pandas).draws.equals(run_forecast(simulate_swing).draws)


def test_forecast_from_user_model_can_be_saved_and_conditioned():
    forecast = run_forecast(simulate_swing, out="saved")
    loaded = tossup.load("saved")
    assert loaded.control == forecast.control
    assert (loaded.given({"PA": "R"}).draws["president-PA"] <= 0).all()


def test_model_may_return_forecast():
    def run_builtin(inputs):
        return tossup.forecast(inputs.election, as_of=inputs.as_of, draws=inputs.draw_count)

    forecast = run_forecast(run_builtin, as_of="2016-06-01")
    assert forecast.draws.equals(run_forecast("tossup", as_of="2016-06-01").draws)
    assert forecast.model == "run_builtin"


def test_model_named_like_builtin_is_distinguished():
    def cantor(inputs):
        return simulate_swing(inputs)

    assert run_forecast(cantor).model == "cantor (custom)"


def test_senate_model_gets_correlated_vice_president_and_fixed_unopposed_races(public_data):
    polls = build_race_polls("house-US", 47, 45, year=2020)
    forecast = run_forecast(simulate_swing, "senate-2020", polls=polls)
    seats = (forecast.draws.to_numpy() > 0).sum(axis=1)
    assert np.corrcoef(seats, forecast.vice_president.winners)[0, 1] > 0.3
    assert (forecast.draws["senate-AR-2"] == -100).all()


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda frame: frame.to_numpy(), "must return a Forecast.*got ndarray"),
        (lambda frame: frame.clear(), "no rows"),
        (lambda frame: frame.drop("president-PA"), "no column for president-PA"),
        (lambda frame: frame.with_columns(draw=1), "column 'draw'"),
        (lambda frame: frame.with_columns(PA=1), "second column for president-PA"),
        (lambda frame: frame.with_columns(pl.col("president-OH") * np.nan), "'president-OH'"),
        (lambda frame: frame.with_columns(pl.col("president-OH") > 0), "non-numeric"),
        (lambda _: tossup.forecast("president-2028", draws=5), "returned president-2028"),
    ],
)
def test_invalid_output_is_rejected(transform, message):
    with pytest.raises(tossup.TossupError, match=message):
        run_forecast(lambda inputs: transform(simulate_swing(inputs)), polls=[])
