"""A forecast as tables on standard output."""

from tossup.cli.tables import print_paragraph, print_table
from tossup.cli.terminal import sanitize_text
from tossup.forecasts.forecast import Forecast
from tossup.forecasts.staleness import describe_stale_polls
from tossup.forecasts.summaries import rank_closest_races, select_national_votes, summarize_sides
from tossup.report import forecast_text
from tossup.report.formatting import (
    PROVISIONAL_FOOTNOTE,
    TERMS,
    format_margin,
    format_margin_interval,
    format_matchup,
    format_mean_total,
    format_probability,
    format_race_margin,
    format_race_probability,
    get_terms,
    get_vote_terms,
)
from tossup.report.models.findings import describe_findings

MAX_CLOSEST_RACES = 10
MAX_JOINT_OUTCOMES = 8


def print_forecast(forecast: Forecast) -> None:
    """Print each office's probability of control, national vote and closest races.

    Args:
        forecast: The forecast, by any model.
    """
    heading = f"{forecast.election} as of {forecast.as_of}"
    if forecast.model != forecast_text.DEFAULT_MODEL_NAME:
        heading += f", by the model {sanitize_text(forecast.model)}"
    print(heading)
    print(forecast_text.describe_data_coverage(forecast))
    if stale_polls_text := describe_stale_polls(forecast):
        print_paragraph(stale_polls_text)
    for office in forecast.offices:
        print()
        _print_control(forecast, office)
        print()
        for vote_office, vote in select_national_votes(forecast, office).items():
            label = get_vote_terms(vote_office, forecast.offices, forecast.year).vote_label
            print(f"{label}: {format_margin(vote['margin'])} ({format_margin_interval(vote)})\n")
        _print_closest_races(forecast, office)
        print()
        print_paragraph(forecast_text.describe_tipping_points(forecast, office))
    _print_joint_control(forecast)
    _print_model_findings(forecast)


def _print_control(forecast: Forecast, office: str) -> None:
    terms = get_terms(office, forecast.offices)
    side_names = forecast_text.get_side_names(forecast, office)
    rows = [
        [
            name,
            format_probability(summary.probability),
            format_mean_total(summary.mean, office),
            f"{summary.low} to {summary.high}",
        ]
        for name, summary in zip(side_names, summarize_sides(forecast, office), strict=True)
    ]
    remarks = [forecast_text.describe_counted_seats(forecast, office)]
    # A tie that is broken is already in the sides' probabilities, so a row would count it twice.
    if forecast.get_chamber(office).tie_break:
        remarks.append(forecast_text.describe_tie_probability(forecast, office, dash="-"))
    elif tie_label := forecast_text.format_tie_label(forecast, office, dash="-"):
        rows.append([tie_label, format_probability(forecast.control[office]["p_tie"]), "", ""])
    print_table(
        [terms.table_heading, terms.probability_heading, terms.unit.capitalize(), "90% interval"],
        rows,
    )
    if paragraph := " ".join(filter(None, remarks)):
        print()
        print_paragraph(paragraph)


def _print_closest_races(forecast: Forecast, office: str) -> None:
    races = rank_closest_races(forecast, office).head(MAX_CLOSEST_RACES).to_dicts()
    # Every presidential race has the same candidates, so the table shows its electors instead.
    if office == "president":
        headers = ["Electors", forecast_text.get_side_names(forecast, office)[0]]
        details = [str(race["weight"]) for race in races]
        text_column_count = 1
    else:
        headers = ["Dem v Rep", "Dem"]
        details = [format_matchup(race) for race in races]
        text_column_count = 2
    rows = (
        [
            race["name"],
            detail,
            format_race_probability(race),
            format_race_margin(race),
            format_margin_interval(race),
        ]
        for race, detail in zip(races, details, strict=True)
    )
    print_table(
        ["Closest", *headers, "Margin", "90% interval"], rows, text_column_count=text_column_count
    )
    if any(race.get("provisional") for race in races):
        print(PROVISIONAL_FOOTNOTE)


def _print_joint_control(forecast: Forecast) -> None:
    joint_control = forecast.joint_control
    headers = [TERMS[office].title for office in joint_control.columns[:-1]]
    if len(headers) < 2:
        return
    rows = (
        [*winners, format_probability(probability)]
        for *winners, probability in joint_control.head(MAX_JOINT_OUTCOMES).iter_rows()
    )
    print()
    print_table([*headers, "Chance"], rows, text_column_count=len(headers))


def _print_model_findings(forecast: Forecast) -> None:
    for finding in describe_findings(forecast):
        print()
        print_paragraph(finding)
