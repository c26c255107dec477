"""Print the accuracy figures of docs/averages.md.

Usage: python benchmarks/averages.py [simulated] [shifts] [polls] [states] [held-out] [primaries]
"""

import sys
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl
from simulated_polls import FIRST_DAY, simulate_polls
from simulated_posterior import compute_posterior_means

import tossup
from tossup.datasets.catalog_tables import read_catalog_csv
from tossup.datasets.downloads import fetch_catalog_file

from markdown_tables import format_outcome, print_header, print_row

WINDOW_DAYS = 14
SERIES_COUNT = 40
SCENARIOS = {
    "Two answers, 300 polls": {"shares": [46, 44], "poll_count": 300},
    "The same, with effects that sum to zero": {
        "shares": [46, 44],
        "poll_count": 300,
        "is_centred": True,
    },
    "Two answers, 60 polls": {"shares": [46, 44], "poll_count": 60},
    "Five answers, 300 polls": {"shares": [32, 25, 18, 10, 5], "poll_count": 300},
    "Two answers, an 8-point shift": {"shares": [46, 44], "poll_count": 300, "shift": 8},
}
MIN_STATE_POLL_COUNT = 5  # known by a day, for that day to be scored
HOUSE_PRIOR_COUNT = 2  # A pollster's mean past miss is shrunk as if by this many misses of zero.
SWING_STATES_2024 = (
    *("Arizona", "Georgia", "Michigan", "Nevada"),
    *("North Carolina", "Pennsylvania", "Wisconsin"),
)
# The states on which the national trend's carried fraction was chosen, and the files' columns.
EARLIER_STATES = ("OH", "FL", "PA", "VA", "NC", "CO", "NV", "WI", "NH", "IA", "MI", "MO")
EARLIER_CYCLES = {
    2008: ("polls-2008", "obama,mccain"),
    2012: ("polls-2012", "obama,romney"),
    2016: ("polls-2016-huffpost", "clinton,trump"),
}
MIN_SENATE_POLL_COUNT = 10
# The 2020 Democratic contests that have polls and results in the catalog.
PRIMARY_DAYS = {
    date(2020, 2, 3): ["Iowa"],
    date(2020, 2, 11): ["New Hampshire"],
    date(2020, 2, 22): ["Nevada"],
    date(2020, 2, 29): ["South Carolina"],
    date(2020, 3, 3): [
        *("Alabama", "Arkansas", "California", "Colorado", "Maine", "Massachusetts", "Minnesota"),
        *("North Carolina", "Oklahoma", "Tennessee", "Texas", "Utah", "Vermont", "Virginia"),
    ],
    date(2020, 3, 10): ["Michigan", "Mississippi", "Missouri", "Washington"],
    date(2020, 3, 17): ["Arizona", "Florida", "Illinois"],
}


def compute_moving_mean(poll_days: np.ndarray, values: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Average the polls of each day's last `WINDOW_DAYS`, or carry the last mean forward."""
    age = days[:, None] - poll_days
    weights = (age >= 0) & (age < WINDOW_DAYS)
    counts = weights.sum(axis=1)
    means = weights @ values / np.where(counts, counts, np.nan)[:, None]
    return means[np.maximum.accumulate(np.where(counts, np.arange(len(days)), 0))]


def evaluate_series(options: dict[str, Any], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Compare each method with the truth, on a series of 300 days and 12 pollsters.

    Returns:
        The mean squared errors, shape (4, 2): of the moving mean, the average, the posterior, and
        the posterior given the polls as tossup weights them; each smoothed and as known. And the
        coverage of the average's two bands.
    """
    sizes, days = {"day_count": 300, "pollster_count": 12}, np.arange(30, 298)
    polls, truth = simulate_polls(**sizes, seed=seed, **options)
    average = tossup.average(polls, as_of=str(FIRST_DAY + days[-1]))
    daily = average.daily.filter(pl.col("date") >= (FIRST_DAY + days[0]).item()).drop_nulls()
    values = daily.drop("date", "answer").to_numpy().reshape(-1, truth.shape[1], 6)
    end_days = (polls["end_date"].to_numpy() - FIRST_DAY).astype(int)
    moving = compute_moving_mean(end_days, polls[:, 4:].to_numpy(), np.arange(days[-1] + 1))
    discounted = average.polls.filter("kept").select(
        "pollster",
        "start_date",
        "end_date",
        pl.col("sample_size") * pl.col("new_share"),
        "^share_.*$",
    )
    truths = {name: options[name] for name in ("shift", "is_centred") if name in options}
    floors = [
        compute_posterior_means(rows, days, **sizes, **truths) for rows in (polls, discounted)
    ]
    truth = truth[days][-len(values) :]
    errors = [
        [np.mean((estimate[-len(values) :] - truth) ** 2) for estimate in pair]
        for pair in ((moving, moving), (values[..., 0], values[..., 3]), *floors)
    ]
    coverage = [np.mean((values[..., k] <= truth) & (truth <= values[..., k + 1])) for k in (1, 4)]
    return np.array(errors), np.array(coverage)


def print_simulated() -> None:
    """Print each scenario's RMSEs as fractions of the moving mean's."""
    print_header(
        *("Series", "Average", "Moving mean's RMSE", "tossup", "Floor"),
        *("Floor with overlaps discounted", "Band covers", "Target"),
    )
    for label, options in SCENARIOS.items():
        errors, coverage = zip(
            *(evaluate_series(options, seed) for seed in range(SERIES_COUNT)), strict=True
        )
        for kind, (moving_rmse, *rmses), rate in zip(
            ("Smoothed", "As known"),
            np.sqrt(np.mean(errors, axis=0)).T,
            np.mean(coverage, axis=0),
            strict=True,
        ):
            print_row(
                *(label if kind == "Smoothed" else "", kind, f"{moving_rmse:.2f}"),
                *(f"{rmse / moving_rmse:.3f}" for rmse in rmses),
                f"{rate:.0%}",
                format_outcome(rmses[0] <= 0.6 * moving_rmse and 0.85 <= rate <= 0.95),
            )


def print_false_shifts() -> None:
    """Count the shifts that are reported in series that have none."""
    print_header("Answers", "Polls", "False shifts")
    for shares in ([46, 44], [32, 25, 18, 10, 5], [22, 18, 14, 11, 9, 7, 5, 4, 3, 2]):
        averages = [
            tossup.average(
                simulate_polls(shares, poll_count=500, day_count=300, pollster_count=12, seed=seed)[
                    0
                ]
            )
            for seed in range(SERIES_COUNT, 2 * SERIES_COUNT)
        ]
        poll_count = sum(average.summary["poll_count"] for average in averages)
        shift_count = sum(len(average.shift_dates) for average in averages)
        print_row(str(len(shares)), f"{poll_count:,}", str(shift_count))


def compute_prediction_errors(
    average: tossup.Average, published: pl.DataFrame, pair: Sequence[str] = ()
) -> pl.DataFrame:
    """Predict, on each day, the margin of each poll taken in the next `WINDOW_DAYS`.

    Args:
        average: The average.
        published: FiveThirtyEight's `date` and `margin`. Only those dates are scored.
        pair: The answers whose difference is the margin. By default, the Democrat and Republican.

    Returns:
        A row for each day and later poll, with each method's error: as it is, and less the
        pollster's past misses of that same method.
    """
    dem, rep = pair or sorted(average.parties, key=average.parties.get)
    polls = average.polls.filter("kept").drop_nulls([f"share_{dem}", f"share_{rep}"])
    margin = (polls[f"share_{dem}"] - polls[f"share_{rep}"]).to_numpy()
    start, end, known = (
        polls[name].to_physical().to_numpy() for name in ("start_date", "end_date", "published")
    )
    daily = average.daily.pivot("answer", index="date", values="known_mean").drop_nulls([dem, rep])
    daily = daily.join(published, on="date", how="left", maintain_order="left")
    days = daily["date"].to_physical().to_numpy()
    methods = {
        "tossup": (daily[dem] - daily[rep]).to_numpy(),
        "538": daily["margin"].to_numpy(),
        "moving": compute_moving_mean(known, margin[:, None], days)[:, 0],
    }
    is_known = known <= days[:, None]
    is_scored = ~np.isnan(methods["538"]) & (is_known.sum(axis=1) >= MIN_STATE_POLL_COUNT)
    day_index, poll_index = np.nonzero(
        is_scored[:, None] & (start > days[:, None]) & (end <= days[:, None] + WINDOW_DAYS)
    )
    house = polls["house"].rank("dense").to_numpy() - 1
    poll_day_index = np.clip(known - days[0], 0, len(days) - 1)
    memberships = np.eye(house.max() + 1)[house] * is_scored[poll_day_index, None]
    columns = {"month": days[day_index] // 30}
    for name, estimate in methods.items():
        misses = np.nan_to_num(margin - estimate[poll_day_index])
        effects = (is_known * misses) @ memberships / (is_known @ memberships + HOUSE_PRIOR_COUNT)
        columns[name] = margin[poll_index] - estimate[day_index]
        columns[f"{name} adjusted"] = columns[name] - effects[day_index, house[poll_index]]
    return pl.DataFrame(columns)


def list_state_errors(*, no_national: bool) -> pl.DataFrame:
    """Compute the errors in each state in 2020. FiveThirtyEight's average is trend-adjusted."""
    polls = read_catalog_csv("polls-2020-long", infer_schema=False)
    published = (
        read_catalog_csv("poll-averages-2020")
        .pivot("candidate_name", index=["state", "modeldate"], values="pct_trend_adjusted")
        .select(
            "state",
            date=pl.col("modeldate").str.to_date("%m/%d/%Y"),
            margin=pl.col("Joseph R. Biden Jr.") - pl.col("Donald Trump"),
        )
    )
    return pl.concat(
        compute_prediction_errors(
            tossup.average(
                polls.filter(pl.col("state").fill_null(state) == state),
                race=state,
                answers="Joseph Biden,Donald Trump",
                no_national=no_national,
            ),
            published.filter(state=state),
        )
        for state in sorted(set(published["state"]) & set(polls["state"]))
    )


def list_generic_ballot_errors() -> pl.DataFrame:
    """Compute the errors on the generic ballot, in each cycle that FiveThirtyEight averaged."""
    polls = read_catalog_csv("polls-generic-ballot", infer_schema=False)
    published = (
        read_catalog_csv("poll-averages-generic-ballot")
        .pivot("candidate", index=["cycle", "date"], values="pct_estimate")
        .select(
            "cycle",
            pl.col("date").str.to_date(),
            margin=pl.col("Democrats") - pl.col("Republicans"),
        )
    )
    return pl.concat(
        compute_prediction_errors(
            tossup.average(polls.filter(cycle=str(cycle)), answers="dem,rep"), rows
        )
        for (cycle,), rows in published.group_by("cycle")
    )


def print_poll_predictions() -> None:
    """Print each method's RMSE, with the standard error of the difference by month."""
    print_header(
        "Polls", "House effects", "tossup", "538", "Moving mean", "tossup less 538", "Target"
    )
    for label, errors in {
        "2020 by state": list_state_errors(no_national=False),
        "The same, with no national polls": list_state_errors(no_national=True),
        "Generic ballot, 2018 to 2022": list_generic_ballot_errors(),
    }.items():
        for suffix, adjustment in (("", "None"), (" adjusted", "For all three")):
            ours, theirs, gap = compare_errors(errors, f"tossup{suffix}", f"538{suffix}")
            moving = compare_errors(errors, f"tossup{suffix}", f"moving{suffix}")[1]
            print_row(
                *(label, adjustment, f"{ours:.2f}", f"{theirs:.2f}", f"{moving:.2f}", gap),
                format_outcome(ours < min(theirs, moving)),
            )


def compare_errors(errors: pl.DataFrame, first: str, second: str) -> tuple[float, float, str]:
    """Return two columns' RMSEs, and their difference with its standard error by month."""
    squares = errors.select(pl.col(first, second) ** 2)
    ours, theirs = np.sqrt(squares.mean().row(0))
    gaps = (squares[:, 0] - squares[:, 1]) / (ours + theirs) - (ours - theirs)
    monthly = errors.select("month", gap=gaps).group_by("month").sum()["gap"].to_numpy()
    return ours, theirs, f"{ours - theirs:+.2f} ± {np.linalg.norm(monthly) / errors.height:.2f}"


def list_days(first_day: date, last_day: date) -> pl.DataFrame:
    """List the days to score where there is no published average to compare."""
    return pl.select(date=pl.date_range(first_day, last_day), margin=0.0)


def print_against_moving_mean(errors_by_label: dict[str, pl.DataFrame]) -> None:
    """Print each series' RMSEs, without house effects and with them."""
    columns = ("Moving mean", "Difference")
    print_header("Polls", "tossup", *columns, "With house effects: tossup", *columns)
    for label, errors in errors_by_label.items():
        cells = []
        for suffix in ("", " adjusted"):
            ours, moving, gap = compare_errors(errors, f"tossup{suffix}", f"moving{suffix}")
            cells += [f"{ours:.2f}", f"{moving:.2f}", gap]
        print_row(label, *cells)


def print_other_states() -> None:
    """Compare with the moving mean on the states of the other presidential elections."""

    def list_errors(
        name: str, states: Sequence[str], first_day: date, **options: object
    ) -> pl.DataFrame:
        path, days = fetch_catalog_file(name), list_days(first_day, date(first_day.year, 11, 4))
        return pl.concat(
            compute_prediction_errors(tossup.average(path, race=state, **options), days)
            for state in states
        )

    errors = {
        f"Twelve states, {year}": list_errors(name, EARLIER_STATES, date(year, 3, 1), answers=pair)
        for year, (name, pair) in EARLIER_CYCLES.items()
    }
    for label, no_national in (
        ("Seven swing states, 2024", False),
        ("The same, with no national polls", True),
    ):
        errors[label] = list_errors(
            "polls-2024",
            SWING_STATES_2024,
            date(2024, 7, 22),
            answers="Harris,Donald Trump",
            no_national=no_national,
        )
    print_against_moving_mean(errors)


def print_held_out() -> None:
    """Compare with the moving mean on series that played no part in any choice."""
    errors, all_days = {}, list_days(date(2021, 1, 1), date(2026, 12, 31))
    for label, name, pair in (
        ("Approval, 2021 to 2024", "approval-2021-2024", ("yes", "no")),
        ("Approval, 2025 to 2026", "approval-2025-2026", ("approve", "disapprove")),
    ):
        average = tossup.average(fetch_catalog_file(name), answers=pair)
        errors[label] = compute_prediction_errors(average, all_days, pair)
    for label, name in (
        ("Senate races, 2018 to 2022", "polls-senate"),
        ("Senate races, 2024", "polls-senate-2024"),
    ):
        polls, frames = read_catalog_csv(name, infer_schema=False).filter(stage="general"), []
        for (cycle, _), race in polls.group_by("cycle", "race_id"):
            if race["poll_id"].n_unique() < MIN_SENATE_POLL_COUNT:
                continue
            average = tossup.average(race)
            if sorted(average.parties.values()) == ["DEM", "REP"]:
                days = list_days(date(int(cycle), 1, 1), date(int(cycle), 11, 8))
                frames.append(compute_prediction_errors(average, days))
        errors[f"{len(frames)} {label}"] = pl.concat(frames)
    print_against_moving_mean(errors)


def print_primaries() -> None:
    """Score the probabilities on the eve of each 2020 Democratic contest that has polls."""
    polls = read_catalog_csv("polls-primaries-2020", infer_schema=False)
    results = read_catalog_csv("results-primaries-2020").sort("pct")
    winners = dict(results.select("state", "candidate").iter_rows())
    print_header("Contest", "Last poll", "Favourite", "Winner")
    scores = []
    for day, states in PRIMARY_DAYS.items():
        for state in states:
            options = {"race": state, "as_of": day - timedelta(1), "election_day": day}
            average = tossup.average(polls, **options, election_type="primary")
            general = tossup.average(polls, **options, election_type="general")
            assert average.chances.errors.last_year < day.year
            names, p_win = list(average.p_win), np.array(list(average.p_win.values()))
            won = np.array([winners[state] in name.casefold() for name in names])
            uniform = np.isin(names, average.latest["answer"]) / average.latest.height
            rivals = (np.array(list(general.p_win.values())), uniform)
            scores.append(
                [
                    [((p - won) ** 2).sum() / 2, p @ won, p.max(), won[p.argmax()]]
                    for p in (p_win, *rivals)
                ]
            )
            print_row(
                state,
                str(average.polls.filter("kept")["end_date"].max()),
                *(f"{names[k]}, {p_win[k]:.0%}" for k in (p_win.argmax(), won.argmax())),
            )
    print()
    print_header("Errors", "Brier score", "Log loss", "Favourites expected to win", "Won")
    labels = ("Primaries to 2016", "General elections to 2016", "Equal probabilities")
    for label, rows in zip(labels, np.array(scores, float).transpose(1, 2, 0), strict=True):
        brier, winner_probability, expected, won = rows
        log_loss = -np.log(np.maximum(winner_probability, 1e-4)).mean()
        counts = (
            ("", "")
            if label == labels[-1]
            else (f"{expected.sum():.1f}", f"{won.sum():.0f} of {len(won)}")
        )
        print_row(label, f"{brier.mean():.3f}", f"{log_loss:.2f}", *counts)


if __name__ == "__main__":
    parts = {
        "simulated": print_simulated,
        "shifts": print_false_shifts,
        "polls": print_poll_predictions,
        "states": print_other_states,
        "held-out": print_held_out,
        "primaries": print_primaries,
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
