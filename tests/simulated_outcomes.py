"""Synthetic win probabilities and outcomes, generated independently of tossup's copulas."""

import numpy as np
from scipy import special


def sample_win_probabilities(race_count):
    """Sample probabilities of shape (race_count,), most of which are near 0 or 1."""
    return special.ndtr(np.random.default_rng(race_count).normal(0.1, 2.2, race_count))


def simulate_outcomes(p_dem, correlation, election_count, *, seed=1):
    """Simulate win indicators, shape (election_count, n_races), with equicorrelated errors."""
    rng = np.random.default_rng(seed)
    common_errors = np.sqrt(correlation) * rng.normal(size=(election_count, 1))
    race_errors = np.sqrt(1 - correlation) * rng.normal(size=(election_count, len(p_dem)))
    return special.ndtri(p_dem) + (common_errors + race_errors) > 0
