"""Reading a forecast file of any layout as one row for each forecaster, race and date."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from tossup.elections.candidate_names import CandidateName
from tossup.elections.president import NOMINEE_SIDES
from tossup.elections.race_keys import NATION
from tossup.elections.sides import (
    IS_DEM,
    IS_OTHER,
    IS_REP,
    assign_sides,
    build_displaced_predicate,
    compute_two_party_margin,
)
from tossup.errors import TossupError
from tossup.read_options import get_read_options
from tossup.readers.draw_layouts import DRAW_ID_KEYS, reshape_draws
from tossup.readers.draws import (
    is_draws_header,
    is_numeric_draws_frame,
    parse_race_column,
    read_draws,
)
from tossup.readers.field_parsers import parse_boolean, parse_side
from tossup.readers.forecast_archives import read_forecast_archive
from tossup.readers.forecast_events import (
    EVENT_KEYS,
    EventForecasts,
    has_both_nominees,
    read_event_forecasts,
)
from tossup.readers.forecast_layouts import (
    FORECAST_ALIASES,
    KNOWN_KEYS,
    NOMINEES_BY_PROBABILITY_KEY,
    REQUIRED_KEYS,
    ForecastLayout,
    QuantileColumn,
    detect_forecast_layout,
    parse_quantile_column,
    read_forecaster_names,
)
from tossup.readers.forecast_ratings import (
    DEFAULT_RATING_PROBABILITIES,
    convert_ratings,
    find_rating_keys,
    parse_published_rating,
)
from tossup.readers.parsers import is_month_first, parse_date, parse_number
from tossup.readers.schema import (
    MISSING_COLUMN,
    RACE_COLUMNS,
    ColumnAliases,
    FieldReader,
    find_nominee_columns,
)
from tossup.readers.table import Source, Table, get_stem, normalize_column_name, read_table
from tossup.stats.arrays import Float32Array

# Quantiles of the margin may follow these columns, each named by its level, as in 'q0.05'.
FORECAST_SCHEMA = {
    "forecaster": pl.String,
    "date": pl.Date,
    "row": pl.Int64,  # The row number in the file.
    "cycle": pl.Int64,
    "office": pl.String,
    "state": pl.String,
    "seat": pl.Int64,
    "special": pl.Boolean,
    **dict.fromkeys(["p_dem", "p_rep", "p_other", "margin", "margin_sd"], pl.Float64),
    "strong_third": pl.Boolean,
    "dem_candidate": pl.String,
    "rating": pl.String,  # Such as "Lean D", if the row states no probability.
    "column": pl.Int64,  # The race's column index in the draws.
}

STRONG_THIRD_PROBABILITY = 0.05  # the win probability from which a third candidate is strong

_REQUIRED_COLUMNS_HINT = (
    "A forecast needs 'state' and 'p_dem' or 'rating', or a column of draws for each race; "
    "see docs/forecast-files.md."
)
_MIN_PROBABILITY_SUM = 0.995  # A race's probabilities sum to 1, apart from rounding.
_CANDIDATE_FIELDS = ("party", "candidate", "win_probability")  # only in a row for each candidate
_PROBABILITY_FIELDS = ("p_dem", "p_rep", "win_probability")
_NATIONAL_VOTE_PATTERN = r"(?i)^(national|nationwide|(national )?popular vote)$"
# The seat's holder, the Republican's name and the winner do not affect what 'p_dem' means.
_HARMLESS_KEY = re.compile(
    r"(rep|gop|r)(cand|candidate|name|nominee)"
    r"|(inc|actual|winner|result|favou?r|leader|projected|predicted).*"
)
_NOMINEE_SURNAMES = {CandidateName.parse(name).surname for name in NOMINEE_SIDES}


@dataclass(frozen=True)
class ForecastFile:
    """The forecasts in one file or frame.

    Attributes:
        name: The name of the source in messages.
        rows: The columns of `FORECAST_SCHEMA`, and any quantile columns.
        draws: Joint draws of the margins, shape (n_draws, n_races), if the source has them.
        notes: The assumptions made and the data skipped while reading.
        history: The probabilities before the date of `rows`, if they are kept apart from them,
            with the columns 'date', 'column' (as in `rows`) and 'p_dem'.
    """

    name: str
    rows: pl.DataFrame
    draws: Float32Array | None = None
    notes: tuple[str, ...] = ()
    history: pl.DataFrame | None = None


def read_forecast(source: Source, *, name: str) -> ForecastFile:
    """Read a forecast of races, as `read_any_forecast` does.

    Raises:
        TossupError: If the source is unreadable or is not a valid forecast of races.
    """
    file = read_any_forecast(source, name=name)
    if isinstance(file, EventForecasts):
        raise TossupError(f"{name} forecasts named events. {_REQUIRED_COLUMNS_HINT}")
    return file


def read_any_forecast(source: Source, *, name: str) -> ForecastFile | EventForecasts:
    """Read a table of win probabilities, ratings, draws or named events.

    Args:
        source: A path, URL or frame.
        name: The name of the source in messages. Without its directory and suffix, it is also
            the forecaster's name if the source has none.

    Returns:
        The forecasts.

    Raises:
        TossupError: If the source is unreadable or is not a valid forecast.
    """
    default_forecaster = get_stem(name) if isinstance(source, str | os.PathLike) else name
    source = read_forecast_archive(source, name)
    options = get_read_options()
    has_column_options = options.header_by_field or options.ignored_headers
    if (
        isinstance(source, pl.DataFrame)
        and not has_column_options
        and is_numeric_draws_frame(source)
    ):
        return _read_draws_file(source, name, default_forecaster)
    table = read_table(
        source, is_known_key=is_forecast_column, required_keys=REQUIRED_KEYS, name=name
    )
    if is_draws_header(table.column_names):
        return _read_draws_file(table, name, default_forecaster)
    if (event_forecasts := read_event_forecasts(table, default_forecaster)) is not None:
        return event_forecasts
    fields = FieldReader.from_table(table, FORECAST_ALIASES, required_columns_hint="")
    if not any(map(fields.has_field, _PROBABILITY_FIELDS)):
        draws = reshape_draws(table)
        if draws is not None:
            return _read_draws_file(draws, name, default_forecaster)
    return parse_forecast_table(table, default_forecaster)


def is_forecast_column(key: str) -> bool:
    """Return whether `key` is a column key of a forecast layout, a nominee or a race's draws."""
    return (
        key in KNOWN_KEYS
        or key in DRAW_ID_KEYS
        or key in EVENT_KEYS
        or key in _NOMINEE_SURNAMES
        or parse_race_column(key) is not None
    )


def parse_forecast_table(
    table: Table, default_forecaster: str, *, required_columns_hint: str = _REQUIRED_COLUMNS_HINT
) -> ForecastFile:
    """Parse a table of win probabilities in any layout.

    Args:
        table: A row for each race, or for each candidate.
        default_forecaster: The forecaster's name for rows that have none.
        required_columns_hint: A sentence for the error about a missing column.

    Returns:
        The forecasts, without draws.

    Raises:
        TossupError: If a required column is missing or a value is invalid.
    """
    layout = detect_forecast_layout(table.keys)
    plain_names = [
        layout.renames.get(key, column_name)
        for key, column_name in zip(table.keys, table.column_names, strict=True)
    ]
    table = replace(table, column_names=plain_names)
    if layout.state:
        table = table.set_column("state", pl.Series([layout.state] * len(table.row_numbers)))
    quantiles = {
        key: quantile
        for key, column_name in zip(table.keys, table.column_names, strict=True)
        if (quantile := parse_quantile_column(column_name))
    }
    share_keys = [key for key in table.keys if key and re.fullmatch(layout.share_key_pattern, key)]
    nominee_columns = find_nominee_columns(table)
    aliases = _build_aliases(table, [*quantiles, *share_keys], nominee_columns)
    fields = FieldReader.from_table(table, aliases, required_columns_hint=required_columns_hint)
    has_side_columns = fields.has_field("p_dem") or fields.has_field("p_rep")
    has_candidate_rows = fields.has_field("win_probability") and fields.has_field("party")
    has_probabilities = has_side_columns or has_candidate_rows
    rating_keys = [] if has_probabilities else find_rating_keys(table)
    if not has_probabilities and not rating_keys:
        fields.require_fields("p_dem")
    fields = replace(fields, keys=fields.keys | {f"rating {key}": key for key in rating_keys})
    fields = _skip_national_vote(fields)
    if has_side_columns:
        fields = replace(
            fields, keys=fields.keys | dict.fromkeys(_CANDIDATE_FIELDS, MISSING_COLUMN)
        )
    if layout.note:
        fields.notes.append(f"{table.name}: {layout.note}")

    races = read_races_and_dates(fields, has_publisher_layout=bool(layout.signature_keys))
    is_senate_class = fields.read("seat").str.contains("(?i)^class")
    races = races.with_columns(
        pl.col("office").fill_null(pl.when(is_senate_class).then(pl.lit("senate"))),
        forecaster=read_forecaster_names(fields, layout.publisher),
    )
    if rating_keys:
        rows = _read_rating_rows(fields, races, rating_keys)
    elif not has_side_columns:
        rows = _read_candidate_rows(fields, races)
    else:
        dem_nominee = nominee_columns.get("DEM")
        rows = _read_race_rows(fields, races, layout, quantiles, share_keys)
        dem_name = NOMINEES_BY_PROBABILITY_KEY.get(fields.keys["p_dem"], dem_nominee)
        rows = rows.with_columns(pl.col("dem_candidate").fill_null(pl.lit(dem_name)))
        if dem_nominee and fields.keys["p_dem"] == normalize_column_name(dem_nominee):
            _validate_nominee_probabilities(fields, rows)
    if layout.signature_keys:
        fields.report_unread_columns()
    else:
        harmless_keys = [key for key in table.keys if _HARMLESS_KEY.fullmatch(key)]
        fields.check_unread_columns(exclude=harmless_keys + ["party"] * bool(rating_keys))
    rows = complete_forecast_rows(rows, default_forecaster)
    return ForecastFile(table.name, rows, notes=tuple(fields.notes))


def read_races_and_dates(fields: FieldReader, *, has_publisher_layout: bool) -> pl.DataFrame:
    """Read each row's race and date.

    Args:
        fields: A reader with the fields of `RACE_ALIASES` and 'date'.
        has_publisher_layout: Whether ambiguous dates may be assumed to have the month first.

    Returns:
        The columns of `RACE_COLUMNS`, 'row' and 'date'.
    """
    month_first = is_month_first(
        fields.table, [fields.keys["date"]], fields.notes, published=has_publisher_layout
    )
    return fields.read_races().with_columns(
        fields.read("date", partial(parse_date, month_first=month_first), pl.Date)
    )


def complete_forecast_rows(rows: pl.DataFrame, default_forecaster: str) -> pl.DataFrame:
    """Add the missing columns of `FORECAST_SCHEMA` as nulls, and name the forecaster.

    Args:
        rows: Some of the columns of `FORECAST_SCHEMA`, and any others.
        default_forecaster: The forecaster's name for rows that have none.

    Returns:
        The columns of `FORECAST_SCHEMA`, followed by the others.
    """
    rows = pl.concat([pl.DataFrame(schema=FORECAST_SCHEMA), rows], how="diagonal_relaxed")
    return rows.with_columns(pl.col("forecaster").fill_null(default_forecaster))


def get_quantile_levels(rows: pl.DataFrame) -> dict[str, float]:
    """Return the level of each quantile column of `rows` by its name, in increasing order."""
    levels = {column: float(column[1:]) for column in rows.columns if column.startswith("q")}
    return dict(sorted(levels.items(), key=lambda item: item[1]))


def reject_forecast_rows(file: ForecastFile, invalid_rows: pl.DataFrame, cause: str) -> None:
    """Raise TossupError for the first invalid row, if there is one.

    Args:
        file: The file that the rows are from.
        invalid_rows: Columns 'row' and, to locate a race in a table of draws, 'column'.
        cause: The rest of the message, after the location.
    """
    if invalid_rows.is_empty():
        return
    row_number, column_index = invalid_rows.select("row", "column").row(0)
    location = f"row {row_number}" if row_number else f"race {column_index + 1}"
    raise TossupError(f"{file.name}, {location}: {cause}")


def _read_draws_file(
    source: Table | pl.DataFrame, name: str, default_forecaster: str
) -> ForecastFile:
    races, margins, notes = read_draws(source, name)
    return ForecastFile(name, complete_forecast_rows(races, default_forecaster), margins, notes)


def _build_aliases(
    table: Table, extra_keys: Sequence[str], nominee_columns: Mapping[str, str]
) -> ColumnAliases:
    """Adapt `FORECAST_ALIASES` to one table. Each of `extra_keys` becomes a field."""
    aliases = {**FORECAST_ALIASES, **{key: (key,) for key in extra_keys}}
    for side, field in (("DEM", "p_dem"), ("REP", "p_rep")):
        aliases[field] += tuple(
            key for key, name in NOMINEES_BY_PROBABILITY_KEY.items() if NOMINEE_SIDES[name] == side
        )
        if side in nominee_columns:
            aliases[field] += (normalize_column_name(nominee_columns[side]),)
    if {"race", *FORECAST_ALIASES["state"]}.isdisjoint(table.keys):
        aliases["race"] = ("district",)
    if "forecaster" in table.keys:
        aliases["version"] += ("model",)
    if has_both_nominees(table):
        aliases["party"] += ("candidate",)
    if "race" in table.keys and _has_only_offices(table.get_values("race")):
        aliases |= {"race": (), "office": ("race", *aliases["office"])}
    return aliases


def _has_only_offices(values: pl.Series) -> bool:
    """Return whether a column named 'race' has only names of offices, such as "Senate"."""
    return bool(values.str.contains(r"(?i)^\s*(president|senate|house|governor)\s*$").all())


def _skip_national_vote(fields: FieldReader) -> FieldReader:
    """Skip rows named "National" among other races, which forecast the vote and not the winner."""
    names = fields.read("race").fill_null(fields.read("state"))
    is_vote = names.str.contains(_NATIONAL_VOTE_PATTERN).fill_null(False)
    if not is_vote.any() or is_vote.all():
        return fields
    fields.notes.append(
        f"{fields.table.name}: {names.filter(is_vote)[0]!r} is read as the national vote, which is "
        f"not scored. Name the row {NATION} if it has the probability of winning the election."
    )
    return replace(fields, table=fields.table.filter(~is_vote))


def _read_rating_rows(
    fields: FieldReader, races: pl.DataFrame, rating_keys: Sequence[str]
) -> pl.DataFrame:
    """Read a row for each race. Several columns of ratings are one forecaster each."""
    frames = []
    for key in rating_keys:
        rows = races.with_columns(rating=fields.read(f"rating {key}", parse_published_rating))
        if len(rating_keys) > 1:
            rater = pl.lit(" ".join(fields.table.get_column_name(key).split()))
            forecaster = pl.concat_str("forecaster", rater, separator=" ", ignore_nulls=True)
            rows = rows.with_columns(forecaster=forecaster)
        frames.append(rows)
    return pl.concat(frames).with_columns(p_dem=convert_ratings(DEFAULT_RATING_PROBABILITIES))


def _validate_nominee_probabilities(fields: FieldReader, rows: pl.DataFrame) -> None:
    """Check that columns named after the nominees hold probabilities rather than vote shares."""
    name = fields.table.name
    total = pl.col("p_dem") + pl.col("p_rep") + pl.col("p_other").fill_null(0)
    is_mostly_under_one = (total < _MIN_PROBABILITY_SUM).mean() > 0.5
    if rows.select(is_mostly_under_one.fill_null(False)).item():
        raise TossupError(
            f"{name} has values under the nominees' names that mostly sum to under 100%, as vote "
            "shares do. Provide win probabilities in columns 'p_dem' and 'p_rep'."
        )
    fields.notes.append(
        f"{name}: the values under the nominees' names are read as win probabilities."
    )


def _read_race_rows(
    fields: FieldReader,
    races: pl.DataFrame,
    layout: ForecastLayout,
    quantiles: Mapping[str, QuantileColumn],
    share_keys: Sequence[str],
) -> pl.DataFrame:
    """Read a wide layout, which has a row for each race."""
    margin_keys = [key for key, quantile in quantiles.items() if quantile.is_margin]
    share_quantile_keys = [key for key in quantiles if key not in margin_keys]

    margin, margin_sd, *margin_quantiles = fields.read_margins(
        ["margin", "margin_sd", *margin_keys]
    )
    fields.reject_rows("margin_sd", margin_sd < 0, "is negative. Correct it.")
    scale: pl.Expr | int = layout.margin_sign
    if share_keys:
        shares = (fields.read(key, parse_number, pl.Float64) for key in share_keys)
        scale = layout.margin_sign * 100 / pl.sum_horizontal(shares).replace(0, None)

    # Every margin and share field, converted to a two-party margin in points.
    margins = {column.name: scale * pl.lit(column) for column in (margin, *margin_quantiles)}
    for share in fields.read_fractions(["dem_share", "rep_share", *share_quantile_keys]):
        margins[share.name] = pl.lit(200 * share - 100)
    margin_from_both_shares = compute_two_party_margin(
        margins["dem_share"] + 100, margins["rep_share"] + 100
    )

    # Of two sides' quantiles for the same level, the Democrat's comes last and is used.
    sorted_quantiles = sorted(quantiles.items(), key=lambda item: item[1].sign)
    return races.with_columns(
        *_read_side_probabilities(fields, layout),
        margin_sd,
        fields.read("dem_candidate"),
        margin=pl.coalesce(
            margins["margin"], margin_from_both_shares, margins["dem_share"], -margins["rep_share"]
        ),
        **{f"q{column.level:g}": column.sign * margins[key] for key, column in sorted_quantiles},
    )


def _read_side_probabilities(fields: FieldReader, layout: ForecastLayout) -> pl.DataFrame:
    """Read the columns 'p_dem', 'p_rep', 'p_other' and 'strong_third' of a wide layout."""
    rows = pl.DataFrame(fields.read_fractions(["p_dem", "p_rep", "p_other", "p_ind"]))
    rows = rows.with_columns(fields.read("strong_third", parse_boolean, pl.Boolean))
    p_dem, p_rep, p_other, p_ind = map(pl.col, ("p_dem", "p_rep", "p_other", "p_ind"))
    # Where Democrats have no chance, an independent is the Republican's opponent.
    is_stand_in = ((p_dem.fill_null(0) == 0) & (p_ind > 0)).fill_null(False)
    if layout.parties_include_independents:
        rows = rows.with_columns(
            p_dem=pl.when(is_stand_in).then(p_ind).otherwise(p_dem),
            p_rep=pl.when(is_stand_in).then(p_rep - p_ind).otherwise(p_rep),
            strong_third=~is_stand_in & (p_ind >= STRONG_THIRD_PROBABILITY),
        )
    elif fields.has_field("p_ind"):
        is_stand_in &= fields.has_field("p_dem")
        rows = rows.with_columns(
            p_dem=pl.when(is_stand_in).then(p_ind).otherwise(p_dem),
            p_other=pl.sum_horizontal(p_other, pl.when(~is_stand_in).then(p_ind)),
        )
    if not fields.has_field("p_dem"):
        rows = rows.with_columns(p_dem=1 - p_rep - p_other.fill_null(0))
    return rows.drop("p_ind")


def _read_candidate_rows(fields: FieldReader, races: pl.DataFrame) -> pl.DataFrame:
    """Read a long layout, which has a row for each candidate, and aggregate it by race."""
    group_columns = ["forecaster", "date", *RACE_COLUMNS]
    candidates = races.with_columns(
        fields.read("party", parse_side),
        fields.read("candidate"),
        *fields.read_fractions(["win_probability"]),
        *fields.read_fractions(["share"]),
        fields.read("share_p10", parse_number, pl.Float64).clip(0),
        fields.read("share_p90", parse_number, pl.Float64).clip(0),
        *fields.read_margins(["lead"]),
    ).drop_nulls("win_probability")
    # A displaced candidate's win would be their side's, but their votes are not in its margin.
    is_displaced = build_displaced_predicate(group_columns, ["win_probability", "share"])
    is_counted = pl.col("is_counted")
    totals = (
        assign_sides(candidates.sort("win_probability", descending=True), group_columns)
        .with_columns(is_counted=~is_displaced)
        .with_columns(pl.when(is_counted).then(pl.col("share", "share_p10", "share_p90", "lead")))
        .group_by(group_columns)
        .agg(
            pl.col("row").min(),
            p_dem=pl.when(IS_DEM).then("win_probability").sum(),
            p_rep=pl.when(IS_REP).then("win_probability").sum(),
            p_other=pl.when(IS_OTHER).then("win_probability").sum(),
            dem_share=pl.when(IS_DEM).then("share").sum(),
            rep_share=pl.when(IS_REP).then("share").sum(),
            dem_p10=pl.when(IS_DEM).then("share_p10").max(),
            dem_p90=pl.when(IS_DEM).then("share_p90").max(),
            rep_p10=pl.when(IS_REP).then("share_p10").max(),
            rep_p90=pl.when(IS_REP).then("share_p90").max(),
            lead=pl.when(IS_DEM).then("lead").max(),
            has_dem=IS_DEM.any(),
            has_rep=IS_REP.any(),
            is_two_way=((IS_DEM & is_counted).sum() == 1) & ((IS_REP & is_counted).sum() == 1),
            dem_candidate=pl.col("candidate").filter(IS_DEM).first(),
        )
    )
    if totals.height == candidates.height:
        # Each race has a row for one side only, such as its favourite.
        totals = totals.with_columns(
            p_dem=pl.when("has_rep").then(1 - pl.col("p_rep")).otherwise("p_dem"),
            p_rep=pl.when("has_dem").then(1 - pl.col("p_dem")).otherwise("p_rep"),
        )
    is_contested = (pl.col("dem_share") > 0) & (pl.col("rep_share") > 0)
    margin_from_shares = compute_two_party_margin("dem_share", "rep_share")
    return totals.sort("row").select(
        *group_columns,
        "row",
        "dem_candidate",
        pl.col("p_dem", "p_rep", "p_other"),
        margin=pl.when(is_contested).then(margin_from_shares).otherwise("lead"),
        # With one candidate a side, one's low quantile coincides with the other's high quantile.
        **{
            "q0.1": pl.when("is_two_way").then(compute_two_party_margin("dem_p10", "rep_p90")),
            "q0.9": pl.when("is_two_way").then(compute_two_party_margin("dem_p90", "rep_p10")),
        },
    )
