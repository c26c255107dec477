"""The excess movement test of a daily forecast (Augenblick and Rabin, 2021)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tossup.scoring.calibration import SIGNIFICANCE_LEVEL
from tossup.stats.arrays import FloatArray

# The verdicts, as spelled in saved scores.
NOT_SIGNIFICANT = "within chance"
EXCESS_MOVEMENT = "too much"
INSUFFICIENT_MOVEMENT = "too little"


@dataclass(frozen=True)
class MovementTest:
    """The result of the excess movement test.

    If the win probabilities are a martingale, as under Bayesian updating, `moved` and `resolved`
    have the same expectation.

    Attributes:
        moved: The movement: the sum over days of the squared change in p, averaged over races.
        resolved: The uncertainty reduction: the decrease in p (1 - p) from the first day to the
            last, averaged over races.
        p_value: The two-sided p-value of their difference.
    """

    moved: float
    resolved: float
    p_value: float

    @property
    def verdict(self) -> str:
        """The conclusion of the test at `SIGNIFICANCE_LEVEL`."""
        if self.p_value > SIGNIFICANCE_LEVEL:
            return NOT_SIGNIFICANT
        return EXCESS_MOVEMENT if self.moved > self.resolved else INSUFFICIENT_MOVEMENT


def run_movement_test(daily_p_dem: FloatArray) -> MovementTest:
    """Test whether a forecast's movement equals its uncertainty reduction.

    A day's excess movement, the mean over races of Δp (1 - 2p), has mean zero conditional on the
    past, for any correlation between races. The sum over days, divided by the square root of the
    sum of squares, is therefore approximately standard normal.

    Args:
        daily_p_dem: Win probabilities p in date order, shape (n_days, n_races).

    Returns:
        The test result.
    """
    daily_changes = np.diff(daily_p_dem, axis=0)
    uncertainty = (daily_p_dem * (1 - daily_p_dem)).mean(axis=1)
    excess_movement = (daily_changes * (1 - 2 * daily_p_dem[:-1])).mean(axis=1)
    z_statistic = excess_movement.sum() / (np.linalg.norm(excess_movement) or 1)
    return MovementTest(
        moved=float((daily_changes**2).mean(axis=1).sum()),
        resolved=float(uncertainty[0] - uncertainty[-1]),
        p_value=float(2 * special.ndtr(-abs(z_statistic))),
    )
