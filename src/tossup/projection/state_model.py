"""The observation model of one state's counts. See "Method" in docs/election-night.md.

A unit's final margin is its race's margin, plus its expected distance from it, plus a swing whose
turnout-weighted mean in the race is zero. Its counted margin adds the gap between the counted and
the remaining vote, times the share that remains.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tossup.projection.kernels import (
    CountyKernels,
    build_correlation,
    build_count_order_kernels,
    compute_compression,
    shift_margins,
)
from tossup.projection.scales import Scales
from tossup.projection.units import StateUnits
from tossup.stats.arrays import FloatArray, IntArray
from tossup.stats.block_gaussian import Block, BlockSolution, select_submatrix

# One county's swings in two races, and one feature's coefficients for two offices.
OFFICE_CORRELATION = 0.5
# One unit's order of counting in two races, which are on the same ballots.
_BALLOT_CORRELATION = 0.9
_CANVASS_SD = 0.02  # points by which a complete count may still be corrected
# Maine's and Nebraska's margins are means of their districts', with the last election's weights.
_AGGREGATE_SD = 0.5
# Each variance multiplier has a prior with the weight of this many observations.
_COUNTY_PRIOR_WEIGHT, _ORDER_PRIOR_WEIGHT = 4.0, 2.0


@dataclass(frozen=True)
class Multipliers:
    """The variance multipliers, each at least 1, that give a state's terms fat tails.

    Attributes:
        county: That of each unit's own swing, shape (n_units,).
        unit_order: That of each counted unit's own order of counting, shape (n_counted,).
        state_order: That of the state's order of counting.
        gap: The current estimate of the state's gap at each counted unit, which multiplies any
            error in the share that remains, shape (n_counted,).
    """

    county: FloatArray
    unit_order: FloatArray
    state_order: float
    gap: FloatArray


@dataclass(frozen=True)
class StateModel:
    """One state's terms, given its turnout.

    Attributes:
        units: The units.
        observed: The indices of those with votes, shape (n_counted,).
        weights: Each unit's share of each race's votes, shape (n_races, n_units).
        prior_mean: Each unit's expected final margin before any count, shape (n_units,).
        residual: The counted margins less their expectations, shape (n_counted,).
        features: The demographic features, in a block of columns for each of the forecast's
            statewide offices, shape (n_units, n_coefficients).
        swing_covariance: That of the local swings before centring, shape (n_units, n_units).
        county_variance: The independent part of its diagonal, shape (n_units,).
        race_variance: The error in each race's weighted mean, shape (n_races,).
        order_loading: The weight of the gap in each counted margin, shape (n_counted,).
        loading_covariance: The covariance of those weights, since the turnout is uncertain.
        gap_mean: The prior mean of the gaps, shape (n_counted,).
        state_gap_covariance: The state's part of their covariance.
        state_order_covariance: The state's part of the counted margins' covariance.
        unit_order_covariance: The units' own part of it. The last five have n_counted rows.
    """

    units: StateUnits
    observed: IntArray
    weights: FloatArray
    prior_mean: FloatArray
    residual: FloatArray
    features: FloatArray
    swing_covariance: FloatArray
    county_variance: FloatArray
    race_variance: FloatArray
    order_loading: FloatArray
    loading_covariance: FloatArray
    gap_mean: FloatArray
    state_gap_covariance: FloatArray
    state_order_covariance: FloatArray
    unit_order_covariance: FloatArray

    def get_initial_multipliers(self) -> Multipliers:
        """Get multipliers that are all 1."""
        return Multipliers(
            np.ones(len(self.prior_mean)), np.ones(len(self.observed)), 1.0, self.gap_mean
        )

    def build_design(self) -> FloatArray:
        """Build the final margins' design: coefficients, the national gap, and the races."""
        no_gap = np.zeros((len(self.features), 1))
        return np.hstack([self._center(self.features), no_gap, self.units.membership])

    def build_cross_covariance(self, multipliers: Multipliers) -> FloatArray:
        """Build the local covariance of final margins, shape (n_units, n_counted)."""
        # With C the covariance before centring, the result is the counted columns of
        # (I - M W) C (I - M W)ᵀ + M R Mᵀ, which differs from C by a matrix of low rank.
        membership, weights, observed = self.units.membership, self.weights, self.observed
        outlier_variance = (multipliers.county - 1) * self.county_variance
        race_covariance = weights @ self.swing_covariance + weights * outlier_variance
        race_terms = race_covariance @ weights.T + np.diag(self.race_variance)
        left = np.hstack([membership, race_covariance.T - membership @ race_terms])
        right = np.hstack([race_covariance.T, membership])[observed]
        covariance = self.swing_covariance.take(observed, axis=1)
        covariance[observed, np.arange(len(observed))] += outlier_variance[observed]
        covariance -= left @ right.T
        return covariance

    def build_order_covariance(self, multipliers: Multipliers) -> FloatArray:
        """Build the covariance that the order of counting adds, shape (n_counted, n_counted)."""
        outlier_variance = (multipliers.unit_order - 1) * np.diag(self.unit_order_covariance)
        covariance = np.outer(multipliers.gap, multipliers.gap)
        covariance *= self.loading_covariance
        covariance += multipliers.state_order * self.state_order_covariance
        covariance += self.unit_order_covariance
        covariance[np.diag_indices_from(covariance)] += outlier_variance
        return covariance

    def build_block(self, columns: IntArray, shared_mean: FloatArray) -> Block:
        """Build the block of the counted margins, without its covariance.

        Args:
            columns: The shared parameter of each column of `build_design`.
            shared_mean: The prior mean of all shared parameters.

        Returns:
            The block, with only the columns that it depends on.
        """
        design = self.build_design()[self.observed]
        design[:, self.features.shape[1]] = self.order_loading
        is_used = design.any(axis=0)
        values = self.residual - design @ shared_mean[columns]
        return Block(columns[is_used], design[:, is_used], np.empty(0), values)

    def update_multipliers(
        self, multipliers: Multipliers, solved: BlockSolution, national_gap: float
    ) -> Multipliers:
        """Re-estimate the multipliers.

        Args:
            multipliers: Those with which the block was solved.
            solved: Its solution.
            national_gap: The posterior mean of the gap that all states share.

        Returns:
            The new multipliers.
        """
        alpha, precision = solved.alpha, solved.compute_precision()
        # The derivative of the counted margins by each unit's own swing is L = S - M W, where S
        # selects the counted units, M is their membership and W is `weights`. These are Lᵀ alpha
        # and the diagonal of Lᵀ precision L, from the factors.
        observed, weights = self.observed, self.weights
        membership = self.units.membership[observed]
        swing_alpha = -(alpha @ membership) @ weights
        swing_alpha[observed] += alpha
        race_precision = precision @ membership
        swing_precision = (membership.T @ race_precision @ weights * weights).sum(axis=0)
        cross_terms = (race_precision * weights.T[observed]).sum(axis=1)
        swing_precision[observed] += np.diag(precision) - 2 * cross_terms
        county_variance = multipliers.county * self.county_variance
        unit_variance = multipliers.unit_order * np.diag(self.unit_order_covariance)
        county = update_multiplier(
            multipliers.county,
            county_variance * swing_alpha**2,
            county_variance * swing_precision,
            _COUNTY_PRIOR_WEIGHT,
        )
        unit_order = update_multiplier(
            multipliers.unit_order,
            unit_variance * alpha**2,
            unit_variance * np.diag(precision),
            _ORDER_PRIOR_WEIGHT,
        )
        state_order = update_multiplier(
            multipliers.state_order,
            multipliers.state_order * (alpha @ self.state_order_covariance @ alpha),
            multipliers.state_order * np.vdot(precision, self.state_order_covariance),
            _ORDER_PRIOR_WEIGHT,
        )
        state_gap = self.state_gap_covariance @ (self.order_loading * alpha)
        gap = self.gap_mean + national_gap + multipliers.state_order * state_gap
        return Multipliers(county.clip(1), unit_order.clip(1), max(float(state_order), 1), gap)

    def _center(self, values: FloatArray) -> FloatArray:
        """Subtract each race's weighted mean from the rows of `values`, shape (n_units, k)."""
        return values - (self.weights @ values)[self.units.race_positions]


def update_multiplier(
    multiplier: FloatArray | float,
    quadratic: FloatArray | float,
    trace: FloatArray | float,
    prior_weight: float,
) -> FloatArray:
    """Take a fixed-point step for the multiplier of a component's covariance C (MacKay, 1992).

    Args:
        multiplier: The current multiplier, which C includes.
        quadratic: yᵀ K⁻¹ C K⁻¹ y.
        trace: tr(K⁻¹ C), the effective number of observations of the component.
        prior_weight: The degrees of freedom of the component's Student-t, less 2.

    Returns:
        The new multiplier. For an exactly observed component it is the posterior mean.
    """
    return np.asarray((prior_weight + multiplier * quadratic) / (prior_weight + trace))


def build_state_model(
    units: StateUnits,
    columns: Mapping[str, FloatArray],
    turnout_covariance: FloatArray,
    race_means: FloatArray,
    *,
    kernels: CountyKernels,
    scales: Scales,
    offices: Sequence[str],
) -> StateModel:
    """Build one state's terms.

    Args:
        units: The state's units.
        columns: Their 'votes', 'margin', 'turnout', 'baseline_margin', 'geography' (an integer
            that two races share if they have the same unit), 'is_whole_state' and 'is_aggregate'.
        turnout_covariance: The covariance of their log turnout, shape (n_units, n_units).
        race_means: The forecast margin of each of the state's races, shape (n_races,).
        kernels: The counties' kernels.
        scales: The variances.
        offices: The forecast's statewide offices.

    Returns:
        The model.
    """
    membership, turnout = units.membership, columns["turnout"]
    weights = membership.T * turnout / (turnout @ membership)[:, None]
    unit_count, county_count = len(turnout), len(units.county_indices)
    prior_mean = race_means[units.race_positions]
    features = np.zeros((unit_count, len(offices), kernels.features.shape[1]))
    swing_covariance, county_variance = np.zeros((unit_count, unit_count)), np.zeros(unit_count)
    for position, office in enumerate(units.county_offices):
        rows = slice(position * county_count, (position + 1) * county_count)
        prior_mean[rows] = shift_margins(
            columns["baseline_margin"][rows], weights[position, rows], race_means[position]
        )
        features[rows, offices.index(office)] = kernels.features[units.county_indices]
        county_variance[rows] = sum(
            scales.swing[office][name] * np.diag(kernels.state_kernels[units.state][name])
            for name in ("county", "small")
        )
    counties = slice(units.county_unit_count)
    if units.county_offices:
        swing_covariance[counties, counties] = kernels.build_state_covariance(
            units.state,
            [scales.swing[office] for office in units.county_offices],
            OFFICE_CORRELATION,
        )

    # The derivative of each race's margin by each unit's log turnout.
    sensitivity = weights * (prior_mean - race_means[units.race_positions])
    race_variance = ((sensitivity @ turnout_covariance) * sensitivity).sum(axis=1)
    race_variance += (
        np.where(weights @ columns["is_aggregate"] > 0, _AGGREGATE_SD, _CANVASS_SD) ** 2
    )

    observed = np.flatnonzero(columns["votes"])
    counted = {name: values[observed] for name, values in columns.items()}
    share = counted["votes"] / counted["turnout"]
    # The gap is smaller where one side has nearly all the votes.
    compression = compute_compression(prior_mean[observed])
    order_loading = compression * (1 - share)
    sensitivity = compression * share
    loading_covariance = np.outer(sensitivity, sensitivity) * select_submatrix(
        turnout_covariance, observed
    )
    loading_products = np.outer(order_loading, order_loading) + loading_covariance
    # A district has no demographics here, so it is similar only to itself.
    is_whole_state = columns["is_whole_state"]
    similarity = np.maximum(np.eye(unit_count), np.outer(is_whole_state, is_whole_state))
    similarity[counties, counties] = np.tile(
        kernels.state_kernels[units.state]["state_rbf"], (len(units.county_offices),) * 2
    )
    gap_mean, state_part, unit_part = _build_gap_prior(
        units.state, counted, share, select_submatrix(similarity, observed), scales
    )
    return StateModel(
        units=units,
        observed=observed,
        weights=weights,
        prior_mean=prior_mean,
        residual=counted["margin"] - prior_mean[observed] - order_loading * gap_mean,
        features=features.reshape(unit_count, -1),
        swing_covariance=swing_covariance,
        county_variance=county_variance,
        race_variance=race_variance,
        order_loading=order_loading,
        loading_covariance=loading_covariance,
        gap_mean=gap_mean,
        state_gap_covariance=state_part,
        state_order_covariance=loading_products * state_part,
        unit_order_covariance=loading_products * unit_part,
    )


def _build_gap_prior(
    state: str,
    counted: Mapping[str, FloatArray],
    share: FloatArray,
    similarity: FloatArray,
    scales: Scales,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Build the gaps' mean, and the state's and the units' parts of their covariance."""
    is_whole_state = counted["is_whole_state"] > 0
    count_kernels = build_count_order_kernels(share, counted["votes"], similarity)
    geography = counted["geography"].astype(int)
    is_same_unit = np.equal.outer(geography, geography)
    unit_correlation = is_same_unit * build_correlation(np.arange(len(share)), _BALLOT_CORRELATION)
    mean, unit_sd = np.zeros(len(share)), np.zeros(len(share))
    state_part = np.zeros((len(share), len(share)))
    for order, mask in (
        (scales.county_order, ~is_whole_state),
        (scales.race_order, is_whole_state),
    ):
        if mask.any():
            variances = order.variances
            mean[mask] = order.get_mean(state, share[mask])
            state_kernel = sum(
                variances[name] * count_kernels[name] for name in ("state", "stage", "similar")
            )
            state_part += np.outer(mask, mask) * state_kernel
            unit_variance = variances["unit"] + variances["small"] * np.diag(count_kernels["small"])
            unit_sd[mask] = np.sqrt(unit_variance[mask])
    return mean, state_part, np.outer(unit_sd, unit_sd) * unit_correlation
