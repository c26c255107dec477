"""Each answer's probability of finishing first, under the errors of past American polls."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tossup.averages.series import compute_answer_correlation
from tossup.stats.arrays import FloatArray

ELECTION_TYPES = ("general", "primary")
ERRORS_PATH = Path(__file__).with_name("election_errors.json")
_DRAW_COUNT = 40_000
_FINAL_DAYS = 21  # The errors are fitted on the polls of this many days before each election.
# Earlier days drift less. For general elections, this fraction of the fitted drift is about that
# of the forecast model, which is fitted on whole campaigns. For primaries it is an assumption.
_EARLY_DRIFT_FRACTION = 0.5


@dataclass(frozen=True)
class ElectionErrors:
    """The Student-t error of one answer's average, in the units of `to_angle`.

    Attributes:
        scale: Of the error that remains on election day.
        drift: The scale of one day's change between the polls and the election.
        df: The degrees of freedom.
        race_count: The number of races that these were fitted on.
        last_year: The year of the last of those.
    """

    scale: float
    drift: float
    df: float
    race_count: int
    last_year: int


def read_election_errors(election_type: str, year: int) -> ElectionErrors:
    """Read the errors that were fitted on the years before an election.

    Args:
        election_type: One of `ELECTION_TYPES`.
        year: The year of the election.

    Returns:
        The latest fit that ends before `year`, or the earliest fit if none does.
    """
    entries = json.loads(ERRORS_PATH.read_text(encoding="utf-8"))[election_type]
    fits = [ElectionErrors(**entry) for entry in entries]
    return next((fit for fit in reversed(fits) if fit.last_year < year), fits[0])


def compute_squared_scale(
    variance: FloatArray,
    errors: ElectionErrors,
    *,
    series_drift: float,
    poll_age: float | FloatArray,
    days_left: float | FloatArray,
) -> FloatArray:
    """Compute the squared Student-t scale of an answer's result around its average.

    Args:
        variance: The variance of the average, which includes the series' drift up to its date.
        errors: The fitted errors.
        series_drift: The series' own daily drift, which applies if it exceeds the fitted one.
        poll_age: The days from the polls' fieldwork to the average's date.
        days_left: The days from that date to the election.

    Returns:
        The squared scale, in the shape of `variance`.
    """
    final_days = np.minimum(poll_age + days_left, _FINAL_DAYS)
    early_days = poll_age + days_left - final_days
    drift_variance = (
        max(errors.drift, series_drift) ** 2 * final_days
        + max(_EARLY_DRIFT_FRACTION * errors.drift, series_drift) ** 2 * early_days
    )
    return np.asarray(variance - series_drift**2 * poll_age + errors.scale**2 + drift_variance)


def compute_win_probabilities(angles: FloatArray, scale: FloatArray, df: float) -> FloatArray:
    """Simulate the result, and count how often each answer is first.

    Args:
        angles: `to_angle` of the averages, shape (n_answers,).
        scale: The Student-t scale of each, shape (n_answers,).
        df: The degrees of freedom.

    Returns:
        The probabilities, which sum to 1, shape (n_answers,).
    """
    rng = np.random.default_rng(0)
    factor = np.linalg.cholesky(compute_answer_correlation(angles))
    errors = rng.standard_normal((_DRAW_COUNT // 2, len(angles))) @ factor.T * scale
    errors *= np.sqrt(df / rng.chisquare(df, (len(errors), 1)))
    winners = (angles + np.concatenate([errors, -errors])).argmax(axis=1)
    return np.bincount(winners, minlength=len(angles)) / _DRAW_COUNT
