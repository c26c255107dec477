"""The lookup from a model's name to its additions to the report."""

from importlib import import_module

from tossup.forecasts.forecast import Forecast
from tossup.report.models.base import ModelReport

# The module of this package whose `REPORT` belongs to each model. It is imported only when it is
# needed, because Altair is slow to import.
MODEL_REPORTS = {
    "meta-margin": "meta_margin",
    "two-sided": "two_sided",
}


def has_model_results(forecast: Forecast) -> bool:
    """Return whether `forecast` has `figures`, and no conditions, which those would ignore."""
    return bool(forecast.figures) and not forecast.conditions


def get_model_report(forecast: Forecast) -> ModelReport:
    """Get the sections and charts that a forecast's model adds to its report.

    Args:
        forecast: The forecast, by any model.

    Returns:
        The model's entry. It is empty if the model has none, or `has_model_results` is false.
    """
    if not has_model_results(forecast) or forecast.model not in MODEL_REPORTS:
        return ModelReport()
    report: ModelReport = import_module(f"{__package__}.{MODEL_REPORTS[forecast.model]}").REPORT
    return report
