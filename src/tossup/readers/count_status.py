"""Whether a race in a table of results has been called, and whether its count is complete."""

import re

import polars as pl

from tossup.errors import TossupError
from tossup.readers.field_parsers import parse_flag
from tossup.readers.parsers import parse_count, parse_fraction
from tossup.readers.schema import FieldReader
from tossup.readers.table import MISSING_VALUES, normalize_column_name

MIN_FINAL_REPORTING = 0.99  # The fraction of votes counted from which a margin is final.

RUNOFF_MESSAGE = "no candidate has a majority and the runoff is missing, so there is no result"

# The patterns match column keys and values after `normalize_column_name`.
REPORTING_KEY = re.compile(
    r"eevp|(pct|percent|percentage|share)?(of)?(est|estimated|expected)?(votes?|ballots|precincts)?"
    r"(reporting|reported|counted|in|complete|tallied)(pct|percent|percentage|share)?"
    r"|(pct|percent|percentage)(of)?expected(votes?)?|expected(votes?)?(pct|percent|percentage)"
)
UNCALLED_VALUE = re.compile(
    r"too(close|early)(tocall)?|tctc|(un|not|notyet)(called|decided)|no(call|winner)|tb[ad]|pending"
    r"|(advancedto|headedto|goingto)?runoff|recount|leading|leads?|unknown|tossup|outstanding"
    r"|(still)?counting|inprogress|uncalled.*|polls(open|closed)|nodata|noresults?|notyet|awaiting.*"
    r"|runoff(on)?(nov|dec|jan|\d).*"
)
_STATUS_PATTERNS = {
    "partial": re.compile(
        r"partial.*|incomplete|preliminary|(still)?counting|inprogress|reporting|notfinal"
    ),
    "uncalled": UNCALLED_VALUE,
    "certified": re.compile(r"final|certified|official|completed?|done"),
    "called": re.compile(
        r"(ap|race)?called|projected|decided|declared|won|winner|elected|reelected|lost|unofficial"
        r"|unopposed|uncontested|hold|gain|flip"
    ),
}
_STATUS_FLAG_KEY = re.compile(r"call|final|certif|^(is)?official|decided|declared|complete|done")


def build_majority_predicate(default_office: str | None) -> pl.Expr:
    """Build the predicate of the races in which a first round without a majority has a runoff.

    Georgia's threshold was 45% until 2005, and a plurality won Louisiana's seats in Congress in
    2008 and 2010.

    Args:
        default_office: The office of a row whose 'office' is null, if it is known.
    """
    state, cycle = pl.col("state"), pl.col("cycle")
    office = pl.col("office").fill_null(pl.lit(default_office, pl.String))
    return (
        (state.is_in(["GA", "LA"]) | ((state == "MS") & (office == "governor")))
        & (office != "president")
        & (cycle > 2005).fill_null(True)
        & ~((state == "LA") & cycle.is_in([2008, 2010]).fill_null(False))
    ).fill_null(False)


def is_flag_column(fields: FieldReader, field: str) -> bool:
    """Return whether `field` has values, all of which `parse_flag` accepts."""
    return bool(_parse_distinct_flags(fields, fields.keys[field]))


def is_percentage_column(fields: FieldReader, field: str) -> bool:
    """Return whether `field` has values, all of which are shares rather than counts of votes."""
    try:
        shares = fields.read(field, _parse_reporting, pl.Float64).drop_nulls()
    except TossupError:
        return False
    has_separator = fields.read(field).str.contains(r"\d[,. ]\d{3}\b").any()
    return not shares.is_empty() and (shares <= 100).all() and not has_separator


def check_unread_flags(fields: FieldReader) -> None:
    """Raise TossupError if an unread Boolean column may say that a race is not called or final."""
    for key in filter(_STATUS_FLAG_KEY.search, fields.unread_columns):
        flags = _parse_distinct_flags(fields, key)
        has_blank = (fields.table.get_values(key).str.strip_chars() == "").any()
        if flags and (False in flags or has_blank) and not fields.table.is_public:
            fields.reject_unread_column(key, "flags")


def _parse_distinct_flags(fields: FieldReader, key: str) -> set[bool]:
    """Parse the distinct values of a column. The result is empty if any is not a flag."""
    texts = {text.strip() for text in fields.table.get_values(key).unique()}
    try:
        return {parse_flag(text) for text in texts if text.casefold() not in MISSING_VALUES}
    except ValueError:
        return set()


def read_count_status(fields: FieldReader) -> pl.DataFrame:
    """Read what the columns of statuses and of the share counted say about each row.

    Args:
        fields: A reader of the fields of `RESULT_ALIASES`.

    Returns:
        The Boolean columns 'is_uncalled' (the row has no winner, whatever else it says),
        'is_called' (a status says that it has one), 'is_certified' (a status says that its count
        is final) and 'is_incomplete' (its count is not final).

    Raises:
        TossupError: If a status or a percentage is invalid.
    """
    status = fields.read("status", _parse_status)
    called_flags = fields.read("called", parse_flag, pl.Boolean).fill_null(False)
    is_uncalled = status.eq_missing("uncalled")
    is_uncalled |= fields.read("uncalled", parse_flag, pl.Boolean).fill_null(False)
    if fields.has_field("called"):
        is_uncalled |= ~called_flags
    elif fields.has_field("called_at") and not fields.has_field("winner"):
        is_uncalled |= fields.read("called_at").is_null()
    is_incomplete = status.eq_missing("partial")
    if status.is_not_null().any():
        is_incomplete |= status.is_null()
    if fields.has_field("final"):
        is_incomplete |= ~fields.read("final", parse_flag, pl.Boolean).fill_null(False)
    for key in list_reporting_keys(fields):
        is_short = _read_reporting(fields, key) < MIN_FINAL_REPORTING
        is_incomplete |= is_short.fill_null(status.ne_missing("certified"))
    (remaining_share,) = fields.read_fractions(["remaining_share"], _parse_reporting)
    is_incomplete |= (1 - remaining_share < MIN_FINAL_REPORTING).fill_null(False)
    is_called = status.is_in(["called", "certified"]).fill_null(False) | called_flags
    return pl.DataFrame(
        {
            "is_uncalled": is_uncalled,
            "is_called": is_called,
            "is_certified": status.eq_missing("certified"),
            "is_incomplete": is_incomplete,
        }
    )


def read_expected_votes(fields: FieldReader, counted_votes: pl.Expr) -> pl.Expr:
    """Read 'expected_votes', or else add the remaining votes to `counted_votes`."""
    expected, remaining = (
        pl.lit(fields.read(field, parse_count, pl.Float64))
        for field in ("expected_votes", "remaining_votes")
    )
    return expected.fill_null(counted_votes + remaining).alias("expected_votes")


def list_reporting_keys(fields: FieldReader) -> list[str]:
    """List the keys of the columns that give the share counted, of votes or of precincts."""
    keys = [fields.keys["reporting"]] if fields.has_field("reporting") else []
    if "reporting" in fields.table.original_names:
        return keys
    return [*keys, *filter(REPORTING_KEY.fullmatch, fields.unread_columns)]


def _parse_status(text: str) -> str:
    key = normalize_column_name(text)
    for status, pattern in _STATUS_PATTERNS.items():
        if pattern.fullmatch(key):
            return status
    raise ValueError(
        "is not a status. Write final, called, partial or uncalled, or pass `ignore_column` with "
        "that header."
    )


def _read_reporting(fields: FieldReader, key: str) -> pl.Series:
    """Read a column as the fraction counted. It may count precincts, beside their total."""
    column = FieldReader(fields.table, {"reporting": key}, fields.required_columns_hint)
    if fields.has_field("total_precincts") and re.fullmatch(
        "(precincts)?report(ing|ed)|num.*rptg", key
    ):
        is_count = column.read("reporting", lambda text: "%" not in text, pl.Boolean).all()
        if is_count:
            counts = column.read("reporting", parse_count, pl.Float64)
            totals = fields.read("total_precincts", parse_count, pl.Float64)
            if (counts <= totals).all():
                return (counts / totals).fill_nan(None)
    return column.read_fractions(["reporting"], _parse_reporting)[0]


def _parse_reporting(text: str) -> float:
    """Parse a share such as "64%", "Est. 64% in", "99%+" or "12 of 40"."""
    if match := re.fullmatch(r"([\d,]+) ?(?:/|of) ?([1-9][\d,]*)", text):
        return parse_count(match[1]) / parse_count(match[2])
    match = re.search(r"[<>]? ?[\d.,]+ ?%", text)
    return parse_fraction(match[0].strip() if match else text)
