"""Gaussian regression on blocks of observations that are independent given shared parameters.

Block b observes y_b = H_b θ + e_b, with θ ~ N(0, P) and e_b ~ N(0, D_b). The covariance of all
observations, K = H P Hᵀ + blockdiag(D_b), is never formed, and P may be singular.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from tossup.stats.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Block:
    """One block of observations.

    Attributes:
        columns: The distinct indices of the shared parameters that it depends on, shape (q,).
        design: H_b, restricted to `columns`, shape (n, q).
        covariance: D_b, which must be positive definite, shape (n, n).
        values: y_b, shape (n,).
    """

    columns: IntArray
    design: FloatArray
    covariance: FloatArray
    values: FloatArray


@dataclass(frozen=True)
class BlockSolution:
    """The posterior terms of one block.

    Attributes:
        alpha: The block's rows of K⁻¹ y, shape (n,).
        local_precision: D_b⁻¹, shape (n, n).
        weighted_design: D_b⁻¹ H_b, shape (n, q).
        shared_mean: The posterior mean of the block's shared parameters, shape (q,).
        shared_covariance: Their posterior covariance, shape (q, q).
    """

    alpha: FloatArray
    local_precision: FloatArray
    weighted_design: FloatArray
    shared_mean: FloatArray
    shared_covariance: FloatArray

    def compute_precision(self) -> FloatArray:
        """Compute the block's diagonal block of K⁻¹, shape (n, n)."""
        weighted = self.weighted_design
        return self.local_precision - weighted @ self.shared_covariance @ weighted.T

    def predict_mean(self, design: FloatArray, cross_covariance: FloatArray) -> FloatArray:
        """Compute the posterior mean of targets G θ + u, where u is local to the block.

        Args:
            design: G, shape (m, q).
            cross_covariance: The prior covariance of u with e_b, shape (m, n).

        Returns:
            The mean, shape (m,).
        """
        return design @ self.shared_mean + cross_covariance @ self.alpha

    def predict_covariance(
        self, design: FloatArray, cross_covariance: FloatArray, covariance: FloatArray
    ) -> FloatArray:
        """Compute the posterior covariance of the targets of `predict_mean`.

        Args:
            design: G, shape (m, q).
            cross_covariance: The prior covariance of u with e_b, shape (m, n).
            covariance: The prior covariance of u, shape (m, m).

        Returns:
            The covariance, shape (m, m).
        """
        loadings = design - cross_covariance @ self.weighted_design
        explained = cross_covariance @ self.local_precision @ cross_covariance.T
        return covariance - explained + loadings @ self.shared_covariance @ loadings.T


@dataclass(frozen=True)
class Solution:
    """The posterior given all blocks.

    Any variable with prior covariance C with θ, and no other link to the observations, has its
    mean shifted by C `alpha` and its covariance reduced by C `precision` Cᵀ.

    Attributes:
        alpha: Hᵀ K⁻¹ y, shape (p,).
        precision: Hᵀ K⁻¹ H, shape (p, p).
        blocks: The solution of each block.
        log_likelihood: The log density of all observations.
    """

    alpha: FloatArray
    precision: FloatArray
    blocks: list[BlockSolution]
    log_likelihood: float


def solve_blocks(blocks: Sequence[Block], prior_covariance: FloatArray) -> Solution:
    """Condition on all blocks, by the Woodbury identity.

    Args:
        blocks: The blocks. A block may have no observations, and is then only predicted.
        prior_covariance: P, shape (p, p).

    Returns:
        The posterior.
    """
    information = np.zeros(prior_covariance.shape)
    score = np.zeros(len(prior_covariance))
    deviance = 0.0
    local_terms = []
    for block in blocks:
        local_precision, log_determinant = _invert_covariance(block.covariance)
        weighted_design = local_precision @ block.design
        flat_indices = np.add.outer(block.columns * len(score), block.columns).ravel()
        information.ravel()[flat_indices] += (block.design.T @ weighted_design).ravel()
        score[block.columns] += block.values @ weighted_design
        deviance += float(block.values @ local_precision @ block.values) + log_determinant
        deviance += len(block.values) * np.log(2 * np.pi)
        local_terms.append((local_precision, weighted_design))

    factor = linalg.lu_factor(np.eye(len(score)) + information @ prior_covariance)
    alpha, precision = linalg.lu_solve(factor, score), linalg.lu_solve(factor, information)
    mean = prior_covariance @ alpha
    covariance = linalg.lu_solve(factor, prior_covariance, trans=1)
    deviance += np.log(np.abs(np.diag(factor[0]))).sum() - score @ mean
    solutions = [
        BlockSolution(
            alpha=local_precision @ block.values - weighted_design @ mean[block.columns],
            local_precision=local_precision,
            weighted_design=weighted_design,
            shared_mean=mean[block.columns],
            shared_covariance=select_submatrix(covariance, block.columns),
        )
        for block, (local_precision, weighted_design) in zip(blocks, local_terms, strict=True)
    ]
    return Solution(alpha, (precision + precision.T) / 2, solutions, -float(deviance) / 2)


def select_submatrix(matrix: FloatArray, indices: IntArray) -> FloatArray:
    """Copy the rows and columns `indices` of `matrix`, several times faster than with `np.ix_`."""
    return matrix.take(indices, axis=0).take(indices, axis=1)


def _invert_covariance(covariance: FloatArray) -> tuple[FloatArray, float]:
    """Return the inverse and the log determinant of a positive definite matrix."""
    if not len(covariance):
        return covariance, 0.0
    # The transpose has LAPACK's memory order, and equals the matrix.
    cholesky_factor = linalg.cholesky(covariance.T, lower=True, check_finite=False)
    log_determinant = 2 * float(np.log(np.diag(cholesky_factor)).sum())
    inverse_factor, _ = linalg.lapack.dtrtri(cholesky_factor, lower=1, overwrite_c=1)
    return inverse_factor.T @ inverse_factor, log_determinant
