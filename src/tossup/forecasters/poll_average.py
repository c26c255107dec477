"""A plain average of each race's polls: the baseline that any model should beat."""

import numpy as np
import polars as pl

from tossup.elections.race_keys import NATION
from tossup.forecasters.custom import run_user_model
from tossup.forecasters.inputs import ForecastInputs
from tossup.forecasts.forecast import Forecast

NAME = "poll-average"
WINDOW_DAYS = 21  # before the end of the race's newest poll
# Round figures in points of margin, which are not fitted.
NATIONAL_ERROR_SD = 3.0
POLLED_RACE_SD = 5.0
UNPOLLED_RACE_SD = 10.0


def forecast(inputs: ForecastInputs) -> Forecast:
    """Forecast each race as the unweighted mean of its latest polls, with normal errors.

    An unpolled race is its lean plus the mean of the national polls.

    Args:
        inputs: The inputs.

    Returns:
        The forecast.
    """
    return run_user_model(_draw_margins, NAME, inputs)


def _draw_margins(inputs: ForecastInputs) -> pl.DataFrame:
    """Draw the margins, with a column for each race that is not a sum of districts."""
    age = (pl.max("end_date").over("race") - pl.col("end_date")).dt.total_days()
    recent = inputs.polls.filter(age < WINDOW_DAYS)
    national = recent.filter(state=NATION).select(pl.mean("margin")).item() or 0.0
    races = inputs.races.filter(pl.col("turnout") > 0).join(
        recent.group_by("race").agg(average=pl.mean("margin")),
        on="race",
        how="left",
        maintain_order="left",
    )
    mean = races["average"].fill_null(races["lean"] + national).to_numpy()
    race_sd = np.where(races["average"].is_null(), UNPOLLED_RACE_SD, POLLED_RACE_SD)
    rng = np.random.default_rng(inputs.seed)
    errors = race_sd * rng.standard_normal((inputs.draw_count, len(mean)))
    errors += NATIONAL_ERROR_SD * rng.standard_normal((inputs.draw_count, 1))
    # Centring keeps simulation noise out of the reported margins.
    return pl.from_numpy(mean + errors - errors.mean(axis=0), races["race"].to_list(), orient="row")
