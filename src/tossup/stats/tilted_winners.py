"""An importance-sampling proposal for totals of uncorrelated races, which tilts their winners.

A shift of the mean rewards a wide win as well as a narrow one, and over hundreds of uncorrelated
races its weights degenerate. This proposal is the target density times exp(tilt @ statistics),
where the statistics include the totals themselves, so draws of equal totals have equal weights.
The mixing variable is binned, which makes the normalizing constant a finite sum.
"""

import numpy as np
from scipy import special

from tossup.stats.arrays import Float32Array, FloatArray
from tossup.stats.cross_entropy import WeightedSample
from tossup.stats.student_t import MAX_MARGIN, StudentT

# The cumulative probabilities of the mixing variable at the edges of its bins.
_BIN_EDGES = np.concatenate([[0], special.expit(np.arange(-40, 6, 0.5)), [1]])
_RIDGE_PENALTY = 1e-4  # keeps the tilt finite if every elite draw has an extreme total
_FIT_TOLERANCE = 1e-6
_MIN_LOADING = 1e-9  # A smaller one is rounding error.


def is_uncorrelated(distribution: StudentT) -> bool:
    """Return whether the latent races are uncorrelated, and most variables are only one of them.

    After conditioning on a margin the first always holds, and the aggregation has the correlations.
    """
    covariance = distribution.covariance
    is_diagonal = np.count_nonzero(covariance) == np.count_nonzero(np.diag(covariance))
    term_counts = (abs(distribution.aggregation) > _MIN_LOADING).sum(axis=1)
    return bool(is_diagonal and (term_counts == 1).sum() > (term_counts > 1).sum())


class TiltedWinnerProposal:
    """A `Proposal` whose statistics are totals, margins and the mixing variable, in that order."""

    def __init__(
        self, distribution: StudentT, total_weights: FloatArray, margin_weights: FloatArray
    ) -> None:
        """Start from the target distribution.

        Args:
            distribution: The target, for which `is_uncorrelated` is true.
            total_weights: Each variable's weight in each total, shape (n_totals, n_variables).
            margin_weights: Each variable's weight in each margin that the rare set bounds, shape
                (n_margins, n_variables).
        """
        self._df = df = distribution.df
        self._mean = distribution.variable_mean
        loadings = distribution.aggregation * np.sqrt(np.diag(distribution.scale))
        is_term = abs(loadings) > _MIN_LOADING
        variables, latents = np.nonzero(is_term & (is_term.sum(axis=1, keepdims=True) == 1))
        signs, standardized_means = np.ones(is_term.shape[1]), np.zeros(is_term.shape[1])
        signs[latents] = np.sign(loadings[variables, latents])
        standardized_means[latents] = self._mean[variables] / abs(loadings[variables, latents])
        self._loadings = loadings * signs
        # A race that is a mean of several latent races shares its weight among them.
        self._total_weights = total_weights @ _normalize_rows(abs(loadings), order=1)
        self._directions = _normalize_rows(margin_weights @ self._loadings, order=2)
        bin_mixing = self._invert_mixing_cdf((_BIN_EDGES[:-1] + _BIN_EDGES[1:]) / 2)
        self._standardized_mixing = (bin_mixing - df) / np.sqrt(2 * df)
        # The normal variate above which each latent race is won, shape (n_bins, n_latent).
        self._thresholds = -np.outer(np.sqrt(bin_mixing / df), standardized_means)
        self._tilt = np.zeros(len(total_weights) + len(margin_weights) + 1)

    def sample(self, count: int, rng: np.random.Generator) -> WeightedSample:
        """Draw a sample. See `Proposal`."""
        log_normalizer, p_bin, p_win, _ = self._compute_moments(self._tilt)
        shift = self._tilt[len(self._total_weights) : -1] @ self._directions
        bins = rng.choice(len(p_bin), count, p=p_bin)
        mixing = self._invert_mixing_cdf(rng.uniform(_BIN_EDGES[bins], _BIN_EDGES[bins + 1]))
        is_won = rng.random((count, len(shift)), dtype=np.float32) < p_win[bins]
        bounds = (self._thresholds - shift)[bins]
        normals = rng.standard_normal(is_won.shape)
        # Redraw the variates on the wrong side of their bounds from the truncated normal.
        is_wrong = (normals > bounds) != is_won
        signs = np.where(is_won[is_wrong], -1, 1)
        log_tails = special.log_ndtr(signs * bounds[is_wrong])
        normals[is_wrong] = signs * special.ndtri_exp(log_tails - rng.exponential(size=len(signs)))
        normals += shift
        statistics = np.vstack(
            [
                self._total_weights @ is_won.T,
                self._directions @ normals.T,
                self._standardized_mixing[bins],
            ]
        )
        margins = self._loadings.astype(np.float32) @ normals.T.astype(np.float32)
        margins *= np.sqrt(self._df / mixing)
        margins += self._mean[:, None]
        margins.clip(-MAX_MARGIN, MAX_MARGIN, out=margins)
        return WeightedSample(margins.T, log_normalizer - self._tilt @ statistics, statistics)

    def fit(self, _margins: Float32Array, statistics: FloatArray, weights: FloatArray, /) -> None:
        """Match the expected statistics to the elite draws' mean. See `Proposal`."""
        from scipy import optimize  # Its import is slow, and only this needs it.

        target = statistics @ weights

        def compute_loss(tilt: FloatArray) -> tuple[float, FloatArray]:
            log_normalizer, _, _, expected = self._compute_moments(tilt)
            loss = log_normalizer - tilt @ target + _RIDGE_PENALTY / 2 * tilt @ tilt
            return float(loss), expected - target + _RIDGE_PENALTY * tilt

        self._tilt = optimize.minimize(
            compute_loss, self._tilt, jac=True, method="L-BFGS-B", tol=_FIT_TOLERANCE
        ).x

    def _invert_mixing_cdf(self, probabilities: FloatArray) -> FloatArray:
        return np.asarray(2 * special.gammaincinv(self._df / 2, probabilities), np.float64)

    def _compute_moments(
        self, tilt: FloatArray
    ) -> tuple[float, FloatArray, FloatArray, FloatArray]:
        """Integrate the proposal of a given `tilt`.

        Returns:
            The log of its normalizing constant; the probability of each bin, shape (n_bins,); that
            of winning each latent race, shape (n_bins, n_latent); and the expected statistics.
        """
        total_count = len(self._total_weights)
        win_tilt = tilt[:total_count] @ self._total_weights
        shift = tilt[total_count:-1] @ self._directions
        bounds = self._thresholds - shift
        log_win = special.log_ndtr(-bounds) + win_tilt
        log_race = np.logaddexp(log_win, special.log_ndtr(bounds))
        log_bin = np.log(np.diff(_BIN_EDGES)) + tilt[-1] * self._standardized_mixing
        log_bin += log_race.sum(axis=1) + shift @ shift / 2
        p_bin, p_win = special.softmax(log_bin), np.exp(log_win - log_race)
        log_density = -(bounds**2 + np.log(2 * np.pi)) / 2 - log_race
        mean_normals = shift + p_bin @ (np.exp(log_density + win_tilt) - np.exp(log_density))
        expected = np.concatenate(
            [
                self._total_weights @ (p_bin @ p_win),
                self._directions @ mean_normals,
                [p_bin @ self._standardized_mixing],
            ]
        )
        return float(special.logsumexp(log_bin)), p_bin, p_win, expected


def _normalize_rows(matrix: FloatArray, *, order: int) -> FloatArray:
    norms = np.linalg.norm(matrix, order, axis=1, keepdims=True)
    normalized: FloatArray = matrix / norms.clip(_MIN_LOADING)
    return normalized
