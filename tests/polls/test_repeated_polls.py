"""The preselection of the polls that are compared for repetition."""

import numpy as np
import polars as pl
import pytest

from tossup.polls.repeated_polls import find_repeated_polls, select_possible_repetitions


def sample_polls(seed, file_count, poll_count=300):
    rng = np.random.default_rng(seed)
    pollsters = [f"{sponsor}/{firm}" for sponsor in ("NBC", "Fox", "Vox") for firm in "PQRSTUVW"]
    polls = pl.DataFrame(
        {
            "race": rng.choice(["PA", "OH"], poll_count),
            "house": rng.choice(pollsters, poll_count),
            "file_index": rng.integers(file_count, size=poll_count),
            "end_date": pl.Series(rng.integers(20, size=poll_count)).cast(pl.Date),
            "duration": rng.integers(3, size=poll_count),
            "sample_size": rng.choice([600.0, 613.0], poll_count),
            "dem": rng.choice([46.0, 47.0, 48.0], poll_count),
        }
    )
    return polls.with_columns(
        pollster="house",
        pollster_id=pl.lit(None, pl.String),
        start_date=pl.col("end_date") - pl.duration(days="duration"),
        rep=45.0,
        file_index=pl.col("file_index") * (pl.col("race") == "PA"),
    ).unique(["race", "house", "start_date", "end_date"], maintain_order=True)


@pytest.mark.parametrize(("seed", "file_count"), [(0, 1), (1, 1), (2, 1), (3, 2)])
def test_selection_gives_same_result_as_comparing_all_polls(seed, file_count):
    polls = sample_polls(seed, file_count)
    expected_flags, expected_houses = find_repeated_polls(polls)
    assert expected_flags.any()

    is_selected = select_possible_repetitions(polls)
    flags, houses = find_repeated_polls(polls.filter(is_selected))

    assert flags.to_list() == expected_flags.filter(is_selected).to_list()
    assert houses.to_list() == expected_houses.filter(is_selected).to_list()
    assert not expected_flags.filter(~is_selected).any()
    assert (expected_houses == polls["house"]).filter(~is_selected).all()
