"""The observation equations. Polls and ratings become rows of one dated table."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from tossup.elections.roster import RATING_STEPS
from tossup.forecasts.attribution import RATING_INDEX
from tossup.model import parameters as p
from tossup.model.parameter_types import Parameter
from tossup.model.poll_arrays import PollArrays
from tossup.model.prior import Model
from tossup.stats.arrays import BoolArray, FloatArray, IntArray

# The classes of observations that share a random effect in each cycle.
EFFECT_CLASSES = (
    "national_president",
    "generic_ballot",
    "registered",
    "adults",
    "dem_sponsor",
    "rep_sponsor",
    "ratings",
)
# A row's terms: the polled margin, the gap, three class effects and three house effects.
TERM_COUNT = 8
CLASS_TERMS, HOUSE_EFFECT_TERMS = slice(2, 5), slice(5, 8)
# A Safe rating means only "at least this far ahead", so it counts where the prior has less.
SAFE_RATING_LEAD = 15
_MAX_SAMPLING_MARGIN = 95  # keeps the sampling variance of a near-unanimous race above zero
_SHORTFALL_SD = 3.0  # points of margin for each point of shortfall
_UNDECIDED_OFFSET = 3  # points; a poll that allows no undecided answer still has noise


@dataclass(frozen=True)
class StateLayout:
    """Where each block of the state vector starts. Every state has a prior mean of zero.

    The first block holds each observed variable's result plus its systematic polling error.

    Attributes:
        observed_variables: The sorted indices of the variables that have an observation.
    """

    observed_variables: IntArray

    @property
    def gap_start(self) -> int:
        """For each observed variable, opinion minus the result, divided by the days left."""
        return len(self.observed_variables)

    @property
    def effect_start(self) -> int:
        """The random effects: of EFFECT_CLASSES, then of pollsters, and then of raters."""
        return self.gap_start + len(self.observed_variables)

    def find_offsets(self, variable_index: IntArray) -> IntArray:
        """Find variables within the polled block or the gap block.

        Args:
            variable_index: Indices of observed variables, shape (n,).

        Returns:
            Offsets from the start of the block, shape (n,).
        """
        return np.searchsorted(self.observed_variables, variable_index)


@dataclass(frozen=True)
class ObservationTable:
    """Observations, each a weighted sum of states plus independent noise.

    Attributes:
        days_left: Days from when it was known to the election, shape (n_obs,).
        poll_index: Its index among the polls, or RATING_INDEX.
        variable_index: The forecast variable that it observes, shape (n_obs,).
        state_indices: The states in the sum, shape (n_obs, TERM_COUNT).
        loadings: Their weights, shape (n_obs, TERM_COUNT).
        residual: Its value minus its prior expectation, shape (n_obs,).
        variance: That of its noise, shape (n_obs,).
        fixed_effect: The part of that expectation that its population and sponsor add.
    """

    days_left: IntArray
    poll_index: IntArray
    variable_index: IntArray
    state_indices: IntArray
    loadings: FloatArray
    residual: FloatArray
    variance: FloatArray
    fixed_effect: FloatArray

    @property
    def is_poll(self) -> BoolArray:
        """Whether each observation is a poll."""
        return self.poll_index >= 0


def merge_observations(tables: Sequence[ObservationTable]) -> ObservationTable:
    """Merge tables into date order.

    Args:
        tables: The tables. Within a day, rows keep this order.

    Returns:
        One table.
    """
    order = np.argsort(-np.concatenate([table.days_left for table in tables]), kind="stable")
    return ObservationTable(
        *(
            np.concatenate([getattr(table, field.name) for table in tables])[order]
            for field in fields(ObservationTable)
        )
    )


def count_effects(polls: PollArrays) -> tuple[int, int, int]:
    """Count the house effects.

    Args:
        polls: The polls.

    Returns:
        The numbers of effects of pollsters, of pollsters in a month and of pollsters in a race.
    """
    pollsters, months, races = (
        int(ids.max(initial=-1)) + 1
        for ids in (polls.pollster_id, polls.pollster_month_id, polls.pollster_race_id)
    )
    return pollsters, months, races


def observe_polls(
    model: Model,
    polls: PollArrays,
    layout: StateLayout,
    expected: FloatArray,
    drift_variance: FloatArray,
) -> ObservationTable:
    """Write each poll as result + gap + error + class effects + house effects + noise.

    Args:
        model: The model.
        polls: The polls.
        layout: The state vector's layout.
        expected: The expected poll of each variable, shape (n_variables,).
        drift_variance: The daily drift variance of each observed variable, shape (n_observed,).

    Returns:
        One row for each poll.
    """
    design = model.design
    office_index = design.office_indices[polls.variable_index]

    def get_values(parameter: Parameter) -> FloatArray:
        return np.array([office.values[parameter] for office in model.offices])[office_index]

    offset = layout.find_offsets(polls.variable_index)
    is_national = polls.variable_index >= len(design.election.races)
    is_house = np.array([office.office == "house" for office in model.offices])[office_index]
    class_index = {name: layout.effect_start + i for i, name in enumerate(EFFECT_CLASSES)}
    class_sd = get_values(p.POLL_CLASS_SD)
    pollster_count, month_count, _ = count_effects(polls)
    pollster_start = layout.effect_start + len(EFFECT_CLASSES)
    month_start = pollster_start + pollster_count
    terms = [  # (state index, loading); every class effect and house effect has unit variance
        (offset, 1),
        (layout.gap_start + offset, polls.days_left),
        (
            np.where(is_house, class_index["generic_ballot"], class_index["national_president"]),
            class_sd * is_national,
        ),
        (
            np.where(polls.is_adults, class_index["adults"], class_index["registered"]),
            class_sd * (polls.is_adults | polls.is_registered),
        ),
        (
            np.where(
                polls.sponsor_sign > 0, class_index["dem_sponsor"], class_index["rep_sponsor"]
            ),
            class_sd * (polls.sponsor_sign != 0),
        ),
        (pollster_start + polls.pollster_id, get_values(p.HOUSE_EFFECT_SD)),
        (month_start + polls.pollster_month_id, get_values(p.POLLSTER_MONTH_SD)),
        (
            month_start + month_count + polls.pollster_race_id,
            np.where(
                is_national, get_values(p.POLLSTER_NATIONAL_SD), get_values(p.POLLSTER_RACE_SD)
            ),
        ),
    ]
    state_indices, loadings = (
        np.stack(np.broadcast_arrays(*columns), axis=1) for columns in zip(*terms, strict=True)
    )
    fixed_effect = (
        get_values(p.REGISTERED_VOTER_BIAS) * polls.is_registered
        + get_values(p.ADULT_BIAS) * polls.is_adults
        + get_values(p.SPONSOR_BIAS) * polls.sponsor_sign
        + get_values(p.GENERIC_BALLOT_BIAS) * is_national
    )
    # The binomial variance is taken at the prior's margin and not at the poll's own, so that the
    # forecast is linear in the polls.
    prior_margin = model.variable_predictor[polls.variable_index]
    prior_margin = prior_margin.clip(-_MAX_SAMPLING_MARGIN, _MAX_SAMPLING_MARGIN)
    sampling_variance = (100**2 - prior_margin**2) / polls.decided_count
    relative_undecided = (polls.undecided + _UNDECIDED_OFFSET) / (
        get_values(p.MEAN_UNDECIDED) + _UNDECIDED_OFFSET
    )
    noise_sd = get_values(p.NOISE_SD) * relative_undecided ** get_values(p.NOISE_UNDECIDED_EXPONENT)
    variance = get_values(p.SAMPLING_SD_FACTOR) ** 2 * sampling_variance + noise_sd**2
    variance += (_SHORTFALL_SD * polls.shortfall) ** 2
    return ObservationTable(
        days_left=polls.days_left,
        poll_index=np.arange(len(polls.margin)),
        variable_index=polls.variable_index,
        state_indices=state_indices,
        loadings=loadings,
        residual=polls.margin - expected[polls.variable_index] - fixed_effect,
        variance=variance / polls.new_fraction + polls.age * drift_variance[offset],
        fixed_effect=fixed_effect,
    )


def select_ratings(model: Model) -> tuple[IntArray, IntArray, FloatArray]:
    """Select the expert ratings that are informative.

    Args:
        model: The model.

    Returns:
        Each one's variable index, days left and steps from Toss-up, shape (n_ratings,).
    """
    variable_index, days_left, steps = model.design.rating_arrays
    lead = np.sign(steps) * model.variable_predictor[variable_index]
    is_informative = (np.abs(steps) < RATING_STEPS["Safe D"]) | (lead < SAFE_RATING_LEAD)
    mask = is_informative & model.use_ratings
    return variable_index[mask], days_left[mask], steps[mask]


def observe_ratings(
    model: Model, layout: StateLayout, expected: FloatArray, first_effect: int
) -> ObservationTable:
    """Write each rating as result + gap + polling error + rater effects + noise.

    A rating shares its race's polling error, since raters read polls. It is also a forecast, shrunk
    towards the fundamentals. That shrinkage is undone, or the fundamentals would count twice.

    Args:
        model: The model.
        layout: The state vector's layout.
        expected: The expected poll of each variable, shape (n_variables,).
        first_effect: The first state that is free for the raters' effect in each race.

    Returns:
        One row for each informative rating.
    """
    variable_index, days_left, steps = select_ratings(model)
    values, offset, count = model.shared_values, layout.find_offsets(variable_index), len(steps)
    state_indices = np.repeat(offset[:, None], TERM_COUNT, axis=1)
    loadings = np.zeros((count, TERM_COUNT))
    terms: list[tuple[IntArray | int, IntArray | float]] = [
        (offset, 1),
        (layout.gap_start + offset, days_left),
        (layout.effect_start + EFFECT_CLASSES.index("ratings"), values[p.RATING_CYCLE_SD]),
        (first_effect + offset, values[p.RATING_RACE_SD]),
    ]
    for term, (state_index, loading) in enumerate(terms):
        state_indices[:, term], loadings[:, term] = state_index, loading
    fundamentals = model.variable_predictor[variable_index]
    departure = values[p.RATING_STEP] * steps - fundamentals
    implied_margin = fundamentals + departure / values[p.RATING_RESPONSE]
    return ObservationTable(
        days_left=days_left,
        poll_index=np.full(count, RATING_INDEX),
        variable_index=variable_index,
        state_indices=state_indices,
        loadings=loadings,
        residual=implied_margin - expected[variable_index],
        variance=np.full(count, values[p.RATING_NOISE_SD] ** 2),
        fixed_effect=np.zeros(count),
    )
