"""Cross-validation of methods that impute unpolled House districts. See docs/published.md."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tossup.forecasters import district_polls
from tossup.forecasters.blairvoyance import SAFE_MARGIN
from tossup.forecasters.inputs import ForecastInputs
from tossup.stats.arrays import FloatArray

Imputer = Callable[[ForecastInputs, FloatArray], FloatArray]
"""Estimates every district's margin from the inputs and the fundamentals, shape (n_districts,)."""

BASELINE_METHOD = "fundamentals"
FOLD_COUNT = 5
MIN_ELECTIONS_FOR_VERDICT = 3
# The absolute margins of the fundamentals, in points, that divide seats by competitiveness.
CLOSE = 10
FAR = 25


@dataclass(frozen=True, repr=False)
class Audit:
    """The accuracy of several imputation methods on the same polls.

    Attributes:
        districts: One row for each election, method and contested district. Its `estimate` was
            made without that district's polls. See `run_imputation_audit` for the columns.
    """

    districts: pl.DataFrame

    @property
    def summary(self) -> pl.DataFrame:
        """The metrics of each method, pooled over the elections."""
        return self.districts.group_by("method", maintain_order=True).agg(**_build_metrics())

    @property
    def by_election(self) -> pl.DataFrame:
        """The metrics of each method in each election."""
        groups = self.districts.group_by("method", "election", maintain_order=True)
        return groups.agg(**_build_metrics())

    @property
    def verdicts(self) -> pl.DataFrame:
        """Each method's comparison with the fundamentals, with one observation per election.

        The `verdict` is "better" or "worse" only if that holds in every election, both for `rmse`
        and for `spread`, the RMSE net of the election's mean error. Otherwise it is "unclear".
        """
        metrics = self.by_election
        baseline = metrics.filter(method=BASELINE_METHOD).select(
            "election", baseline_rmse="rmse", baseline_spread="spread"
        )
        paired = metrics.filter(pl.col("method") != BASELINE_METHOD).join(
            baseline, on="election", maintain_order="left"
        )
        rmse_reduction = pl.col("baseline_rmse") - pl.col("rmse")
        spread_reduction = pl.col("baseline_spread") - pl.col("spread")
        return paired.group_by("method", maintain_order=True).agg(
            elections=pl.len(),
            rmse_wins=(rmse_reduction > 0).sum(),
            spread_wins=(spread_reduction > 0).sum(),
            verdict=pl.when(pl.len() < MIN_ELECTIONS_FOR_VERDICT)
            .then(pl.lit("unclear"))
            .when(pl.min_horizontal(rmse_reduction, spread_reduction).min() > 0)
            .then(pl.lit("better"))
            .when(pl.max_horizontal(rmse_reduction, spread_reduction).max() < 0)
            .then(pl.lit("worse"))
            .otherwise(pl.lit("unclear")),
        )

    def to_json(self) -> str:
        """Serialize the four tables.

        Returns:
            A JSON object with a list of rows for each table.
        """
        tables = {
            "summary": self.summary,
            "by_election": self.by_election,
            "verdicts": self.verdicts,
            "districts": self.districts,
        }
        return json.dumps({name: table.to_dicts() for name, table in tables.items()}, indent=2)

    def __repr__(self) -> str:
        rows = self.summary["method", "rmse"].rows()
        return f"<Audit, RMSE: {', '.join(f'{method} {rmse:.2f}' for method, rmse in rows)}>"


def run_imputation_audit(
    inputs: ForecastInputs, actual_margins: Mapping[str, float], imputers: Mapping[str, Imputer]
) -> pl.DataFrame:
    """Run each method on one election, holding out the polled districts one fold at a time.

    Args:
        inputs: The inputs of a House election. Their seed determines the folds.
        actual_margins: The results, by race ID. A race without one is left out.
        imputers: The methods, by name.

    Returns:
        The election's rows of `Audit.districts`: `method`, `election`, `race`, `polls` (a count),
        `actual`, `fundamentals`, the neighbours' poll averages (`neighbours_low`,
        `neighbours_high` and `neighbours_mean`), `estimate`, and `own_error`, which is the error
        minus the method's mean error.
    """
    averages = district_polls.compute_poll_averages(inputs)
    polled_indices = np.flatnonzero(averages["polls"])
    neighbour_indices, similarity = district_polls.find_neighbours(inputs, polled_indices)
    neighbour_margins = averages["average"].to_numpy()[neighbour_indices]
    neighbour_margins = np.where(similarity > 0, neighbour_margins, np.nan)
    # The fundamentals use no district's polls, so they are the same in every fold.
    fundamentals = district_polls.compute_fundamentals(inputs)
    districts = averages.select("race", "polls").with_columns(
        actual=pl.col("race").replace_strict(actual_margins, default=None, return_dtype=pl.Float64),
        fundamentals=fundamentals,
        neighbours_low=np.nanmin(neighbour_margins, axis=1),
        neighbours_high=np.nanmax(neighbour_margins, axis=1),
        neighbours_mean=np.nansum(neighbour_margins * similarity, axis=1) / similarity.sum(axis=1),
    )

    shuffled_indices = np.random.default_rng(inputs.seed).permutation(polled_indices)
    folds = [shuffled_indices[start::FOLD_COUNT] for start in range(FOLD_COUNT)]
    fold_inputs = [_drop_polls(inputs, districts["race"].gather(fold).to_list()) for fold in folds]
    frames = []
    for method, impute in imputers.items():
        estimates = np.array(impute(inputs, fundamentals))
        for fold, training_inputs in zip(folds, fold_inputs, strict=True):
            estimates[fold] = impute(training_inputs, fundamentals)[fold]
        labels = pl.lit(method).alias("method"), pl.lit(inputs.election).alias("election")
        frames.append(districts.select(*labels, pl.all(), estimate=estimates))

    error = pl.col("estimate") - pl.col("actual")
    is_unopposed = pl.col("race").is_in(list(inputs.design.election.unopposed))
    return (
        pl.concat(frames)
        .filter(pl.col("actual").is_not_null(), ~is_unopposed)
        .with_columns(own_error=error - error.mean().over("method"))
    )


def _drop_polls(inputs: ForecastInputs, race_ids: list[str]) -> ForecastInputs:
    is_retained = ~inputs.cleaned_polls.questions["race"].is_in(race_ids)
    retained_polls = inputs.cleaned_polls.select(is_retained.arg_true(), "hidden")
    return replace(inputs, cleaned_polls=retained_polls)


def _compute_rms(values: pl.Expr) -> pl.Expr:
    return values.pow(2).mean().sqrt()


def _build_metrics() -> dict[str, pl.Expr]:
    """Build the aggregations of `Audit.districts`, by output column."""
    estimate, actual = pl.col("estimate"), pl.col("actual")
    error = estimate - actual
    is_polled = pl.col("polls") > 0
    is_unpolled = ~is_polled
    absolute_fundamentals = pl.col("fundamentals").abs()
    is_close = absolute_fundamentals < CLOSE
    is_middle = absolute_fundamentals.is_between(CLOSE, FAR)
    is_far = absolute_fundamentals > FAR

    unpolled_estimate, unpolled_actual = estimate.filter(is_unpolled), actual.filter(is_unpolled)
    slope = pl.cov(unpolled_estimate, unpolled_actual) / unpolled_estimate.var()
    is_outside_neighbours = ~estimate.is_between("neighbours_low", "neighbours_high")
    distance_to_neighbours = (estimate - pl.col("neighbours_mean")).abs()
    return {
        "rmse": _compute_rms(error),
        "spread": _compute_rms(pl.col("own_error")),
        "polled": is_polled.sum(),
        "rmse_hidden": _compute_rms(error.filter(is_polled)),
        "unpolled": is_unpolled.sum(),
        "rmse_unpolled": _compute_rms(error.filter(is_unpolled)),
        "rmse_close": _compute_rms(error.filter(is_unpolled & is_close)),
        "rmse_middle": _compute_rms(error.filter(is_unpolled & is_middle)),
        "rmse_far": _compute_rms(error.filter(is_unpolled & is_far)),
        "slope": slope.fill_nan(None),
        "skew": error.filter(is_unpolled).mean(),
        "safe": (unpolled_estimate.abs() > SAFE_MARGIN).sum(),
        "safe_actual": (unpolled_actual.abs() > SAFE_MARGIN).sum(),
        "outside_neighbours": is_outside_neighbours.mean(),
        "from_neighbours": distance_to_neighbours.mean(),
        "outside_neighbours_close": is_outside_neighbours.filter(is_close).mean(),
        "from_neighbours_close": distance_to_neighbours.filter(is_close).mean(),
    }
