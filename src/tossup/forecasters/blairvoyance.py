"""Polistat's House model of 2018, by students of Montgomery Blair High School.

A district's forecast is a weighted mean of two estimates: `bigmood` (the authors' name for its past
results plus the national swing) and its poll average. An unpolled district's poll average is
interpolated from demographically similar districts. See docs/published.md.

Unlike the rest of tossup, this module works in Democratic shares of the two-party vote, from 0 to
1. The constants are the authors' unless a comment says otherwise.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from tossup.datasets.catalog import get_hashes
from tossup.datasets.published_inputs import POLISTAT_DISTRICT_FILES, load_polistat_districts
from tossup.elections.roster import select_contested_seats
from tossup.errors import TossupError
from tossup.forecasters.assembly import build_forecast_from_distribution
from tossup.forecasters.district_polls import GENERIC_BALLOT_ID
from tossup.forecasters.inputs import ForecastInputs
from tossup.forecasts.forecast import Forecast
from tossup.model.poll_arrays import DEFAULT_SAMPLE_SIZE
from tossup.stats.arrays import BoolArray, FloatArray
from tossup.stats.student_t import GAUSSIAN_DF, StudentT

NAME = "blairvoyance"
POINTS_PER_SHARE = 200  # a share of 0.51 is a margin of 2 points

# The fundamentals. A past result is a Democratic share minus 0.5.
PAST_RESULT_WEIGHTS = {
    "president_2012": 0.133,
    "house_2014": 0.278,
    "president_2016": 0.244,
    "house_2016": 0.345,
}
PAST_HOUSE_YEARS = (2014, 2016)
DEM_INCUMBENCY_EFFECT = 0.071258656 / 2
REP_INCUMBENCY_EFFECT = -0.08732089377 / 2
INCUMBENT_SEAT_SD = 0.1317467159 / 2
OPEN_SEAT_SD = 0.1496166305 / 2
NATIONAL_SD = 0.013913
# tossup's floor on a district's independent error, which hundreds of polls would reduce to zero.
MIN_DISTRICT_SD = 0.001

# The poll averages.
QUALITY_BY_GRADE = {"A": 0.176981753, "B": 0.150950232, "C": 0.130417205, "D": 0.076745971}
POLL_SD_BY_GRADE = {"A": 0.056503, "B": 0.066247, "C": 0.076677, "D": 0.1303}
DEFAULT_GRADE = "B"  # tossup's choice: the most common grade in the authors' file
RECENCY_DECAY_DAYS = 30
EVIDENCE_DECAY_DAYS = 167
EVIDENCE_SCALE = 6.12
MAX_POLL_WEIGHT = 0.95

# The interpolation.
GRADE_ERROR_SCALE = 0.01  # divided by a grade's quality
RBF_SHAPE = 0.8
RBF_EXPONENT = -1.25
INTERPOLATION_SD = 0.0798
MAX_INTERPOLATION_WEIGHT = 0.265  # in a tied district
_EVEN_SHARE_TOLERANCE = 1e-12

# The thresholds of the authors' evaluation of the interpolation, in points of margin.
SAFE_MARGIN = 18.4
COMPETITIVE_MARGIN = 20


def forecast(
    inputs: ForecastInputs, *, interpolation: bool = True, repair: bool = False
) -> Forecast:
    """Forecast each district from its past results, the generic ballot and district polls.

    Args:
        inputs: The inputs of a House election.
        interpolation: Whether an unpolled district uses the polls of similar districts.
        repair: Whether to realign the demographic columns that the authors' file shifts by a row.

    Returns:
        The forecast, with the tables `districts` and `contributions`.

    Raises:
        TossupError: If `repair` is true without the authors' files, or `interpolation` is true and
            fewer than two districts have polls.
    """
    if inputs.has_original_polls:
        districts, demographics = load_polistat_districts(repair=repair)
    elif repair:
        raise TossupError(
            "`settings` repair=on applies only to Polistat's original files. Forecast house-2018 "
            "without `polls` or `races`."
        )
    else:
        districts, demographics = _build_districts_from_roster(inputs)

    polls = _prepare_polls(inputs)
    generic_ballot = _compute_generic_ballot(inputs, polls)
    districts = _add_bigmood(districts, generic_ballot).join(
        _compute_poll_averages(polls), on="race", how="left", maintain_order="left"
    )
    districts = districts.with_columns(
        pl.col("polls").fill_null(0),
        interpolated=_interpolate_shares(inputs, districts, demographics) if interpolation else 0.5,
    )
    districts = _combine_estimates(districts, interpolation=interpolation)
    race_ids = pl.DataFrame({"race": [race.id for race in inputs.design.election.races]})
    districts = race_ids.join(districts, on="race", maintain_order="left")
    if inputs.has_original_polls:
        inputs = _apply_original_unopposed_seats(inputs, districts)

    distribution = _build_distribution(inputs, districts)
    result = build_forecast_from_distribution(inputs, NAME, distribution)
    dem_seats = result.get_dem_totals("house")
    dem_percent = 50 + distribution.variable_mean[: districts.height] / 2
    return replace(
        result,
        races=result.races.with_columns(dem_share=dem_percent),
        figures={
            "generic_ballot": generic_ballot,
            "baseline": districts["national_fundamentals"][0],
            "seats_sd": float(dem_seats.std()),
            "seats_skew": pl.Series(dem_seats).skew() if dem_seats.std() else None,
            **(_summarize_interpolation(districts) if interpolation else {}),
        },
        tables={
            "districts": _build_district_table(districts, interpolation=interpolation),
            "contributions": _build_contributions(districts),
        },
        inputs=get_hashes(*POLISTAT_DISTRICT_FILES) if inputs.has_original_polls else {},
    )


def interpolate_rbf(features: FloatArray, is_observed: BoolArray, values: FloatArray) -> FloatArray:
    """Interpolate with generalized inverse multiquadric radial basis functions.

    The features are scaled by their interquartile ranges. The length scale is the side of a cube
    whose volume is that of the observed points' bounding box divided by their number.

    Args:
        features: Every point's coordinates, shape (n_points, n_features).
        is_observed: Which points have a value, shape (n_points,).
        values: The values at those points, shape (n_observed,).

    Returns:
        The interpolant, clipped to [-0.5, 0.5], shape (n_points,). It is exact at the observed
        points, except that points with equal features get the mean of their values.
    """
    lower_quartile, upper_quartile = np.percentile(features, [25, 75], axis=0)
    interquartile_range = upper_quartile - lower_quartile
    scaled = features / np.where(interquartile_range > 0, interquartile_range, 1)
    ranges = np.ptp(scaled[is_observed], axis=0)
    log_ranges = np.log(ranges[ranges > 0])
    length_scale = np.exp((log_ranges.sum() - np.log(len(values))) / max(len(log_ranges), 1))
    squared_distances = ((scaled[:, None] - scaled[is_observed]) ** 2).sum(axis=2)
    basis = (1 + RBF_SHAPE**2 * squared_distances / length_scale**2) ** RBF_EXPONENT
    interpolant: FloatArray = basis @ np.linalg.lstsq(basis[is_observed], values)[0]
    return interpolant.clip(-0.5, 0.5)


def _to_margin(share: pl.Expr) -> pl.Expr:
    return POINTS_PER_SHARE * (share - 0.5)


def _build_districts_from_roster(inputs: ForecastInputs) -> tuple[pl.DataFrame, FloatArray]:
    """Build the counterparts of what `load_polistat_districts` returns."""
    lean = pl.col("lean") / POINTS_PER_SHARE
    overperformance = pl.col("dem_record").fill_null(0) - pl.col("rep_record").fill_null(0)
    house_result = lean + overperformance / POINTS_PER_SHARE
    districts = select_contested_seats(inputs.roster).select(
        "race",
        president_2012=lean,
        president_2016=lean,
        house_2014=house_result,
        house_2016=house_result,
        dem_incumbent_2014=0,
        rep_incumbent_2014=0,
        dem_incumbent_2016=0,
        rep_incumbent_2016=0,
        dem_incumbent=pl.col("incumbent").eq_missing("DEM").cast(pl.Int64),
        rep_incumbent=pl.col("incumbent").eq_missing("REP").cast(pl.Int64),
        elasticity=1.0,
        turnout=inputs.design.turnout,
    )
    return districts, inputs.design.coordinates[:, :-1]  # The last coordinate is the lean.


def _compute_incumbency_effect(dem_column: str, rep_column: str) -> pl.Expr:
    return pl.col(dem_column) * DEM_INCUMBENCY_EFFECT + pl.col(rep_column) * REP_INCUMBENCY_EFFECT


def _compute_fundamentals() -> pl.Expr:
    """Average a district's past results net of incumbency, and add its current incumbency."""
    results = {name: pl.col(name) for name in PAST_RESULT_WEIGHTS}
    for year in PAST_HOUSE_YEARS:
        results[f"house_{year}"] -= _compute_incumbency_effect(
            f"dem_incumbent_{year}", f"rep_incumbent_{year}"
        )
    weights = PAST_RESULT_WEIGHTS.items()
    weighted_sum = pl.sum_horizontal(weight * results[name] for name, weight in weights)
    total_weight = pl.sum_horizontal(
        weight * results[name].is_not_null() for name, weight in weights
    )
    incumbency = _compute_incumbency_effect("dem_incumbent", "rep_incumbent")
    return 0.5 + weighted_sum / total_weight + incumbency


def _add_bigmood(districts: pl.DataFrame, generic_ballot: float) -> pl.DataFrame:
    """Add `fundamentals`, their mean `national_fundamentals`, `bigmood` and `bigmood_sd`."""
    fundamentals = pl.col("fundamentals")
    national_fundamentals = fundamentals.dot("turnout") / pl.col("turnout").sum()
    has_one_incumbent = pl.sum_horizontal("dem_incumbent", "rep_incumbent") == 1
    return districts.with_columns(fundamentals=_compute_fundamentals()).with_columns(
        national_fundamentals=national_fundamentals,
        bigmood=fundamentals + pl.col("elasticity") * (generic_ballot - national_fundamentals),
        bigmood_sd=pl.when(has_one_incumbent).then(INCUMBENT_SEAT_SD).otherwise(OPEN_SEAT_SD),
    )


def _prepare_polls(inputs: ForecastInputs) -> pl.DataFrame:
    """List each poll's `race`, `grade`, `share`, `sampling_sd` and `days_left`."""
    # The published result depends on the row order of the authors' file, which alone has grades.
    # Other polls are taken in sorted order, so that their file's order has no effect.
    polls = inputs.cleaned_polls.questions.filter("kept")
    if "grade" not in polls:
        polls = inputs.polls.with_columns(grade=pl.lit(DEFAULT_GRADE))
    share = 0.5 + pl.col("margin") / POINTS_PER_SHARE
    sample_size = pl.col("sample_size").fill_null(DEFAULT_SAMPLE_SIZE)
    return polls.select(
        "race",
        "grade",
        share=share,
        sampling_sd=(share * (1 - share) / sample_size).sqrt(),
        days_left=(inputs.design.election.day - pl.col("end_date")).dt.total_days(),
    )


def _compute_recency_weights() -> pl.Expr:
    """Weight polls by exponential decay with age, normalized to sum to 1."""
    weights = (-pl.col("days_left") / RECENCY_DECAY_DAYS).exp()
    return weights / weights.sum()


def _compute_generic_ballot(inputs: ForecastInputs, polls: pl.DataFrame) -> float:
    """Average the generic ballot polls. With none, use the default model's national prior."""
    national_polls = polls.filter(race=GENERIC_BALLOT_ID)
    if national_polls.is_empty():
        return float(0.5 + inputs.design.aggregation[-1] @ inputs.model.mean / POINTS_PER_SHARE)
    return float(national_polls.select(_compute_recency_weights().dot("share")).item())


def _compute_poll_averages(polls: pl.DataFrame) -> pl.DataFrame:
    """Compute each polled district's two averages.

    The blend uses the recency-weighted `poll_share`, with its `poll_sd` and `poll_weight`. The
    interpolation uses the precision-weighted `interpolation_target`.
    """
    share, sampling_sd, grade = pl.col("share"), pl.col("sampling_sd"), pl.col("grade")
    quality = grade.replace_strict(QUALITY_BY_GRADE, return_dtype=pl.Float64)
    grade_sd = grade.replace_strict(POLL_SD_BY_GRADE, return_dtype=pl.Float64)
    recency = _compute_recency_weights()
    evidence = quality.dot((-pl.col("days_left") / EVIDENCE_DECAY_DAYS).exp())

    running_mean_sd = sampling_sd.cum_sum() / sampling_sd.cum_count()
    is_distinct = pl.struct("share", "sampling_sd", "grade").is_first_distinct()
    adjusted_sd = sampling_sd + GRADE_ERROR_SCALE / quality.round(3) - running_mean_sd
    precision = is_distinct / adjusted_sd**2
    return (
        polls.filter(pl.col("race") != GENERIC_BALLOT_ID)
        .with_columns(total_sd=sampling_sd - sampling_sd.mean().over("grade") + grade_sd)
        .group_by("race")
        .agg(
            polls=pl.len(),
            poll_share=recency.dot(share),
            poll_sd=(recency * pl.col("total_sd")).pow(2).sum().sqrt(),
            poll_weight=MAX_POLL_WEIGHT * 2 / np.pi * (EVIDENCE_SCALE * evidence).arctan(),
            interpolation_target=precision.dot(share) / precision.sum(),
        )
    )


def _interpolate_shares(
    inputs: ForecastInputs, districts: pl.DataFrame, demographics: FloatArray
) -> FloatArray:
    """Interpolate every district's share from those whose polls are not exactly even."""
    is_usable = (pl.col("interpolation_target") - 0.5).abs() > _EVEN_SHARE_TOLERANCE
    if inputs.has_original_polls:  # The file's demographics predate Pennsylvania's 2018 map.
        is_usable &= pl.col("state") != "PA"
    is_observed = districts.select(is_usable.fill_null(False)).to_series().to_numpy()
    if is_observed.sum() < 2:
        raise TossupError(
            f"The model {NAME} interpolates between polled districts, and fewer than two have "
            f"polls by {inputs.as_of}. Pass `polls`, or `settings` interpolation=off."
        )
    targets = districts["interpolation_target"].to_numpy()[is_observed]
    return 0.5 + interpolate_rbf(demographics, is_observed, targets - 0.5)


def _combine_estimates(districts: pl.DataFrame, *, interpolation: bool) -> pl.DataFrame:
    """Add `share` and `share_sd`, from `bigmood` and the polls or their interpolation."""
    bigmood, weight = pl.col("bigmood"), pl.col("poll_weight")
    closeness = 1 - 2 * (bigmood - 0.5).abs()
    unpolled_weight = MAX_INTERPOLATION_WEIGHT * closeness if interpolation else 0.0
    variance = (weight * pl.col("poll_sd")) ** 2 + ((1 - weight) * pl.col("bigmood_sd")) ** 2
    return districts.with_columns(
        poll_weight=weight.fill_null(unpolled_weight),
        poll_share=pl.coalesce("poll_share", "interpolated"),
        poll_sd=pl.col("poll_sd").fill_null(INTERPOLATION_SD),
    ).with_columns(
        share=weight * pl.col("poll_share") + (1 - weight) * bigmood, share_sd=variance.sqrt()
    )


def _apply_original_unopposed_seats(
    inputs: ForecastInputs, districts: pl.DataFrame
) -> ForecastInputs:
    """Replace the roster's unopposed seats by those of the authors' file."""
    unopposed_side = (
        pl.when(~pl.col("rep_running"))
        .then(pl.lit("DEM"))
        .when(~pl.col("dem_running"))
        .then(pl.lit("REP"))
    )
    sides = districts.select("race", unopposed=unopposed_side)
    roster = inputs.roster.update(sides, on="race", include_nulls=True)
    election = replace(inputs.design.election, unopposed=dict(sides.drop_nulls().iter_rows()))
    design = replace(inputs.design, election=election)
    return replace(inputs, roster=roster, model=replace(inputs.model, design=design))


def _build_distribution(inputs: ForecastInputs, districts: pl.DataFrame) -> StudentT:
    """Build the normal distribution of margins, with one national factor."""
    margins, total_sd, loadings = (
        districts.select(
            _to_margin(pl.col("share")), "share_sd", pl.col("elasticity") * NATIONAL_SD
        )
        .to_numpy()
        .T
    )
    # A district's SD includes its part of the national error.
    district_variance = (total_sd**2 - loadings**2).clip(MIN_DISTRICT_SD**2)
    covariance = np.outer(loadings, loadings) + np.diag(district_variance)
    targets = inputs.targets
    return StudentT(
        margins, POINTS_PER_SHARE**2 * covariance, GAUSSIAN_DF, targets.aggregation, targets.offset
    )


def _summarize_interpolation(districts: pl.DataFrame) -> dict[str, float]:
    """Compute the statistics of the authors' evaluation of the interpolation, in points."""
    interpolated, bigmood = _to_margin(pl.col("interpolated")), _to_margin(pl.col("bigmood"))
    is_competitive = bigmood.abs() < COMPETITIVE_MARGIN
    return districts.select(
        interpolated_safe=(interpolated.abs() > SAFE_MARGIN).sum(),
        bigmood_safe=(bigmood.abs() > SAFE_MARGIN).sum(),
        interpolated_mean=interpolated.mean(),
        interpolated_sd=interpolated.std(),
        interpolated_t=(interpolated.mean() / interpolated.std() * pl.len().sqrt()).fill_nan(None),
        close_seat_gap=(interpolated - bigmood).abs().filter(is_competitive).mean(),
    ).row(0, named=True)


def _build_district_table(districts: pl.DataFrame, *, interpolation: bool) -> pl.DataFrame:
    table = districts.select(
        "race",
        fundamentals=_to_margin(pl.col("fundamentals")),
        bigmood=_to_margin(pl.col("bigmood")),
        interpolated=_to_margin(pl.col("interpolated")),
        polls="polls",
        weight="poll_weight",
    )
    return table if interpolation else table.drop("interpolated")


def _build_contributions(districts: pl.DataFrame) -> pl.DataFrame:
    """Split each margin into the fundamentals, the national swing and the polls."""
    weight, fundamentals = pl.col("poll_weight"), pl.col("fundamentals")
    no_polls = pl.lit(0, districts.schema["polls"])
    fundamentals_rows = districts.select(
        "race",
        source=pl.lit("fundamentals"),
        weight=1 - weight,
        points=(1 - weight) * _to_margin(fundamentals),
        polls=no_polls,
    )
    swing_rows = districts.select(
        "race",
        source=pl.lit("national swing"),
        weight=0.0,
        points=(1 - weight) * POINTS_PER_SHARE * (pl.col("bigmood") - fundamentals),
        polls=no_polls,
    )
    is_polled = pl.col("polls") > 0
    poll_rows = districts.select(
        "race",
        source=pl.when(is_polled).then(pl.lit("own polls")).otherwise(pl.lit("interpolation")),
        weight=weight,
        points=weight * _to_margin(pl.col("poll_share")),
        polls="polls",
    )
    return pl.concat([fundamentals_rows, swing_rows, poll_rows])
