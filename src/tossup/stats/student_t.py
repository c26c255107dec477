"""The multivariate Student-t distribution of the margins.

All races share one chi-squared mixing variable, so even uncorrelated races have tail dependence.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import scipy

from tossup.stats.arrays import Float32Array, FloatArray, IntArray

MAX_MARGIN = 100.0  # the margin of a unanimous vote, in points
GAUSSIAN_DF = 1e6  # degrees of freedom at which a Student-t equals a normal to printed precision
_BLOCK_SIZE = 64  # rows per thread task, and per random stream


@dataclass(frozen=True)
class StudentT:
    """A multivariate Student-t over latent races, with a linear map to the forecast variables.

    The forecast variables are `aggregation @ latent + offset`. For example, Maine's statewide
    margin is a weighted mean of its districts, and the national vote is one of all latent races.

    Attributes:
        mean: The mean of the latent races, shape (n_latent,).
        covariance: Their covariance (not the scale matrix), shape (n_latent, n_latent).
        df: The degrees of freedom, greater than 2.
        aggregation: Shape (n_variables, n_latent). The rows are the races in roster order, then
            the national votes, then any other forecast variables.
        offset: A scalar, or shape (n_variables,). It holds the margin of each race that only one
            side can win, whose row of `aggregation` is zero.
    """

    mean: FloatArray
    covariance: FloatArray
    df: float
    aggregation: FloatArray
    offset: FloatArray | float = 0.0

    @property
    def scale(self) -> FloatArray:
        """The scale matrix of the latent races, shape (n_latent, n_latent)."""
        return self.covariance * (self.df - 2) / self.df

    @property
    def variable_mean(self) -> FloatArray:
        """The mean of the forecast variables, shape (n_variables,)."""
        return self.aggregation @ self.mean + self.offset

    @property
    def variable_variance(self) -> FloatArray:
        """The marginal variance of the forecast variables, shape (n_variables,)."""
        variance: FloatArray = ((self.aggregation @ self.covariance) * self.aggregation).sum(axis=1)
        return variance

    def sample(self, draw_count: int, seed: int) -> Float32Array:
        """Sample the forecast variables, in antithetic pairs.

        The second half of the draws mirrors the first about the mean. That halves the cost, and a
        side's probability of winning has no more sampling error than with independent draws.

        Args:
            draw_count: The number of draws.
            seed: The random seed.

        Returns:
            Margins clipped to ±`MAX_MARGIN`, shape (draw_count, n_variables).
        """
        return self.transform_shocks(self.sample_shocks(draw_count, seed), draw_count)

    def sample_shocks(self, draw_count: int, seed: int) -> Float32Array:
        """Sample standardized Student-t vectors, which have identity covariance.

        Each vector is Z √((df - 2) / W), where Z is a standard normal vector and the scalar mixing
        variable W is chi-squared with `df` degrees of freedom.

        Args:
            draw_count: The number of draws.
            seed: The random seed.

        Returns:
            One shock for each antithetic pair, shape (n_latent, ceil(draw_count / 2)).
        """
        pair_count = (draw_count + 1) // 2
        rng = np.random.default_rng(seed)
        mixing_variable = rng.chisquare(self.df, pair_count)
        mixing_scale = np.sqrt((self.df - 2) / mixing_variable).astype(np.float32)
        shocks = np.empty((len(self.mean), pair_count), dtype=np.float32)
        block_rngs = [rng, *rng.spawn(len(shocks) // _BLOCK_SIZE)]

        def sample_block(rows: slice) -> None:
            block_rng = block_rngs[rows.start // _BLOCK_SIZE]
            block_rng.standard_normal(dtype=np.float32, out=shocks[rows])
            shocks[rows] *= mixing_scale

        _process_row_blocks(sample_block, len(shocks))
        return shocks

    def transform_shocks(self, shocks: Float32Array, draw_count: int) -> Float32Array:
        """Map standardized shocks to draws of the forecast variables.

        Args:
            shocks: The output of `sample_shocks`.
            draw_count: The number of draws that it was called with.

        Returns:
            Margins clipped to ±`MAX_MARGIN`, shape (draw_count, n_variables).
        """
        cholesky_factor = np.linalg.cholesky(self.covariance)
        # Most variables are one latent race, so the aggregation is sparse.
        loadings = np.asarray(
            scipy.sparse.csr_array(self.aggregation) @ cholesky_factor, np.float32
        )
        mean = self.variable_mean.astype(np.float32)[:, None]
        margins = np.empty((len(loadings), draw_count), dtype=np.float32)
        first_half, second_half = np.hsplit(margins, [shocks.shape[1]])

        def transform_block(rows: slice) -> None:
            # The loadings are nearly lower triangular, so skipping the trailing zero columns
            # halves the cost of the product.
            column_end = np.flatnonzero(loadings[rows].any(axis=0)).max(initial=0) + 1
            block = np.matmul(
                loadings[rows, :column_end], shocks[:column_end], out=first_half[rows]
            )
            np.subtract(mean[rows], block[:, : draw_count // 2], out=second_half[rows])
            block += mean[rows]
            margins[rows].clip(-MAX_MARGIN, MAX_MARGIN, out=margins[rows])

        _process_row_blocks(transform_block, len(margins))
        return margins.T

    def compute_log_density_terms(self, margins: FloatArray) -> FloatArray:
        """Decompose the joint log density of the latent races by the chain rule.

        Args:
            margins: The point at which to evaluate the density, shape (n_latent,).

        Returns:
            log p(x_k | x_1, ..., x_{k-1}) for each k, shape (n_latent,). The terms sum to the
            joint log density.
        """
        cholesky_factor = np.linalg.cholesky(self.covariance)
        whitened_residuals = np.linalg.solve(cholesky_factor, margins - self.mean)
        mahalanobis_squared = np.cumsum(whitened_residuals**2)
        log_determinant = 2 * np.cumsum(np.log(np.diag(cholesky_factor)))
        dimensions = np.arange(1, len(margins) + 1)
        cumulative_log_density = compute_log_density(
            mahalanobis_squared, log_determinant, dimensions, self.df
        )
        return np.diff(np.append(0.0, cumulative_log_density))

    def select_variables(self, variable_indices: IntArray) -> "StudentT":
        """Compute the marginal distribution of some forecast variables.

        Args:
            variable_indices: Row indices into `aggregation`, shape (n_selected,).

        Returns:
            A distribution whose latent races are those variables, with identity aggregation.
        """
        aggregation = self.aggregation[variable_indices]
        covariance = aggregation @ self.covariance @ aggregation.T
        mean = self.variable_mean[variable_indices]
        return StudentT(mean, covariance, self.df, np.eye(len(aggregation)))


def compute_log_density(
    mahalanobis_squared: FloatArray,
    log_determinant: FloatArray,
    dimension: IntArray | int,
    df: float,
) -> FloatArray:
    """Compute the log density of a multivariate Student-t parameterized by its covariance Σ.

    The density is Γ((df + d) / 2) / Γ(df / 2) · ((df - 2) π)^(-d / 2) · |Σ|^(-½) ·
    (1 + m / (df - 2))^(-(df + d) / 2). The array arguments are broadcast together.

    Args:
        mahalanobis_squared: m, the squared Mahalanobis distance from the mean under Σ.
        log_determinant: log |Σ|.
        dimension: d, the length of the vector.
        df: The degrees of freedom, greater than 2.

    Returns:
        The log density, with the broadcast shape.
    """
    log_density: FloatArray = (
        scipy.special.gammaln((df + dimension) / 2)
        - scipy.special.gammaln(df / 2)
        - dimension / 2 * np.log((df - 2) * np.pi)
        - log_determinant / 2
        - (df + dimension) / 2 * np.log1p(mahalanobis_squared / (df - 2))
    )
    return log_density


def _process_row_blocks(process_block: Callable[[slice], None], row_count: int) -> None:
    """Process blocks of rows on all cores.

    The block size is fixed, so the results do not depend on the number of cores.
    """
    block_starts = reversed(range(0, row_count, _BLOCK_SIZE))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(process_block, (slice(start, start + _BLOCK_SIZE) for start in block_starts)))
