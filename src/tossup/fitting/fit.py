"""The fit of every election year's parameters, in one pass over the earlier elections."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from tossup.datasets.catalog import LAST_RESULTS_YEAR
from tossup.datasets.historical_data import HistoricalData
from tossup.datasets.past_results import LAST_SHIPPED_RESULTS_YEAR
from tossup.elections.calendar import ELECTION_YEARS
from tossup.elections.president import build_presidential_election
from tossup.fitting.estimate import Belief, Evaluation
from tossup.fitting.historical_priors import (
    apportion_mean_error,
    build_baseline,
    estimate_mean_undecided,
    estimate_national_error_sd,
)
from tossup.fitting.national_prior import fit_national_prior
from tossup.fitting.objective import (
    evaluate_polls,
    evaluate_predictions,
    evaluate_results,
    impute_results,
)
from tossup.fitting.training_data import TrainingCycle
from tossup.model import parameters as p
from tossup.model.design import build_design_data
from tossup.model.parameter_sets import (
    FittedGroup,
    GroupValues,
    get_default_values,
    list_parameters,
)
from tossup.model.parameter_types import ALL_GROUPS, Group, ParameterValues, Stage
from tossup.model.prior import build_model

Objective = Callable[[TrainingCycle, GroupValues, Sequence[GroupValues]], Evaluation]
Beliefs = dict[tuple[Group, Stage], Belief]
CycleLoader = Callable[[Group, int], TrainingCycle]

# The likelihood is that of the results times that of the polls given the results. Those have
# different parameters, so each is fitted alone, with the data of a cycle that each can use.
_STAGES: Mapping[Stage, tuple[Objective, Callable[[TrainingCycle], TrainingCycle | None]]] = {
    "results": (evaluate_results, lambda cycle: cycle),
    "fundraising": (evaluate_results, lambda cycle: cycle.funded),
    "polls": (evaluate_polls, lambda cycle: cycle if len(cycle.polls.margin) else None),
    "ratings": (evaluate_predictions, lambda cycle: cycle.rated),
}


def fit_years(
    data: HistoricalData,
    load_cycle: CycleLoader,
    last_year: int,
    *,
    groups: Sequence[Group] = ALL_GROUPS,
) -> Iterator[tuple[Group, int, FittedGroup]]:
    """Fit each year's parameters on the elections before it, starting from the defaults.

    Args:
        data: The historical data.
        load_cycle: Builds a group's training cycle of a year. It is called once for each.
        last_year: The last year to fit.
        groups: The groups to fit.

    Yields:
        The group, the year and the fit, in order of year.
    """
    beliefs: Beliefs = {}
    for group in groups:
        # Congress copies the shared parameters from the president.
        free = [q for q in list_parameters(group) if not q.is_shared or group == "president"]
        for stage in _STAGES:
            if parameters := [parameter for parameter in free if parameter.stage == stage]:
                beliefs[group, stage] = Belief.from_prior(parameters)
    for year in range(ELECTION_YEARS[0], last_year + 1, 2):
        earlier_data = data.before(year)
        on_ballot = [group for group in groups if group == "congress" or year % 4 == 0]
        values = _gather_values(earlier_data, beliefs, is_predictive=True)
        for group in on_ballot:
            yield group, year, _assemble_fit(earlier_data, values, group, year)
        for group in on_ballot if year < last_year and year <= LAST_SHIPPED_RESULTS_YEAR else ():
            values = _gather_values(earlier_data, beliefs, is_predictive=False)
            beliefs |= _update_beliefs(beliefs, load_cycle(group, year), dict(values), group)
        beliefs = {key: belief.advance() for key, belief in beliefs.items()}


def update_belief(
    belief: Belief, objective: Objective, cycle: TrainingCycle, values: GroupValues, group: Group
) -> Belief:
    """Condition a belief on one training cycle.

    Args:
        belief: The belief about some of a group's parameters.
        objective: The cycle's log likelihood.
        cycle: The cycle.
        values: The values of every other parameter.
        group: The group.

    Returns:
        The posterior belief.
    """

    def evaluate(trial: ParameterValues, nearby: Sequence[ParameterValues]) -> Evaluation:
        others = [{**values, group: other} for other in nearby]
        return objective(cycle, {**values, group: trial}, others)

    return belief.update(evaluate, values[group])


def _update_beliefs(
    beliefs: Beliefs, cycle: TrainingCycle, values: dict[Group, ParameterValues], group: Group
) -> Beliefs:
    """Run each stage of one group on one cycle."""
    updated: Beliefs = {}
    for stage, (objective, select_data) in _STAGES.items():
        if (stage_cycle := select_data(cycle)) is None:
            continue
        if objective is not evaluate_results:
            stage_cycle = impute_results(stage_cycle, values)
        belief = update_belief(beliefs[group, stage], objective, stage_cycle, values, group)
        updated[group, stage], values[group] = belief, values[group].update(belief.get_mode())
    return updated


def _gather_values(data: HistoricalData, beliefs: Beliefs, *, is_predictive: bool) -> GroupValues:
    """Combine the defaults, the moment estimates and the beliefs."""
    polls = data.final_polls
    error_sd = estimate_national_error_sd(polls)
    polls_by_group = {"president": polls, "congress": polls.filter(pl.col("office") != "president")}
    values: dict[Group, ParameterValues] = {}
    for group in ALL_GROUPS:
        changes = {p.MEAN_UNDECIDED: estimate_mean_undecided(polls_by_group[group])}
        for (belief_group, _), belief in beliefs.items():
            estimates = belief.compute_predictive_values() if is_predictive else belief.get_mode()
            changes |= {q: x for q, x in estimates.items() if belief_group == group or q.is_shared}
        values[group] = apportion_mean_error(get_default_values(group).update(changes), error_sd)
    return values


def _assemble_fit(
    data: HistoricalData, values: GroupValues, group: Group, year: int
) -> FittedGroup:
    """Add the national prior and the presidential baseline to a group's values."""
    # The president's fit uses a midterm only through its final polls, which end with the catalog.
    last_year = LAST_RESULTS_YEAR if group == "president" else LAST_SHIPPED_RESULTS_YEAR
    last_election = min(year - 2, last_year)
    national_prior = baseline = None
    if group == "president" or year % 4:
        national_prior = fit_national_prior(data, year, last_election)
    if group == "president":
        baseline = build_baseline(data, year)
        design = build_design_data(build_presidential_election(year), baseline=baseline)
        lean = build_model(design, values).linear_predictor
        baseline = replace(baseline, lean=lean, past_leans=None)
    return FittedGroup(values[group], last_election, baseline, national_prior)
