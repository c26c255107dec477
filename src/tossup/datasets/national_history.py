"""The post-war national record: votes for president and the House, and presidential approval."""

from datetime import date, timedelta

import polars as pl

from tossup.datasets.catalog_tables import read_catalog_csv
from tossup.datasets.downloads import fetch_catalog_file
from tossup.elections.sides import compute_two_party_margin

PUBLICATION_LAG = timedelta(3)  # from the end of an approval poll's fieldwork
_SHORT_DATE = "%m/%d/%y"


def load_house_votes() -> pl.DataFrame:
    """Load the national House vote since 1946.

    From 1976 it is the sum of the two parties' votes. Before, where only shares are available, it
    is the mean over contested districts.

    Returns:
        `year` and `margin`.
    """
    districts = pl.read_excel(
        fetch_catalog_file("house-1946-2016"),
        columns=["year", "dv"],
        schema_overrides={"year": pl.Int64, "dv": pl.Float64},
    )
    early = districts.group_by("year").agg(margin=2 * pl.col("dv").mean() - 100)
    votes = pl.col("candidatevotes").cast(pl.Float64)
    dem, rep = (votes.filter(pl.col("party").str.starts_with(p)).sum() for p in ("DEMOC", "REPUB"))
    late = (
        read_catalog_csv("results-house-mit", infer_schema=False)
        .filter(pl.col("stage").str.to_uppercase() == "GEN", special="FALSE")
        .group_by(pl.col("year").cast(pl.Int64))
        .agg(margin=compute_two_party_margin(dem, rep))
    )
    return pl.concat([late, early]).unique("year", keep="first").sort("year")


def load_approval_polls() -> pl.DataFrame:
    """Load the president's net approval: Gallup's polls while they last, and then all pollsters'.

    Returns:
        `published` and `net_approval`, in date order.
    """
    end = pl.col("poll_enddate")
    gallup = read_catalog_csv("approval-gallup").select(
        end_date=pl.coalesce(
            end.str.to_date("%Y-%m-%dT%H:%M:%SZ", strict=False),
            end.str.to_date(_SHORT_DATE, strict=False),
        ),
        net_approval=pl.col("approve") - pl.col("disapprove"),
    )
    biden = read_catalog_csv("approval-2021-2024").select(
        pl.col("end_date").str.to_date(_SHORT_DATE), net_approval=pl.col("yes") - pl.col("no")
    )
    trump = read_catalog_csv("approval-2025-2026").select(
        end_date=pl.col("date_end").str.to_date(),
        net_approval=pl.col("approve") - pl.col("disapprove"),
    )
    gallup_end: date = gallup.select(pl.max("end_date")).item()
    polls = pl.concat(
        [gallup.unique(), biden.filter(pl.col("end_date") > gallup_end), trump],
        how="vertical_relaxed",
    )
    return (
        polls.drop_nulls()
        .select(pl.col("net_approval"), published=pl.col("end_date") + PUBLICATION_LAG)
        .sort("published", "net_approval")
    )
