"""The `allocate` command: divide a campaign budget among races."""

import json
import math
import os
from dataclasses import dataclass

import numpy as np
import polars as pl

from tossup.api.forecast_object import resolve_forecast
from tossup.api.validation import validate_budget, validate_office
from tossup.decisions.allocation import AllocationProblem, ResponseCurve, estimate_voter_counts
from tossup.elections.control import SIDE_SIGNS
from tossup.errors import TossupError
from tossup.forecasts.forecast import Forecast
from tossup.readers.field_parsers import parse_party
from tossup.stats.student_t import MAX_MARGIN


@dataclass(frozen=True, repr=False)
class Allocation:
    """A division of a campaign budget, and its effect on one side's probability of control.

    Attributes:
        office: The office whose control is targeted.
        side: "DEM" or "REP".
        budget: The total spending in dollars.
        response: The assumed effect of spending on a margin.
        p_before: The side's probability of control with no spending.
        p_after: Its probability with this allocation.
        p_even: Its probability with an even split over the contested races.
        races: One row per funded race, in decreasing order of spending, with the columns 'race',
            'name', 'dollars', 'points' (the margin gained), and 'p_before' and 'p_after' (the
            side's probability of winning the race).
    """

    office: str
    side: str
    budget: float
    response: ResponseCurve
    p_before: float
    p_after: float
    p_even: float
    races: pl.DataFrame

    def to_json(self) -> str:
        """Serialize the allocation.

        Returns:
            A JSON object with one key per attribute, in which "races" is a list of rows.
        """
        document = {
            "office": self.office,
            "side": self.side,
            "budget": self.budget,
            "response": {"effect": self.response.effect, "cost": self.response.cost},
            "p_before": self.p_before,
            "p_after": self.p_after,
            "p_even": self.p_even,
            "races": self.races.to_dicts(),
        }
        return json.dumps(document, indent=2)

    def __repr__(self) -> str:
        change = f"{self.p_before:.3f} to {self.p_after:.3f}"
        return f"<Allocation of ${self.budget:,.0f} for {self.side}, {self.office}: {change}>"


def allocate(
    forecast: Forecast | str | os.PathLike[str],
    *,
    side: str,
    budget: float | str,
    office: str | None = None,
    effect: float = ResponseCurve.effect,
    cost: float = ResponseCurve.cost,
) -> Allocation:
    """Divide a budget among races to maximize one side's probability of control.

    Args:
        forecast: A forecast, or the directory of a saved forecast.
        side: The side that spends: D or R.
        budget: The budget in dollars, such as `50_000_000` or `"$50m"`.
        office: The office to target. The default is the forecast's first office.
        effect: The scale of the response curve. Spending moves a margin by
            `effect` * log(1 + dollars per voter / `cost`) points.
        cost: The dollars per voter at which the marginal return has halved.

    Returns:
        The allocation, and the probabilities of control with and without it.

    Raises:
        TossupError: If an argument is invalid, or spending cannot affect control.
    """
    party = parse_party(side)
    if party not in SIDE_SIGNS:
        raise TossupError(f"`side` must be D or R; got {side!r}.")
    budget = validate_budget(budget)
    _validate_positive("effect", effect)
    _validate_positive("cost", cost)
    forecast = resolve_forecast(forecast)
    office = validate_office(office, forecast)

    races = forecast.races.filter(office=office)
    leads = np.empty((forecast.draws.height, races.height), np.float32, order="F")
    for index, race_id in enumerate(races["race"]):  # Column by column, to copy the draws once.
        np.multiply(forecast.draws[race_id].to_numpy(), SIDE_SIGNS[party], out=leads[:, index])
    # Spending cannot change a race on whose result the forecast is conditioned.
    is_called = races["race"].is_in(list(forecast.conditions)).to_numpy()
    leads[:, is_called] = np.copysign(MAX_MARGIN, leads[:, is_called])
    problem = AllocationProblem(
        leads=leads,
        weights=races["weight"].to_numpy(),
        required_weight=forecast.compute_required_weight(office, party),
        voter_counts=estimate_voter_counts(races, forecast.year),
        response=ResponseCurve(effect, cost),
    )
    dollars = problem.optimize(budget)
    if not dollars.any():
        raise TossupError(
            f"Control of `office` {office!r} is already determined in {forecast.election}, so "
            "spending cannot change it."
        )

    points = problem.response.compute_points(dollars, problem.voter_counts)
    funded_races = (
        races.select("race", "name")
        .with_columns(
            dollars=dollars,
            points=points,
            p_before=(leads > 0).mean(axis=0),
            p_after=(leads > -points.astype(np.float32)).mean(axis=0),
        )
        .filter(pl.col("dollars") > 0)
        .sort("dollars", descending=True, maintain_order=True)
    )
    return Allocation(
        office=office,
        side=party,
        budget=budget,
        response=problem.response,
        p_before=forecast.control[office]["p_dem" if party == "DEM" else "p_rep"],
        p_after=problem.compute_win_probability(dollars),
        p_even=problem.compute_win_probability(problem.split_evenly(budget)),
        races=funded_races,
    )


def _validate_positive(parameter_name: str, value: float) -> None:
    if not (value > 0 and math.isfinite(value)):
        raise TossupError(f"`{parameter_name}` must be a finite number above 0; got {value}.")
