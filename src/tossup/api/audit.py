"""The `audit` command."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Unpack

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from tossup.api.forecast_inputs import prepare_inputs
from tossup.datasets.catalog import LAST_RESULTS_YEAR
from tossup.datasets.results import load_catalog_results
from tossup.elections.election_id import ElectionId
from tossup.elections.race_keys import NATION
from tossup.elections.roster import select_contested_seats
from tossup.elections.supported import parse_supported_election
from tossup.errors import TossupError
from tossup.evaluation.imputation_audit import (
    BASELINE_METHOD,
    FOLD_COUNT,
    Audit,
    Imputer,
    run_imputation_audit,
)
from tossup.forecasters import blairvoyance, cantor, default
from tossup.forecasters.inputs import ForecastInputs
from tossup.forecasts.forecast import Forecast
from tossup.formatting import format_list
from tossup.read_options import ReadKeywords, apply_read_options
from tossup.readers.table import Source
from tossup.stats.arrays import FloatArray
from tossup.stats.student_t import MAX_MARGIN

DEFAULT_ELECTIONS = ("house-2018", "house-2020", "house-2022", "house-2024")

UserMethod = Callable[[pl.DataFrame, pl.DataFrame], Mapping[str, float]]
"""Takes a roster and polls, and returns margins by race ID."""


def audit(
    *elections: str,
    polls: Source | Sequence[Source] | None = None,
    as_of: date | str | None = None,
    methods: Mapping[str, UserMethod] | None = None,
    seed: int = 0,
    **read_keywords: Unpack[ReadKeywords],
) -> Audit:
    """Compare methods of imputing the margins of unpolled House districts, on the same polls.

    Args:
        elections: House elections, such as "house-2018". By default, those of 2018 to 2024.
        polls: Files, URLs or frames to use instead of the built-in polls.
        as_of: Use only what was known on this date; election day by default. It requires a single
            election.
        methods: Further methods, by name. Each takes the roster and the polls that are not held
            out, as frames, and returns a mapping from race ID to margin.
        seed: The seed of the assignment of polled districts to cross-validation folds.
        **read_keywords: How to read `polls`; see `ReadKeywords`.

    Returns:
        Each method's estimates and accuracy.

    Raises:
        TossupError: If an election is not for the House, lacks results or has too few polled
            districts, or a method has a reserved name or returns invalid margins.
    """
    election_ids = list(
        dict.fromkeys(map(parse_supported_election, elections or DEFAULT_ELECTIONS))
    )
    _validate_elections(election_ids, as_of)
    imputers = _build_imputers(methods or {})

    frames = []
    for election_id in election_ids:
        actual_margins = _load_actual_margins(election_id)
        with apply_read_options(**read_keywords):
            inputs, _ = prepare_inputs(
                election_id, polls=polls, as_of=as_of, seed=seed, is_single_office=True
            )
        # Raters have read the polls that the audit holds out.
        model = replace(inputs.model, use_ratings=False)
        inputs = replace(inputs, model=model, needs_explanation=False)
        polled_count = inputs.polls.filter(pl.col("state") != NATION)["race"].n_unique()
        if polled_count < FOLD_COUNT:
            raise TossupError(
                f"The audit needs polls of {FOLD_COUNT} districts, and {election_id} has polls of "
                f"{polled_count} by {inputs.as_of}. Pass more `polls`, or a later `as_of`."
            )
        with threadpool_limits(1, "blas"):
            frames.append(run_imputation_audit(inputs, actual_margins, imputers))
    return Audit(pl.concat(frames))


def _validate_elections(election_ids: Sequence[ElectionId], as_of: date | str | None) -> None:
    for election_id in election_ids:
        if election_id.office != "house":
            raise TossupError(
                f"The audit requires House elections, such as house-2018; got {election_id}."
            )
    if as_of is not None and len(election_ids) > 1:
        raise TossupError(
            f"`as_of` requires exactly one election; got {len(election_ids)}. Name one, such as "
            "house-2018."
        )
    for election_id in election_ids:
        if (election_id.year or 0) > LAST_RESULTS_YEAR:
            raise TossupError(
                f"The audit needs results, and the catalog has none for {election_id}. Choose an "
                f"election up to {LAST_RESULTS_YEAR}."
            )


def _build_imputers(user_methods: Mapping[str, UserMethod]) -> dict[str, Imputer]:
    imputers: dict[str, Imputer] = {
        BASELINE_METHOD: lambda _, fundamentals: fundamentals,
        cantor.NAME: _run_cantor,
        blairvoyance.NAME: partial(_run_forecaster, blairvoyance.forecast),
        default.NAME: partial(_run_forecaster, default.forecast),
    }
    for name, method in user_methods.items():
        if name in imputers:
            raise TossupError(
                f"`methods` has the key {name!r}, which is a built-in method. Use another name."
            )
        imputers[name] = partial(_run_user_method, name, method)
    return imputers


def _load_actual_margins(election_id: ElectionId) -> dict[str, float]:
    """Load the margins by race ID, leaving out races with a strong third candidate."""
    results = load_catalog_results(election_id).filter(~pl.col("strong_third"))
    return dict(results.select(pl.format("house-{}-{}", "state", "seat"), "margin").rows())


def _run_cantor(inputs: ForecastInputs, fundamentals: FloatArray) -> FloatArray:
    return cantor.estimate_margins(inputs, fundamentals).clip(-MAX_MARGIN, MAX_MARGIN)


def _run_forecaster(
    forecast: Callable[[ForecastInputs], Forecast], inputs: ForecastInputs, _: FloatArray
) -> FloatArray:
    return forecast(inputs).races["margin"].to_numpy()


def _run_user_method(
    name: str, method: UserMethod, inputs: ForecastInputs, _: FloatArray
) -> FloatArray:
    """Call a user's method, and check that it returns a margin for every contested district."""
    roster = select_contested_seats(inputs.roster)
    margins_by_race = method(roster, inputs.polls)
    try:
        margins = np.array([margins_by_race.get(race) for race in roster["race"]], dtype=float)
    except (AttributeError, TypeError, ValueError) as error:
        raise TossupError(
            f"The method {name!r} must return a dict from race ID to number ({error})."
        ) from None
    missing_races = roster.filter(~np.isfinite(margins), pl.col("unopposed").is_null())["race"]
    if len(missing_races):
        raise TossupError(
            f"The method {name!r} returned no margin for {format_list(list(missing_races))}. "
            "Return a finite margin for every contested district."
        )
    return margins
