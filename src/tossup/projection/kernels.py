"""The covariance of counties' swings and turnout ratios, and of the order of counting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from tossup.elections.counties import load_counties
from tossup.stats.arrays import FloatArray, IntArray

Variances = Mapping[str, float]
"""The variance of each component of a Gaussian process, by the component's name."""

# These lengths were chosen in advance, not fitted.
_DEMOGRAPHIC_LENGTH_SCALE = 3.0  # standard deviations of the features
_SPATIAL_LENGTH_SCALE = 25.0  # pixels of the map, about 120 km
_SHARE_LENGTH_SCALE = 0.3  # share of the vote counted
_MAX_FEATURE = 4.0  # standard deviations
_INDUCING_COUNTY_COUNT = 64
_NYSTROM_JITTER = 1e-6
_PRECINCT_VOTES = 1_000  # the size below which a count or a county is mostly sampling noise


@dataclass(frozen=True)
class CountyKernels:
    """The components of a Gaussian process over the counties of `load_counties`.

    Attributes:
        features: The basis of the components that all states share, shape (n_counties, n_features).
        feature_components: The component of each feature: "national", "linear" or "rbf".
        state_kernels: By state and component, the kernel among its counties, shape (n, n). The
            components are "state", "state_linear", "state_rbf", "spatial", "county" and "small".
    """

    features: FloatArray
    feature_components: tuple[str, ...]
    state_kernels: dict[str, dict[str, FloatArray]]

    def build_shared_covariance(
        self, variances: Sequence[Variances], correlation: float
    ) -> FloatArray:
        """Build the prior covariance of the features' coefficients, for several offices.

        Args:
            variances: Each office's variances.
            correlation: The correlation of one feature's coefficients in two offices.

        Returns:
            A square matrix of size n_offices * n_features, in order of office.
        """
        sd = np.sqrt([office[name] for office in variances for name in self.feature_components])
        office_correlation = build_correlation(np.arange(len(variances)), correlation)
        return np.asarray(
            np.outer(sd, sd) * np.kron(office_correlation, np.eye(self.features.shape[1]))
        )

    def build_state_covariance(
        self, state: str, variances: Sequence[Variances], correlation: float
    ) -> FloatArray:
        """Build the covariance of the components within a state, for several of its races.

        Args:
            state: The postal code.
            variances: Each race's variances.
            correlation: The correlation of one county's values in two races.

        Returns:
            A square matrix of size n_races * n_counties, in order of race.
        """
        kernels = self.state_kernels[state]
        county_count = len(kernels["state"])
        sd = np.sqrt([[race[name] for name in kernels] for race in variances])
        race_correlation = build_correlation(np.arange(len(variances)), correlation)
        weights = race_correlation[:, :, None] * sd[:, None] * sd
        covariance = np.tensordot(weights, np.array(list(kernels.values())), axes=1)
        return covariance.transpose(0, 2, 1, 3).reshape(len(variances) * county_count, -1)


@cache
def build_county_kernels(baseline_year: int) -> CountyKernels:
    """Build the kernels of the counties.

    Args:
        baseline_year: The year of the counties' baselines.

    Returns:
        The kernels. The national RBF kernel is a Nyström approximation.
    """
    counties = load_counties(baseline_year)
    votes = counties["baseline_votes"].to_numpy()
    inputs = np.column_stack(
        [
            counties["baseline_margin", "previous_swing", "college", "senior"].to_numpy(),
            np.sqrt(counties["black", "hispanic", "asian", "native"].to_numpy()),
            np.log(counties["baseline_votes", "income"].to_numpy()),
        ]
    )
    inputs = ((inputs - inputs.mean(axis=0)) / inputs.std(axis=0)).clip(-_MAX_FEATURE, _MAX_FEATURE)
    # Spacing the inducing counties by the square root of their votes favours the larger ones.
    cumulative_weight = np.sqrt(votes).cumsum()
    levels = np.linspace(0, cumulative_weight[-1], _INDUCING_COUNTY_COUNT)
    inducing = inputs[np.searchsorted(cumulative_weight, levels)]
    inducing_kernel = _compute_rbf(inducing, inducing, _DEMOGRAPHIC_LENGTH_SCALE)
    rbf_features = np.linalg.solve(
        np.linalg.cholesky(inducing_kernel + _NYSTROM_JITTER * np.eye(len(inducing))),
        _compute_rbf(inducing, inputs, _DEMOGRAPHIC_LENGTH_SCALE),
    ).T

    positions, states = counties["x", "y"].to_numpy(), counties["state"].to_numpy()
    state_kernels = {}
    for state in counties["state"].unique():
        rows = np.flatnonzero(states == state)
        centered = inputs[rows] - np.average(inputs[rows], axis=0, weights=votes[rows])
        state_kernels[state] = {
            "state": np.ones((len(rows), len(rows))),
            "state_linear": centered @ centered.T,
            "state_rbf": _compute_rbf(centered, centered, _DEMOGRAPHIC_LENGTH_SCALE),
            "spatial": _compute_rbf(positions[rows], positions[rows], _SPATIAL_LENGTH_SCALE),
            "county": np.eye(len(rows)),
            "small": np.diag(_PRECINCT_VOTES / votes[rows]),
        }
    return CountyKernels(
        np.column_stack([np.ones(len(inputs)), inputs, rbf_features]),
        ("national", *["linear"] * inputs.shape[1], *["rbf"] * len(inducing)),
        state_kernels,
    )


def build_count_order_kernels(
    shares: FloatArray, votes: FloatArray, similarity: FloatArray
) -> dict[str, FloatArray]:
    """Build the kernels of the gap between the counted and the remaining vote, within a state.

    Args:
        shares: The share of each unit's vote that is counted, shape (n,).
        votes: Its counted votes, shape (n,).
        similarity: The demographic kernel of the units, shape (n, n).

    Returns:
        Kernels of shape (n, n): "state" is constant, "stage" links units that have counted a
        similar share, "similar" links similar units, "unit" is independent, and "small" is for
        counts of a few precincts.
    """
    return {
        "state": np.ones((len(shares), len(shares))),
        "stage": compute_share_similarity(shares, shares),
        "similar": similarity,
        "unit": np.eye(len(shares)),
        "small": np.diag(_PRECINCT_VOTES / (_PRECINCT_VOTES + votes)),
    }


def compute_compression(margins: FloatArray) -> FloatArray:
    """Compute how far each of `margins` moves with its log odds, relative to a tied one."""
    return np.asarray(1 - (margins / 100).clip(-0.9, 0.9) ** 2)


def compute_share_similarity(first: FloatArray, second: FloatArray) -> FloatArray:
    """Compute the RBF kernel of two arrays of shares counted, shape (len(first), len(second))."""
    return np.exp((first[:, None] - second) ** 2 / (-2 * _SHARE_LENGTH_SCALE**2))


def build_correlation(groups: IntArray, correlation: float) -> FloatArray:
    """Build a matrix that is 1 within each of `groups` and `correlation` between them."""
    return np.where(np.equal.outer(groups, groups), 1.0, correlation)


def shift_margins(margins: FloatArray, weights: FloatArray, target: float) -> FloatArray:
    """Shift counties' margins uniformly in log odds, so that their weighted mean is `target`.

    Args:
        margins: The margins, shape (n,).
        weights: Weights that sum to 1, shape (n,).
        target: A margin.

    Returns:
        The shifted margins, shape (n,). Any remainder after the Newton steps is spread evenly.
    """
    half_log_odds = np.arctanh((margins / 100).clip(-0.99, 0.99))
    for _ in range(4):
        shifted = np.tanh(half_log_odds)
        step = (target / 100 - weights @ shifted) / (weights @ (1 - shifted**2))
        half_log_odds += min(max(step, -1), 1)
    shifted = 100 * np.tanh(half_log_odds)
    return np.asarray(shifted + target - weights @ shifted)


def _compute_rbf(first: FloatArray, second: FloatArray, length_scale: float) -> FloatArray:
    # scipy.spatial takes longer to import than all of these distances take to compute.
    squared_norms = np.add.outer((first**2).sum(axis=1), (second**2).sum(axis=1))
    return np.asarray(np.exp((first @ second.T - squared_norms / 2) / length_scale**2))
