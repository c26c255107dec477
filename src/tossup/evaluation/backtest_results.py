"""A backtest's tables, pooled with each cycle as one observation. See docs/scoring.md."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

_KEY_SCHEMA = {"office": pl.String, "year": pl.Int64, "days_before": pl.Int64, "model": pl.String}
_HORIZON_KEYS = ("office", "days_before")
_TIE_TOLERANCE = 1e-12  # A smaller difference of Brier scores is rounding error.
RUN_SCHEMA = {
    **_KEY_SCHEMA,
    "polls": pl.Int64,
    "races": pl.Int64,
    "margin_races": pl.Int64,
    "brier": pl.Float64,
    "log_loss": pl.Float64,
    "rmse": pl.Float64,
    "bias": pl.Float64,
    "coverage_90": pl.Float64,
    "joint_log_likelihood": pl.Float64,
    "bets": pl.Int64,
    "flat_profit": pl.Float64,
    "kelly_profit": pl.Float64,
}
PAIR_SCHEMA = {
    **_KEY_SCHEMA,
    "rival": pl.String,  # the documented name for a benchmark
    "races": pl.Int64,
    "brier": pl.Float64,
    "rival_brier": pl.Float64,
    "joint_lead": pl.Float64,
}


@dataclass(frozen=True, repr=False, eq=False)
class Backtest:
    """The scores of past elections' forecasts, as `tossup.backtest` returns them.

    Attributes:
        runs: One row for each election, horizon and model, with the columns of RUN_SCHEMA.
        pairs: One row for each run and benchmark, on the races that both forecast, with the
            columns of PAIR_SCHEMA.
        calibration: One row for each office and each model that has an exact distribution, over
            all cycles and horizons.
        notes: A caveat on backtests, and then what was assumed or left out.
    """

    runs: pl.DataFrame
    pairs: pl.DataFrame
    calibration: pl.DataFrame
    notes: Sequence[str]

    @property
    def summary(self) -> pl.DataFrame:
        """`runs`, pooled over each model's own cycles.

        The joint log likelihood is a sum, so it is null for a model that lacks a cycle that another
        has. `common_cycles` compares such models.
        """
        year_count = pl.col("year").n_unique().over(_HORIZON_KEYS)
        has_every_cycle = pl.len().over(*_HORIZON_KEYS, "model") == year_count
        return _pool_runs(
            self.runs.with_columns(pl.when(has_every_cycle).then("joint_log_likelihood"))
        )

    @property
    def common_cycles(self) -> pl.DataFrame:
        """`runs`, pooled over each model's 'years', for every model that has them all."""
        frames = []
        for runs in self.runs.partition_by(_HORIZON_KEYS):
            years_by_model = runs.group_by("model", maintain_order=True).agg(pl.col("year").sort())
            for years in dict.fromkeys(map(tuple, years_by_model["year"].to_list())):
                common_runs = runs.filter(pl.col("year").is_in(years))
                frames.append(_pool_runs(common_runs).filter(cycles=len(years)))
        return pl.concat(frames)

    @property
    def comparisons(self) -> pl.DataFrame:
        """`pairs`, pooled over the cycles. A positive 'lead' favours the model."""
        lead, joint_lead = pl.col("rival_brier") - pl.col("brier"), pl.col("joint_lead")
        key_columns = ("office", "days_before", "model", "rival")
        return self.pairs.group_by(key_columns, maintain_order=True).agg(
            years=pl.col("year").cast(pl.String).str.join(" "),
            cycles=pl.len(),
            cycles_ahead=(lead > _TIE_TOLERANCE).sum(),
            races=pl.col("races").sum(),
            brier=_compute_pooled_mean(pl.col("brier")),
            rival_brier=_compute_pooled_mean(pl.col("rival_brier")),
            lead=_compute_pooled_mean(lead),
            lead_se=_compute_clustered_standard_error(lead),
            joint_lead=pl.when(joint_lead.count() > 0).then(joint_lead.sum()),
        )

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """Every table, by its name in saved files."""
        return {
            "summary": self.summary,
            "common_cycles": self.common_cycles,
            "comparisons": self.comparisons,
            "calibration": self.calibration,
            "runs": self.runs,
            "pairs": self.pairs,
        }

    def to_json(self) -> str:
        """Return JSON text with a list of rows for each table, and the notes."""
        rows_by_table = {name: table.to_dicts() for name, table in self.tables.items()}
        return json.dumps({**rows_by_table, "notes": list(self.notes)}, indent=2, allow_nan=False)

    def __repr__(self) -> str:
        return f"<Backtest of {self.runs.height} forecasts>"


def _pool_runs(runs: pl.DataFrame) -> pl.DataFrame:
    """Pool `runs` over cycles, with a row for each office, horizon and model."""
    log_likelihood = pl.col("joint_log_likelihood")
    return runs.group_by(*_HORIZON_KEYS, "model", maintain_order=True).agg(
        cycles=pl.len(),
        races=pl.col("races").sum(),
        brier=_compute_pooled_mean(pl.col("brier")),
        brier_se=_compute_clustered_standard_error(pl.col("brier")),
        log_loss=_compute_pooled_mean(pl.col("log_loss")),
        rmse=_compute_pooled_mean(pl.col("rmse") ** 2, "margin_races").sqrt(),
        coverage_90=_compute_pooled_mean(pl.col("coverage_90"), "margin_races"),
        # A sum over only some cycles would not be comparable with other models' sums.
        joint_log_likelihood=pl.when(~log_likelihood.has_nulls()).then(log_likelihood.sum()),
        years=pl.col("year").sort().cast(pl.String).str.join(" "),
    )


def _compute_pooled_mean(score: pl.Expr, weight_column: str = "races") -> pl.Expr:
    """Compute the weighted mean of a group's scores, which is null if no row has any weight."""
    weight = pl.col(weight_column)
    return ((score * weight).sum() / weight.sum()).fill_nan(None)


def _compute_clustered_standard_error(score: pl.Expr) -> pl.Expr:
    """Compute the pooled mean's standard error with each row as a cluster; null for one row."""
    weight = pl.col("races") / pl.col("races").sum()
    sum_of_squares = (weight * (score - _compute_pooled_mean(score))).pow(2).sum()
    return pl.when(pl.len() > 1).then((sum_of_squares * pl.len() / (pl.len() - 1)).sqrt())
