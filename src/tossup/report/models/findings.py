"""The sentences that a model adds to a forecast's summary. Unlike charts, they need no Altair."""

from tossup.forecasts.forecast import Forecast
from tossup.report.forecast_text import get_side_names
from tossup.report.formatting import format_margin, format_precise_probability, format_probability
from tossup.report.models.registry import has_model_results


def describe_findings(forecast: Forecast) -> list[str]:
    """Describe what a forecast's model found besides the distribution.

    Args:
        forecast: The forecast, by any model.

    Returns:
        The sentences that follow the headline, of which most models have none.
    """
    if not has_model_results(forecast) or forecast.model not in MODEL_FINDINGS:
        return []
    return MODEL_FINDINGS[forecast.model](forecast)


def _describe_meta_margin(forecast: Forecast) -> list[str]:
    figures = forecast.figures
    dem_name, _ = get_side_names(forecast, "president")
    error = f"{forecast.settings['error']:g} points"
    if figures["drift"]:
        error += f", and {figures['drift']:.1f} more for the time left"
    return [
        f"The Meta-Margin is {format_margin(figures['meta_margin'])}. With an error of {error}, "
        f"that gives {dem_name} {format_precise_probability(figures['p_dem'])}.",
        f"Were the states independent and the polls unbiased, {dem_name} would have a median of "
        f"{figures['median_electors']} electors, and a chance of "
        f"{format_probability(figures['p_snapshot'])}.",
    ]


def _describe_two_sided(forecast: Forecast) -> list[str]:
    figures = forecast.figures
    dem_name, rep_name = get_side_names(forecast, "president")
    return [
        f"The predicted winners give {dem_name} {figures['dem_electors']} electors and {rep_name} "
        f"{figures['rep_electors']}.",
        f"States where their 90% intervals overlap: {', '.join(figures['toss_ups']) or 'none'}.",
    ]


def _describe_blairvoyance(forecast: Forecast) -> list[str]:
    figures = forecast.figures
    return [
        f"The generic ballot is {figures['generic_ballot']:.1%} Democratic, against a baseline of "
        f"{figures['baseline']:.1%}."
    ]


MODEL_FINDINGS = {
    "meta-margin": _describe_meta_margin,
    "two-sided": _describe_two_sided,
    "blairvoyance": _describe_blairvoyance,
}
