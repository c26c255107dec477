"""Conditioning a multivariate Student-t on bounds and exact margins. See docs/method.md."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from tossup.errors import TossupError
from tossup.stats.arrays import Float32Array, FloatArray, IntArray
from tossup.stats.student_t import MAX_MARGIN, StudentT
from tossup.stats.truncated_t import sample_orthant

# The points by which a statewide or national margin may differ from the weighted mean of its
# components' margins. The weights are only the last election's turnout.
AGGREGATE_TOLERANCE = 2.0
_MIN_IMPORTANCE_SAMPLES = 10_000
_MAX_IMPORTANCE_SAMPLES = 100_000
_VARIANCE_TOLERANCE = 1e-8  # squared points; a smaller variance is rounding error
_MIN_FEASIBLE_LEAD = 1e-6  # points; a smaller lead is within the linear solver's tolerance
_MIN_SAMPLED_LEAD = 1e-4  # points; keeps rounding error from flipping a conditioned sign
_CONTRADICTION_MESSAGE = (
    "The conditions contradict each other: a statewide or national margin is the weighted mean of "
    "its components. Correct or remove one condition."
)


class ImpossibleEventError(TossupError):
    """Conditions contradict each other, so their probability is exactly zero."""


@dataclass(frozen=True)
class ConditionalDraws:
    """A sample from a conditional distribution.

    Attributes:
        margins: The draws, shape (n_draws, n_variables).
        effective_sample_size: The equivalent number of independent draws.
        distribution: The conditional distribution if it is a Student-t, and otherwise None.
        probability: The estimated probability of the conditions, given any exact margins.
        relative_error: The Monte Carlo standard error of `probability`, as a fraction of it.
    """

    margins: Float32Array
    effective_sample_size: float
    distribution: StudentT | None
    probability: float = 1.0
    relative_error: float = 0.0


@dataclass(frozen=True)
class Resampling:
    """An equally weighted selection from an importance sample.

    Attributes:
        indices: The selected samples, with repeats, shape (n_draws,).
        effective_sample_size, probability, relative_error: As in `ConditionalDraws`.
    """

    indices: IntArray
    effective_sample_size: float
    probability: float
    relative_error: float

    def build_draws(self, margins: Float32Array) -> ConditionalDraws:
        """Attach the `margins` of the selected samples, shape (n_draws, n_variables)."""
        return ConditionalDraws(
            margins, self.effective_sample_size, None, self.probability, self.relative_error
        )


def resample_weighted(
    log_weight: FloatArray, draw_count: int, rng: np.random.Generator
) -> Resampling:
    """Resample an importance sample systematically.

    Args:
        log_weight: The log weights, shape (n_samples,). The mean weight estimates a probability.
        draw_count: The number of draws to select.
        rng: The random generator.

    Returns:
        The selection, shuffled so that any subset of it is also a sample.
    """
    weights = np.exp(log_weight - log_weight.max())
    probability = float(np.exp(log_weight.max()) * weights.mean())
    relative_error = float(weights.std() / weights.mean() / np.sqrt(len(weights)))
    weights /= weights.sum()
    levels = (np.arange(draw_count) + rng.random()) / draw_count
    indices = rng.permutation(np.searchsorted(weights.cumsum()[:-1], levels))
    # Resampling duplicates the heavily weighted samples, which can lower the effective size.
    size_after_resampling = draw_count**2 / float((np.bincount(indices) ** 2).sum())
    effective_size = min(size_after_resampling, 1 / float(weights @ weights))
    return Resampling(indices, effective_size, min(probability, 1.0), relative_error)


def sample_conditional(
    distribution: StudentT,
    signs: Mapping[int, int],
    margins: Mapping[int, float],
    draw_count: int,
    seed: int,
    *,
    thresholds: Mapping[int, float] | None = None,
) -> ConditionalDraws:
    """Sample a Student-t given the signs of some variables and the exact values of others.

    Args:
        distribution: The unconditional distribution.
        signs: The sign, 1 or -1, by variable index.
        margins: The exact margin, by variable index.
        draw_count: The number of draws.
        seed: The seed of the random number generator.
        thresholds: By variable index, the margin that its sign is relative to. The default is 0.

    Returns:
        The draws, with their effective sample size.

    Raises:
        ImpossibleEventError: If a condition on an aggregate contradicts those on its components.
    """
    independent_margins = _select_independent_margins(distribution, margins)
    origin = np.zeros(len(distribution.aggregation))
    for index, threshold in (thresholds or {}).items():
        origin[index] = threshold
    _check_feasibility(distribution, signs, origin, independent_margins)
    conditional = condition_on_margins(distribution, independent_margins)
    for index in margins.keys() - independent_margins.keys():
        if abs(conditional.variable_mean[index] - margins[index]) > AGGREGATE_TOLERANCE:
            raise ImpossibleEventError(_CONTRADICTION_MESSAGE)
    conditional = _set_constant_variables(conditional, margins)

    variance = conditional.variable_variance
    truncated = [index for index in signs if variance[index] > _VARIANCE_TOLERANCE]
    if not truncated:
        return ConditionalDraws(conditional.sample(draw_count, seed), draw_count, conditional)
    truncated_signs = np.array([signs[index] for index in truncated])
    return _sample_truncated(
        conditional, np.array(truncated), truncated_signs, origin, draw_count, seed
    )


def condition_on_margins(distribution: StudentT, margins: Mapping[int, float]) -> StudentT:
    """Condition a multivariate Student-t on exact `margins`, in closed form.

    With k margins at squared Mahalanobis distance d from their mean, the result has df + k
    degrees of freedom, and its scale is the Gaussian conditional covariance times
    (df + d) / (df + k).

    Args:
        distribution: The unconditional distribution.
        margins: The exact margin, by variable index. The variables must be linearly independent.

    Returns:
        The distribution of the same variables. Its latent space is an orthonormal basis of the
        directions that remain free.
    """
    if not margins:
        return distribution
    indices, condition_count = list(margins), len(margins)
    cholesky_factor = np.linalg.cholesky(distribution.scale)
    loadings = distribution.aggregation @ cholesky_factor
    basis, triangular_factor = np.linalg.qr(loadings[indices].T, mode="complete")
    residual = np.array(list(margins.values())) - distribution.variable_mean[indices]
    whitened = linalg.solve_triangular(triangular_factor[:condition_count], residual, trans="T")

    loadings = loadings @ basis
    df = distribution.df + condition_count
    free_count = len(cholesky_factor) - condition_count
    variance = (distribution.df + whitened @ whitened) / (df - 2)
    mean = distribution.variable_mean + loadings[:, :condition_count] @ whitened
    return StudentT(
        np.zeros(free_count), variance * np.eye(free_count), df, loadings[:, condition_count:], mean
    )


def _is_aggregate(distribution: StudentT, index: int) -> bool:
    """Return whether the variable is a weighted mean of several latent races."""
    return bool(np.count_nonzero(distribution.aggregation[index]) > 1)


def _select_independent_margins(
    distribution: StudentT, margins: Mapping[int, float]
) -> dict[int, float]:
    """Drop each margin that the others determine, as Maine's two districts determine Maine's."""
    independent = {
        index: margin for index, margin in margins.items() if not _is_aggregate(distribution, index)
    }
    for index in sorted(margins.keys() - independent.keys()):
        rank = np.linalg.matrix_rank(distribution.aggregation[[*independent, index]])
        if rank > len(independent):
            independent[index] = margins[index]
    return independent


def _set_constant_variables(distribution: StudentT, margins: Mapping[int, float]) -> StudentT:
    """Make the variables of `margins` exactly those constants, with no rounding error."""
    indices = np.array(list(margins), dtype=int)
    aggregation = distribution.aggregation.copy()
    aggregation[indices] = 0
    offset = distribution.offset + np.zeros(len(aggregation))
    offset[indices] = list(margins.values())
    return StudentT(
        distribution.mean, distribution.covariance, distribution.df, aggregation, offset
    )


def _check_feasibility(
    distribution: StudentT,
    signs: Mapping[int, int],
    origin: FloatArray,
    margins: Mapping[int, float],
) -> None:
    """Raise unless some latent margins within ±MAX_MARGIN satisfy every condition.

    The linear program maximizes the smallest lead among the winners, which is its last unknown.
    """
    if not any(_is_aggregate(distribution, index) for index in (*signs, *margins)):
        return
    from scipy import optimize  # slow to import, and every forecast imports this module

    variable_count, latent_count = distribution.aggregation.shape
    coefficients = np.column_stack([distribution.aggregation, np.zeros(variable_count)])
    min_lead = np.eye(latent_count + 1)[-1]
    offset = distribution.offset + np.zeros(variable_count)
    solution = optimize.linprog(
        -min_lead,
        A_ub=min_lead - np.array(list(signs.values()))[:, None] * coefficients[list(signs)],
        b_ub=np.array(list(signs.values())) * (offset - origin)[list(signs)],
        A_eq=coefficients[list(margins)],
        b_eq=np.array(list(margins.values())) - offset[list(margins)],
        bounds=(-MAX_MARGIN, MAX_MARGIN),
    )
    if solution.fun is None or -solution.fun < _MIN_FEASIBLE_LEAD:
        raise ImpossibleEventError(_CONTRADICTION_MESSAGE)


def _sample_truncated(
    distribution: StudentT,
    indices: IntArray,
    signs: IntArray,
    origin: FloatArray,
    draw_count: int,
    seed: int,
) -> ConditionalDraws:
    """Importance-sample the variables `indices`, resample, and draw the others given those."""
    mean = distribution.variable_mean - origin
    scale = distribution.aggregation @ distribution.scale @ distribution.aggregation.T
    rng = np.random.default_rng(seed)
    sample = sample_orthant(
        signs * mean[indices],
        np.outer(signs, signs) * scale[np.ix_(indices, indices)],
        distribution.df,
        int(np.clip(draw_count, _MIN_IMPORTANCE_SAMPLES, _MAX_IMPORTANCE_SAMPLES)),
        rng,
    )
    resampling = resample_weighted(sample.log_weight, draw_count, rng)
    resampled = resampling.indices

    indices, signs = indices[sample.order], signs[sample.order]
    loadings = linalg.solve_triangular(sample.root, signs[:, None] * scale[indices], lower=True).T
    free_indices = np.setdiff1d(np.arange(len(mean)), indices)
    eigenvalues, eigenvectors = np.linalg.eigh(
        scale[np.ix_(free_indices, free_indices)]
        - loadings[free_indices] @ loadings[free_indices].T
    )
    is_positive = eigenvalues > _VARIANCE_TOLERANCE
    residual_loadings = eigenvectors[:, is_positive] * np.sqrt(eigenvalues[is_positive])

    truncated_normals = sample.normals.take(resampled, axis=1)
    margins = np.empty((len(mean), truncated_normals.shape[1]), dtype=np.float32)
    margins[free_indices] = loadings[free_indices].astype(np.float32) @ truncated_normals
    # The other variables' loadings are triangular, which halves the cost of their product.
    root = (signs[:, None] * sample.root).astype(np.float32)
    margins[indices] = linalg.blas.strmm(1, root.T, truncated_normals.T, side=1, overwrite_b=1).T
    normals = rng.standard_normal((residual_loadings.shape[1], draw_count), dtype=np.float32)
    margins[free_indices] += residual_loadings.astype(np.float32) @ normals
    margins *= (np.sqrt(distribution.df) / sample.radius[resampled]).astype(np.float32)
    margins += mean.astype(np.float32)[:, None]
    for index, sign in zip(indices, signs.tolist(), strict=True):
        margins[index] = sign * (sign * margins[index]).clip(_MIN_SAMPLED_LEAD) + float(
            origin[index]
        )
    margins[free_indices] += origin[free_indices, None].astype(np.float32)
    margins.clip(-MAX_MARGIN, MAX_MARGIN, out=margins)
    return resampling.build_draws(margins.T)
