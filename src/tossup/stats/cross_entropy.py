"""Importance sampling of a rare set under a Student-t, by the cross-entropy method.

A draw is mean + loadings @ z * √(df / w), for standard normal z and chi-squared w. ShiftedProposal
shifts z and scales w. A proposal is refitted to the draws nearest to the set until that is common
(Rubinstein and Kroese, 2004). The shift keeps only given directions and significant coordinates,
since the estimation noise of hundreds of free coordinates would make the weights degenerate.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import linalg, special

from tossup.stats.arrays import BoolArray, Float32Array, FloatArray
from tossup.stats.student_t import MAX_MARGIN, StudentT

_PILOT_SAMPLE_COUNT = 3_000
# The best draws of each pilot sample, to which the next proposal is fitted. The number falls,
# since even the best proposal seldom hits a set that has many separate parts.
_ELITE_COUNTS = (*[300] * 4, *[150] * 4, *[75] * 4, *[40] * 8)
_REFINEMENT_COUNT = 3  # fits to the set itself, once it is common
_MIN_EFFECTIVE_ELITE_COUNT = 25  # after weighting
_SIGNIFICANT_Z_SCORE = 3.5


@dataclass(frozen=True)
class WeightedSample:
    """Draws from a proposal distribution.

    Attributes:
        margins: The forecast variables, shape (n_samples, n_variables).
        log_weight: The log of the target density over the proposal's, shape (n_samples,).
        statistics: What the proposal is fitted to, shape (n_statistics, n_samples).
    """

    margins: Float32Array
    log_weight: FloatArray
    statistics: FloatArray


class Proposal(Protocol):
    """A family of distributions to sample in place of the target."""

    def sample(self, count: int, rng: np.random.Generator) -> WeightedSample:
        """Sample `count` weighted draws from the current member."""

    def fit(self, margins: Float32Array, statistics: FloatArray, weights: FloatArray, /) -> None:
        """Move to the member nearest to some draws of a sample, whose `weights` sum to 1."""


class ShiftedProposal:
    """A `Proposal` that shifts z and scales w. Its statistics are z and then w."""

    def __init__(
        self, distribution: StudentT, compute_gradients: Callable[[Float32Array], FloatArray]
    ) -> None:
        """Start from the target distribution.

        Args:
            distribution: The target.
            compute_gradients: Maps the best draws' margins to the linear combinations of variables
                on which the scores depend there, shape (n_directions, n_variables).
        """
        self._df, self._mean = distribution.df, distribution.variable_mean.astype(np.float32)
        loadings = distribution.aggregation @ np.linalg.cholesky(distribution.scale)
        self._loadings = loadings.astype(np.float32)
        self._compute_gradients = compute_gradients
        self._shift, self._mixing_scale = np.zeros(loadings.shape[1], dtype=np.float32), 1.0

    def sample(self, count: int, rng: np.random.Generator) -> WeightedSample:
        """Draw a sample. See `Proposal`."""
        df, shift, mixing_scale = self._df, self._shift, self._mixing_scale
        normals = rng.standard_normal((len(shift), count), dtype=np.float32) + shift[:, None]
        mixing = mixing_scale * rng.chisquare(df, count)
        log_weight = df / 2 * np.log(mixing_scale) + mixing / 2 * (1 / mixing_scale - 1)
        log_weight += shift @ shift / 2 - shift @ normals
        margins = self._loadings @ normals
        margins *= np.sqrt(df / mixing).astype(np.float32)
        margins += self._mean[:, None]
        margins.clip(-MAX_MARGIN, MAX_MARGIN, out=margins)
        return WeightedSample(margins.T, log_weight, np.vstack([normals, mixing]))

    def fit(self, margins: Float32Array, statistics: FloatArray, weights: FloatArray, /) -> None:
        """Fit the shift and the scale. See `Proposal`."""
        directions = self._compute_gradients(margins) @ self._loadings
        self._shift = _estimate_shift(statistics[:-1], weights, directions)
        # A proposal with lighter tails than the target's could give weights of infinite variance.
        self._mixing_scale = min(1.0, float(statistics[-1] @ weights) / self._df)


def sample_rare_set(
    proposal: Proposal,
    compute_scores: Callable[[Float32Array], tuple[Float32Array, BoolArray]],
    sample_count: int,
    rng: np.random.Generator,
) -> WeightedSample:
    """Fit a proposal under which a rare set is common, and sample it.

    Args:
        proposal: The proposal, which is modified.
        compute_scores: Maps margins, shape (n, n_variables), to scores that increase towards the
            set and to indicators of the set, each of shape (n,).
        sample_count: The number of draws.
        rng: The random generator.

    Returns:
        The weighted draws, inside and outside the set.
    """
    common_count = 0
    for elite_count in _ELITE_COUNTS:
        pilot = proposal.sample(_PILOT_SAMPLE_COUNT, rng)
        scores, is_inside = compute_scores(pilot.margins)
        is_common = is_inside.sum() >= elite_count
        elite = np.flatnonzero(is_inside) if is_common else np.argsort(scores)[-elite_count:]
        weights = _temper_weights(pilot.log_weight[elite])
        proposal.fit(pilot.margins[elite], pilot.statistics[:, elite], weights)
        common_count += is_common
        if common_count == _REFINEMENT_COUNT:
            break
    return proposal.sample(sample_count, rng)


def _temper_weights(log_weight: FloatArray) -> FloatArray:
    """Normalize weights, raising them to a power below 1 if a few of them would dominate."""
    while True:
        weights: FloatArray = special.softmax(log_weight)
        if 1 / (weights @ weights) >= _MIN_EFFECTIVE_ELITE_COUNT:
            return weights
        log_weight = 0.8 * log_weight


def _estimate_shift(
    normals: FloatArray, weights: FloatArray, directions: FloatArray
) -> Float32Array:
    """Denoise the weighted mean of `normals`, shape (n_latent, n_elite)."""
    mean = normals @ weights
    basis = linalg.orth(directions.T)
    residual = mean - basis @ (basis.T @ mean)
    is_significant = abs(residual) > _SIGNIFICANT_Z_SCORE * np.sqrt(weights @ weights)
    basis = linalg.orth(np.vstack([directions, np.eye(len(mean))[is_significant]]).T)
    shift: Float32Array = (basis @ (basis.T @ mean)).astype(np.float32)
    return shift
