"""Ordinary least squares, vectorized over resamples of one data set."""

from dataclasses import dataclass

import numpy as np

from tossup.stats.arrays import FloatArray

_MIN_VARIANCE = 1e-9  # A variable with less variance in a resample is treated as constant.


@dataclass(frozen=True)
class LeastSquaresFits:
    """One linear regression for each resample.

    Attributes:
        intercept: Shape (n_resamples,).
        slopes: Shape (n_resamples, n_features).
        row_count: The number of observations, with repeats, shape (n_resamples,).
        residual_sd: The residual standard deviation, shape (n_resamples,). It is zero if there
            are no residual degrees of freedom.
        adjusted_r2: The adjusted R², shape (n_resamples,). It is NaN if there are no residual
            degrees of freedom.
    """

    intercept: FloatArray
    slopes: FloatArray
    row_count: FloatArray
    residual_sd: FloatArray
    adjusted_r2: FloatArray

    def predict(self, x: FloatArray) -> FloatArray:
        """Evaluate each regression at a point.

        Args:
            x: One point for all resamples, shape (n_features,), or one for each, shape
                (n_resamples, n_features).

        Returns:
            The predictions, shape (n_resamples,).
        """
        predictions: FloatArray = self.intercept + (self.slopes * x).sum(axis=-1)
        return predictions


def fit_least_squares(
    x: FloatArray, y: FloatArray, frequency_weights: FloatArray | None = None
) -> LeastSquaresFits:
    """Regress `y` on `x` and an intercept, in each resample.

    A rank-deficient resample gets the minimum-norm slopes. In particular, a resample in which `x`
    is constant has zero slopes and predicts its mean.

    Args:
        x: The features, shape (n_obs, n_features).
        y: The response, shape (n_obs,).
        frequency_weights: The number of times that each resample contains each observation, shape
            (n_resamples, n_obs). The default is one resample with every observation once.

    Returns:
        The fitted regressions.
    """
    if frequency_weights is None:
        frequency_weights = np.ones((1, len(y)))
    row_count = frequency_weights.sum(axis=1)
    normalized_weights = frequency_weights / row_count.clip(1)[:, None]
    x_mean, y_mean = normalized_weights @ x, normalized_weights @ y
    x_centered, y_centered = x - x_mean[:, None], y - y_mean[:, None]

    # Solve the normal equations with the pseudoinverse of the feature covariance.
    x_weighted = x_centered.transpose(0, 2, 1) * normalized_weights[:, None]
    eigenvalues, eigenvectors = np.linalg.eigh(x_weighted @ x_centered)
    projections = np.einsum("bkj,bkn,bn->bj", eigenvectors, x_weighted, y_centered, optimize=True)
    is_identified = eigenvalues > _MIN_VARIANCE
    rotated_slopes = np.where(is_identified, projections / eigenvalues.clip(_MIN_VARIANCE), 0)
    slopes = np.einsum("bkj,bj->bk", eigenvectors, rotated_slopes)

    residuals = y_centered - np.einsum("bnk,bk->bn", x_centered, slopes)
    residual_sum_of_squares = (frequency_weights * residuals**2).sum(axis=1)
    residual_df = row_count - 1 - is_identified.sum(axis=1)
    residual_variance = np.where(
        residual_df > 0, residual_sum_of_squares / residual_df.clip(1), np.nan
    )
    total_variance = (frequency_weights * y_centered**2).sum(axis=1) / (row_count - 1).clip(1)
    return LeastSquaresFits(
        intercept=y_mean - (slopes * x_mean).sum(axis=1),
        slopes=slopes,
        row_count=row_count,
        residual_sd=np.sqrt(np.nan_to_num(residual_variance)),
        adjusted_r2=1 - residual_variance / total_variance.clip(_MIN_VARIANCE),
    )
