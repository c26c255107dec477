"""The prior of every office: design data and parameter values in, means and scales out."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from tossup.model import parameters as p
from tossup.model.covariates import INCUMBENCY, LEAN, OVERPERFORMANCE, Modifier, list_covariates
from tossup.model.design import DesignData, OfficeDesign
from tossup.model.kernels import Covariance, Scales
from tossup.model.national_prior import NationalPrior
from tossup.model.parameter_sets import GroupValues
from tossup.model.parameter_types import Group, Parameter, ParameterValues, get_parameter_group
from tossup.stats.arrays import FloatArray, IntArray

# The national swing's standard deviation in the filter. The national prior then replaces it.
REFERENCE_NATIONAL_SD = 10.0
CLOSE_MARGIN = 20  # points of prior margin at which a race's closeness has fallen to 1/e
# The fraction of the "local" variance that belongs to the race and not to its state. Only Maine
# and Nebraska have several presidential races, which is too few to estimate the two apart.
_LOCAL_RACE_FRACTION: Mapping[Group, float] = {"president": 0.5, "congress": 0.0}


@dataclass(frozen=True)
class OfficePrior:
    """One office's prior. Arrays have shape (n_races,), over its latent races.

    Attributes:
        office: Its name.
        values: Its parameter values.
        national_mean: The part of the prior mean that all its races share.
        terms: The rest of the prior mean, by `Covariate.label`.
        undated_predictor: The sum that `terms` would have without fundraising. The scales and
            the polling bias depend on this.
        polling_bias: The expected systematic error of each race's polls.
        result_scales: Those of the results' deviation from the prior mean.
        drift_scales: Those of the drift of opinion.
        error_scales: Those of the systematic polling error.
    """

    office: str
    values: ParameterValues
    national_mean: float
    terms: Mapping[str, FloatArray]
    undated_predictor: FloatArray
    polling_bias: FloatArray
    result_scales: Scales
    drift_scales: Scales
    error_scales: Scales

    @cached_property
    def linear_predictor(self) -> FloatArray:
        """The sum of `terms`: the design matrix times the coefficients."""
        total: FloatArray = np.sum(list(self.terms.values()), axis=0)
        return total


@dataclass(frozen=True)
class Model:
    """The joint prior of an election's offices.

    Attributes:
        design: The design data.
        offices: In the election's order.
        national_prior: That of the national vote, which replaces the reference prior.
        use_ratings: Whether the expert ratings are observations.
    """

    design: DesignData
    offices: tuple[OfficePrior, ...]
    national_prior: NationalPrior | None = None
    use_ratings: bool = True

    def concatenate(self, select: Callable[[OfficePrior], FloatArray | float]) -> FloatArray:
        """Gather a value of each office for each of its latent races.

        Args:
            select: Gets a scalar, or an array of shape (n_races,), from an office.

        Returns:
            Shape (n_latent,).
        """
        values, start = np.empty(len(self.design.turnout)), 0
        for office in self.offices:
            end = start + len(office.polling_bias)
            values[start:end], start = select(office), end
        return values

    def compute_dated_shifts(self, days_left: IntArray) -> tuple[FloatArray, FloatArray]:
        """Compute how the prior mean on earlier days differs from that on the forecast date.

        Args:
            days_left: The days, ending with the forecast date, shape (n_days,).

        Returns:
            Two directions, for the national prior and for fundraising, shape (n_latent, 2); and
            the amount of each on each day, shape (n_days, 2).
        """
        design, amounts = self.design, np.zeros((len(days_left), 2))
        if self.national_prior is not None:
            national_mean = self.national_prior.get_mean(days_left)
            amounts[:, 0] = national_mean - national_mean[-1]
        if design.fundraising_date is not None:
            amounts[days_left > (design.election.day - design.fundraising_date).days, 1] = -1
        is_dated = np.concatenate([o.features["has_dated_fundraising"] for o in design.offices])
        fundraising = (self.linear_predictor - self.undated_predictor) * is_dated
        return np.column_stack([np.ones(len(fundraising)), fundraising]), amounts

    @cached_property
    def undated_predictor(self) -> FloatArray:
        """`linear_predictor` without fundraising, shape (n_latent,)."""
        return self.concatenate(lambda office: office.undated_predictor)

    @cached_property
    def variable_predictor(self) -> FloatArray:
        """`undated_predictor` for each forecast variable, shape (n_variables,)."""
        predictor: FloatArray = self.design.sparse_aggregation @ self.undated_predictor
        return predictor

    @property
    def shared_values(self) -> ParameterValues:
        """The values that apply across offices: those of Congress, if the election has it."""
        return self.offices[-1].values

    @cached_property
    def linear_predictor(self) -> FloatArray:
        """The prior mean minus its national part, shape (n_latent,)."""
        return self.concatenate(lambda office: office.linear_predictor)

    @cached_property
    def mean(self) -> FloatArray:
        """The prior mean of the results, shape (n_latent,)."""
        return self.concatenate(lambda office: office.national_mean) + self.linear_predictor

    @cached_property
    def result_covariance(self) -> Covariance:
        """The prior covariance of the results."""
        return self._build_covariance(
            lambda office: office.result_scales, p.PRIOR_LENGTH_SCALE, p.PRIOR_OFFICE_CORRELATION
        )

    @cached_property
    def drift_covariance(self) -> Covariance:
        """The covariance that opinion gains in one day."""
        return self._build_covariance(
            lambda office: office.drift_scales, p.PRIOR_LENGTH_SCALE, p.PRIOR_OFFICE_CORRELATION
        )

    @cached_property
    def error_covariance(self) -> Covariance:
        """The covariance of the systematic polling error."""
        return self._build_covariance(
            lambda office: office.error_scales, p.ERROR_LENGTH_SCALE, p.ERROR_OFFICE_CORRELATION
        )

    def _build_covariance(
        self,
        select: Callable[[OfficePrior], Scales],
        length_scale: Parameter,
        office_correlation: Parameter,
    ) -> Covariance:
        def concatenate_component(name: str) -> FloatArray:
            return self.concatenate(lambda office: getattr(select(office), name))

        scales = Scales(*(concatenate_component(field.name) for field in fields(Scales)))
        values = self.shared_values
        return Covariance(
            self.design.kernels, scales, values[length_scale], values[office_correlation]
        )


def build_model(
    design: DesignData,
    values: GroupValues,
    national_prior: NationalPrior | None = None,
    *,
    days_left: int = 0,
) -> Model:
    """Build the prior and the covariance scales of every office.

    Args:
        design: The election's design data.
        values: The parameter values of each of its groups.
        national_prior: That of the national vote. Without one, as in fitting, the national swing
            has mean zero and REFERENCE_NATIONAL_SD.
        days_left: Days from the forecast date to the election.

    Returns:
        The model.
    """
    offices = tuple(
        build_office_prior(office, values[get_parameter_group(office.office)])
        for office in design.offices
    )
    if national_prior is None:
        return Model(design, offices)
    # Presidential leans are relative to the national vote. The House's terms are not.
    national_mean = float(national_prior.get_mean(np.array([days_left]))[0])
    if design.baseline is None:
        house = design.election.offices.index("house")
        national_mean -= float(design.offices[house].turnout @ offices[house].undated_predictor)
    offices = tuple(replace(office, national_mean=national_mean) for office in offices)
    return Model(design, offices, national_prior)


def build_office_prior(design: OfficeDesign, values: ParameterValues) -> OfficePrior:
    """Build one office's prior, with a national mean of zero.

    Args:
        design: The office's design data.
        values: Its parameter values.

    Returns:
        The prior.
    """
    office, features = design.office, design.features
    zeros = np.zeros(len(design.turnout))
    terms, predictor, candidate_effect = _compute_terms(office, features, values)
    if features["is_funded"].any():
        undated = {c.name: zeros for c in list_covariates(office) if c.is_dated}
        _, predictor, candidate_effect = _compute_terms(
            office, {**features, **undated, "is_funded": zeros}, values
        )
    closeness = np.exp(-((predictor / CLOSE_MARGIN) ** 2))
    race_fraction = _LOCAL_RACE_FRACTION[get_parameter_group(office)]

    def split_local(
        local_sd: Parameter, race_sd: FloatArray | float, factor: FloatArray | float = 1.0
    ) -> dict[str, FloatArray]:
        return {
            "state": factor * np.sqrt(1 - race_fraction) * values[local_sd],
            "race": factor * np.sqrt(race_fraction * values[local_sd] ** 2 + race_sd**2),
        }

    error_race_sd = values[p.ERROR_RACE_SD]
    if office in p.ERROR_RACE_FACTOR:
        error_race_sd *= values[p.ERROR_RACE_FACTOR[office]]
    # Polls of safe races miss by more, so this and the slope on the lean fade out in close ones.
    safe_factor = values[p.ERROR_SAFE_FACTOR] ** (1 - closeness)
    return OfficePrior(
        office,
        values,
        0.0,
        terms,
        predictor,
        polling_bias=values[p.ERROR_PERSISTENCE] * features["lagged_error"]
        - values[p.ATTENUATION] * predictor
        - values[p.CANDIDATE_ATTENUATION] * candidate_effect,
        result_scales=Scales(
            national=REFERENCE_NATIONAL_SD,
            office=values[p.PRIOR_OFFICE_SD],
            similarity=values[p.PRIOR_SIMILARITY_SD],
            region=values[p.PRIOR_REGION_SD],
            **split_local(p.PRIOR_LOCAL_SD, _compute_race_sd(design, values)),
            incumbent=values[p.PRIOR_INCUMBENT_SD] * features.get(INCUMBENCY.name, zeros),
            lean_slope=values[p.PRIOR_LEAN_SLOPE_SD] * features.get(LEAN.name, zeros),
            candidate_slope=values[p.PRIOR_CANDIDATE_SLOPE_SD] * candidate_effect,
            closeness=values[p.PRIOR_CLOSENESS_SD] * closeness,
        ),
        drift_scales=Scales(
            national=values[p.DRIFT_NATIONAL_SD],
            similarity=values[p.DRIFT_SIMILARITY_SD],
            region=values[p.DRIFT_REGION_SD],
            **split_local(p.DRIFT_LOCAL_SD, values[p.DRIFT_RACE_SD]),
        ),
        error_scales=Scales(
            national=compute_observable_error_sd(values),
            office=values[p.ERROR_OFFICE_SD],
            similarity=values[p.ERROR_SIMILARITY_SD],
            region=values[p.ERROR_REGION_SD],
            **split_local(p.ERROR_LOCAL_SD, error_race_sd, safe_factor),
            lean_slope=values[p.ERROR_LEAN_SLOPE_SD] * predictor * (1 - closeness),
        ),
    )


def compute_observable_error_sd(values: ParameterValues) -> float:
    """Compute the national polling error without the late break of the undecided.

    Args:
        values: An office's parameter values.

    Returns:
        The standard deviation, in points.
    """
    return values[p.ERROR_NATIONAL_SD] * math.sqrt(1 - values[p.LATE_BREAK_FRACTION])


def _compute_terms(
    office: str, features: Mapping[str, FloatArray], values: ParameterValues
) -> tuple[dict[str, FloatArray], FloatArray, FloatArray]:
    """Multiply the design matrix by the coefficients: by label, in all, and for the candidates."""
    terms: dict[str, FloatArray] = {}
    total = candidate_effect = zeros = np.zeros_like(features["is_funded"])
    for covariate in list_covariates(office):
        coefficient = covariate.coefficients[office]
        term = features[covariate.name] * (values[coefficient] if coefficient else 1.0)
        for modifier in covariate.modifiers:
            term = term * modifier.evaluate(features, values)
        terms[covariate.label] = terms.get(covariate.label, zeros) + term
        total = total + term
        if covariate.is_candidate_effect:
            candidate_effect = candidate_effect + term
    return terms, total, candidate_effect


def _compute_race_sd(design: OfficeDesign, values: ParameterValues) -> FloatArray | float:
    """Compute the spread that a race has of its own, because of its candidates."""
    office, features = design.office, design.features
    if office not in p.RACE_SD:
        return 0.0
    race_sd: FloatArray | float = values[p.RACE_SD[office]]
    for modifier in (
        Modifier(p.RACE_SD_STATE_SIZE_EXPONENT, "log_inverse_state_size", "exponent"),
        Modifier(p.OPEN_SEAT_FACTOR[office], "is_open_seat"),
    ):
        race_sd = race_sd * modifier.evaluate(features, values)
    coefficient = OVERPERFORMANCE.coefficients[office]
    assert coefficient is not None
    unknown_sd = values[coefficient] * features["unknown_overperformance_sd"]
    return np.sqrt(race_sd**2 + unknown_sd**2)
