"""Detection of unread columns that could change the meaning of a row."""

import re
from collections.abc import Collection

import polars as pl

from tossup.elections.candidate_names import CandidateName
from tossup.elections.president import NOMINEE_SIDES
from tossup.readers.field_parsers import parse_party
from tossup.readers.table import MISSING_VALUES, normalize_column_name

# These patterns match column keys and values after `normalize_column_name`.
# Annotations, and facts about the seat or about another election.
_HARMLESS_KEY = re.compile(
    r"note|comment|source|url|link|grade|rating|incumben|held|holder|prev|prior|^last(?!name)"
    r"|flip|gain|(19|20)\d\d|colou?r"
)
_HARMLESS_NUMBER_KEY = re.compile(
    r"^(evs?|ec|index|row|rank|n|no|x|unnamed\d*|recordnumber)$|id$|elector|seats|fips|code|turnout"
    r"|swing|shift|lean|pvi|version|^state|poll|forecast|prob|white|black|hispanic|college"
)
_PROGRESS_KEY = re.compile(r"counted|report|progress|pctin$")
COUNTY_KEY = re.compile(
    r"(county|parish|borough|precinct|town|township|city|ward|municipality|locality|jurisdiction)"
    r"(name|fips|fipscode|code|id)?"
)
_COUNTY_VALUE = re.compile(r".+(county|parish|borough|township)|precinct\d+")
_CANDIDATE_KEY = re.compile(
    r"(dem|rep|gop|[dr]|democrat|democratic|republican)?(candidate|nominee)s?(name)?"
    r"|(dem|rep|gop|[dr]|democrat|democratic|republican)(name|cand)|dem|rep|gop|democrat|republican"
)
_MINOR_PARTY = re.compile(r"[ilgo]|ind(ependent)?|lib(ertarian)?|green|oth(er)?|none|tie")
_STATUS_VALUE = re.compile(
    r"too(close|early)(tocall)?|tctc|(un|not|notyet)(called|decided|final)|nocall|tbd|pending"
    r"|(still)?counting|inprogress|partial|incomplete|preliminary|leading|recount|runoff"
    r"|primary|caucus|hypothetical|withdr[ae]wn?|retracted|cancell?ed|excluded?"
    r"|polls?(open|closed)"
)
_POLLS_STATUS_KEY = re.compile(r"poll|voting|count(?!y)|^(?!seat|incumben).*status")
_STATUS_PHRASE = re.compile(
    r"too (close|early)|not (yet )?(called|counted|final)|still counting|outstanding|uncounted"
    r"|\d% (in|counted|report)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[<>~]?\s*(\d*[.,]?\d+)\s*%?")
# The share of a column's distinct values that must be of one kind; the rest may be typos.
_MIN_MATCHING_SHARE = 0.6
_MAX_SAMPLED_VALUES = 500


def classify_unread_column(
    key: str, values: pl.Series, *, candidates: Collection[str], has_vote_counts: bool
) -> str | None:
    """Determine whether a column could change the meaning of the other columns.

    Args:
        key: The column's key.
        values: Its text, shape (n_rows,).
        candidates: The names of the election's candidates, besides the presidential nominees.
        has_vote_counts: Whether the table has vote counts, of which a percentage could be the
            share that is counted.

    Returns:
        "parties", "candidates", "statuses", "counties" or "percentages"; or None if the column
        is harmless.
    """
    distinct_values = values.str.strip_chars().unique(maintain_order=True).head(_MAX_SAMPLED_VALUES)
    texts = [text for text in distinct_values if text.casefold() not in MISSING_VALUES]
    value_keys = [normalize_column_name(text) for text in texts]
    if not texts:
        return None
    has_status = any(map(_STATUS_VALUE.fullmatch, value_keys))
    # "Open" alone is more often a seat with no incumbent.
    has_status |= "closed" in value_keys and "open" in value_keys
    has_status |= set(value_keys) <= {"open", "closed"} and bool(_POLLS_STATUS_KEY.search(key))
    has_status |= has_vote_counts and any(map(_STATUS_PHRASE.search, texts))
    if has_status and not re.search("source|url|link", key):
        return "statuses"
    if _HARMLESS_KEY.search(key):
        return None
    min_count = _MIN_MATCHING_SHARE * len(texts)
    major_count = sum(parse_party(text) in ("DEM", "REP") for text in texts)
    if major_count and major_count + _count_matches(_MINOR_PARTY, value_keys) >= min_count:
        return "parties"
    if COUNTY_KEY.fullmatch(key) or _count_matches(_COUNTY_VALUE, value_keys) >= min_count:
        return "counties"
    if not all(map(_NUMBER.fullmatch, texts)):
        is_named = _CANDIDATE_KEY.fullmatch(key) or _count_names(texts, candidates) >= min_count
        return "candidates" if is_named else None
    is_harmless = _HARMLESS_NUMBER_KEY.search(key) and not _PROGRESS_KEY.search(key)
    if has_vote_counts and key and not is_harmless:
        return "percentages" if _are_partial_percentages(texts) else None
    return None


def _count_matches(pattern: re.Pattern[str], texts: Collection[str]) -> int:
    return sum(pattern.fullmatch(text) is not None for text in texts)


def _count_names(texts: Collection[str], candidates: Collection[str]) -> int:
    """Count the texts of a few words that contain a candidate's surname."""
    surnames = {CandidateName.parse(name).surname for name in (*NOMINEE_SIDES, *candidates)}
    word_lists = ([normalize_column_name(word) for word in text.split()] for text in texts)
    return sum(len(words) <= 4 and not surnames.isdisjoint(words) for words in word_lists)


def _are_partial_percentages(texts: Collection[str]) -> bool:
    """Return whether all numbers are from 0 to 100, and they are not all 100."""
    if any(re.search(r"\d,\d{3}\b", text) for text in texts):  # A thousands separator.
        return False
    numbers = [float(_NUMBER.sub(r"\1", text).replace(",", ".")) for text in texts]
    return max(numbers) <= 100 and min(numbers) < 100 and not set(numbers) <= {0, 1}
