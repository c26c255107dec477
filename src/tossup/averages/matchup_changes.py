"""The jump in opinion when a hypothetical match-up becomes the real one."""

import numpy as np
import polars as pl

from tossup.polls.drop_rules import OTHER_MATCHUP
from tossup.stats.arrays import FloatArray

_RATE_WINDOW, _MIN_POLL_COUNT = 20, 3  # polls from which the recent rates are estimated
_MIN_OMITTED_FRACTION = 1 / 3  # A pair was hypothetical if this many of those polls omit it.
_MAX_RUN_PROBABILITY = 0.05  # of a run of polls with no other pair, at the recent rate
_JUMP_SD = 2.0  # points of one share; an assumption, about that of a convention's bounce


def compute_matchup_jump_variance(questions: pl.DataFrame) -> FloatArray:
    """Let opinion jump when a pair that polls often omitted becomes the only one that they ask.

    That follows a withdrawal or a primary, after which the party's voters rally to the nominee.

    Args:
        questions: `AnswerPolls.questions`.

    Returns:
        The total variance of the jumps that are known at each kept poll, shape (n_kept,).
    """
    is_other = pl.col("reason").eq_missing(OTHER_MATCHUP)
    kept_count = int(questions["kept"].sum())
    if not questions.select(is_other.any()).item():
        return np.zeros(kept_count)
    polls = (
        questions.with_columns(kept_index=pl.col("kept").cum_sum().cast(pl.Int64) - 1)
        .filter(pl.col("kept") | is_other)
        .group_by("house", "end_date", "published", maintain_order=True)
        .agg(has_other=is_other.any(), has_pair=pl.any("kept"), kept_index=pl.max("kept_index"))
    )
    has_other, has_pair = polls["has_other"].to_numpy(), polls["has_pair"].to_numpy()
    increments, first_index, run_start = np.zeros(kept_count), 0, 0
    for index, kept_index in enumerate(polls["kept_index"]):
        if has_other[index]:
            run_start = index + 1
        elif run_start - first_index >= _MIN_POLL_COUNT:
            recent = slice(max(run_start - _RATE_WINDOW, first_index), run_start)
            rate = (np.count_nonzero(~has_other[recent]) + 0.5) / (len(has_other[recent]) + 1)
            has_stopped = rate ** (index + 1 - run_start) <= _MAX_RUN_PROBABILITY
            if has_stopped and 1 - has_pair[recent].mean() >= _MIN_OMITTED_FRACTION:
                increments[kept_index], first_index = _JUMP_SD**2, index
    return np.cumsum(increments)
