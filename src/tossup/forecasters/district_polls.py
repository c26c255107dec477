"""The inputs of any method that imputes the margins of unpolled House districts."""

from dataclasses import replace

import numpy as np
import polars as pl

from tossup.elections.race_keys import NATION
from tossup.forecasters.inputs import ForecastInputs
from tossup.model import parameters as p
from tossup.model.poll_arrays import DEFAULT_SAMPLE_SIZE, PollArrays
from tossup.model.posterior import compute_posterior
from tossup.stats.arrays import FloatArray, IntArray

GENERIC_BALLOT_ID = f"house-{NATION}"
NEIGHBOUR_COUNT = 10
POLL_DECAY_DAYS = 60  # the age at which a poll's weight has fallen by a factor of e


def compute_fundamentals(inputs: ForecastInputs) -> FloatArray:
    """Run the default model on the generic ballot alone, without district polls or ratings.

    Args:
        inputs: The inputs of a House election.

    Returns:
        The posterior mean margins, shape (n_districts,).
    """
    generic_ballot = inputs.polls.filter(race=GENERIC_BALLOT_ID)
    posterior = compute_posterior(
        replace(inputs.model, use_ratings=False),
        PollArrays.from_frame(generic_ballot, inputs.design.election),
        inputs.as_of,
    )
    return posterior.distribution.mean


def compute_poll_averages(inputs: ForecastInputs) -> pl.DataFrame:
    """Average each district's polls, net of the fitted sponsor and population biases.

    A poll's weight is proportional to the square root of its sample size and decays exponentially
    with its age. It is 1 for a new poll of the default sample size.

    Args:
        inputs: The inputs of a House election.

    Returns:
        One row for each district, with the columns `race`, `polls` (a count), `average` (null if
        unpolled) and `evidence` (the sum of the weights).
    """
    values = inputs.model.offices[0].values
    sponsor_bias = pl.col("partisan").replace_strict(
        {"DEM": values[p.SPONSOR_BIAS], "REP": -values[p.SPONSOR_BIAS]}, default=0.0
    )
    population_bias = pl.col("population").replace_strict(
        {"rv": values[p.REGISTERED_VOTER_BIAS], "a": values[p.ADULT_BIAS]}, default=0.0
    )
    relative_size = pl.col("sample_size").fill_null(DEFAULT_SAMPLE_SIZE) / DEFAULT_SAMPLE_SIZE
    age_days = (inputs.as_of - pl.col("end_date")).dt.total_days()
    weighted_polls = inputs.polls.select(
        "race",
        margin=pl.col("margin") - (sponsor_bias + population_bias),
        weight=pl.col("new_share") * relative_size.sqrt() * (-age_days / POLL_DECAY_DAYS).exp(),
    )
    weight = pl.col("weight")
    averages = weighted_polls.group_by("race").agg(
        polls=pl.len(), average=weight.dot("margin") / weight.sum(), evidence=weight.sum()
    )
    return (
        pl.DataFrame({"race": [race.id for race in inputs.design.election.races]})
        .join(averages, on="race", how="left", maintain_order="left")
        .with_columns(pl.col("polls", "evidence").fill_null(0))
    )


def find_neighbours(
    inputs: ForecastInputs, candidate_indices: IntArray
) -> tuple[IntArray, FloatArray]:
    """Find the candidate districts that are most similar to each district.

    Similarity is the fitted prior covariance of two districts through demographics and lean,
    region and state, divided by the neighbour's variance.

    Args:
        inputs: The inputs of a House election.
        candidate_indices: The districts that can be neighbours, shape (n_candidates,).

    Returns:
        The neighbours' indices, most similar first, and their similarities, from 0 to 1. Both have
        shape (n_districts, min(n_candidates, NEIGHBOUR_COUNT)). With few candidates a district
        can be among its own neighbours, and then has a similarity of 0.
    """
    components = inputs.model.result_covariance.compute_spatial_components()
    covariance = sum(components, np.zeros(1))
    similarity = covariance / covariance.diagonal()
    np.fill_diagonal(similarity, 0)
    order = np.argsort(-similarity[:, candidate_indices], axis=1, kind="stable")
    neighbour_indices = candidate_indices[order[:, :NEIGHBOUR_COUNT]]
    return neighbour_indices, np.take_along_axis(similarity, neighbour_indices, axis=1)
