"""The `backtest` command."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import chain
from pathlib import Path

import polars as pl

from tossup.api.forecast_inputs import prepare_inputs
from tossup.api.parallel import run_in_parallel
from tossup.api.races import races
from tossup.api.validation import ensure_list, validate_seed
from tossup.datasets.polls import CAMPAIGN_DAYS
from tossup.elections.election_id import ElectionId
from tossup.elections.race_keys import OFFICES
from tossup.errors import TossupError
from tossup.evaluation.backtest_grid import (
    BUILT_IN_MODELS,
    BacktestModel,
    BacktestTask,
    build_tasks,
    group_tasks,
    resolve_backtest_model,
)
from tossup.evaluation.backtest_metrics import summarize_predictive_checks
from tossup.evaluation.backtest_results import PAIR_SCHEMA, RUN_SCHEMA, Backtest
from tossup.evaluation.backtest_runs import BacktestResult, run_task
from tossup.forecasters.inputs import ForecastInputs
from tossup.forecasters.registry import ModelSpec
from tossup.forecasts.forecast import Forecast
from tossup.readers.field_parsers import parse_office
from tossup.storage.result_directories import BACKTEST_LAYOUT, check_directory, save_backtest

HORIZONS = (0, 7, 30, 60, 120)  # the default of `days_before`
DRAW_COUNT = 4_000  # of each forecast
_CAVEAT = (
    "These are backtests. Each year's parameters come from earlier years, but the model's form was "
    "chosen knowing these results, and the benchmarks were forecast in real time."
)


def backtest(
    *offices: str,
    years: Sequence[int] | None = None,
    models: Sequence[ModelSpec] | Mapping[str, ModelSpec] | None = None,
    days_before: Sequence[int] | None = None,
    seed: int = 0,
    parameters: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Backtest:
    """Forecast past elections from what was known at the time, and score them with benchmarks.

    Args:
        offices: Any of "president", "senate", "house" and "governor". All by default.
        years: The election years. By default, all that have polls and results.
        models: A list of models, or a dictionary of them by the name to report. A model is the
            name of a built-in one, or a function as for `tossup.forecast`. The first is also a
            benchmark for the others. All built-in models by default.
        days_before: The horizons, in days before the election. 0, 7, 30, 60 and 120 by default.
        seed: The seed of the random number generator.
        parameters: A file written by `fit`, in place of the shipped parameters.
        out: A directory for the tables and the report. Without it, nothing is written.

    Returns:
        The scores of each forecast, and their summaries.

    Raises:
        TossupError: If an option is invalid, no forecast can be made, or a user's function
            returns an invalid forecast.
    """
    validate_seed(seed)
    backtest_models = _resolve_models(models or BUILT_IN_MODELS)
    horizons = sorted(set(days_before or HORIZONS))
    for horizon in horizons:
        if not 0 <= horizon <= CAMPAIGN_DAYS:
            raise TossupError(f"`days_before` must be from 0 to {CAMPAIGN_DAYS}; got {horizon}.")
    parsed_offices = [_parse_office_name(text) for text in offices or OFFICES]
    tasks = build_tasks(parsed_offices, years, backtest_models, horizons)
    output_directory = None if out is None else Path(out).expanduser()
    if output_directory is not None:
        check_directory(output_directory, BACKTEST_LAYOUT)

    # A worker process that is reused from an earlier call may have another working directory.
    parameter_path = None if parameters is None else Path(parameters).expanduser().absolute()
    groups = group_tasks(tasks)
    arguments = [(group, seed, parameter_path) for group in groups]
    group_results = run_in_parallel(_run_tasks, arguments, title="Backtest", unit="election")
    results_by_election = {
        (task.office, task.year): task_result
        for task, task_result in zip(chain(*groups), chain(*group_results), strict=True)
    }
    task_results = [results_by_election[task.office, task.year] for task in tasks]
    result = _combine_results(task_results, backtest_models)
    if output_directory is not None:
        save_backtest(result, output_directory)
    return result


def _resolve_models(models: Sequence[ModelSpec] | Mapping[str, ModelSpec]) -> list[BacktestModel]:
    """Resolve `models` to a list with distinct names. A repeated built-in model is ignored."""
    if isinstance(models, Mapping):
        for name in models:
            if not isinstance(name, str) or not name.strip():
                raise TossupError(f"Each key of `models` must be a non-empty string; got {name!r}.")
        return [resolve_backtest_model(model, name=name) for name, model in models.items()]
    models_by_name: dict[str, BacktestModel] = {}
    for spec in ensure_list(models):
        model = resolve_backtest_model(spec)
        if models_by_name.setdefault(model.name, model) != model:
            raise TossupError(
                f"`models` has two models named {model.name!r}. Pass a dictionary that gives each "
                "its own name."
            )
    return list(models_by_name.values())


def _parse_office_name(text: str) -> str:
    if any(character.isdigit() for character in text):
        raise TossupError(f"{text!r} must be an office without a year. Pass the year as `years`.")
    try:
        return parse_office(text)
    except ValueError as error:
        raise TossupError(f"{text!r} {error}") from None


def _run_tasks(
    tasks: Sequence[BacktestTask], seed: int, parameter_path: Path | None
) -> list[BacktestResult]:
    """Run a group of tasks from `group_tasks`."""
    make_forecast = _ForecastMaker(seed, parameter_path)
    return [run_task(task, make_forecast, seed) for task in tasks]


@dataclass
class _ForecastMaker:
    """A `ForecastFunction` for one year, which prepares inputs and joint forecasts only once.

    Attributes:
        seed: The seed of each forecast.
        parameter_path: The parameter file, or None for the shipped parameters.
    """

    seed: int
    parameter_path: Path | None
    _as_of: date | None = None
    _joint_forecasts: dict[tuple[date, str], Forecast] = field(default_factory=dict)
    _inputs_by_key: dict[tuple[object, ...], ForecastInputs] = field(default_factory=dict)

    def __call__(self, election_id: ElectionId, model: BacktestModel, as_of: date) -> Forecast:
        if not model.uses_all_offices:
            return self._run_model(election_id, model, as_of)
        key, year_id = (as_of, model.forecaster.name), ElectionId(None, election_id.year)
        if key not in self._joint_forecasts:
            self._joint_forecasts[key] = self._run_model(year_id, model, as_of)
        return self._joint_forecasts[key]

    def _run_model(self, election_id: ElectionId, model: BacktestModel, as_of: date) -> Forecast:
        if as_of != self._as_of:
            self._as_of, self._inputs_by_key = as_of, {}
        forecaster = model.forecaster
        is_single_office = forecaster.office is not None
        key = election_id, model.uses_look_ahead, is_single_office, forecaster.load_original_polls
        if key not in self._inputs_by_key:
            roster = None
            if model.uses_look_ahead:
                roster = races(str(election_id), money=True, ratings=True)
            inputs, _ = prepare_inputs(
                election_id,
                races=roster,
                as_of=as_of,
                draws=DRAW_COUNT,
                seed=self.seed,
                parameters=self.parameter_path,
                load_original_polls=forecaster.load_original_polls,
                is_single_office=is_single_office,
            )
            self._inputs_by_key[key] = replace(inputs, needs_explanation=False)
        return forecaster.forecast(self._inputs_by_key[key])


def _combine_results(
    results: Sequence[BacktestResult], models: Sequence[BacktestModel]
) -> Backtest:
    """Concatenate the elections' rows and notes."""
    notes = list(dict.fromkeys(note for result in results for note in result.notes))
    runs = pl.DataFrame([row for result in results for row in result.runs], RUN_SCHEMA)
    if runs.is_empty():
        raise TossupError(notes[0])
    pairs = pl.DataFrame([row for result in results for row in result.pairs], PAIR_SCHEMA)
    look_ahead_notes = [
        f"{model.name} uses fundraising and ratings that are undated, and so may not have been "
        "known on the forecast date."
        for model in models
        if model.uses_look_ahead and model.name in runs["model"]
    ]
    sort_keys = pl.col("office").cast(pl.Enum(OFFICES)), "days_before"
    return Backtest(
        runs=runs.sort(sort_keys, maintain_order=True),
        pairs=pairs.sort(sort_keys, maintain_order=True),
        calibration=summarize_predictive_checks(
            [check for result in results for check in result.checks]
        ),
        notes=[_CAVEAT, *look_ahead_notes, *notes],
    )
