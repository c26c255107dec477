"""The state-space form against the dense Gaussian process."""

from datetime import date

import numpy as np
import pytest

from tossup.datasets.polls import load_built_in_polls
from tossup.elections.president import build_presidential_election
from tossup.model.design import build_design_data
from tossup.model.poll_arrays import PollArrays, assign_effect_ids
from tossup.model.posterior import compute_posterior
from tossup.model.prior import build_model
from tossup.polls.cleaning import clean_polls
from tossup.readers.polls import read_polls

from dense import solve_dense
from support import read_presidential_fit, simulate_polls

ELECTION = build_presidential_election(2016)
FIT = read_presidential_fit(2016)


def assert_filter_matches_dense_solver(files, as_of, national_prior=FIT.national_prior):
    polls, days_left = clean_polls(files, ELECTION, as_of).kept, (ELECTION.day - as_of).days
    design = build_design_data(ELECTION, baseline=FIT.baseline)
    model = build_model(design, {"president": FIT.values}, national_prior, days_left=days_left)
    arrays = PollArrays.from_frame(polls, ELECTION)
    posterior = compute_posterior(model, arrays, as_of, bound_influence=False)
    national = (
        (national_prior.mean[days_left], national_prior.scale[days_left]) if national_prior else ()
    )
    mean, covariance, log_likelihood = solve_dense(
        ELECTION, FIT.baseline, FIT.values, polls, *national
    )
    np.testing.assert_allclose(posterior.distribution.mean, mean, rtol=0, atol=1e-8)
    np.testing.assert_allclose(posterior.distribution.covariance, covariance, rtol=0, atol=1e-8)
    return posterior.filter_results.log_likelihood_terms.sum(), log_likelihood


@pytest.mark.parametrize(
    "as_of", [date(2016, 7, 30), date(2016, 7, 31), date(2016, 10, 1), ELECTION.day]
)
@pytest.mark.parametrize("seed", range(2))
def test_filter_matches_dense_solver(as_of, seed):
    assert_filter_matches_dense_solver(
        [read_polls(simulate_polls(400, seed=seed, pollster_count=40))], as_of
    )


def test_log_likelihood_matches_dense_solver_with_same_day_polls():
    files = [read_polls(simulate_polls(900, pollster_count=80, day_count=4))]
    actual, expected = assert_filter_matches_dense_solver(files, ELECTION.day, None)
    assert actual == pytest.approx(expected, rel=0, abs=1e-8)


def test_filter_matches_dense_solver_on_2016_polls():
    assert_filter_matches_dense_solver(load_built_in_polls(ELECTION), date(2016, 9, 20))


def test_assign_effect_ids_evicts_least_recently_used():
    assert assign_effect_ids(list("abacab"), 2).tolist() == [0, 1, 0, 2, 0, 3]
    assert assign_effect_ids(list("abacab"), 3).tolist() == [0, 1, 0, 2, 0, 1]
