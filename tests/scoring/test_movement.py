"""The excess movement test of daily forecasts."""

import numpy as np
import pytest
from scipy import special

from tossup.scoring.movement import run_movement_test


def simulate_daily_probabilities(seed, *, day_count=100):
    """Simulate true win probabilities for correlated random walks that end after 5 more days."""
    rng = np.random.default_rng(seed)
    steps = (rng.normal(size=(day_count, 1)) + rng.normal(size=(day_count, 40))) / np.sqrt(2)
    leads = rng.normal(0, 6, 40) + steps.cumsum(axis=0)
    days_remaining = day_count + 4 - np.arange(day_count)
    return special.ndtr(leads / np.sqrt(days_remaining)[:, None])


def test_martingale_movement_equals_uncertainty_reduction():
    results = [run_movement_test(simulate_daily_probabilities(seed)) for seed in range(400)]
    excess_movement = [result.moved - result.resolved for result in results]
    assert np.mean(excess_movement) == pytest.approx(0, abs=0.01)
    assert np.mean([result.verdict != "within chance" for result in results]) < 0.08


def test_verdict_identifies_trending_and_oscillating_forecasts():
    trending = np.linspace([0.5, 0.45], [0.95, 0.1], 60)
    oscillating = np.tile([[0.2, 0.9], [0.8, 0.3]], (30, 1))
    assert run_movement_test(trending).verdict == "too little"
    assert run_movement_test(oscillating).verdict == "too much"
