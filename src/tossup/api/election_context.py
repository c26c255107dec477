"""What is known before an election: earlier results, the apportionment and the parameters."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tossup.api.validation import ensure_list
from tossup.datasets.past_results import LAST_SHIPPED_RESULTS_YEAR, PastResults, load_past_results
from tossup.datasets.sources import resolve_source
from tossup.datasets.user_results import load_user_results
from tossup.elections.calendar import get_last_presidential_year
from tossup.elections.election_id import ElectionId, list_offices
from tossup.elections.offices import FEDERAL_CYCLE_YEARS, OFFICE_RULES
from tossup.elections.states import FIRST_UNAPPORTIONED_YEAR
from tossup.elections.supported import list_modelled_offices
from tossup.errors import TossupError
from tossup.forecasts.notes import add_advice, restrict_to_operator
from tossup.readers.apportionment import read_apportionment
from tossup.readers.table import Source
from tossup.storage.forecast_parameters import load_parameters
from tossup.storage.parameter_files import ElectionParameters


@dataclass(frozen=True)
class ElectionContext:
    """What is known before an election.

    Attributes:
        parameters: The parameters to use.
        past: The results, or None if they are the package's.
        apportionment: Each state's number of House seats, if the user supplied it.
        president_party: The sitting president's side, or None if it is unknown.
        last_results_year: The year of the latest results in the roster, where those may be
            later than the parameters'; otherwise 0.
        file_hashes: The SHA-256 of each of the user's files, by name.
        notes: What was read, and what is unknown.
    """

    parameters: ElectionParameters
    past: PastResults | None
    apportionment: Mapping[str, int] | None
    president_party: str | None
    last_results_year: int
    file_hashes: Mapping[str, str]
    notes: Sequence[str]


def load_election_context(
    election_id: ElectionId,
    *,
    results: Source | Sequence[Source] | None = None,
    apportionment: Source | None = None,
    parameters: str | os.PathLike[str] | None = None,
) -> ElectionContext:
    """Combine the package's results and parameters with the user's files.

    Args:
        election_id: A supported election.
        results, apportionment, parameters: As for `forecast`.

    Returns:
        The context.

    Raises:
        TossupError: If a file is invalid, or the election needs one that is not given.
    """
    year = election_id.year
    assert year is not None
    seat_counts, file_hashes = _load_apportionment(apportionment, election_id)
    past, notes, last_results_year = None, [], 0
    if year > LAST_SHIPPED_RESULTS_YEAR and election_id.office != "president":
        last_results_year = LAST_SHIPPED_RESULTS_YEAR
    supplied_elections: set[tuple[str, int]] = set()
    if sources := [] if results is None else ensure_list(results):
        user_results = load_user_results(sources, election_id, seat_counts)
        past = load_past_results().merge(user_results.races, seat_counts)
        file_hashes |= user_results.file_hashes
        notes = restrict_to_operator(user_results.notes)
        supplied_elections = set(user_results.races.select("office", "cycle").iter_rows())
        last_results_year = max(last_results_year, *(cycle for _, cycle in supplied_elections))
    if missing := [
        pair for pair in _list_required_elections(election_id) if pair not in supplied_elections
    ]:
        names = " and ".join(f"{office}-{cycle}" for office, cycle in missing)
        raise TossupError(
            f"{election_id} needs the results of {names}, which tossup does not have. Pass them "
            "as `results`, with the columns 'year', 'office', 'state', 'seat' and 'margin'."
        )
    known_results, presidential_year = past or load_past_results(), get_last_presidential_year(year)
    president_party = known_results.presidential_winners.get(presidential_year)
    if president_party is None:
        has_senate = election_id.office in (None, "senate")
        tie_text = ", and nobody breaks a tie in the Senate" if has_senate else ""
        notes.append(
            add_advice(
                f"The presidential winner of {presidential_year} is not known, so the national "
                f"prior favours neither side{tie_text}.",
                "Pass that election's margins by state as `results`.",
            )
        )
    fitted = load_parameters(parameters, year, list_modelled_offices(election_id), known_results)
    return ElectionContext(
        fitted, past, seat_counts, president_party, last_results_year, file_hashes, notes
    )


def _list_required_elections(election_id: ElectionId) -> list[tuple[str, int]]:
    """List each (office, year) that chose the seats' holders, and that the package lacks."""
    year = election_id.year
    assert year is not None
    required = []
    for office in [election_id.office] if election_id.office else list_offices(year):
        term_years = OFFICE_RULES[office].term_years
        # The Senate's holdovers were chosen in each of the last two elections.
        step = FEDERAL_CYCLE_YEARS if office == "senate" else term_years
        years = range(year - term_years, year, step)
        required += [(office, cycle) for cycle in years if cycle > LAST_SHIPPED_RESULTS_YEAR]
    return required


def _load_apportionment(
    source: Source | None, election_id: ElectionId
) -> tuple[dict[str, int] | None, dict[str, str]]:
    """Read the user's apportionment and its hash, and check that the election needs one."""
    assert election_id.year is not None
    is_apportioned = election_id.year < FIRST_UNAPPORTIONED_YEAR
    if source is not None and is_apportioned:
        raise TossupError(
            f"`apportionment` applies from {FIRST_UNAPPORTIONED_YEAR} on; got it for "
            f"{election_id}. Leave it out."
        )
    if source is not None:
        path, name = resolve_source(source, "the apportionment")
        counts = read_apportionment(path, name=name)
        return counts, {name: hashlib.sha256(str(sorted(counts.items())).encode()).hexdigest()}
    # The presidential winner breaks a tie in the Senate.
    counts_electors = election_id.office == "senate" and election_id.year % 4 == 0
    if not is_apportioned and (
        election_id.office in (None, "president", "house") or counts_electors
    ):
        raise TossupError(
            f"{election_id} needs a new apportionment, because tossup has no census after 2020. "
            "Pass a table of each state's House seats, with the columns 'state' and 'seats', as "
            "`apportionment`, and the elections since 2026 as `results`."
        )
    return None, {}
