"""The marginal statistics of each margin, in closed form or from draws."""

import numpy as np
import polars as pl
import scipy

from tossup.stats.arrays import Float32Array, FloatArray
from tossup.stats.student_t import MAX_MARGIN

# The quantile levels of the central 90% interval.
LOWER_LEVEL = 0.05
UPPER_LEVEL = 0.95


def compute_marginals(mean: FloatArray, variance: FloatArray, df: float) -> pl.DataFrame:
    """Compute the exact statistics of Student-t margins.

    Args:
        mean: The means, shape (n_variables,).
        variance: The variances, shape (n_variables,).
        df: The degrees of freedom, above 2.

    Returns:
        One row for each variable: 'p_dem', the probability of a positive margin; the mean
        'margin' and the quantiles 'margin_p05' and 'margin_p95', clipped to ±MAX_MARGIN; and
        'margin_sd'.
    """
    scale = np.sqrt(variance * (df - 2) / df)
    half_width = scipy.special.stdtrit(df, UPPER_LEVEL) * scale
    with np.errstate(divide="ignore"):  # An unopposed race has zero variance.
        win_probability = scipy.special.stdtr(df, mean / scale)
    return pl.DataFrame(
        {
            "p_dem": win_probability,
            "margin": mean.clip(-MAX_MARGIN, MAX_MARGIN),
            "margin_p05": (mean - half_width).clip(-MAX_MARGIN, MAX_MARGIN),
            "margin_p95": (mean + half_width).clip(-MAX_MARGIN, MAX_MARGIN),
            "margin_sd": np.sqrt(variance),
        }
    )


def compute_empirical_marginals(margins: Float32Array) -> pl.DataFrame:
    """Estimate the statistics of `compute_marginals` from draws.

    Args:
        margins: The draws, shape (n_draws, n_variables).

    Returns:
        One row for each variable, with the columns of `compute_marginals`.
    """
    draw_count = len(margins)
    lower_rank, upper_rank = (
        round(level * (draw_count - 1)) for level in (LOWER_LEVEL, UPPER_LEVEL)
    )
    rows = []
    for column in margins.T:
        values = np.partition(column, lower_rank)
        lower = float(values[lower_rank])
        values.partition(upper_rank)
        p_dem = 1 - np.count_nonzero(values <= 0) / draw_count
        precise_values = values.astype(float)
        mean = precise_values.mean()
        precise_values -= mean
        sd = np.sqrt(precise_values @ precise_values / draw_count)
        rows.append((p_dem, mean, lower, float(values[upper_rank]), sd))
    columns = ("p_dem", "margin", "margin_p05", "margin_p95", "margin_sd")
    return pl.DataFrame(rows, dict.fromkeys(columns, pl.Float64), orient="row")
