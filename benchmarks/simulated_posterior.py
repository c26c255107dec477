"""The posterior of a simulated series given the simulation's own model and parameters.

No estimator has a lower expected squared error, so its RMSE is the floor of the benchmark's.
"""

import numpy as np
import polars as pl
from scipy import linalg, special
from simulated_polls import DRIFT, FIRST_DAY, HOUSE_SD, POINTS_TO_LOG

_LEVEL_SD = 10.0  # diffuse, since no estimator is told the initial shares
_NEWTON_STEP_COUNT = 4


def compute_posterior_means(
    polls: pl.DataFrame,
    days: np.ndarray,
    *,
    day_count: int,
    pollster_count: int,
    shift: float = 0.0,
    is_centred: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Compute the Laplace approximation of the posterior with a dense solver.

    It is given the drift, the house effects' distribution, and the day and size of any shift.

    Args:
        polls: The output of `simulate_polls`.
        days: The days to estimate.
        day_count, pollster_count, shift, is_centred: As passed to `simulate_polls`.

    Returns:
        The percentages given all the polls that end by the last of `days`, and given those that
        end by each day. Both have the shape (n_days, n_answers).
    """
    polls = polls.filter(pl.col("end_date") <= (FIRST_DAY + days[-1]).item())
    poll_days = (polls["end_date"].to_numpy() - FIRST_DAY).astype(int) - 1
    shares, pollster = polls[:, 4:].to_numpy() / 100, polls["pollster"].to_numpy()
    answer_count = shares.shape[1]
    # The states are the log ratios of the answers to the undecided.
    ratio_covariance = POINTS_TO_LOG**2 * (np.eye(answer_count) + 1)

    def compute_walk_covariance(other_days: np.ndarray) -> np.ndarray:
        walk = DRIFT**2 * np.minimum.outer(poll_days, other_days)
        return np.kron(walk + (_LEVEL_SD / POINTS_TO_LOG) ** 2, ratio_covariance)

    def compute_shift(other_days: np.ndarray) -> np.ndarray:
        return np.outer(other_days >= day_count // 2, np.eye(answer_count)[0]) * 4 * shift / 100

    def to_fractions(log_ratios: np.ndarray) -> np.ndarray:
        return special.softmax(np.pad(log_ratios, ((0, 0), (0, 1))), axis=1)[:, :-1]

    house = HOUSE_SD**2 * ((pollster[:, None] == pollster) - is_centred / pollster_count)
    prior = compute_walk_covariance(poll_days) + np.kron(house, ratio_covariance)
    offsets = compute_shift(poll_days)
    mode = np.tile(np.log(shares.mean(axis=0) / (1 - shares.mean(axis=0).sum())), (len(polls), 1))
    for _ in range(_NEWTON_STEP_COUNT):
        fitted = to_fractions(mode)
        inverse_jacobian = np.linalg.inv(
            fitted[:, :, None] * (np.eye(answer_count) - fitted[:, None])
        )
        values = mode - offsets + np.einsum("ijk,ik->ij", inverse_jacobian, shares - fitted)
        noise = inverse_jacobian / polls["sample_size"].to_numpy()[:, None, None]
        factor = linalg.cholesky(prior + linalg.block_diag(*noise), lower=True)
        dual = linalg.cho_solve((factor, True), values.ravel())
        mode = offsets + (prior @ dual).reshape(shares.shape)

    innovations = linalg.solve_triangular(factor, values.ravel(), lower=True)
    gains = linalg.solve_triangular(factor, compute_walk_covariance(days), lower=True)
    updates = (innovations[:, None] * gains).reshape(*shares.shape, len(days), answer_count)
    is_known = (poll_days[:, None] < days)[:, None, :, None]
    smoothed, known = (
        100 * to_fractions(compute_shift(days) + terms.sum(axis=(0, 1)))
        for terms in (updates, updates * is_known)
    )
    return smoothed, known
