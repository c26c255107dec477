"""The exact Kalman filter and smoother of a linear Gaussian model with random effects.

Every state has a prior mean of zero. The persistent states come first and have a joint prior
covariance; some of them follow a random walk. The other states are independent random effects.
An effect is held in the state vector only from its first observation to its last, which changes
no result and keeps the state vector small.
"""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from tossup.stats.arrays import FloatArray, IntArray

BATCH_SIZE = 64  # large enough for fast matrix products, and too small for the cubic term to show


@dataclass(frozen=True)
class StateSpaceModel:
    """The prior of the states.

    Attributes:
        initial_covariance: Of the persistent states at time 0, shape (n_persistent, n_persistent).
        random_walk_indices: The persistent states that follow a random walk.
        process_noise_covariance: The covariance that those gain per unit of time.
        effect_variance: Of the random effects, which follow the persistent states in the
            numbering, shape (n_effects,).
        target_count: The number of leading states to report on. They must be constant in time.
    """

    initial_covariance: FloatArray
    random_walk_indices: slice
    process_noise_covariance: FloatArray
    effect_variance: FloatArray
    target_count: int


@dataclass(frozen=True)
class Observations:
    """Observations in order of time, each a weighted sum of states plus independent noise.

    Attributes:
        time: Shape (n_obs,).
        state_indices: Shape (n_obs, n_terms). A row has no effect twice, and at most one
            random-walk state.
        loadings: The weights of those states, shape (n_obs, n_terms).
        value: Shape (n_obs,).
        variance: That of the noise, shape (n_obs,).
    """

    time: FloatArray
    state_indices: IntArray
    loadings: FloatArray
    value: FloatArray
    variance: FloatArray


@dataclass(frozen=True)
class FilterStep:
    """The update by one batch of observations.

    Attributes:
        batch: The observations.
        cholesky_factor: The lower factor of their innovation covariance, shape (n_batch, n_batch).
        gain: The change in the state mean per standardized innovation, shape (n_states, n_batch).
        activated_indices: The state indices that received a new effect just before the update.
        activated_effects: Those effects, in the model's numbering.
        states: The state indices that the batch loads on, shape (n_loaded,).
        loadings: The weight of each in each observation, shape (n_loaded, n_batch).
    """

    batch: slice
    cholesky_factor: FloatArray
    gain: FloatArray
    activated_indices: IntArray
    activated_effects: IntArray
    states: IntArray
    loadings: FloatArray


@dataclass(frozen=True)
class FilterResults:
    """Each observation, given the observations before it.

    Attributes:
        gain: The change in each target's mean per standardized innovation, shape
            (n_obs, n_targets).
        standardized_innovation: The prediction error over its standard deviation, shape (n_obs,).
        innovation_sd: That standard deviation, shape (n_obs,).
        reindexed_observations: The observations, with indices into the compact state vector.
        steps: The updates, in order.
    """

    gain: FloatArray
    standardized_innovation: FloatArray
    innovation_sd: FloatArray
    reindexed_observations: Observations
    steps: list[FilterStep]

    @property
    def log_likelihood_terms(self) -> FloatArray:
        """The prediction error decomposition of the log likelihood, shape (n_obs,)."""
        squared_error = self.standardized_innovation**2
        return -np.log(self.innovation_sd) - (squared_error + math.log(2 * math.pi)) / 2

    def smooth(self) -> tuple[FloatArray, FloatArray]:
        """Run the backward smoothing pass.

        It solves with the transpose of the Cholesky factor of the observations' covariance K,
        which the forward pass holds in pieces.

        Returns:
            `weights`, shape (n_obs, n_targets): the derivative of each target's posterior mean by
            each observation. `dual_coefficients`, shape (n_obs,): K⁻¹ times the values, whose
            product with a state's prior covariance with the observations is its posterior mean.
        """
        solution = self.solve_transposed(np.column_stack([self.gain, self.standardized_innovation]))
        return solution[:, :-1], solution[:, -1]

    def compute_dual_coefficients(self) -> FloatArray:
        """Run the backward pass for the dual coefficients alone.

        Returns:
            K⁻¹ times the values, shape (n_obs,).
        """
        return self.solve_transposed(self.standardized_innovation[:, None].copy())[:, 0]

    def whiten(self, values: FloatArray) -> FloatArray:
        """Compute the standardized innovations that other values of the observations would have.

        Args:
            values: Shape (n_obs, n_columns).

        Returns:
            The inverse Cholesky factor of K times `values`, shape (n_obs, n_columns).
        """
        whitened = np.array(values, dtype=float)
        mean = np.zeros((len(self.steps[0].gain) if self.steps else 0, values.shape[1]), order="F")
        width = 1  # A column stays zero until its first nonzero value, and is skipped.
        for step in self.steps if values.shape[1] else ():
            width = np.flatnonzero(whitened[step.batch].any(axis=0)).max(initial=width - 1) + 1
            mean[step.activated_indices] = 0
            block = whitened[step.batch, :width]
            innovation = block - step.loadings.T @ mean[step.states, :width]
            block[:] = blas.dtrsm(1.0, step.cholesky_factor, innovation, lower=True)
            blas.dgemm(1.0, step.gain, block, 1.0, mean[:, :width], overwrite_c=True)
        return whitened

    def solve_transposed(self, solution: FloatArray) -> FloatArray:
        """Solve in place with the transposed Cholesky factor of K.

        Args:
            solution: The right-hand sides, shape (n_obs, n_columns). It is overwritten.

        Returns:
            `solution`. For the output of `whiten`, that is K⁻¹ times the values.
        """
        adjoint = np.zeros((len(self.steps[0].gain) if self.steps else 0, solution.shape[1]))
        for step in reversed(self.steps):
            remainder = solution[step.batch] - step.gain.T @ adjoint
            solution[step.batch] = blas.dtrsm(
                1.0, step.cholesky_factor, remainder.T, side=1, lower=True
            ).T
            adjoint[step.states] += step.loadings @ solution[step.batch]
            adjoint[step.activated_indices] = 0
        return solution


def run_kalman_filter(
    model: StateSpaceModel,
    observations: Observations,
) -> FilterResults:
    """Run the forward pass, a batch of observations at a time.

    Args:
        model: The prior of the states.
        observations: The observations.

    Returns:
        The innovations and gains.

    Raises:
        numpy.linalg.LinAlgError: If an innovation covariance is not positive definite.
    """
    count, persistent_count = len(observations.value), len(model.initial_covariance)
    observations, activations = _assign_state_indices(model, observations)
    state_count = max(persistent_count, int(observations.state_indices.max(initial=0)) + 1)
    target_gain = np.empty((count, model.target_count))
    standardized_innovation, innovation_sd, steps = np.empty(count), np.empty(count), []
    mean, current_time = np.zeros(state_count), 0.0
    # Only the lower triangle is held, which halves the cost of each update.
    covariance = np.zeros((state_count, state_count))
    covariance[:persistent_count, :persistent_count] = np.tril(model.initial_covariance)
    walk, process_noise = model.random_walk_indices, model.process_noise_covariance
    lower_process_noise = np.tril(process_noise)
    is_walk = (observations.state_indices >= walk.start) & (observations.state_indices < walk.stop)

    for start in range(0, count, BATCH_SIZE):
        batch = slice(start, start + BATCH_SIZE)
        activated, effects = np.array(activations[start // BATCH_SIZE], np.int64).reshape(-1, 2).T
        mean[activated] = covariance[activated] = covariance[:, activated] = 0
        covariance[activated, activated] = model.effect_variance[effects - persistent_count]

        indices, loadings = observations.state_indices[batch], observations.loadings[batch]
        time = observations.time[batch]
        states = np.flatnonzero(np.bincount(indices.ravel()))
        row_starts = np.arange(len(indices) + 1) * indices.shape[1]
        sparse_loadings = sparse.csr_array(
            (loadings.ravel(), np.searchsorted(states, indices.ravel()), row_starts),
            (len(indices), len(states)),
        )
        loading_matrix = sparse_loadings.toarray().T
        state_rows = covariance[states]
        state_rows += covariance.take(states, axis=1).T
        state_rows[np.arange(len(states)), states] /= 2
        cross_covariance = np.asarray(sparse_loadings @ state_rows)
        # A batch spans several times. An observation shares the process noise up to its own time
        # with the state at the end of the batch, and with every later observation.
        row, term = np.nonzero(is_walk[batch])
        elapsed = loadings[row, term] * (time[row] - current_time)
        noise_rows = process_noise[indices[row, term] - walk.start]
        cross_covariance[row, walk] += elapsed[:, None] * noise_rows
        covariance[walk, walk] += (time[-1] - current_time) * lower_process_noise
        current_time = time[-1]

        # Only the lower triangle is valid.
        innovation_covariance = loading_matrix.T @ cross_covariance[:, states].T
        innovation_covariance.flat[:: len(indices) + 1] += observations.variance[batch]
        innovation = observations.value[batch] - mean[states] @ loading_matrix
        factor, status = lapack.dpotrf(innovation_covariance, lower=True)
        if status:
            raise np.linalg.LinAlgError(
                f"The innovation covariance from observation {start} is not positive definite."
            )
        standardized = blas.dtrsv(factor, innovation, lower=True)

        # BLAS is column-major, so it gets transposed views and works in place.
        gain = blas.dtrsm(
            1.0, factor, cross_covariance.T, side=1, lower=True, trans_a=1, overwrite_b=True
        )
        blas.dsyrk(-1.0, gain, 1.0, covariance.T, overwrite_c=True)
        mean += gain @ standardized
        target_gain[batch] = gain[: model.target_count].T
        standardized_innovation[batch], innovation_sd[batch] = standardized, factor.diagonal()
        steps.append(FilterStep(batch, factor, gain, activated, effects, states, loading_matrix))
    return FilterResults(target_gain, standardized_innovation, innovation_sd, observations, steps)


def _assign_state_indices(
    model: StateSpaceModel, observations: Observations
) -> tuple[Observations, dict[int, list[tuple[int, int]]]]:
    """Give each effect a state index, reusing those of effects with no later observation.

    An effect that is observed once is added to that observation's noise instead.

    Returns:
        The reindexed observations, and for each batch the (state index, effect) pairs to activate.
    """
    indices, persistent_count = observations.state_indices, len(model.initial_covariance)
    effect_variance = np.concatenate([np.zeros(persistent_count), model.effect_variance])
    total_count = len(effect_variance)
    use_counts = np.bincount(indices.ravel(), minlength=total_count)
    is_single_use = (use_counts[indices] == 1) & (indices >= persistent_count)
    single_use_variance = is_single_use * observations.loadings**2 * effect_variance[indices]

    batch = np.repeat(np.arange(len(indices)) // BATCH_SIZE, indices.shape[1])
    first_batch, last_batch = np.full(total_count, len(batch)), np.zeros(total_count, np.int64)
    np.minimum.at(first_batch, indices.ravel(), batch)
    np.maximum.at(last_batch, indices.ravel(), batch)
    new_index = np.where(np.arange(total_count) < persistent_count, np.arange(total_count), 0)
    activations: dict[int, list[tuple[int, int]]] = defaultdict(list)
    occupied: list[tuple[int, int]] = []  # a heap of (last batch, state index)
    repeated = persistent_count + np.flatnonzero(use_counts[persistent_count:] > 1)
    for effect in repeated[np.argsort(first_batch[repeated], kind="stable")].tolist():
        can_reuse = occupied and occupied[0][0] < first_batch[effect]
        state = heapq.heappop(occupied)[1] if can_reuse else persistent_count + len(occupied)
        heapq.heappush(occupied, (int(last_batch[effect]), state))
        activations[int(first_batch[effect])].append((state, effect))
        new_index[effect] = state
    reindexed = replace(
        observations,
        state_indices=new_index[indices],
        loadings=np.where(is_single_use, 0.0, observations.loadings),
        variance=observations.variance + single_use_variance.sum(axis=1),
    )
    return reindexed, activations
