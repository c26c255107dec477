"""Covariance kernels between races. No kernel has a negative entry."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tossup.elections.election import Race
from tossup.elections.states import REGIONS, STATES
from tossup.stats.arrays import FloatArray

_CACHED_LENGTH_SCALES = 4  # the prior's and the polling error's, and one near each


@dataclass(frozen=True)
class Scales:
    """The standard deviations of one covariance's components: scalars, or shape (n_latent,).

    Attributes:
        national: Shared by all races.
        office: Shared by the races of one office.
        similarity: Shared by races with similar demographics and lean.
        region: Shared within a Census division and region.
        state: Shared within a state.
        race: Independent between races.
        incumbent: Shared by one party's incumbents in similar places.
        lean_slope: Proportional to the lean, and shared within an office.
        candidate_slope: Proportional to the candidate effects, and shared within an office.
        closeness: Shared by the races that are expected to be close.

    `incumbent` and the two slopes have the sign of the side that they favour.
    """

    national: FloatArray | float = 0.0
    office: FloatArray | float = 0.0
    similarity: FloatArray | float = 0.0
    region: FloatArray | float = 0.0
    state: FloatArray | float = 0.0
    race: FloatArray | float = 0.0
    incumbent: FloatArray | float = 0.0
    lean_slope: FloatArray | float = 0.0
    candidate_slope: FloatArray | float = 0.0
    closeness: FloatArray | float = 0.0


@dataclass(frozen=True)
class Kernels:
    """The matrices that no parameter changes, each of shape (n_latent, n_latent).

    Attributes:
        squared_distance: Between the races' coordinates.
        region: Half for the same Census division, plus half for the same region.
        state: 1 for the same state.
        office: 1 for the same office.
    """

    squared_distance: FloatArray
    region: FloatArray
    state: FloatArray
    office: FloatArray
    _similarities: dict[float, FloatArray] = field(default_factory=dict, repr=False)

    @classmethod
    def from_races(cls, races: Sequence[Race], coordinates: FloatArray) -> "Kernels":
        """Build the kernels between races.

        Args:
            races: The latent races.
            coordinates: Shape (n_latent, n_features), as from `standardize_features`.

        Returns:
            The kernels.
        """
        squared_norms = (coordinates**2).sum(axis=1)
        divisions = [STATES[race.state].division for race in races]
        regions = [REGIONS[division] for division in divisions]
        return cls(
            squared_distance=squared_norms[:, None]
            + squared_norms
            - 2 * coordinates @ coordinates.T,
            region=(_compare_labels(divisions) + _compare_labels(regions)) / 2,
            state=_compare_labels([race.state for race in races]),
            office=_compare_labels([race.office for race in races]),
        )

    def compute_similarity(self, length_scale: float) -> FloatArray:
        """Compute the squared-exponential kernel, exp(-distance² / length_scale²).

        Args:
            length_scale: The distance at which similarity falls to 1/e.

        Returns:
            Shape (n_latent, n_latent).
        """
        if length_scale not in self._similarities:
            if len(self._similarities) >= _CACHED_LENGTH_SCALES:
                self._similarities.clear()
            self._similarities[length_scale] = np.exp(-self.squared_distance / length_scale**2)
        return self._similarities[length_scale]


@dataclass(frozen=True)
class Covariance:
    """A covariance between the latent races, as a sum of scaled kernels.

    Attributes:
        kernels: The kernels.
        scales: The scale of each component.
        length_scale: That of the similarity kernel.
        office_correlation: The fraction of the spatial components that different offices share.
    """

    kernels: Kernels
    scales: Scales
    length_scale: float
    office_correlation: float = 1.0

    @cached_property
    def _component_kernels(self) -> dict[str, FloatArray | float]:
        """The kernel of each component of `scales` but the diagonal one, by its name."""
        kernels, scales = self.kernels, self.scales
        shared = self.office_correlation + (1 - self.office_correlation) * kernels.office
        similarity = kernels.compute_similarity(self.length_scale)
        return {
            "national": 1.0,
            "office": kernels.office,
            "similarity": shared * similarity,
            "region": shared * kernels.region,
            "state": shared * kernels.state,
            "incumbent": _restrict_to_side(similarity, scales.incumbent),
            "lean_slope": _restrict_to_side(kernels.office, scales.lean_slope),
            "candidate_slope": _restrict_to_side(kernels.office, scales.candidate_slope),
            "closeness": shared,
        }

    def compute_spatial_components(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Compute the components that depend on where two races are.

        Returns:
            The similarity, region and state components, each of shape (n_latent, n_latent).
        """
        similarity, region, state = map(self._compute_component, ("similarity", "region", "state"))
        return similarity, region, state

    def to_matrix(self) -> FloatArray:
        """Sum the components.

        Returns:
            Shape (n_latent, n_latent).
        """
        return self._matrix

    def differentiate(self, nearby: "Covariance") -> FloatArray | None:
        """Compute the first-order change towards a covariance with slightly different parameters.

        Args:
            nearby: The other covariance.

        Returns:
            Shape (n_latent, n_latent), or None if the two are the same.
        """
        if (nearby.length_scale, nearby.office_correlation) != (
            self.length_scale,
            self.office_correlation,
        ):
            return nearby.to_matrix() - self.to_matrix()
        half: FloatArray | None = None
        for name, scale in vars(self.scales).items():
            change = getattr(nearby.scales, name) - scale
            if change.any():
                term = (
                    np.diag(change * scale)
                    if name == "race"
                    else np.outer(change, scale) * self._component_kernels[name]
                )
                half = term if half is None else half + term
        return None if half is None else half + half.T

    @cached_property
    def _matrix(self) -> FloatArray:
        total = np.diag(np.square(self.scales.race))
        for name in self._component_kernels:
            if np.any(getattr(self.scales, name)):
                total += self._compute_component(name)
        return total

    def _compute_component(self, name: str) -> FloatArray:
        scale = getattr(self.scales, name)
        component: FloatArray = np.outer(scale, scale) * self._component_kernels[name]
        return component


def standardize_features(features: FloatArray, reference: FloatArray) -> FloatArray:
    """Scale features so that a typical pair of reference rows is a distance of 1 apart.

    Args:
        features: Shape (n_races, n_features).
        reference: The states' features, shape (n_states, n_features).

    Returns:
        Coordinates of shape (n_races, n_features).
    """
    z_scores: FloatArray = (features - reference.mean(axis=0)) / reference.std(axis=0)
    return z_scores / math.sqrt(2 * features.shape[1])


def _restrict_to_side(kernel: FloatArray, scale: FloatArray | float) -> FloatArray | float:
    """Zero a kernel between the two sides, as if each side had an independent slope.

    One slope for both sides would make DC and West Virginia move in opposite directions.
    """
    if not np.any(scale):
        return 0.0
    is_positive = np.asarray(scale) > 0
    restricted: FloatArray = kernel * (is_positive[:, None] == is_positive)
    return restricted


def _compare_labels(labels: Sequence[str]) -> FloatArray:
    _, codes = np.unique(labels, return_inverse=True)
    return np.asarray(codes[:, None] == codes, dtype=np.float64)
