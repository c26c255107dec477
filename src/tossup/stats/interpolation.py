"""Linear interpolation on a uniform grid, which needs no search and so is faster than np.interp."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from tossup.stats.arrays import FloatArray

_Float = TypeVar("_Float", np.float32, np.float64)


@dataclass(frozen=True)
class UniformTable:
    """A function's values at evenly spaced points from -`limit` to `limit`.

    Attributes:
        limit: The last point.
        heights: The values, shape (n_points,).
    """

    limit: float
    heights: FloatArray

    @classmethod
    def from_function(
        cls, function: Callable[[FloatArray], FloatArray], *, limit: float, point_count: int
    ) -> "UniformTable":
        """Evaluate a vectorized `function` at `point_count` points from -`limit` to `limit`."""
        return cls(limit, function(np.linspace(-limit, limit, point_count)))

    def interpolate(self, values: NDArray[_Float]) -> NDArray[_Float]:
        """Approximate the function at finite `values`, in their precision and shape.

        Beyond the limits the result is constant.
        """
        slopes = np.diff(self.heights, append=self.heights[-1])
        positions = values.clip(-self.limit, self.limit)
        positions += self.limit
        positions *= (len(self.heights) - 1) / (2 * self.limit)
        starts = np.floor(positions)
        indices = starts.astype(np.intp)
        positions -= starts
        positions *= slopes.astype(values.dtype).take(indices, mode="clip")
        positions += self.heights.astype(values.dtype).take(indices, mode="clip")
        return positions
