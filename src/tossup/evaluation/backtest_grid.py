"""The models of a backtest, and the elections and horizons at which each can be run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tossup.datasets.catalog import MARKET_FILES
from tossup.datasets.look_ahead import FUNDRAISING_YEARS
from tossup.datasets.past_results import LAST_SHIPPED_RESULTS_YEAR
from tossup.datasets.polls import get_max_horizon
from tossup.elections.supported import get_supported_years
from tossup.errors import TossupError
from tossup.forecasters.registry import FORECASTERS, Forecaster, ModelSpec, resolve_forecaster

# The names of two variants of tossup's model, which `BacktestModel` describes.
JOINT = "tossup+joint"
HINDSIGHT = "tossup+hindsight"
BUILT_IN_MODELS = (*FORECASTERS, JOINT, HINDSIGHT)
MAX_FINAL_HORIZON = 1  # days before the election, up to which final or undated data may be used


@dataclass(frozen=True)
class BacktestModel:
    """A forecaster, with the inputs that a backtest gives it.

    Attributes:
        name: Its name in the backtest's tables.
        forecaster: The model.
        uses_all_offices: Whether it forecasts every office jointly, from all their polls.
        uses_look_ahead: Whether it gets fundraising and ratings, which are undated.
    """

    name: str
    forecaster: Forecaster
    uses_all_offices: bool = False
    uses_look_ahead: bool = False

    def can_forecast(self, office: str, year: int, days_before: int) -> bool:
        """Test whether this model covers an election, and has its inputs at a horizon.

        Args:
            office: The office.
            year: The election year.
            days_before: The horizon.

        Returns:
            True if it can be run.
        """
        is_final = days_before <= MAX_FINAL_HORIZON
        if self.uses_all_offices:
            return is_final and year in get_supported_years(None)
        if self.uses_look_ahead:
            return is_final and year in FUNDRAISING_YEARS and office != "president"
        covers_office = self.forecaster.office in (None, office)
        return covers_office and days_before <= get_max_horizon(office, year)


@dataclass(frozen=True)
class BacktestTask:
    """The forecasts to make of one election.

    Attributes:
        office: The office.
        year: The election year.
        models_by_horizon: The models to run, by days before the election, earliest date first.
    """

    office: str
    year: int
    models_by_horizon: dict[int, list[BacktestModel]]


def resolve_backtest_model(model: ModelSpec, *, name: str | None = None) -> BacktestModel:
    """Look up a built-in model, or wrap a user's function.

    Args:
        model: A name in BUILT_IN_MODELS, a function of a ForecastInputs, or a Forecaster.
        name: Its name in the backtest's tables. By default the model's own name.

    Returns:
        The model.

    Raises:
        TossupError: If `model` is an unknown name, or is not callable.
    """
    if isinstance(model, str) and (variant := model.casefold()) in (JOINT, HINDSIGHT):
        return BacktestModel(
            name or variant,
            FORECASTERS["tossup"],
            uses_all_offices=variant == JOINT,
            uses_look_ahead=variant == HINDSIGHT,
        )
    forecaster = resolve_forecaster(model, name=name)
    return BacktestModel(name or forecaster.name, forecaster)


def build_tasks(
    offices: Sequence[str],
    years: Sequence[int] | None,
    models: Sequence[BacktestModel],
    horizons: Sequence[int],
) -> list[BacktestTask]:
    """List the elections that have polls and results, with the models to run at each horizon.

    Args:
        offices: The offices.
        years: The election years, or None for all whose built-in polls reach the election.
        models: The models.
        horizons: Days before the election.

    Returns:
        One task for each election, by office and then year.

    Raises:
        TossupError: If a year has no data, or no model can be run at any horizon.
    """
    model_names = ", ".join(model.name for model in models)
    elections = [
        (office, year)
        for office in dict.fromkeys(offices)
        for year in get_supported_years(office)
        if year <= LAST_SHIPPED_RESULTS_YEAR
        and get_max_horizon(office, year) > 0
        and any(model.can_forecast(office, year, 0) for model in models)
    ]
    if not elections:
        raise TossupError(
            f"None of `models` ({model_names}) forecasts {' or '.join(offices)}. Choose another "
            "model or office."
        )
    available_years = sorted({year for _, year in elections})
    if unavailable_years := sorted(set(years or ()) - set(available_years)):
        raise TossupError(
            f"`years` includes {unavailable_years[0]}, which has no polls and results for "
            f"{' or '.join(offices)}. Choose from {', '.join(map(str, available_years))}."
        )
    tasks = []
    for office, year in elections:
        # The built-in polls of the last year end months before its election.
        if year not in years if years else year == LAST_SHIPPED_RESULTS_YEAR:
            continue
        models_by_horizon = {}
        for days_before in sorted(horizons, reverse=True):
            runnable = [model for model in models if model.can_forecast(office, year, days_before)]
            if runnable:
                models_by_horizon[days_before] = runnable
        if models_by_horizon:
            tasks.append(BacktestTask(office, year, models_by_horizon))
    if not tasks:
        raise TossupError(
            f"No backtest of {' or '.join(offices)} with the models {model_names} is available at "
            f"`days_before` {', '.join(map(str, horizons))}. Set `days_before` to 0."
        )
    return tasks


def group_tasks(tasks: Sequence[BacktestTask]) -> list[list[BacktestTask]]:
    """Group the elections whose forecasts can be shared, and set `uses_all_offices` on those.

    tossup's model of any office but the president includes every office of the year. So one joint
    forecast gives each of them the same distribution as its own forecast would.

    Args:
        tasks: From `build_tasks`.

    Returns:
        The same elections, in groups of one year.
    """
    groups: dict[tuple[int, bool], list[BacktestTask]] = {}
    for task in tasks:
        groups.setdefault((task.year, task.office == "president"), []).append(task)
    return [_share_forecasts(group) for group in groups.values()]


def _share_forecasts(tasks: Sequence[BacktestTask]) -> list[BacktestTask]:
    """Use the joint forecast for each model and horizon that several of `tasks` can share."""
    office_counts = Counter(
        (days_before, model.name)
        for task in tasks
        for days_before, models in task.models_by_horizon.items()
        for model in models
        if _can_share(task, days_before, model)
    )
    shared_tasks = []
    for task in tasks:
        models_by_horizon = {
            days_before: [
                replace(model, uses_all_offices=True)
                if office_counts[days_before, model.name] > 1
                and _can_share(task, days_before, model)
                else model
                for model in models
            ]
            for days_before, models in task.models_by_horizon.items()
        }
        shared_tasks.append(replace(task, models_by_horizon=models_by_horizon))
    return shared_tasks


def _can_share(task: BacktestTask, days_before: int, model: BacktestModel) -> bool:
    """Test whether the joint forecast would get the same scores as the office's own."""
    # Only bets depend on the draws, which differ between the two.
    has_bets = days_before == 0 and f"{task.office}-{task.year}" in MARKET_FILES
    is_joint_model = model.forecaster.uses_parameters and not model.uses_look_ahead
    return is_joint_model and not has_bets and task.year in get_supported_years(None)
