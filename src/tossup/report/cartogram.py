"""The layout of a tile cartogram of the House, for any apportionment.

Lengths are in tiles, and y increases downwards. A state is a rectangular block of tiles under its
label. The blocks start as points at the states' scaled centroids (their anchors), and grow in
steps. After each step their positions minimize a spring energy, subject to no overlap. One spring
ties each block to its anchor, and others tie it to its neighbours in their true directions.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
import scipy
from threadpoolctl import threadpool_limits

from tossup.stats.arrays import BoolArray, FloatArray

Point = tuple[float, float]

STATE_GAP = 0.6
LABEL_WIDTH, LABEL_HEIGHT = 1.5, 0.95
# The next three constants were tuned visually.
_GROWTH_STEPS = 10
# The longer side of the anchors' bounding box, over the side of a square of the blocks' total area.
_ANCHOR_SCALE = 1.45
_NEIGHBOR_STIFFNESS = 2.0  # relative to that of the spring to an anchor
# Approximate width over height, for the states whose shape is recognizable.
_ASPECT_RATIOS = {
    "CA": 0.5,
    "FL": 0.6,
    "IL": 0.6,
    "NJ": 0.7,
    "NC": 2,
    "PA": 2,
    "TN": 2.5,
    "VA": 1.5,
}


@dataclass(frozen=True)
class Cartogram:
    """The positions of a cartogram's tiles and labels.

    Attributes:
        tiles: The top left corner of each unit square, by state and district.
        labels: The top left corner of each state's label.
        width: The width of the bounding box.
        height: The height of the bounding box.
    """

    tiles: dict[tuple[str, int], Point]
    labels: dict[str, Point]
    width: float
    height: float


def build_cartogram(seat_counts: Mapping[str, int], centroids: Mapping[str, Point]) -> Cartogram:
    """Lay out one tile for each seat.

    Args:
        seat_counts: The number of seats of each state.
        centroids: Each state's position on a geographic map, in any unit.

    Returns:
        The layout. A state's districts are numbered from 1, in row-major order.
    """
    states = sorted(state for state in seat_counts if seat_counts[state] > 0)
    column_counts = {
        state: _count_columns(seat_counts[state], _ASPECT_RATIOS.get(state, 1)) for state in states
    }
    block_sizes = STATE_GAP + np.array(
        [
            (max(column_count, LABEL_WIDTH), ceil(seat_counts[state] / column_count) + LABEL_HEIGHT)
            for state, column_count in column_counts.items()
        ]
    )
    centers = _compute_block_centers(np.array([centroids[state] for state in states]), block_sizes)
    corners = centers - block_sizes / 2
    corners = (corners - corners.min(axis=0)).round(3)
    labels = {state: (x, y) for state, (x, y) in zip(states, corners.tolist(), strict=True)}
    tiles = {}
    for state, (x, y) in labels.items():
        for seat_index in range(seat_counts[state]):
            row, column = divmod(seat_index, column_counts[state])
            tiles[state, seat_index + 1] = (x + column, y + LABEL_HEIGHT + row)
    width, height = (corners + block_sizes - STATE_GAP).max(axis=0).tolist()
    return Cartogram(tiles, labels, width, height)


def _count_columns(seat_count: int, aspect_ratio: float) -> int:
    """Count the columns that hold the seats in the number of rows that `aspect_ratio` implies."""
    row_count = max(1, round(sqrt(seat_count / aspect_ratio)))
    return ceil(seat_count / row_count)


def _compute_block_centers(centroids: FloatArray, block_sizes: FloatArray) -> FloatArray:
    """Position the blocks. Both arguments and the result have shape (n_states, 2)."""
    extent = _ANCHOR_SCALE * sqrt(block_sizes.prod(axis=1).sum())
    anchors = centroids * extent / (np.ptp(centroids, axis=0).max() or 1)
    identity = np.eye(len(anchors))
    first, second = np.triu_indices(len(anchors), 1)
    difference_matrix = identity[second] - identity[first]  # shape (n_pairs, n_states)
    clearances = (block_sizes[first] + block_sizes[second]) / 2

    is_neighbor = _compute_gabriel_graph(anchors)[first, second]
    directions = difference_matrix[is_neighbor] @ anchors
    relative_distances = np.abs(directions) / clearances[is_neighbor]
    contact_offsets = directions / relative_distances.max(axis=1, keepdims=True)
    neighbor_weight = sqrt(_NEIGHBOR_STIFFNESS)
    spring_matrix = np.vstack([identity, neighbor_weight * difference_matrix[is_neighbor]])

    centers = anchors.copy()
    with threadpool_limits(1, "blas"):  # On matrices this small, more threads are slower.
        for size_fraction in np.arange(1, _GROWTH_STEPS + 1) / _GROWTH_STEPS:
            rest_offsets = np.vstack([anchors, neighbor_weight * size_fraction * contact_offsets])
            # Each pair keeps its order along the axis on which it is further apart. The orders
            # come from actual positions, so they have no cycle and the constraints are feasible.
            offsets = difference_matrix @ centers
            separating_axes = (np.abs(offsets) / clearances).argmax(axis=1)
            for axis in (0, 1):
                is_constrained = separating_axes == axis
                signs = np.copysign(1, offsets[is_constrained, axis, None])
                centers[:, axis] = _solve_constrained_least_squares(
                    spring_matrix,
                    rest_offsets[:, axis],
                    signs * difference_matrix[is_constrained],
                    size_fraction * clearances[is_constrained, axis],
                )
    return centers


def _compute_gabriel_graph(points: FloatArray) -> BoolArray:
    """Find the pairs of points that have no third point in the circle whose diameter they span.

    Returns:
        The adjacency matrix, shape (n_points, n_points).
    """
    squared_distances = ((points[:, None] - points) ** 2).sum(axis=2)
    return np.asarray(
        squared_distances <= (squared_distances[:, None] + squared_distances).min(axis=2)
    )


def _solve_constrained_least_squares(
    design: FloatArray, target: FloatArray, constraints: FloatArray, lower_bounds: FloatArray
) -> FloatArray:
    """Minimize `|design @ x - target|` subject to `constraints @ x >= lower_bounds`.

    This is Lawson and Hanson's method: whiten the problem to a least distance problem, whose dual
    is non-negative least squares.
    """
    q, r = np.linalg.qr(design)
    r_inverse = np.linalg.inv(r)
    unconstrained: FloatArray = r_inverse @ q.T @ target
    if not len(constraints):
        return unconstrained
    dual_design = np.vstack(
        [(constraints @ r_inverse).T, lower_bounds - constraints @ unconstrained]
    )
    dual_target = np.eye(len(dual_design))[-1]
    residual = dual_design @ scipy.optimize.nnls(dual_design, dual_target)[0] - dual_target
    solution: FloatArray = unconstrained - r_inverse @ residual[:-1] / residual[-1]
    return solution
