"""The public files that tossup uses, each pinned to a commit and a SHA-256 in catalog.csv."""

import csv
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path


@dataclass(frozen=True)
class CatalogEntry:
    """One public file.

    Attributes:
        repo: Its GitHub repository, as "owner/name".
        path: Its path in the repository.
        commit: The pinned commit.
        sha256: The hash of its contents at that commit.
        credit: Its publisher.
        licence: Its licence.
    """

    repo: str
    path: str
    commit: str
    sha256: str
    credit: str
    licence: str


def _read_catalog() -> dict[str, CatalogEntry]:
    lines = Path(__file__).with_name("catalog.csv").read_text(encoding="utf-8").splitlines()
    return {row.pop("name"): CatalogEntry(**row) for row in csv.DictReader(lines)}


CATALOG = _read_catalog()
LAST_RESULTS_YEAR = 2024

EXAMPLE_POLLS_PATH = Path(__file__).with_name("polls-2016.csv")
_EXAMPLE_POLLS_CREDIT = "FiveThirtyEight (licence: CC BY 4.0)"

# The presidential polls of each year: a catalog name, or a file in the package.
PRESIDENTIAL_POLL_FILES: dict[int, str | Path] = {
    2004: "polls-2004",
    2008: "polls-2008",
    2012: "polls-2012",
    2016: EXAMPLE_POLLS_PATH,
    2020: "polls-2020",
    2024: "polls-2024",
}

# The office and years of each file of polls for Congress or governor. The generic ballot has no
# office, because every one of these elections uses it.
CONGRESS_POLL_FILES = {
    "polls-senate": ("senate", range(2018, 2023)),
    "polls-senate-2024": ("senate", range(2024, 2025)),
    "polls-senate-2026": ("senate", range(2026, 2027)),
    "polls-house": ("house", range(2018, 2025)),
    "polls-house-2026": ("house", range(2026, 2027)),
    "polls-governor": ("governor", range(2018, 2025)),
    "polls-generic-ballot": (None, range(2018, 2025)),
}

# The first and last rows that are known to be misdated, by the file's hash. The 2008 file lists its
# national polls newest first, and dates those of 2007 and 2006, at its end, to 2008 as well.
MISDATED_ROWS = {CATALOG["polls-2008"].sha256: (1270, 1324)}

# Each office's results. A later file only fills the gaps of an earlier one.
RESULT_FILES = {
    "president": ("results", "older-results"),
    "senate": ("results-senate",),
    "house": ("results-house", "results-house-mit"),
    "governor": ("results-governor",),
}


# Each election's benchmark forecasts. Of two files with the same forecaster, the first is used.
_CLASSIC_538 = "forecast-538-classic"
BENCHMARK_FORECASTS = {
    # PollSavvy's probabilities sum to 0.01.
    "president-2016": [
        f"forecast-2016-{name}"
        for name in ("538", "dailykos", "desart", "huffpost", "kremp", "nyt", "pec", "predictwise")
    ],
    # forecast-2020-538 and forecast-2020-economist-shares duplicate two of these.
    "president-2020": [
        f"forecast-2020-{name}"
        for name in (
            *("538-daily", "mccartan", "2016map", "decisiondeskhq", "drordmapmaking", "economist"),
            *("electoralpolls", "jhk", "leantossup", "newstatesman", "pluralvote", "predictit"),
            *("princeton", "progresscampaign", "racewhitehouse", "reed", "thecycle"),
        )
    ],
    "president-2024": ["forecast-2024-538", "forecast-2024-rieke", "market-2024-president"],
    "house-2018": [
        _CLASSIC_538,
        "forecast-2018-538",
        "forecast-2018-538-house-daily",
        "market-2018",
    ],
    "senate-2018": [_CLASSIC_538, "forecast-2018-538", "market-2018"],
    "governor-2018": [_CLASSIC_538, "forecast-2018-538"],
    "house-2020": [_CLASSIC_538],
    "house-2022": [_CLASSIC_538],
    "senate-2020": [_CLASSIC_538],
    "senate-2022": [_CLASSIC_538],
    "senate-2024": ["forecast-2024-538-senate", "market-2024-senate"],
    "governor-2022": [_CLASSIC_538],
}
MARKET_FILES = {
    "house-2018": "market-2018",
    "senate-2018": "market-2018",
    "president-2020": "market-2020",
    **{f"{office}-2024": f"market-2024-{office}" for office in ("president", "senate", "governor")},
}
# The first date on which a daily series was published. Its earlier values are a backcast.
REAL_TIME_FROM = {
    "forecast-2020-538-daily": date(2020, 8, 12),
    # An assumed date. The series begins on 1 May, before Harris was a candidate.
    "forecast-2024-rieke": date(2024, 9, 1),
}
# Display names of the forecasters whose files have only a code.
FORECASTER_NAMES = {
    "dailykos": "Daily Kos",
    "desart": "DeSart and Holbrook",
    "huffpost": "HuffPost",
    "kremp": "Kremp",
    "nyt": "The New York Times",
    **{f"market-2024-{office}": "Polymarket" for office in ("president", "senate")},
    "pec": "Princeton",
    "predictwise_overall": "PredictWise",
    "predictwise_markets": "PredictWise's markets",
    "forecast-2020-mccartan": "McCartan",
    "forecast-538-classic": "538 classic",
    "market": "PredictIt",
}


def get_hashes(*names: str) -> dict[str, str]:
    """Get the pinned hashes of catalog files.

    Args:
        *names: Catalog names.

    Returns:
        The SHA-256 of each, by name.
    """
    return {name: CATALOG[name].sha256 for name in names}


def get_credits(hashes: Iterable[str]) -> list[str]:
    """Get the publishers and licences of the public files among some inputs.

    Args:
        hashes: The SHA-256 of each input. Those of other files are ignored.

    Returns:
        The distinct credits, sorted.
    """
    credit_by_hash = {
        entry.sha256: f"{entry.credit} (licence: {entry.licence})" for entry in CATALOG.values()
    }
    example_hash = hashlib.sha256(EXAMPLE_POLLS_PATH.read_bytes()).hexdigest()
    credit_by_hash[example_hash] = _EXAMPLE_POLLS_CREDIT
    return sorted({credit_by_hash[sha256] for sha256 in hashes if sha256 in credit_by_hash})
