"""Simulated polls of a question whose true shares and house effects are known."""

from datetime import date

import numpy as np
import polars as pl

FIRST_DAY = np.datetime64(date(2021, 1, 1))
HOUSE_SD, DRIFT = 2.0, 0.15
POINTS_TO_LOG = 4 / np.sqrt(2) / 100  # from points of one of two equal shares


def simulate_polls(
    shares: list[float],
    *,
    poll_count: int,
    day_count: int,
    pollster_count: int,
    house_sd: float = HOUSE_SD,
    drift: float = DRIFT,
    shift: float = 0.0,
    is_centred: bool = False,
    seed: int = 0,
) -> tuple[pl.DataFrame, np.ndarray]:
    """Simulate multinomial polls of a random walk in the log shares.

    A pollster's frequency is inversely proportional to its rank. Its house effect is drawn with a
    mean of zero, so unless `is_centred` the pollsters of one series can all lean one way.

    Args:
        shares: The initial percentages. The remainder is undecided.
        poll_count, day_count, pollster_count: The size of the series.
        house_sd: The standard deviation of a house effect on a share near 50%, in points.
        drift: That of a day's change in such a share.
        shift: The points that the first answer gains suddenly, halfway through.
        is_centred: Whether the house effects sum to zero.
        seed: The seed of the random number generator.

    Returns:
        The polls in the plain layout, with the answers "Answer 1" and so on; and the true
        percentages, shape (day_count, n_answers).
    """
    rng = np.random.default_rng(seed)
    initial = np.log([*shares, 100 - sum(shares)])
    log_shares = initial + rng.normal(0, drift * POINTS_TO_LOG, (day_count, len(initial))).cumsum(
        axis=0
    )
    log_shares[day_count // 2 :, 0] += 4 * shift / 100
    effects = rng.normal(0, house_sd * POINTS_TO_LOG, (pollster_count, len(initial)))
    effects -= is_centred * effects.mean(axis=0)
    frequency = 1 / np.arange(1, pollster_count + 1)
    pollster = rng.choice(pollster_count, poll_count, p=frequency / frequency.sum())
    day = rng.integers(1, day_count - 1, poll_count)
    size = rng.integers(500, 1500, poll_count)

    def to_fractions(logs: np.ndarray) -> np.ndarray:
        return np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)

    counts = rng.multinomial(size, to_fractions(log_shares[day] + effects[pollster]))
    polls = pl.DataFrame(
        {
            "pollster": [f"Firm {index}" for index in pollster],
            "start_date": FIRST_DAY + day - 1,
            "end_date": FIRST_DAY + day + 1,
            "sample_size": size,
        }
        | {f"Answer {k + 1}": (100 * counts[:, k] / size).round(1) for k in range(len(shares))}
    )
    return polls.sort("end_date"), 100 * to_fractions(log_shares)[:, :-1]
