"""Robust updates of a Gaussian posterior: Huber observation noise, and a Student-t prior."""

import numpy as np
from scipy import special
from scipy.linalg import lapack

from tossup.stats.arrays import FloatArray

_MAX_ITERATIONS = 200
# The log of the prior's precision multiplier, on a grid that covers any conflict of interest.
_LOG_PRECISION_GRID = np.linspace(-12, 4, 161)


def solve_lasso(
    gram: FloatArray, correlation: FloatArray, penalty: FloatArray, initial: FloatArray
) -> FloatArray:
    """Minimize x'Gx / 2 - b'x + sum(penalty * |x|) exactly, by an active-set method.

    With x as additive outliers of some observations, this is Huber's M-estimate (She and Owen,
    2011): each observation's dual coefficient, b - Gx, is bounded by its penalty.

    Args:
        gram: G, positive definite, shape (n, n).
        correlation: b, shape (n,).
        penalty: Positive, shape (n,).
        initial: Where the search starts, shape (n,).

    Returns:
        The minimizer, shape (n,).
    """
    x = initial.copy()
    signs = np.sign(x)
    for _ in range(_MAX_ITERATIONS + 2 * len(x)):
        active = np.flatnonzero(signs)
        if len(active):
            target = correlation[active] - penalty[active] * signs[active]
            solution = lapack.dposv(gram[active[:, None], active], target)[1]
            has_crossed = solution * signs[active] < 0
            if has_crossed.any():  # Go as far as the first coefficient that reaches zero.
                current = x[active]
                fractions = current[has_crossed] / (current - solution)[has_crossed]
                x[active] = current + fractions.min() * (solution - current)
                leaving = active[has_crossed][fractions.argmin()]
                x[leaving] = signs[leaving] = 0
                continue
            x[active] = solution
        dual = correlation - x[active] @ gram[active]
        is_entering = (np.abs(dual) > penalty * (1 + 1e-12)) & (signs == 0)
        if not is_entering.any():
            break
        signs[is_entering] = np.sign(dual[is_entering])
    return x


def update_student_t_prior(
    precision: FloatArray, information: FloatArray, scale: FloatArray, df: float
) -> tuple[FloatArray, FloatArray]:
    """Combine a zero-mean Student-t prior with the likelihood exp(h x - precision x² / 2).

    The prior is a scale mixture of normals. A likelihood far from zero favours the wide
    components, so the prior gives way in a conflict.

    Args:
        precision: The likelihood's precision, shape (n,). Zero where there are no data.
        information: h, the precision times the likelihood's mean, shape (n,).
        scale: The prior's scale, shape (n,).
        df: The prior's degrees of freedom, above 2.

    Returns:
        `gain`, shape (n,), such that the posterior mean is `gain * information`; and the
        posterior variance, shape (n,).
    """
    multiplier = np.exp(_LOG_PRECISION_GRID)
    prior_precision = multiplier / scale[:, None] ** 2
    variance = 1 / (precision[:, None] + prior_precision)
    log_prior = df / 2 * (_LOG_PRECISION_GRID - multiplier)
    log_evidence = (np.log(prior_precision * variance) + information[:, None] ** 2 * variance) / 2
    weights = special.softmax(log_prior + log_evidence, axis=1)
    gain = (weights * variance).sum(axis=1)
    spread = (weights * (variance - gain[:, None]) ** 2).sum(axis=1)
    return gain, gain + information**2 * spread
