"""The rules for totals, control and tipping points, checked against direct counts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tossup.elections.control import (
    compute_control,
    compute_control_probabilities,
    compute_majority,
    count_dem_total,
    find_tipping_points,
)

DRAW_COUNT = 20


@st.composite
def generate_elections(draw):
    """Generate distinct nonzero margins, shape (n_draws, n_races), and the races' weights."""
    weights = np.array(draw(st.lists(st.integers(1, 55), min_size=1, max_size=12)))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    ranks = rng.permutation(DRAW_COUNT * len(weights)).reshape(DRAW_COUNT, -1)
    margins = ranks - 8 * len(weights) + 0.5
    return margins.astype(np.float32), weights


@given(generate_elections())
def test_totals_of_both_sides_sum_to_total_weight(election):
    margins, weights = election
    dem_totals = count_dem_total(margins, weights)
    assert dem_totals.tolist() == [weights[row > 0].sum() for row in margins]
    assert (dem_totals + count_dem_total(-margins, weights) == weights.sum()).all()


@given(generate_elections(), st.integers(0, 50))
def test_control_requires_majority_and_is_monotonic_in_swing(election, swing):
    margins, weights = election
    total_weight, dem_totals = weights.sum(), count_dem_total(margins, weights)
    control, majority = compute_control(dem_totals, total_weight), compute_majority(total_weight)
    assert control.tolist() == [
        int(dem_total >= majority) - int(total_weight - dem_total >= majority)
        for dem_total in dem_totals
    ]
    swung_totals = count_dem_total(margins + swing, weights)
    assert (compute_control(swung_totals, total_weight) >= control).all()
    assert sum(compute_control_probabilities(control).values()) == pytest.approx(1)
    assert (
        compute_control_probabilities(control)["p_dem"]
        == compute_control_probabilities(-control)["p_rep"]
        == (dem_totals >= majority).mean()
    )


def test_tie_is_separate_outcome():
    electoral_control = compute_control(np.array([268, 269, 269, 270, 270, 400, 538, 300]), 538)
    expected = {"p_dem": 5 / 8, "p_rep": 1 / 8, "p_tie": 2 / 8}
    assert compute_control_probabilities(electoral_control) == expected
    house_control = compute_control(np.array([217, 218, 218, 300]), 435)
    assert compute_control_probabilities(house_control)["p_tie"] == 0


@given(generate_elections(), st.integers(-3, 300))
def test_tipping_point_lead_is_swing_that_reaches_required_weight(election, required_weight):
    margins, weights = election
    race_indices, leads = find_tipping_points(margins, weights, required_weight)
    assert ((leads > 0) == (count_dem_total(margins, weights) >= required_weight)).all()
    if 0 < required_weight <= weights.sum():
        centered_margins = margins - margins[np.arange(DRAW_COUNT), race_indices][:, None]
        assert (count_dem_total(centered_margins + 0.25, weights) >= required_weight).all()
        assert (count_dem_total(centered_margins - 0.25, weights) < required_weight).all()
    else:
        assert (race_indices == -1).all()


@pytest.mark.parametrize("max_weight", [1, 55])
def test_tipping_points_match_argsort_across_batches_with_shifts(max_weight):
    rng = np.random.default_rng(0)
    leads = np.asfortranarray(rng.normal(0, 20, (900, 300)), dtype=np.float32)
    shifts = rng.uniform(0, 3, 300).astype(np.float32)
    weights = rng.integers(1, max_weight + 1, 300)
    required_weights = rng.integers(1, weights.sum() + 1, 900)
    required_weights[:500] = required_weights[0]
    order = np.argsort(-(leads + shifts), axis=1)
    ranks = (weights[order].cumsum(axis=1) >= required_weights[:, None]).argmax(axis=1)
    indices, values = find_tipping_points(leads, weights, required_weights, shifts=shifts)
    np.testing.assert_array_equal(indices, order[np.arange(900), ranks])
    np.testing.assert_array_equal(values, (leads + shifts)[np.arange(900), indices])
