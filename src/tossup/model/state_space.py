"""The model in state-space form."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from tossup.elections.control import SIDE_SIGNS
from tossup.elections.offices import OFFICE_RULES
from tossup.model import parameters as p
from tossup.model.design import DesignData
from tossup.model.observations import (
    EFFECT_CLASSES,
    ObservationTable,
    StateLayout,
    count_effects,
    merge_observations,
    observe_polls,
    observe_ratings,
    select_ratings,
)
from tossup.model.poll_arrays import PollArrays
from tossup.model.prior import Model
from tossup.stats.arrays import FloatArray, IntArray
from tossup.stats.kalman import Observations, StateSpaceModel
from tossup.stats.student_t import MAX_MARGIN

# The national vote is a mean of races, so the polled states' covariance can be singular.
_RELATIVE_RIDGE = 1e-13


@dataclass(frozen=True)
class Targets:
    """The free variables of a forecast: its latent races, and any House vote that they lack.

    Attributes:
        basis: The targets as combinations of latent races, shape (n_targets, n_latent).
        variable_indices: The election's variables that the forecast reports, shape (n_reported,):
            its races, the national votes, and any presidential races that break a Senate tie.
        aggregation: Those variables as combinations of targets, shape (n_reported, n_targets).
        offset: The fixed margin of each unopposed race, and otherwise 0, shape (n_reported,).
    """

    basis: FloatArray
    variable_indices: IntArray
    aggregation: FloatArray
    offset: FloatArray

    @classmethod
    def from_design(cls, design: DesignData) -> "Targets":
        """Find the targets of an election's forecast.

        Args:
            design: The election's design data.

        Returns:
            The targets.
        """
        election, weights = design.election, design.aggregation
        national_votes = [
            vote
            for vote in election.variables[len(election.races) :]
            if election.office in (None, vote.office)
        ]
        tie_breakers = [
            race
            for race in election.races
            if election.office and race.office == OFFICE_RULES[election.office].tie_break_office
        ]
        offices = {race.office for race in (*election.forecast_races, *tie_breakers)}
        reported = [
            *election.forecast_races,
            *(national_votes or election.variables[-1:]),
            *tie_breakers,
        ]
        indices = np.array([design.variable_indices[variable.id] for variable in reported])
        is_target = np.array([race.office in offices for race in design.latent_races])
        basis, aggregation = np.eye(len(is_target))[is_target], weights[indices][:, is_target]
        if not national_votes:
            basis = np.vstack([basis, weights[-1]])
            aggregation = np.column_stack([aggregation, indices == len(weights) - 1])
        signs = [SIDE_SIGNS.get(election.unopposed.get(v.id, ""), 0) for v in reported]
        offset = MAX_MARGIN * np.array(signs)
        return cls(basis, indices, aggregation * (offset == 0)[:, None], offset)


def compute_late_break(model: Model, polls: PollArrays, days: Sequence[date]) -> FloatArray:
    """Compute the loadings of the undecided voters' late break.

    No poll observes the break, so it stays outside the filter, which would otherwise infer it
    from the differences between pollsters who push the undecided and those who do not.

    Args:
        model: The model.
        polls: The polls.
        days: The forecast dates.

    Returns:
        The effect of a break of one standard deviation, shape (n_days, n_latent).
    """
    design, latent_races = model.design, set(model.design.latent_races)
    days_left = np.array([(design.election.day - day).days for day in days])
    is_latent = np.array([variable in latent_races for variable in design.election.variables])
    loadings = []
    for index, office in enumerate(model.offices):
        values, is_in_office = office.values, design.office_indices == index
        undecided = polls.compute_undecided(
            days_left, variable_mask=is_in_office, default=values[p.MEAN_UNDECIDED]
        )
        break_sd = values[p.ERROR_NATIONAL_SD] * np.sqrt(values[p.LATE_BREAK_FRACTION])
        loadings.append(break_sd / values[p.MEAN_UNDECIDED] * undecided[:, is_latent[is_in_office]])
    return np.hstack(loadings)


def build_state_space(
    model: Model, polls: PollArrays, *, results: FloatArray | None = None
) -> tuple[StateSpaceModel, StateLayout, ObservationTable]:
    """Build the state-space model, either to forecast the results or given them.

    Args:
        model: The model.
        polls: The polls.
        results: The actual margins, shape (n_latent,). By default they are unknown.

    Returns:
        The state-space model, its layout, and its observations in date order.
    """
    observed = np.unique(np.concatenate([polls.variable_index, select_ratings(model)[0]]))
    layout, rows = StateLayout(observed), model.design.sparse_aggregation[observed]
    latent_covariance = model.error_covariance.to_matrix()
    if results is None:
        latent_covariance = latent_covariance + model.result_covariance.to_matrix()
    covariance = np.zeros((layout.effect_start, layout.effect_start))
    polled = slice(layout.gap_start)
    covariance[polled, polled] = project_covariance(latent_covariance, rows)
    drift = project_covariance(model.drift_covariance.to_matrix(), rows)
    state_space = StateSpaceModel(
        initial_covariance=covariance,
        random_walk_indices=slice(layout.gap_start, layout.effect_start),
        process_noise_covariance=drift,
        effect_variance=np.ones(len(EFFECT_CLASSES) + sum(count_effects(polls)) + len(observed)),
        target_count=layout.gap_start,
    )
    return state_space, layout, build_observations(model, polls, layout, drift.diagonal(), results)


def regress_on_polled_states(
    model: Model, state_space: StateSpaceModel, layout: StateLayout, basis: Any
) -> FloatArray:
    """Regress some combinations of the results on the first block of the state vector.

    Observations depend on the results only through that block, so the filter need not hold them.

    Args:
        model: The model.
        state_space: Its state-space form, with the results unknown.
        layout: The state vector's layout.
        basis: The combinations, as a SciPy CSR array of shape (n_targets, n_latent).

    Returns:
        The coefficients, shape (n_observed, n_targets).
    """
    rows = model.design.sparse_aggregation[layout.observed_variables]
    cross_covariance = (rows @ model.result_covariance.to_matrix()) @ basis.T
    covariance = state_space.initial_covariance[: layout.gap_start, : layout.gap_start]
    ridge = np.diag(_RELATIVE_RIDGE * covariance.diagonal())
    return np.linalg.solve(covariance + ridge, cross_covariance)


def build_observations(
    model: Model,
    polls: PollArrays,
    layout: StateLayout,
    drift_variance: FloatArray,
    results: FloatArray | None = None,
) -> ObservationTable:
    """Build the table of polls and ratings.

    Args:
        model: The model.
        polls: The polls.
        layout: The state vector's layout.
        drift_variance: The daily drift variance of each observed variable, shape (n_observed,).
        results: The actual margins, shape (n_latent,). By default the prior mean is used.

    Returns:
        The observations in date order.
    """
    polling_bias = model.concatenate(lambda office: office.polling_bias)
    margins = model.mean if results is None else results
    expected = model.design.sparse_aggregation @ (margins + polling_bias)
    table = observe_polls(model, polls, layout, expected, drift_variance)
    if model.design.ratings is None:
        return table
    first_effect = layout.effect_start + len(EFFECT_CLASSES) + sum(count_effects(polls))
    return merge_observations([observe_ratings(model, layout, expected, first_effect), table])


def project_covariance(covariance: FloatArray, rows: Any) -> FloatArray:
    """Convert a covariance of the latent races to one of some combinations of them.

    Args:
        covariance: Shape (n_latent, n_latent).
        rows: The combinations, as a SciPy CSR array of shape (n, n_latent).

    Returns:
        Shape (n, n).
    """
    projected: FloatArray = rows @ (rows @ covariance).T
    return projected


def to_filter_observations(table: ObservationTable) -> Observations:
    """Put observations on the filter's clock.

    The gap between opinion and the result is a Brownian bridge that ends at zero on election day.
    So the gap divided by the days left is a random walk in the time 1 / days left. A poll of
    election day has no gap, and its time is immaterial.

    Args:
        table: The observations.

    Returns:
        The same, for `run_kalman_filter`.
    """
    time = 1 / np.maximum(table.days_left, 1)
    return Observations(time, table.state_indices, table.loadings, table.residual, table.variance)
