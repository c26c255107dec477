"""The historical data that the model is fitted on, read from the catalog."""

from dataclasses import dataclass, replace
from datetime import timedelta

import polars as pl

from tossup.datasets.candidate_history import load_congress_results
from tossup.datasets.catalog import LAST_RESULTS_YEAR
from tossup.datasets.catalog_tables import GEOGRAPHY, read_catalog_csv
from tossup.datasets.demographics import load_state_demographics
from tossup.datasets.districts import load_presidential_votes
from tossup.datasets.national_history import load_approval_polls, load_house_votes
from tossup.datasets.polls import (
    FINAL_POLL_DAYS,
    FINAL_POLL_YEARS,
    load_built_in_polls,
    load_congress_polls,
    load_final_polls,
)
from tossup.datasets.rosters import build_roster
from tossup.elections.calendar import build_race
from tossup.elections.president import MATCHUPS, build_presidential_election
from tossup.elections.race_keys import NATION
from tossup.elections.roster import build_election
from tossup.elections.sides import compute_two_party_margin
from tossup.elections.states import STATES
from tossup.polls.cleaning import clean_polls


@dataclass(frozen=True)
class HistoricalData:
    """Past results and polls.

    Attributes:
        results: Presidential results: `year`, `geography` (such as "PA" or "ME-2"), `margin` and,
            where known, two-party `votes`.
        national: Each presidential election's `year`, `margin` and `dem_in_office`.
        final_polls: The last three weeks' polls of every office: `year`, `office`, `race`,
            `geography`, `error` (the poll's margin minus the result) and `undecided`.
        demographics: `geography` and a column for each feature. The values are undated.
        house_votes: `year` and `margin` of the national House vote.
        approval: `published` and `net_approval` of each poll of the president's approval.
        polls: The cleaned presidential polls, by year.
    """

    results: pl.DataFrame
    national: pl.DataFrame
    final_polls: pl.DataFrame
    demographics: pl.DataFrame
    house_votes: pl.DataFrame
    approval: pl.DataFrame
    polls: dict[int, pl.DataFrame]

    def before(self, year: int) -> "HistoricalData":
        """Remove the data that would leak the outcome of an election.

        Args:
            year: The year of the election.

        Returns:
            The data without any poll or result of `year` or later. Approval polls are dated, and
            stay.
        """
        is_earlier = pl.col("year") < year
        return replace(
            self,
            results=self.results.filter(is_earlier),
            national=self.national.filter(is_earlier),
            house_votes=self.house_votes.filter(is_earlier),
            final_polls=self.final_polls.filter(is_earlier),
            polls={cycle: polls for cycle, polls in self.polls.items() if cycle < year},
        )


def load_historical_data() -> HistoricalData:
    """Load the historical data from the catalog.

    Returns:
        The data of every year.
    """
    votes = load_presidential_votes()
    results = votes.select("year", GEOGRAPHY, "margin", "votes").sort("year", "geography")
    data = HistoricalData(
        results=results,
        national=_load_national_data(results),
        final_polls=_load_final_poll_errors(),
        demographics=load_state_demographics(),
        house_votes=load_house_votes(),
        approval=load_approval_polls(),
        polls=_load_presidential_polls(),
    )
    later_years = range(FINAL_POLL_YEARS[-1] + 2, LAST_RESULTS_YEAR + 1, 2)
    later_polls = [_compute_campaign_poll_errors(data, year) for year in later_years]
    final_polls = pl.concat([data.final_polls, *later_polls], how="vertical_relaxed")
    return replace(data, final_polls=final_polls)


def _load_national_data(results: pl.DataFrame) -> pl.DataFrame:
    """Load the popular vote and the governing party. A missing vote is summed from `results`."""
    popular_vote = read_catalog_csv("popular-vote").filter(party="democrat")
    state_totals = (
        results.filter(pl.col("geography").is_in(list(STATES)))
        .group_by("year", maintain_order=True)
        .agg(aggregate_margin=(pl.col("margin") * pl.col("votes")).sum() / pl.col("votes").sum())
    )
    return (
        popular_vote.join(state_totals, on="year", how="left")
        .select(
            "year",
            margin=(2 * pl.col("pv2p") - 100).fill_null(pl.col("aggregate_margin")),
            dem_in_office=pl.col("deminc") == 1,
        )
        .sort("year")
    )


def _load_final_poll_errors() -> pl.DataFrame:
    polls = load_final_polls().filter(cand1_party="DEM", cand2_party="REP")
    poll_margin = compute_two_party_margin("cand1_pct", "cand2_pct")
    actual_margin = compute_two_party_margin("cand1_actual", "cand2_actual")
    return polls.select(
        "year",
        "office",
        "race",
        "geography",
        error=poll_margin - actual_margin,
        undecided=(100 - pl.sum_horizontal("cand1_pct", "cand2_pct", "cand3_pct")).clip(0),
    )


def _compute_campaign_poll_errors(data: HistoricalData, year: int) -> pl.DataFrame:
    """Compute `final_polls` of a year that the file of final polls lacks, from campaign polls.

    As in that file, a poll is dated by the midpoint of its fieldwork, and a tracking poll's
    overlapping releases are excluded.
    """
    election = build_election(build_roster(["senate", "house", "governor"], year, None), None, year)
    polls = clean_polls(load_congress_polls(election), election, election.day).kept
    if year in data.polls:
        polls = pl.concat([polls, data.polls[year]])
    midpoint = pl.col("start_date") + (pl.col("end_date") - pl.col("start_date")) / 2
    first_date = election.day - timedelta(FINAL_POLL_DAYS)
    return (
        polls.filter(midpoint >= first_date, new_share=1)
        .join(_build_result_table(data, year), on="race", maintain_order="left")
        .select(
            pl.lit(year).alias("year"),
            "office",
            "race",
            "geography",
            error=pl.col("margin") - pl.col("actual_margin"),
            undecided=(100 - pl.sum_horizontal("dem", "rep", "third")).clip(0),
        )
    )


def _build_result_table(data: HistoricalData, year: int) -> pl.DataFrame:
    """Build `race`, `office`, `geography` and `actual_margin` of each two-sided race and vote."""
    rows = [
        (f"president-{geography}", "president", geography, margin)
        for geography, margin in data.results.filter(year=year)["geography", "margin"].rows()
    ]
    for office, votes in (("president", data.national), ("house", data.house_votes)):
        margins = votes.filter(year=year)["margin"]
        rows += [(f"{office}-{NATION}", office, NATION, margin) for margin in margins]
    races = load_congress_results().filter(~pl.col("strong_third"), cycle=year).drop_nulls("margin")
    for office, state, seat, margin in races["office", "state", "seat", "margin"].rows():
        geography = f"{state}-{seat}" if office == "house" else state
        rows.append((build_race(office, state, seat, year).id, office, geography, margin))
    return pl.DataFrame(rows, ["race", "office", "geography", "actual_margin"], orient="row")


def _load_presidential_polls() -> dict[int, pl.DataFrame]:
    polls = {}
    for year in MATCHUPS:
        election = build_presidential_election(year)
        if poll_files := load_built_in_polls(election):
            polls[year] = clean_polls(poll_files, election, election.day).kept
    return polls
