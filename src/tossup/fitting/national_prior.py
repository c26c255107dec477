"""The national prior: a regression on the post-war record, refitted for each day of a campaign.

The response is the margin of the president's party. The predictors are the president's net
approval as it stood the same number of days before each election; and for president whether the
party is in its first term, or for a midterm the last House vote and which party governs.
"""

from datetime import date

import numpy as np
import polars as pl
from scipy import signal

from tossup.datasets.historical_data import HistoricalData
from tossup.elections.calendar import get_president_party
from tossup.elections.election import get_election_day
from tossup.model.national_prior import NationalPrior
from tossup.stats.arrays import FloatArray

APPROVAL_DECAY_DAYS = 45  # in which a poll's weight in the average falls to 1/e
APPROVAL_RAMP_DAYS = 30  # over which a change in that average takes effect, so that nothing jumps
# The coefficients wander, so an election counts this fraction as much as the one four years later.
DISCOUNT = 0.85
# Normal priors, with mean zero and these multiples of the residual standard deviation.
_COEFFICIENT_PRIOR_SD = {"intercept": 2.0, "approval": 0.1, "indicator": 1.0, "last_vote": 0.2}


def fit_national_prior(data: HistoricalData, year: int, last_election: int) -> NationalPrior:
    """Predict the national vote on each day, from the earlier elections of the same kind.

    Args:
        data: The historical data, with no result of `year` or later.
        year: The year to be forecast.
        last_election: The year of the latest known results. The prior starts after them.

    Returns:
        The Student-t prior. Its scale includes the uncertainty of the coefficients.
    """
    day_count = (get_election_day(year) - get_election_day(last_election)).days
    elections = _tabulate_elections(data, year)
    approval = np.array([_average_approval(data.approval, y, day_count) for y in elections["year"]])
    # Once the approval polls end, the prior stays as it was on that day.
    last_poll: date = data.approval.select(pl.max("published")).item()
    days_left = np.arange(day_count).clip((get_election_day(year) - last_poll).days, day_count - 1)
    columns = {name: elections[name].to_numpy() for name in elections.columns}
    columns["approval"] = approval[:, days_left].T
    names = [name for name in _COEFFICIENT_PRIOR_SD if name in columns]
    design = np.stack(np.broadcast_arrays(*(columns[name] for name in names)), axis=-1)
    mean, variance = predict_discounted_regression(
        design[:, :-1],
        (columns["sign"] * columns["margin"])[:-1],
        DISCOUNT ** ((year - 4 - columns["year"][:-1]) / 4),
        np.array([_COEFFICIENT_PRIOR_SD[name] for name in names]),
        design[:, -1],
    )
    return NationalPrior((columns["sign"][-1] * mean).round(3), np.sqrt(variance).round(3))


def predict_discounted_regression(
    x: FloatArray, y: FloatArray, weights: FloatArray, prior_sd: FloatArray, x_new: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Predict by conjugate Bayesian regression, with each observation's likelihood discounted.

    Args:
        x: The predictors, shape (n_problems, n_obs, n_features).
        y: The response, shape (n_obs,).
        weights: The power of each observation's likelihood, shape (n_obs,).
        prior_sd: The coefficients' prior, relative to the residual's, shape (n_features,).
        x_new: The point to predict, shape (n_problems, n_features).

    Returns:
        The mean and the variance of the posterior predictive, each of shape (n_problems,).
    """
    weighted = x.swapaxes(1, 2) * weights
    covariance = np.linalg.inv(weighted @ x + np.diag(prior_sd**-2.0))
    coefficients = np.einsum("pij,pj->pi", covariance, weighted @ y)
    residual_squares = (y - np.einsum("pni,pi->pn", x, coefficients)) ** 2 @ weights
    # The degrees of freedom that the coefficients use do not inform the residual variance.
    used = np.einsum("pij,pji->p", covariance, weighted @ x)
    leverage = np.einsum("pi,pij,pj->p", x_new, covariance, x_new)
    variance = residual_squares / (weights.sum() - used) * (1 + leverage)
    return np.einsum("pi,pi->p", x_new, coefficients), variance


def _tabulate_elections(data: HistoricalData, year: int) -> pl.DataFrame:
    """Build one row for each earlier election of the same kind, and a last row for `year`."""
    # One row for each presidential term, under the year of the election that ends it.
    term_end = (year + 2) // 4 * 4
    current = pl.DataFrame({"year": term_end, "dem_in_office": get_president_party(year) == "DEM"})
    earlier = data.national.filter(pl.col("year") < term_end)
    sign = 2.0 * pl.col("dem_in_office") - 1
    terms = pl.concat([earlier, current], how="diagonal_relaxed").select(
        "year", "margin", sign=sign, indicator=(sign != sign.shift()).fill_null(False) * 1.0
    )
    if year % 4:
        last_votes = data.house_votes.select(pl.col("year") + 2, last_vote="margin")
        terms = (
            terms.select(pl.col("year") - 2, "sign", indicator="sign")
            .join(data.house_votes, on="year", how="left")
            .join(last_votes, on="year")
            .with_columns(pl.col("last_vote") * pl.col("sign"))
        )
    is_usable = (pl.col("year") == year) | pl.col("margin").is_not_null()
    return terms.filter(pl.col("year") <= year, is_usable).with_columns(intercept=1.0).sort("year")


def _average_approval(polls: pl.DataFrame, year: int, day_count: int) -> FloatArray:
    """Average the term's approval polls, by days left before the election; 0 before the first."""
    election_day, inauguration = get_election_day(year), date((year - 1) // 4 * 4 + 1, 1, 20)
    term = polls.filter(pl.col("published").is_between(inauguration, election_day))
    length = max((election_day - inauguration).days + 1, day_count)
    days = length - 1 - (election_day - term["published"]).dt.total_days().to_numpy()
    decay = [1, -np.exp(-1 / APPROVAL_DECAY_DAYS)]
    total = signal.lfilter([1], decay, np.bincount(days, term["net_approval"].to_numpy(), length))
    weight = signal.lfilter([1], decay, np.bincount(days, minlength=length))
    average = np.divide(total, weight, out=np.zeros(length), where=weight > 0)
    ramp = np.full(APPROVAL_RAMP_DAYS, 1 / APPROVAL_RAMP_DAYS)
    return np.convolve(average, ramp)[:length][::-1][:day_count]
