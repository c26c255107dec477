"""Budget allocation against grid search, the `allocate` command, and the spending evaluation."""

import itertools
import json

import numpy as np
import pytest

import tossup
from tossup import TossupError
from tossup.cli import main
from tossup.decisions.allocation import AllocationProblem, ResponseCurve

WEIGHTS = np.array([20, 11, 10, 4])
VOTER_COUNTS = np.array([7.0, 3.5, 3, 0.7]) * 1e6


def build_allocation_grid(budget, step_count):
    """List every division of `budget` among four races in multiples of `budget / step_count`."""
    return [
        budget / step_count * np.array([*steps, step_count - sum(steps)])
        for steps in itertools.product(range(step_count + 1), repeat=3)
        if sum(steps) <= step_count
    ]


def compute_win_probability(leads, dollars, required_weight):
    """Compute the probability of control directly, without tipping points."""
    is_win = leads + np.log1p(dollars / (2 * VOTER_COUNTS)) > 0
    return (is_win @ WEIGHTS >= required_weight).mean()


@pytest.mark.parametrize(
    ("mean_leads", "required_weight", "budget"),
    [([-1, -2, 1, -3], 24, 2e7), ([-4, -1, -2, 0], 21, 2e8), ([2, 0, 3, -1], 34, 5e7)],
)
def test_optimize_matches_grid_search(mean_leads, required_weight, budget):
    rng, draw_count = np.random.default_rng(0), 20_000
    leads = mean_leads + rng.normal(0, 3, (draw_count, 1)) + rng.normal(0, 2, (draw_count, 4))
    leads = leads.astype(np.float32)
    problem = AllocationProblem(
        leads, WEIGHTS, np.full(draw_count, required_weight), VOTER_COUNTS, ResponseCurve()
    )
    dollars = problem.optimize(budget)
    assert dollars.sum() == pytest.approx(budget)
    assert (dollars >= 0).all()
    grid_maximum = max(
        compute_win_probability(leads, allocation, required_weight)
        for allocation in build_allocation_grid(budget, 12)
    )
    p_even = compute_win_probability(leads, np.full(4, budget / 4), required_weight)
    assert compute_win_probability(leads, dollars, required_weight) > grid_maximum - 0.002
    assert grid_maximum > p_even + 0.005


def test_oracle_lead_matches_grid_search():
    leads = np.array([[-0.5, -1.5, 0.4, -2]], dtype=np.float32)
    problem = AllocationProblem(leads, WEIGHTS, np.array([24]), VOTER_COUNTS, ResponseCurve())
    grid_maximum = max(
        problem.find_tipping_points(allocation)[1][0]
        for allocation in build_allocation_grid(3e7, 24)
    )
    assert grid_maximum - 1e-3 < problem.compute_oracle_lead(3e7) < grid_maximum + 0.05


def test_command_spends_whole_budget_and_funds_likeliest_tipping_point(example, capsys):
    tossup.save(example, "out", report=False)
    main(["allocate", "out", "--side", "R", "--budget", "$50m", "--json"])
    allocation = json.loads(capsys.readouterr().out)
    assert sum(race["dollars"] for race in allocation["races"]) == pytest.approx(50e6)
    tipping_point = example.pivots.sort("tipping_point")["race"][-1]
    assert tipping_point in {race["race"] for race in allocation["races"]}
    assert allocation["p_after"] > allocation["p_even"] > allocation["p_before"]
    assert allocation["p_before"] == example.control["president"]["p_rep"]
    main(["allocate", "out", "--side", "D", "--budget", "1,000,000", "--effect", "2"])
    assert "$1,000,000 takes the Democrats' chance" in capsys.readouterr().out


def test_called_race_is_not_funded(example):
    allocation = tossup.allocate(example.given("PA=R"), side="D", budget=1e8)
    assert "president-PA" not in allocation.races["race"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"side": "Green"}, "`side` must be D or R; got 'Green'"),
        ({"budget": -5}, "must be dollars"),
        ({"budget": "lots"}, "must be dollars"),
        ({"office": "senate"}, "must be president"),
        ({"cost": 0}, "`cost` must be a finite number above 0; got 0"),
    ],
)
def test_allocate_rejects_invalid_options(example, options, message):
    with pytest.raises(TossupError, match=message):
        tossup.allocate(example, **{"side": "D", "budget": 1e6, **options})


@pytest.mark.parametrize(
    ("election", "losing_side", "points_needed"),
    # The two-party margins of Wisconsin, of Pennsylvania (Wisconsin gave only a tie), and of
    # Georgia's runoff, which was the second seat that the Republicans lacked.
    [("president-2016", "DEM", 0.82), ("president-2020", "REP", 1.18), ("senate-2022", "REP", 2.8)],
)
def test_score_evaluates_spending_for_losing_side(
    public_data, election, losing_side, points_needed
):
    forecast = tossup.forecast(election, draws=5_000)
    (metrics,) = tossup.score(forecast, election=election).to_dicts()
    assert metrics["spend_side"] == losing_side
    assert metrics["spend_needed"] == pytest.approx(points_needed, abs=0.01)
    assert 0 <= metrics["spend_bought"] <= metrics["spend_hindsight"] > metrics["spend_even"] > 0
