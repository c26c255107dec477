"""The computation of an average from cleaned polls: frames to arrays, and the results back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import compress

import numpy as np
import polars as pl
from scipy import special

from tossup.averages.average import Average, Chances
from tossup.averages.chances import (
    compute_squared_scale,
    compute_win_probabilities,
    read_election_errors,
)
from tossup.averages.cleaning import SHARE_PREFIX, AnswerPolls
from tossup.averages.field import AnswerField, find_answer_field
from tossup.averages.history import History, compute_history
from tossup.averages.matchup_changes import compute_matchup_jump_variance
from tossup.averages.national_trend import build_trend
from tossup.averages.residuals import is_residual
from tossup.averages.selection import MAJOR_PARTIES
from tossup.averages.series import PollSeries, to_angle, to_share
from tossup.averages.smoothing import SmoothedSeries, smooth_series
from tossup.averages.state_space import (
    DEFAULT_PRIOR,
    FIRST_POLLSTER_EFFECT,
    FIRST_SPONSOR_EFFECT,
    RELATIVE_PRIOR,
)
from tossup.errors import TossupError
from tossup.formatting import format_list
from tossup.stats.arrays import FloatArray, IntArray

MAX_DAY_COUNT = 40_000  # over a century
DEFAULT_SAMPLE_SIZE = 600  # of a poll that states none
_POPULATIONS = ("lv", "rv", "a", "v")
_MIN_LIKELY_VOTER_FRACTION = 0.25  # of the polls, for the average to describe likely voters
# The prior mean of a sponsor's effect on its own side's share, and minus that on the other side's:
# half of the forecast model's fitted effect on the margin.
_SPONSOR_EFFECT = 1.2
_MIN_NOTED_OMITTED_SHARE = 5  # percent; omitting a smaller answer barely changes the others
_MIN_REMAINDER_FRACTION = 0.5  # of its share that an answer outside the field always keeps
_BAND_Z = float(special.ndtri(0.95))
_DECIMALS = 3


@dataclass(frozen=True)
class _Arrays:
    """The kept polls as a series, with the labels of its indices.

    Attributes:
        series: The polls in order of publication, less the prior means of the sponsors' effects.
        shares: Their percentages, shape (n_polls, n_answers).
        first_day: The date of day 0.
        pollsters: The name of each pollster index.
        populations: The name of each population index. The first is the reference.
        sponsor_means: The prior mean of each sponsor's effect, shape (3, n_answers).
    """

    series: PollSeries
    shares: FloatArray
    first_day: date
    pollsters: list[str]
    populations: list[str]
    sponsor_means: FloatArray


def build_average(
    polls: AnswerPolls,
    *,
    national_polls: AnswerPolls | None = None,
    election_day: date | None = None,
    election_type: str | None = None,
    sources: Sequence[str] = (),
) -> Average:
    """Compute an average.

    Args:
        polls: The cleaned polls.
        national_polls: If given, polls whose trend the average follows between its own.
        election_day: If given, the day for which to compute the probabilities of finishing first.
        election_type: One of `ELECTION_TYPES`, or None to infer it from the polls.
        sources: The publishers or the files of the polls.

    Returns:
        The average.

    Raises:
        TossupError: If the polls span over `MAX_DAY_COUNT` days, or fewer than two answers could
            finish first.
    """
    national = None
    if national_polls is not None:
        polls = replace(polls, as_of=max(polls.as_of, national_polls.as_of))
        national = build_average(replace(national_polls, as_of=polls.as_of))
    kept = polls.questions.filter("kept")
    arrays = _build_arrays(kept, polls)
    series, notes = arrays.series, list(polls.notes)
    day_count = (polls.as_of - arrays.first_day).days + 1
    if day_count > MAX_DAY_COUNT:
        raise TossupError(
            f"There are {day_count:,} days from the first poll, of {arrays.first_day}, to "
            f"{polls.as_of}; the maximum is {MAX_DAY_COUNT:,}. Check those dates."
        )
    field = find_answer_field(series, np.hstack([arrays.shares, polls.other_shares]))
    history, smoothed = _estimate_series(arrays, field, polls, national)
    notes += _describe_field(field, kept, polls.answers)
    if national is not None:
        notes.append(
            f"Between its own polls, the average follows the trend of "
            f"{national.summary['poll_count']:,} national polls. To leave those out, set "
            "`no_national`."
        )

    chances = None
    if election_day is not None:
        if election_type is None and polls.is_primary is None:
            notes.append(
                "The polls do not show whether this is a general election, so the probabilities "
                "use the larger errors of primaries. If it is one, set `election_type` to general."
            )
        election_type = election_type or ("general" if polls.is_primary is False else "primary")
        chances = _compute_chances(polls, series, smoothed, election_day, election_type)
        notes.append(
            f"The probabilities use the errors of polls in {chances.errors.race_count:,} American "
            f"{election_type} elections up to {chances.errors.last_year}. Polls in another country "
            "or of another kind of vote may miss by more or less."
        )
    if missing_count := kept["sample_size"].null_count():
        notes.append(
            f"A missing sample size ({missing_count:,} in all) counts as {DEFAULT_SAMPLE_SIZE}."
        )

    effects = _tabulate_effects(arrays, smoothed, polls.answers)
    weights = smoothed.weights[:, np.nanargmax(np.nan_to_num(smoothed.mean[-1], nan=-np.inf))]
    weight_column = pl.repeat(None, polls.questions.height, dtype=pl.Float64, eager=True)
    weight_column.scatter(polls.questions["kept"].arg_true(), weights.round(6))
    return Average(
        race=polls.race,
        as_of=polls.as_of,
        daily=_tabulate_days(arrays.first_day, smoothed, history, polls.answers),
        house_effects=effects.filter(kind="pollster").drop("kind").rename({"group": "pollster"}),
        effects=effects.filter(pl.col("kind") != "pollster"),
        polls=polls.questions.with_columns(weight=weight_column),
        moves=_tabulate_moves(kept, history, arrays.shares, polls.answers),
        parties=polls.parties,
        population=arrays.populations[0] if kept["population"].count() else None,
        scales=smoothed.scales,
        shift_dates=tuple(arrays.first_day + timedelta(day) for day in smoothed.shift_days),
        chances=chances,
        sources=tuple(sources),
        notes=tuple(notes),
    )


def _describe_field(field: AnswerField, kept: pl.DataFrame, answers: Sequence[str]) -> list[str]:
    """Return notes on the large answers in which the latest poll differs from the field."""
    is_large = field.usual_shares[-1] >= _MIN_NOTED_OMITTED_SHARE
    is_omitted = is_large & np.isnan(field.shares[-1])
    is_member = field.compute_membership_by_index(kept.height, kept.height)[-1]
    notes = []
    if names := list(compress(answers, is_omitted & is_member)):
        notes.append(
            f"The latest poll does not offer {format_list(names)}, so it is adjusted to the full "
            "field. An answer drops out once a pollster that used to offer it stops."
        )
    if names := list(compress(answers, is_large & ~is_omitted & ~is_member)):
        notes.append(
            f"Few polls offer {format_list(names)}, so the other answers are averaged as if no "
            "poll did. An answer enters once two pollsters in a row offer it."
        )
    for change in field.changes:
        is_exit = not change.is_entry and change.retraction_index == kept.height
        if is_exit and change.answer_index < len(answers) and is_omitted[change.answer_index]:
            pollster, end_date = kept.select("pollster", "end_date").row(change.start_index)
            notes.append(
                f"{answers[change.answer_index]} counts as having dropped out, from {pollster}'s "
                f"poll of {end_date}."
            )
    return notes


def _estimate_series(
    arrays: _Arrays, field: AnswerField, polls: AnswerPolls, national: Average | None
) -> tuple[History, SmoothedSeries]:
    """Run the filter and the smoother on the polls less any national trend, and add it back."""
    series, prior = arrays.series, DEFAULT_PRIOR if national is None else RELATIVE_PRIOR
    trend = build_trend(national, polls.answers, arrays.first_day, polls.as_of)
    offsets = trend.known_mean[series.published_day]
    history = compute_history(
        replace(series, angles=series.angles - offsets), field, prior, len(trend.mean)
    )
    relative_series = replace(series, angles=series.angles - trend.mean[series.field_day])
    smoothed = smooth_series(relative_series, field, history)
    history = replace(
        history,
        mean=history.mean + trend.known_mean,
        variance=history.variance + trend.known_variance,
        before=history.before + offsets,
        after=history.after + offsets,
    )
    return history, replace(
        smoothed, mean=smoothed.mean + trend.mean, variance=smoothed.variance + trend.variance
    )


def _build_arrays(kept: pl.DataFrame, polls: AnswerPolls) -> _Arrays:
    def get_integers(expression: pl.Expr) -> IntArray:
        return kept.select(expression.to_physical().cast(pl.Int64)).to_series().to_numpy()

    counts = {name: int((kept["population"] == name).sum()) for name in _POPULATIONS}
    reference = max(counts, key=counts.__getitem__)
    if counts["lv"] >= _MIN_LIKELY_VOTER_FRACTION * sum(counts.values()):
        reference = "lv"
    populations = [reference, *(name for name in _POPULATIONS if name != reference)]
    pollsters = kept.group_by("house", maintain_order=True).agg(pl.last("pollster"))

    def get_indices(column: str, values: Sequence[str], first_index: int = 0) -> IntArray:
        indices = {value: index for index, value in enumerate(values, first_index)}
        return get_integers(pl.col(column).replace_strict(indices, default=0))

    sides = [{"DEM": 1, "REP": -1}.get(polls.parties.get(name, ""), 0) for name in polls.answers]
    sponsor_means = _SPONSOR_EFFECT * np.outer([0, 1, -1], sides) * (len(set(sides) - {0}) == 2)
    sponsor_index = get_indices("partisan", MAJOR_PARTIES, first_index=1)
    shares = kept[[SHARE_PREFIX + name for name in polls.answers]].to_numpy()
    start_day, end_day = (get_integers(pl.col(name)) for name in ("start_date", "end_date"))
    field_day = (start_day + end_day + 1) // 2
    series = PollSeries.from_arrays(
        angles=to_angle(shares) - sponsor_means[sponsor_index],
        field_day=field_day - field_day.min(),
        published_day=get_integers(pl.col("published")) - field_day.min(),
        sample_size=kept["sample_size"].fill_null(DEFAULT_SAMPLE_SIZE).to_numpy(),
        new_fraction=kept["new_share"].to_numpy(),
        pollster_index=get_indices("house", pollsters["house"].to_list()),
        population_index=get_indices("population", populations),
        sponsor_index=sponsor_index,
    ).add_variance(0, compute_matchup_jump_variance(polls.questions))
    first_day = date(1970, 1, 1) + timedelta(int(field_day.min()))
    names = pollsters["pollster"].to_list()
    return _Arrays(series, shares, first_day, names, populations, sponsor_means)


def _compute_band(estimates: SmoothedSeries | History) -> FloatArray:
    """Convert angles to the mean, p05 and p95 of the shares, shape (3, n_days, n_answers)."""
    half_widths = _BAND_Z * np.array([0, -1, 1])[:, None, None] * np.sqrt(estimates.variance)
    band, is_member = to_share(estimates.mean + half_widths), estimates.is_member
    # If the means sum to over 100, the answers that few polls offer give way first.
    member_total, other_total = (
        np.nansum(band[0] * mask, axis=1, keepdims=True) for mask in (is_member, ~is_member)
    )
    remainder = np.maximum(100 - member_total, _MIN_REMAINDER_FRACTION * other_total)
    factors = np.where(is_member, 1, remainder / np.maximum(other_total, remainder + 1e-12))
    factors /= np.maximum(np.nansum(band[0] * factors, axis=1, keepdims=True) / 100, 1)
    band[:2] *= factors
    # Such an answer may be about to enter, so its band still reaches the share that it polled.
    band[2] *= np.where(is_member, factors, 1)
    # Rounding down keeps the sum at most 100. The offset absorbs the transform's rounding error.
    return np.asarray(np.floor(band * 10**_DECIMALS + 1e-6) / 10**_DECIMALS)


def _tabulate_days(
    first_day: date, smoothed: SmoothedSeries, history: History, answers: list[str]
) -> pl.DataFrame:
    band, known_band = _compute_band(smoothed), _compute_band(history)
    days, answer_indices = np.nonzero(~np.isnan(band[0]))
    names = ("mean", "p05", "p95", "known_mean", "known_p05", "known_p95")
    values = np.concatenate([band, known_band])[:, days, answer_indices]
    return pl.DataFrame(
        {
            "date": np.datetime64(first_day) + days.astype("timedelta64[D]"),
            "answer": pl.Series(answers).gather(answer_indices),
            **dict(zip(names, values, strict=True)),
        },
        nan_to_null=True,
    )


def _tabulate_effects(
    arrays: _Arrays, smoothed: SmoothedSeries, answers: list[str]
) -> pl.DataFrame:
    """Express each effect in points, at the answer's mean share over the series."""
    series = arrays.series
    labels = [
        *(("population", name) for name in arrays.populations),
        *(("sponsor", name) for name in ("", *MAJOR_PARTIES)),
        *(("pollster", name) for name in arrays.pollsters),
    ]
    mean = smoothed.effect_mean.copy()
    mean[FIRST_SPONSOR_EFFECT:FIRST_POLLSTER_EFFECT] += arrays.sponsor_means
    mean[[0, FIRST_SPONSOR_EFFECT]] = np.nan  # the references
    poll_counts = np.zeros(mean.shape, np.int64)
    for indices in (
        series.population_index,
        FIRST_SPONSOR_EFFECT + series.sponsor_index,
        FIRST_POLLSTER_EFFECT + series.pollster_index,
    ):
        np.add.at(poll_counts, indices, ~np.isnan(series.angles))

    cells = np.nonzero(~np.isnan(mean))
    level = np.nanmean(series.angles, axis=0)[cells[1]]
    half_width = _BAND_Z * np.sqrt(smoothed.effect_variance[cells])
    label_frame = pl.DataFrame(labels, schema=["kind", "group"], orient="row")
    return label_frame[cells[0]].with_columns(
        answer=pl.Series(answers).gather(cells[1]),
        **{
            name: (to_share(level + mean[cells] + sign * half_width) - to_share(level)).round(
                _DECIMALS
            )
            for name, sign in (("effect", 0), ("p05", -1), ("p95", 1))
        },
        poll_count=poll_counts[cells],
    )


def _tabulate_moves(
    kept: pl.DataFrame, history: History, shares: FloatArray, answers: list[str]
) -> pl.DataFrame:
    cells = np.nonzero(~np.isnan(history.before))
    moves = to_share(history.after[cells]) - to_share(history.before[cells])
    return kept.select("file", "row", "pollster", "end_date", "published")[cells[0]].with_columns(
        answer=pl.Series(answers).gather(cells[1]), share=shares[cells], move=moves.round(_DECIMALS)
    )


def _compute_chances(
    polls: AnswerPolls,
    series: PollSeries,
    smoothed: SmoothedSeries,
    election_day: date,
    election_type: str,
) -> Chances:
    contenders = [
        index
        for index, name in enumerate(polls.answers)
        if not is_residual(name) and not np.isnan(smoothed.mean[-1, index])
    ]
    if len(contenders) < 2:
        raise TossupError(
            f"`election_day` requires two answers that could finish first; got {len(contenders)}."
        )
    errors = read_election_errors(election_type, election_day.year)
    mean_field_day = series.field_day @ smoothed.weights[:, contenders]
    squared_scale = compute_squared_scale(
        smoothed.variance[-1, contenders],
        errors,
        series_drift=smoothed.scales.drift,
        poll_age=np.maximum(len(smoothed.mean) - 1 - mean_field_day, 0),
        days_left=(election_day - polls.as_of).days,
    )
    probabilities = np.zeros(len(polls.answers))
    probabilities[contenders] = compute_win_probabilities(
        smoothed.mean[-1, contenders], np.sqrt(squared_scale), errors.df
    )
    p_win = dict(zip(polls.answers, probabilities.tolist(), strict=True))
    return Chances(election_day, election_type, errors, p_win)
