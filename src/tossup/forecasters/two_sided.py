"""Lindsey Greenhill's ensemble of 2020, which predicts each party's vote share separately.

A party's share of all votes in a state is a weighted mean of two regressions on its polls: one
pooled over all states, and one fitted to that state alone. Shares are percentages. See
docs/published.md.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tossup.datasets.catalog import get_hashes
from tossup.datasets.published_inputs import (
    DEMOGRAPHIC_CHANGE_COLUMNS,
    TWO_SIDED_FILES,
    load_demographic_changes,
    load_two_sided_training_data,
)
from tossup.elections.sides import compute_two_party_margin
from tossup.forecasters import state_polls
from tossup.forecasters.inputs import ForecastInputs
from tossup.forecasts.forecast import Forecast
from tossup.stats.arrays import Float32Array, FloatArray
from tossup.stats.regression import LeastSquaresFits, fit_least_squares
from tossup.stats.student_t import MAX_MARGIN

NAME = "two-sided"
POLL_ONLY = ("poll",)
POOLED_PREDICTORS = {"dem": (*POLL_ONLY, *DEMOGRAPHIC_CHANGE_COLUMNS), "rep": POLL_ONLY}
# The pooled regression's weight in a state, by how it cross-validates against the state's own.
POOLED_WEIGHT_IF_BETTER = 1.0
POOLED_WEIGHT_IF_TIED = 0.8
POOLED_WEIGHT_IF_WORSE = 0.5
RESAMPLE_COUNT = 300
DRAWS_PER_RESAMPLE = 1_000
# A line through only two elections has no residual, and any slope if their polls are close.
MIN_DISTINCT_ROWS = 3
MIN_SHARE = 0.01  # keeps the two-party margin defined
MAX_SHARE = 100


@dataclass(frozen=True)
class _TrainingData:
    """One party's earlier elections.

    Each method fits one regression for each row of `counts`, shape (n_samples, n_rows), which says
    how often that sample contains each training row.

    Attributes:
        party: "dem" or "rep".
        rows: One for each state and year, as `load_two_sided_training_data` returns them.
    """

    party: str
    rows: pl.DataFrame

    @property
    def predictors(self) -> tuple[str, ...]:
        """The predictors of the pooled regression."""
        return POOLED_PREDICTORS[self.party]

    @property
    def unit_counts(self) -> FloatArray:
        """The counts of the original sample, shape (1, n_rows)."""
        return np.ones((1, self.rows.height))

    def fit_all_rows(self, predictors: tuple[str, ...], counts: FloatArray) -> LeastSquaresFits:
        """Regress the vote on `predictors`."""
        x, y = self.rows.select(predictors).to_numpy(), self.rows["vote"].to_numpy()
        return fit_least_squares(x, y, counts)

    @cached_property
    def _columns(self) -> tuple[NDArray[np.str_], FloatArray, FloatArray]:
        """Each row's state, poll (shape (n_rows, 1)) and vote."""
        states = np.array(self.rows["state"].to_list(), dtype=str)
        return states, self.rows.select(POLL_ONLY).to_numpy(), self.rows["vote"].to_numpy()

    def fit_state(self, state: str, counts: FloatArray) -> LeastSquaresFits:
        """Regress the vote on the poll, in the rows of `state`.

        A sample with fewer than MIN_DISTINCT_ROWS of them is replaced by the original sample.
        """
        states, x, y = self._columns
        is_in_state = states == state
        counts = counts[:, is_in_state]
        is_degenerate = np.count_nonzero(counts, axis=1) < MIN_DISTINCT_ROWS
        counts = np.where(is_degenerate[:, None], 1.0, counts)
        return fit_least_squares(x[is_in_state], y[is_in_state], counts)

    def sample_bootstrap_counts(self, rng: np.random.Generator) -> FloatArray:
        """Sample the counts of bootstrap resamples, shape (RESAMPLE_COUNT, n_rows)."""
        row_count = self.rows.height
        probabilities = np.full(row_count, 1 / row_count)
        return rng.multinomial(row_count, probabilities, RESAMPLE_COUNT).astype(float)


@dataclass(frozen=True)
class _SharePredictions:
    """Both regressions' predictions of one party's share, each of shape (n_samples, n_states)."""

    pooled_mean: FloatArray
    pooled_sd: FloatArray
    state_mean: FloatArray
    state_sd: FloatArray

    def sample_shares(
        self, state_index: int, pooled_weight: float, draw_count: int, rng: np.random.Generator
    ) -> Float32Array:
        """Sample one state's share, shape (draw_count,), cycling through the samples."""
        # The weighted sum of an independent normal from each regression is one normal.
        state_weight = 1 - pooled_weight
        mean = (pooled_weight * self.pooled_mean[:, state_index]) + (
            state_weight * self.state_mean[:, state_index]
        )
        sd = np.hypot(
            pooled_weight * self.pooled_sd[:, state_index],
            state_weight * self.state_sd[:, state_index],
        )
        shape = (math.ceil(draw_count / len(mean)), len(mean))
        shares = rng.standard_normal(shape, dtype=np.float32)
        shares *= sd.astype(np.float32)
        shares += mean.astype(np.float32)
        return shares.ravel()[:draw_count]


def forecast(inputs: ForecastInputs) -> Forecast:
    """Forecast each party's share in each state, with bootstrap intervals.

    Args:
        inputs: The inputs of a presidential election.

    Returns:
        The forecast, with the tables `states`, `coefficients` and `contributions`.

    Raises:
        TossupError: If there are no polls.
    """
    inputs = state_polls.select_recent_polls(inputs, NAME, one_per_pollster=False)
    history = load_two_sided_training_data(inputs.design.election.year)
    dem_data, rep_data = (
        _TrainingData(side, history.filter(party=side)) for side in ("dem", "rep")
    )
    states = _add_pooled_weights(_build_state_predictors(inputs), dem_data, rep_data)

    rng = np.random.default_rng(inputs.seed)
    estimates, bootstraps = {}, {}
    for data in (dem_data, rep_data):
        party = data.party
        estimates[party] = _predict_shares(data, states, data.unit_counts)
        bootstraps[party] = _predict_shares(data, states, data.sample_bootstrap_counts(rng))
        states = _add_share_columns(states, party, estimates[party], bootstraps[party], rng)
    states = states.with_columns(
        margin_of_all=pl.col("dem_share") - pl.col("rep_share"),
        toss_up=(pl.col("dem_share_p05") <= pl.col("rep_share_p95"))
        & (pl.col("rep_share_p05") <= pl.col("dem_share_p95")),
    )

    result = _simulate_forecast(inputs, states, bootstraps["dem"], bootstraps["rep"], rng)
    dem_electors = int(result.races.filter(pl.col("margin") > 0)["weight"].sum())
    return replace(
        result,
        figures={
            "dem_electors": dem_electors,
            "rep_electors": int(result.get_total_weight("president")) - dem_electors,
            "toss_ups": states.filter("toss_up")["state"].to_list(),
        },
        tables={
            "states": states.drop(DEMOGRAPHIC_CHANGE_COLUMNS),
            "coefficients": pl.concat(map(_build_coefficient_table, (dem_data, rep_data))),
            "contributions": _build_contributions(
                result.races, states, estimates["dem"], estimates["rep"]
            ),
        },
        inputs=get_hashes(*TWO_SIDED_FILES),
    )


def _build_state_predictors(inputs: ForecastInputs) -> pl.DataFrame:
    """Build each state's `dem_poll`, `rep_poll` and latest demographic changes."""
    election = inputs.design.election
    dem, rep = pl.col("dem").mean(), pl.col("rep").mean()
    races = state_polls.aggregate_polls(
        inputs, compute_two_party_margin(dem, rep), decided_share=dem + rep
    )
    mean_decided_share = inputs.polls.select(dem + rep).item()
    half_decided = pl.col("decided_share").fill_null(mean_decided_share) / 2
    is_statewide = pl.Series([race.seat is None for race in election.races])
    return (
        races.filter(is_statewide)
        .select(
            state=pl.col("race").str.strip_prefix("president-"),
            polls="polls",
            dem_poll=half_decided * (1 + pl.col("margin") / 100),
            rep_poll=half_decided * (1 - pl.col("margin") / 100),
        )
        .join(load_demographic_changes(election.year), on="state", maintain_order="left")
    )


def _predict_leave_one_out(data: _TrainingData, elections: pl.DataFrame) -> FloatArray:
    """Predict a party's share in each (`state`, `year`) of `elections` from all its other rows.

    Returns:
        Shape (3, n_elections): the actual shares, the pooled regression's predictions and the
        state regression's.
    """
    held_out = elections.join(
        data.rows.with_row_index(), on=elections.columns, maintain_order="left"
    )
    counts = 1 - np.eye(data.rows.height)[held_out["index"]]
    pooled_fits = data.fit_all_rows(data.predictors, counts)
    pooled_shares = pooled_fits.predict(held_out.select(data.predictors).to_numpy())

    is_same_state = held_out["state"].to_numpy()[:, None] == data.rows["state"].to_numpy()
    state_fits = data.fit_all_rows(POLL_ONLY, counts * is_same_state)
    state_shares = state_fits.predict(held_out.select(POLL_ONLY).to_numpy())
    state_shares = np.where(state_fits.row_count > 0, state_shares, pooled_shares)
    return np.array([held_out["vote"], pooled_shares, state_shares])


def _add_pooled_weights(
    states: pl.DataFrame, dem_data: _TrainingData, rep_data: _TrainingData
) -> pl.DataFrame:
    """Add each state's cross-validation results, and the pooled regression's `weight`.

    `pooled_right` and `state_right` count the winners that each regression predicted, out of the
    state's earlier `elections`. `dem_r2` and `rep_r2` are the state regressions' adjusted R².
    """
    elections = dem_data.rows.select("state", "year")
    leads = _predict_leave_one_out(dem_data, elections) - _predict_leave_one_out(
        rep_data, elections
    )
    dem_won, pooled_favours_dem, state_favours_dem = leads > 0
    correct_counts = (
        elections.with_columns(
            pooled_right=pooled_favours_dem == dem_won, state_right=state_favours_dem == dem_won
        )
        .group_by("state")
        .agg(pl.col("pooled_right", "state_right").sum(), elections=pl.len())
    )

    def compute_adjusted_r2(data: _TrainingData) -> pl.Series:
        fits = (data.fit_state(state, data.unit_counts) for state in states["state"])
        return pl.Series([fit.adjusted_r2[0] for fit in fits]).fill_nan(None)

    pooled_correct, state_correct = pl.col("pooled_right"), pl.col("state_right")
    lacks_state_fit = (pl.col("elections") == 0) | (pl.min_horizontal("dem_r2", "rep_r2") < 0)
    return (
        states.join(correct_counts, on="state", how="left", maintain_order="left")
        .with_columns(
            pl.col("elections", "pooled_right", "state_right").fill_null(0),
            dem_r2=compute_adjusted_r2(dem_data),
            rep_r2=compute_adjusted_r2(rep_data),
        )
        .with_columns(
            weight=pl.when(lacks_state_fit | (pooled_correct > state_correct))
            .then(POOLED_WEIGHT_IF_BETTER)
            .when(pooled_correct < state_correct)
            .then(POOLED_WEIGHT_IF_WORSE)
            .otherwise(POOLED_WEIGHT_IF_TIED)
        )
    )


def _predict_shares(
    data: _TrainingData, states: pl.DataFrame, counts: FloatArray
) -> _SharePredictions:
    """Predict a party's share in every state, once for each sample in `counts`.

    A state with no earlier election uses the pooled regression on the poll alone. A sample with
    fewer than MIN_DISTINCT_ROWS of a state's rows uses the state's regression on all its rows.
    """
    full_fits = data.fit_all_rows(data.predictors, counts)
    poll_only_fits = data.fit_all_rows(POLL_ONLY, counts)
    pooled_means, pooled_sds, state_means, state_sds = np.empty((4, len(counts), states.height))
    for index, row in enumerate(
        states.rename({f"{data.party}_poll": "poll"}).iter_rows(named=True)
    ):
        poll = np.array([row["poll"]])
        if row["elections"]:
            predictors = np.array([row[name] for name in data.predictors])
            pooled_mean, pooled_sd = full_fits.predict(predictors), full_fits.residual_sd
        else:
            pooled_mean, pooled_sd = poll_only_fits.predict(poll), poll_only_fits.residual_sd
        state_fits = data.fit_state(row["state"], counts)
        has_rows = state_fits.row_count > 0
        pooled_means[:, index], pooled_sds[:, index] = pooled_mean, pooled_sd
        state_means[:, index] = np.where(has_rows, state_fits.predict(poll), pooled_mean)
        state_sds[:, index] = np.where(has_rows, state_fits.residual_sd, pooled_sd)
    return _SharePredictions(pooled_means, pooled_sds, state_means, state_sds)


def _add_share_columns(
    states: pl.DataFrame,
    party: str,
    estimate: _SharePredictions,
    bootstrap: _SharePredictions,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """Add a party's predicted share, and the ends of its 90% interval."""
    weights = states["weight"].to_numpy()
    shares = weights * estimate.pooled_mean[0] + (1 - weights) * estimate.state_mean[0]
    draw_count = RESAMPLE_COUNT * DRAWS_PER_RESAMPLE
    intervals = [
        _compute_quantiles(bootstrap.sample_shares(index, weight, draw_count, rng), [0.05, 0.95])
        for index, weight in enumerate(weights)
    ]
    lower, upper = np.transpose(intervals)
    columns = {f"{party}_share": shares, f"{party}_share_p05": lower, f"{party}_share_p95": upper}
    return states.with_columns(
        pl.Series(name, values.clip(MIN_SHARE, MAX_SHARE), pl.Float64)
        for name, values in columns.items()
    )


def _compute_quantiles(values: Float32Array, levels: list[float]) -> list[float]:
    """Compute `np.quantile(values, levels)`, reordering `values`.

    NumPy partitions at several indices at once, which is several times slower than one at a time.
    """
    quantiles = []
    for level in levels:
        position = level * (len(values) - 1)
        index = math.ceil(position)
        values.partition(index)
        upper, lower = float(values[index]), float(values[: max(index, 1)].max())
        quantiles.append(upper + (index - position) * (lower - upper))
    return quantiles


def _simulate_forecast(
    inputs: ForecastInputs,
    states: pl.DataFrame,
    dem_bootstrap: _SharePredictions,
    rep_bootstrap: _SharePredictions,
    rng: np.random.Generator,
) -> Forecast:
    """Draw margins from the bootstrap, and shift their medians to the point estimates."""
    estimates = _compute_margin(states["dem_share"].to_numpy(), states["rep_share"].to_numpy())
    margins = np.empty((states.height, inputs.draw_count), dtype=np.float32)
    for index, weight in enumerate(states["weight"]):
        dem = dem_bootstrap.sample_shares(index, weight, inputs.draw_count, rng)
        rep = rep_bootstrap.sample_shares(index, weight, inputs.draw_count, rng)
        margins[index] = _compute_margin(
            dem.clip(MIN_SHARE, MAX_SHARE), rep.clip(MIN_SHARE, MAX_SHARE)
        )
        margins[index] += estimates[index] - _compute_quantiles(margins[index].copy(), [0.5])[0]

    # A district of Maine or Nebraska gets its state's forecast.
    races = inputs.design.election.races
    state_indices = [states["state"].index_of(race.state) or 0 for race in races]
    draws = margins[state_indices].T.clip(-MAX_MARGIN, MAX_MARGIN)
    result = state_polls.build_forecast(inputs, NAME, draws, estimates[state_indices])
    share_columns = states[state_indices].select(
        *("dem_share", "dem_share_p05", "dem_share_p95"),
        *("rep_share", "rep_share_p05", "rep_share_p95"),
        *("margin_of_all", "toss_up"),
    )
    return replace(result, races=result.races.hstack(share_columns))


def _compute_margin(dem: FloatArray | Float32Array, rep: FloatArray | Float32Array) -> FloatArray:
    return np.asarray(100 * (dem - rep) / (dem + rep), dtype=float)


def _build_coefficient_table(data: _TrainingData) -> pl.DataFrame:
    """List the pooled regression's coefficients and fit statistics."""
    fit = data.fit_all_rows(data.predictors, data.unit_counts)
    values = {
        "intercept": fit.intercept,
        **dict(zip(data.predictors, fit.slopes.T, strict=True)),
        "adjusted R\N{SUPERSCRIPT TWO}": fit.adjusted_r2,
        "residual SD": fit.residual_sd,
        "rows": fit.row_count,
    }
    return pl.DataFrame(
        {"party": data.party, "term": list(values), "value": np.concatenate(list(values.values()))}
    )


def _build_contributions(
    races: pl.DataFrame, states: pl.DataFrame, dem: _SharePredictions, rep: _SharePredictions
) -> pl.DataFrame:
    """Split each race's margin between the two regressions."""
    state_leads = states.select("state", "weight", "polls", "dem_share", "rep_share").with_columns(
        state_lead=dem.state_mean[0] - rep.state_mean[0]
    )
    rows = races.select("race", "state", "margin").join(
        state_leads, on="state", maintain_order="left"
    )
    pooled_weight, two_party_share = pl.col("weight"), pl.col("dem_share") + pl.col("rep_share")
    state_points = 100 * (1 - pooled_weight) * pl.col("state_lead") / two_party_share
    components = (
        ("pooled model", pooled_weight, pl.col("margin") - state_points),
        ("state's model", 1 - pooled_weight, state_points),
    )
    return pl.concat(
        rows.select("race", source=pl.lit(source), weight=weight, points=points, polls="polls")
        for source, weight, points in components
    )
