"""The stakes on simultaneous bets that maximize the expected log bankroll (Kelly, 1956).

Cash is one more asset, with a gross return of 1. The minimum of Σw - E log(w·r) over w ≥ 0
satisfies Σw = 1, so the problem has only bounds. It is solved by Newton's method on a working set
of assets, each step a non-negative least-squares problem, since few of many bets get a stake.
"""

import numpy as np
import scipy

from tossup.stats.arrays import BoolArray, FloatArray

_MAX_ITERATIONS = 100
_MAX_ENTERING_COUNT = 60  # assets added to the working set in one iteration
_GRADIENT_TOLERANCE = 1e-5
_RELATIVE_RIDGE = 1e-8  # keeps the Hessian positive definite if bets are linearly dependent
# A step keeps this fraction of each draw's wealth. Newton's method recovers slowly from near zero.
_MIN_WEALTH_RATIO = 0.1
_MAX_STEP_HALVINGS = 20


def compute_kelly_stakes(is_win: BoolArray, gross_returns: FloatArray) -> FloatArray:
    """Compute the full Kelly stakes, without borrowing.

    Args:
        is_win: Whether each bet wins in each simulated election, shape (n_bets, n_draws).
        gross_returns: What one dollar on each bet returns if it wins, shape (n_bets,).

    Returns:
        The stakes as fractions of the bankroll, shape (n_bets,). They sum to at most 1.
    """
    bet_count, draw_count = is_win.shape
    returns = np.ones((bet_count + 1, draw_count), dtype=np.float32)
    np.multiply(is_win, gross_returns.astype(np.float32)[:, None], out=returns[1:])
    weights, wealth = np.eye(1, bet_count + 1)[0], np.ones(draw_count)
    for _ in range(_MAX_ITERATIONS):
        # Single precision is enough to screen all the assets, but not to solve for the step.
        screening = 1 - returns @ (1 / wealth).astype(np.float32) / draw_count
        candidates = np.flatnonzero((weights == 0) & (screening < 0))
        entering = candidates[np.argsort(screening[candidates])[:_MAX_ENTERING_COUNT]]
        working_set = np.union1d(np.flatnonzero(weights), entering)
        relative_returns = returns[working_set] / wealth
        gradient = 1 - relative_returns.mean(axis=1)
        if max(-gradient.min(), weights[working_set] @ abs(gradient)) < _GRADIENT_TOLERANCE:
            break
        hessian = relative_returns @ relative_returns.T / draw_count
        step = _solve_newton_step(hessian, gradient, weights[working_set])

        growth = step @ relative_returns
        step_size = (1 - _MIN_WEALTH_RATIO) / max(-growth.min(), 1 - _MIN_WEALTH_RATIO)
        for _ in range(_MAX_STEP_HALVINGS):
            if np.log1p(step_size * growth).mean() > step_size * step.sum():
                break
            step_size /= 2
        else:
            break
        weights[working_set] += step_size * step
        wealth *= 1 + step_size * growth
    stakes: FloatArray = weights[1:] / weights.sum()
    return stakes


def _solve_newton_step(
    hessian: FloatArray, gradient: FloatArray, weights: FloatArray
) -> FloatArray:
    """Minimize the quadratic model of the loss over the steps that keep `weights` non-negative."""
    factor = scipy.linalg.cholesky(hessian + _RELATIVE_RIDGE * np.diag(hessian.diagonal()))
    target = factor @ weights - scipy.linalg.solve_triangular(factor, gradient, trans="T")
    step: FloatArray = scipy.optimize.nnls(factor, target)[0] - weights
    return step
