"""Matching of poll answers to nominees, and counts of the match-ups that polls ask about.

A `matchup_key` identifies the races that share a pair of nominees. It is the office if that has a
national match-up, and otherwise the race ID.
"""

from collections.abc import Mapping, Sequence

import polars as pl

from tossup.elections.candidate_names import CandidateName, find_name_variants
from tossup.elections.election import Matchup
from tossup.elections.offices import NATIONAL_MATCHUP_OFFICES
from tossup.errors import TossupError

HAS_NATIONAL_MATCHUP = pl.col("matchup_key").is_in(NATIONAL_MATCHUP_OFFICES)
NON_NOMINEE = "NON_NOMINEE"  # the `side` of a candidate whose major party nominated someone else

GENERIC_CANDIDATE_PATTERN = (
    r"(?i)\b(generic|democrat(ic)?|republican|independent|candidate|someone|other)\b"
)

_MAX_LISTED_MATCHUPS = 12  # in one message
_MAX_COUNTED_NAME_PAIRS = 50 * _MAX_LISTED_MATCHUPS  # Merging their spellings takes quadratic time.


def add_nominee_sides(answers: pl.DataFrame, matchups: Mapping[str, Matchup]) -> pl.DataFrame:
    """Assign each answer to a side.

    A named candidate is matched to the nominees by name. The party decides only for an unnamed
    answer, or if that party's side has no nominee.

    Args:
        answers: The answers, with `matchup_key`, `candidate` and `party`.
        matchups: The nominees, by match-up key.

    Returns:
        `answers` with `is_nominee` and `side`. The side is "DEM" or "REP" for a nominee,
        `NON_NOMINEE` for another named candidate of a party that has a nominee, and otherwise the
        answer's party, or "OTH" if it has none.
    """
    key_columns = ["matchup_key", "candidate", "party"]
    named_answers = answers.select(key_columns).drop_nulls("candidate").unique()
    candidates_by_key: dict[str, list[tuple[str, str]]] = {}
    for matchup_key, candidate, party in named_answers.iter_rows():
        candidates_by_key.setdefault(matchup_key, []).append((candidate, party))

    rows: list[tuple[str, str, str, str | None]] = []
    for matchup_key in candidates_by_key.keys() & matchups.keys():
        matchup, candidates = matchups[matchup_key], candidates_by_key[matchup_key]
        is_national = matchup_key in NATIONAL_MATCHUP_OFFICES
        variants_by_side = {
            side: _find_nominee_variants(nominee, side, candidates, strict=is_national)
            for side, nominee in (("DEM", matchup.dem), ("REP", matchup.rep))
            if nominee
        }
        rows.extend(
            (matchup_key, candidate, party, _choose_side(candidate, party, variants_by_side))
            for candidate, party in candidates
        )

    sides = pl.DataFrame(rows, dict.fromkeys([*key_columns, "side"], pl.String), orient="row")
    return answers.join(
        sides, on=key_columns, how="left", nulls_equal=True, maintain_order="left"
    ).with_columns(
        is_nominee=pl.col("side").is_in(["DEM", "REP"]).fill_null(False),
        side=pl.coalesce("side", "party", pl.lit("OTH")),
    )


def _find_nominee_variants(
    nominee: str, side: str, candidates: Sequence[tuple[str, str]], *, strict: bool
) -> set[str]:
    """Find the spellings of `nominee` among (name, party) pairs.

    Unless `strict`, a candidate of the nominee's party matches regardless of suffix and, if nobody
    else matches, by surname and first initial, as Nikki does for Nimrata. That is safe among the
    few candidates of a single race.
    """
    variants = find_name_variants(nominee, [candidate for candidate, _ in candidates])
    if strict:
        return variants
    target = CandidateName.parse(nominee)
    party_names = {text: CandidateName.parse(text) for text, party in candidates if party == side}
    variants |= {text for text, name in party_names.items() if name.is_possibly_same(target)}
    return variants or {
        text for text, name in party_names.items() if _has_same_initial_and_surname(name, target)
    }


def _has_same_initial_and_surname(first: CandidateName, second: CandidateName) -> bool:
    initials = {name.given_names[0][0] for name in (first, second) if name.given_names}
    return first.surname == second.surname and len(initials) <= 1


def _choose_side(
    candidate: str, party: str, variants_by_side: Mapping[str, set[str]]
) -> str | None:
    """Return a nominee's side, `NON_NOMINEE`, or None if the candidate's party has no nominee."""
    matching_sides = [side for side, variants in variants_by_side.items() if candidate in variants]
    if party in matching_sides:  # The party distinguishes two nominees who share a surname.
        return party
    if matching_sides:
        return matching_sides[0]
    return NON_NOMINEE if party in variants_by_side else None


def infer_opponent_parties(answers: pl.DataFrame, matchups: Mapping[str, Matchup]) -> pl.DataFrame:
    """Give a party to a nominee's leading opponent, in the questions that state no parties.

    Args:
        answers: The answers, with `question_id`, `matchup_key`, `candidate`, `party` and `pct`.
        matchups: The nominees, by match-up key.

    Returns:
        `answers`, in which that opponent has the party of the side that the question lacks.
    """
    lacks_party = pl.col("party").is_null() & pl.col("candidate").is_not_null()
    if not matchups or not answers.select(lacks_party.any()).item():
        return answers
    side = pl.col("side")
    has_dem, has_rep = ((side == name).any().over("question_id") for name in ("DEM", "REP"))
    opponent_share = pl.when(lacks_party, ~pl.col("is_nominee")).then("pct")
    is_opponent = (has_dem != has_rep) & (
        opponent_share == opponent_share.max().over("question_id")
    )
    vacant_side = pl.when(has_dem).then(pl.lit("REP")).otherwise(pl.lit("DEM"))
    return (
        add_nominee_sides(answers, matchups)
        .with_columns(party=pl.when(is_opponent).then(vacant_side).otherwise("party"))
        .select(answers.columns)
    )


def count_polled_matchups(questions: pl.DataFrame) -> list[tuple[Matchup, int]]:
    """Count the questions about each named match-up, merging different spellings.

    Args:
        questions: The questions, with `dem_candidate` and `rep_candidate`.

    Returns:
        (match-up, question count) pairs, in descending order of count.
    """
    name_pairs = questions.select("dem_candidate", "rep_candidate").drop_nulls()
    pair_counts = (
        name_pairs.group_by(pl.all())
        .len()
        .sort("len", *name_pairs.columns, descending=[True, False, False])
    )
    counts: dict[Matchup, int] = {}
    for dem, rep, count in pair_counts.head(_MAX_COUNTED_NAME_PAIRS).iter_rows():
        equivalents = (
            counted
            for counted in counts
            if _is_same_name_and_suffix(counted.dem, dem)
            and _is_same_name_and_suffix(counted.rep, rep)
        )
        matchup = next(equivalents, Matchup(dem, rep))
        counts[matchup] = counts.get(matchup, 0) + count
    return sorted(counts.items(), key=lambda item: -item[1])


def _is_same_name_and_suffix(first_text: str, second_text: str) -> bool:
    """Return whether two names are compatible and, if both are full names, have one suffix."""
    first, second = CandidateName.parse(first_text), CandidateName.parse(second_text)
    are_full_names = bool(first.given_names and second.given_names)
    return first.is_compatible(second) and (first.suffix == second.suffix or not are_full_names)


def format_matchups(matchup_counts: Sequence[tuple[Matchup, int]]) -> str:
    """Format match-ups for a message, truncating a long list.

    Args:
        matchup_counts: The output of `count_polled_matchups`.

    Returns:
        Text such as '"Ann Lee,Bo Ray" (2); "Cy Fox,Bo Ray" (1)'.
    """
    items = [
        f'"{matchup.dem},{matchup.rep}" ({count})'
        for matchup, count in matchup_counts[:_MAX_LISTED_MATCHUPS]
    ]
    if len(matchup_counts) > _MAX_LISTED_MATCHUPS:
        items.append("and others")
    return "; ".join(items)


def infer_matchup(questions: pl.DataFrame) -> Matchup | None:
    """Infer from its polls the national match-up of an election that has no nominees yet.

    Args:
        questions: The questions, with `dem_candidate` and `rep_candidate`.

    Returns:
        The only match-up that they name, or None if they name none.

    Raises:
        TossupError: If they name several.
    """
    matchup_counts = count_polled_matchups(questions)
    if len(matchup_counts) > 1:
        raise TossupError(
            "`matchup` is required, because the election has no nominees yet and the polls ask "
            f"about several match-ups. Choose from {format_matchups(matchup_counts)}."
        )
    return matchup_counts[0][0] if matchup_counts else None
