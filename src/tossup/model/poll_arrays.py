"""What the model needs to know of each poll, as arrays that no parameter changes."""

import math
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from tossup.elections.election import Election
from tossup.stats.arrays import BoolArray, FloatArray, IntArray

DEFAULT_SAMPLE_SIZE = 600  # for a poll that states none: about that of the median state poll
UNDECIDED_WINDOW_DAYS = 21  # as in the historical data on polling error
DAYS_PER_MONTH = 30
# Candidates' shares seldom sum to less than this. A lower total usually means a mistyped share,
# whose error in the margin is several times the shortfall.
MIN_USUAL_TOTAL = 72
_HALF_WEIGHT_SHORTFALL = 5  # points; such a poll counts half in the mean undecided share
# The filter's cost is quadratic in the random effects that it holds. Past these counts, the least
# recently used effect is evicted, and starts from its prior if its pollster returns.
MAX_ACTIVE_POLLSTERS = 250
MAX_ACTIVE_POLLSTER_RACES = 600


@dataclass(frozen=True)
class PollArrays:
    """Polls in order of publication. Every array has shape (n_polls,).

    Attributes:
        variable_index: The index of the poll's race in the election's variables.
        days_left: Days from publication to the election.
        age: Days from the middle of the fieldwork to publication.
        margin: The two-party margin.
        decided_count: The respondents who chose a nominee.
        new_fraction: The fraction of its field days that its pollster had not yet published.
        undecided: The undecided share, in percent.
        total_share: The sum of all candidates' shares, in percent.
        is_registered: Whether it sampled registered voters.
        is_adults: Whether it sampled adults.
        sponsor_sign: 1 for a Democratic sponsor, -1 for a Republican one and 0 for neither.
        pollster_id: The ID of its pollster's random effect.
        pollster_month_id: The ID of the effect of its pollster in its month.
        pollster_race_id: The ID of the effect of its pollster in its race.
    """

    variable_index: IntArray
    days_left: IntArray
    age: FloatArray
    margin: FloatArray
    decided_count: FloatArray
    new_fraction: FloatArray
    undecided: FloatArray
    total_share: FloatArray
    is_registered: BoolArray
    is_adults: BoolArray
    sponsor_sign: FloatArray
    pollster_id: IntArray
    pollster_month_id: IntArray
    pollster_race_id: IntArray

    @classmethod
    def from_frame(cls, polls: pl.DataFrame, election: Election) -> "PollArrays":
        """Convert cleaned polls.

        Args:
            polls: The kept polls, in order of publication.
            election: Their election.

        Returns:
            The arrays.
        """
        variable_ids = [variable.id for variable in election.variables]
        published, start, end = (
            pl.col(name).to_physical() for name in ("published", "start_date", "end_date")
        )
        sample_size = pl.col("sample_size").fill_null(DEFAULT_SAMPLE_SIZE)
        table = polls.select(
            "margin",
            "undecided",
            new_fraction="new_share",
            total_share=pl.sum_horizontal("dem", "rep", "other"),
            variable_index=pl.col("race").cast(pl.Enum(variable_ids)).to_physical().cast(pl.Int64),
            days_left=(election.day - pl.col("published")).dt.total_days(),
            age=published - (start + end) / 2,
            decided_count=sample_size * (pl.col("dem") + pl.col("rep")) / 100,
            is_registered=pl.col("population").eq_missing("rv"),
            is_adults=pl.col("population").eq_missing("a"),
            sponsor_sign=pl.col("partisan").replace_strict({"DEM": 1.0, "REP": -1.0}, default=0.0),
        )
        pollster_id = assign_effect_ids(polls["house"].to_list(), MAX_ACTIVE_POLLSTERS)
        month = table["days_left"].to_numpy() // DAYS_PER_MONTH
        pollster_months = month * len(pollster_id) + pollster_id
        pollster_races = (polls["race"] + " " + polls["house"]).to_list()
        return cls(
            **{column.name: column.to_numpy() for column in table},
            pollster_id=pollster_id,
            pollster_month_id=np.unique(pollster_months, return_inverse=True)[1],
            pollster_race_id=assign_effect_ids(pollster_races, MAX_ACTIVE_POLLSTER_RACES),
        )

    @property
    def shortfall(self) -> FloatArray:
        """The points by which `total_share` is below MIN_USUAL_TOTAL, shape (n_polls,)."""
        return (MIN_USUAL_TOTAL - self.total_share).clip(0)

    def filter(self, mask: BoolArray) -> "PollArrays":
        """Select some of the polls.

        Args:
            mask: Shape (n_polls,).

        Returns:
            The polls where `mask` is true.
        """
        return PollArrays(*(getattr(self, field.name)[mask] for field in fields(self)))

    def compute_undecided(
        self, days_left: IntArray, *, variable_mask: BoolArray, default: float
    ) -> FloatArray:
        """Compute each variable's undecided share, as it was known on each day.

        It is the mean of the variable's polls in the UNDECIDED_WINDOW_DAYS up to the newest poll
        of any variable, with the mean of all variables counting as one more poll. A poll with a
        `shortfall` counts for less, so that a mistyped share does not widen the forecast.

        Args:
            days_left: The days, shape (n_days,).
            variable_mask: The variables whose polls count, shape (n_variables,).
            default: The share before the first poll.

        Returns:
            Shares in percent, shape (n_days, n_selected), for the variables in `variable_mask`.
        """
        polls = self.filter(variable_mask[self.variable_index])
        shares = np.full((len(days_left), int(variable_mask.sum())), default)
        ends = np.searchsorted(-polls.days_left, -days_left, "right")
        has_polls, ends = ends > 0, ends[ends > 0]
        first_days = UNDECIDED_WINDOW_DAYS + polls.days_left[ends - 1]
        starts = np.searchsorted(-polls.days_left, -first_days, "right")

        # Polls are summed between consecutive edges of the windows, and then cumulatively.
        edges = np.union1d(starts, ends)
        segments = np.searchsorted(edges, np.arange(len(polls.margin)), "right")
        cells = segments * shares.shape[1] + variable_mask.cumsum()[polls.variable_index] - 1
        shape = len(edges) + 1, shares.shape[1]

        def sum_windows(values: FloatArray) -> FloatArray:
            sums = np.bincount(cells, values, math.prod(shape)).reshape(shape).cumsum(axis=0)
            return np.asarray(sums[edges.searchsorted(ends)] - sums[edges.searchsorted(starts)])

        poll_weight = polls.new_fraction / (1 + (polls.shortfall / _HALF_WEIGHT_SHORTFALL) ** 2)
        total = sum_windows(poll_weight * (polls.undecided - polls.shortfall).clip(0))
        weight = sum_windows(poll_weight)
        pooled_mean = total.sum(axis=1) / weight.sum(axis=1)
        shares[has_polls] = (total + pooled_mean[:, None]) / (weight + 1)
        return shares


def assign_effect_ids(keys: Sequence[str], max_active: int) -> IntArray:
    """Number the keys, evicting the least recently used once too many are active.

    Args:
        keys: Each poll's key, such as its pollster.
        max_active: The capacity. A key that returns after its eviction gets a new ID.

    Returns:
        The IDs, shape (n_polls,).
    """
    active: OrderedDict[str, int] = OrderedDict()
    ids, next_id = [], 0
    for key in keys:
        if key in active:
            active.move_to_end(key)
        else:
            active[key], next_id = next_id, next_id + 1
            if len(active) > max_active:
                active.popitem(last=False)
        ids.append(active[key])
    return np.array(ids, dtype=np.int64)
