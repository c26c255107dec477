"""The prior of the national vote, as it stood on each day of a campaign."""

from dataclasses import dataclass, replace

import numpy as np

from tossup.stats.arrays import FloatArray, IntArray

# Fatter tails than the polling error has, so that a large conflict is settled for the polls.
NATIONAL_PRIOR_DF = 5


@dataclass(frozen=True)
class NationalPrior:
    """A Student-t prior for the presidential vote or, in a midterm, for the House vote.

    Attributes:
        mean: Its centre, by days left before the election. The last value holds for earlier days.
        scale: Its scale, likewise.
    """

    mean: FloatArray
    scale: FloatArray

    def get_mean(self, days_left: IntArray) -> FloatArray:
        """Get the centre on some days.

        Args:
            days_left: Shape (n_days,).

        Returns:
            Shape (n_days,).
        """
        return self.mean.take(days_left, mode="clip")

    def get_scale(self, days_left: IntArray) -> FloatArray:
        """Get the scale on some days.

        Args:
            days_left: Shape (n_days,).

        Returns:
            Shape (n_days,).
        """
        return self.scale.take(days_left, mode="clip")

    def shift_to(self, national_margin: float) -> "NationalPrior":
        """Centre the prior on a user's margin, keeping its width.

        Args:
            national_margin: The new centre on every day, in points.

        Returns:
            The shifted prior.
        """
        return replace(self, mean=np.array([national_margin]))
