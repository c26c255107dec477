"""The summary statistics of one office, so that code that prints or draws does no arithmetic."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tossup.elections.control import compute_control, compute_majority
from tossup.forecasts.forecast import Forecast
from tossup.forecasts.marginals import LOWER_LEVEL, UPPER_LEVEL

RATING_LABELS = ("Safe R", "Likely R", "Lean R", "Toss-up", "Lean D", "Likely D", "Safe D")
# The Democratic win probabilities that separate those ratings.
RATING_THRESHOLDS = (0.05, 0.25, 0.40, 0.60, 0.75, 0.95)
_TOSS_UP_LOWER, _TOSS_UP_UPPER = RATING_THRESHOLDS[2:4]

_ELECTOR_BIN_WIDTH = 10
# A histogram of seats omits this probability in each tail, has about this many bins at most, and
# shows at least this many seat totals on each side of the majority threshold.
_OMITTED_TAIL_PROBABILITY = 0.001
_MAX_BIN_COUNT = 50
_MAJORITY_PADDING = 3
_PATH_RADIUS = 8  # races on each side of the tipping point, in the path to a majority


@dataclass(frozen=True)
class SideSummary:
    """One side's forecast for an office.

    Attributes:
        probability: Its probability of control.
        mean: Its expected electors or seats.
        low: The lower end of their central 90% interval.
        high: The upper end.
    """

    probability: float
    mean: float
    low: int
    high: int


@dataclass(frozen=True)
class EvenSplit:
    """The outcome in which the two sides have equal numbers of electors or seats.

    Attributes:
        side_total: The electors or seats of each side.
        probability: The probability of that outcome.
        winners: The joint probability of that outcome and of each result for control: "dem",
            "rep" and "tie".
    """

    side_total: int
    probability: float
    winners: dict[str, float]


@dataclass(frozen=True)
class HistogramWindow:
    """The range of a histogram to plot.

    Attributes:
        low: The smallest Democratic total.
        high: The largest Democratic total.
        step: The bin width.
        bins: The rows of `compute_histogram` in that range.
    """

    low: int
    high: int
    step: int
    bins: pl.DataFrame


def find_favourite(forecast: Forecast, office: str) -> int | None:
    """Find the side that is favoured to control an office.

    Args:
        forecast: The forecast.
        office: One of its offices.

    Returns:
        0 for the Democratic side, 1 for the Republican side, or None for a toss-up.
    """
    control = forecast.control[office]
    probabilities = [control["p_dem"], control["p_rep"]]
    threshold = _TOSS_UP_UPPER
    if office == "governor":
        # Governorships split evenly so often that a clear favourite can miss the usual threshold.
        threshold = max(0.5, _TOSS_UP_UPPER * sum(probabilities))
    if max(probabilities) < threshold:
        return None
    return probabilities.index(max(probabilities))


def summarize_sides(forecast: Forecast, office: str) -> tuple[SideSummary, SideSummary]:
    """Summarize each side's probability of control, and its electors or seats.

    Args:
        forecast: The forecast.
        office: One of its offices.

    Returns:
        The Democratic side's summary, and the Republican side's.
    """
    control, total = forecast.control[office], forecast.get_total_weight(office)
    lower, upper = np.quantile(
        forecast.get_dem_totals(office), [LOWER_LEVEL, UPPER_LEVEL], method="inverted_cdf"
    ).tolist()
    return (
        SideSummary(control["p_dem"], control["mean_dem"], lower, upper),
        SideSummary(control["p_rep"], total - control["mean_dem"], total - upper, total - lower),
    )


def compute_control_thresholds(forecast: Forecast, office: str) -> tuple[int, int]:
    """Compute the Democratic totals at which control is possible, and at which it is certain.

    Args:
        forecast: The forecast.
        office: One of its offices.

    Returns:
        The two thresholds. They differ only if the election decides the tie-breaker.
    """
    total, tie_break = forecast.get_total_weight(office), forecast.get_chamber(office).tie_break
    return (
        compute_majority(total, wins_tie=tie_break in ("DEM", "president")),
        compute_majority(total, wins_tie=tie_break == "DEM"),
    )


def compute_even_split(forecast: Forecast, office: str) -> EvenSplit | None:
    """Compute the probability of an even split, and of each side's winning one.

    Args:
        forecast: The forecast.
        office: One of its offices.

    Returns:
        The even split, or None if the number of electors or seats is odd.
    """
    total = forecast.get_total_weight(office)
    side_total = compute_majority(total, wins_tie=True)
    if side_total == compute_majority(total):
        return None
    control = forecast.control[office]
    outright_winners = compute_control(forecast.get_dem_totals(office), total)
    winners = {
        "dem": control["p_dem"] - float((outright_winners > 0).mean()),
        "rep": control["p_rep"] - float((outright_winners < 0).mean()),
        "tie": control["p_tie"],
    }
    return EvenSplit(side_total, float((outright_winners == 0).mean()), winners)


def compute_histogram(forecast: Forecast, office: str, *, width: int) -> pl.DataFrame:
    """Compute the histogram of the Democratic side's electors or seats.

    No bin straddles the majority threshold. An even split has its own bin, with a row for each
    possible winner.

    Args:
        forecast: The forecast.
        office: One of its offices.
        width: The bin width.

    Returns:
        The probability, 'chance', that the total is from 'low' to 'high' inclusive and that
        'winner' ("dem", "rep" or "tie") has control. The rows of a bin are stacked, each from its
        'base' to its 'top'.
    """
    total = forecast.get_total_weight(office)
    majority = compute_majority(total)
    lower_edges = range(compute_majority(total, wins_tie=True), 0, -width)
    upper_edges = range(majority, total + 1, width)
    edges = np.unique([0, *lower_edges, *upper_edges, total + 1])
    probabilities = np.histogram(forecast.get_dem_totals(office), edges)[0] / forecast.draws.height
    split = compute_even_split(forecast, office)
    rows = []
    for start, stop, bin_probability in zip(edges[:-1], edges[1:], probabilities, strict=True):
        if split is not None and start == split.side_total:
            by_winner = {winner: value for winner, value in split.winners.items() if value}
        else:
            by_winner = {"dem" if start >= majority else "rep": bin_probability}
        for winner, probability in by_winner.items():
            rows.append((int(start), int(stop) - 1, float(probability), winner))
    cumulative = pl.col("chance").cum_sum().over("low")
    return pl.DataFrame(rows, ["low", "high", "chance", "winner"], orient="row").with_columns(
        base=cumulative - pl.col("chance"), top=cumulative
    )


def compute_histogram_window(forecast: Forecast, office: str) -> HistogramWindow:
    """Compute the range of the histogram to plot, and its bins.

    Args:
        forecast: The forecast.
        office: One of its offices.

    Returns:
        For president, the whole range. Otherwise, the likely totals and the majority threshold.
    """
    total = forecast.get_total_weight(office)
    if office == "president":
        bins = compute_histogram(forecast, office, width=_ELECTOR_BIN_WIDTH)
        return HistogramWindow(0, total, _ELECTOR_BIN_WIDTH, bins)
    levels = [_OMITTED_TAIL_PROBABILITY, 1 - _OMITTED_TAIL_PROBABILITY]
    quantiles = np.quantile(forecast.get_dem_totals(office), levels, method="inverted_cdf")
    majority = compute_majority(total)
    lower = min(quantiles[0], majority - _MAJORITY_PADDING)
    upper = max(quantiles[1], majority + _MAJORITY_PADDING - 1)
    bin_width = int(upper - lower) // _MAX_BIN_COUNT + 1
    bins = compute_histogram(forecast, office, width=bin_width).filter(
        pl.col("high") >= lower, pl.col("low") <= upper
    )
    return HistogramWindow(bins["low"][0], bins["high"][-1], bin_width, bins)


def rank_closest_races(forecast: Forecast, office: str) -> pl.DataFrame:
    """Rank an office's races by the distance of their win probability from 0.5.

    Args:
        forecast: The forecast.
        office: One of its offices.

    Returns:
        The columns of `forecast.races` and `forecast.pivots`, closest first, and 'flip': "DEM" or
        "REP" if the race at least leans to that side and the other holds it, and otherwise null.
    """
    p_dem = pl.col("p_dem")
    races = forecast.races.filter(office=office).sort((p_dem - 0.5).abs(), "race")
    held_by = pl.col("held_by") if "held_by" in races else pl.lit(None, pl.String)
    return races.join(forecast.pivots, on="race", maintain_order="left").with_columns(
        flip=pl.when(p_dem >= _TOSS_UP_UPPER, held_by == "REP")
        .then(pl.lit("DEM"))
        .when(p_dem < _TOSS_UP_LOWER, held_by == "DEM")
        .then(pl.lit("REP"))
    )


def count_likely_flips(forecast: Forecast, office: str) -> tuple[int, int]:
    """Count the seats that at least lean to the side that does not hold them.

    Args:
        forecast: The forecast.
        office: One of its offices.

    Returns:
        The number of likely Democratic gains, and of likely Republican gains.
    """
    flips = rank_closest_races(forecast, office)["flip"].to_list()
    return flips.count("DEM"), flips.count("REP")


def compute_majority_path(forecast: Forecast, office: str) -> pl.DataFrame:
    """List the races around the Democratic side's tipping point, in descending order of margin.

    Args:
        forecast: The forecast.
        office: One of its offices.

    Returns:
        The columns of `forecast.races`; 'total', the Democratic electors or seats with that race
        and all those before it; and 'tips', which is true for the tipping point.
    """
    races = forecast.races.filter(office=office).sort("margin", "race", descending=True)
    cumulative_total = races["weight"].cum_sum() + forecast.get_chamber(office).dem_holdovers
    _, certain_threshold = compute_control_thresholds(forecast, office)
    tipping_index = int((cumulative_total < certain_threshold).sum())
    races = races.with_columns(total=cumulative_total, tips=pl.int_range(pl.len()) == tipping_index)
    start = max(min(tipping_index, races.height - 1) - _PATH_RADIUS, 0)
    return races[start : tipping_index + _PATH_RADIUS + 1]


def select_national_votes(forecast: Forecast, office: str) -> dict[str, dict[str, float]]:
    """Select the national votes to display with an office.

    Args:
        forecast: The forecast.
        office: One of its offices.

    Returns:
        The entry of `forecast.national_votes` for `office`, if any. The first office also gets
        the entries for offices that are not forecast.
    """
    offices = forecast.offices
    return {
        vote_office: marginal
        for vote_office, marginal in forecast.national_votes.items()
        if office == (vote_office if vote_office in offices else offices[0])
    }
