"""The names of the forecasts that `score` compares."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tossup.errors import TossupError
from tossup.limits import LIMITS
from tossup.scoring.alignment import AlignedForecast


def check_forecast_count(count: int) -> None:
    """Raise TossupError if `count` exceeds the limit on forecasts."""
    if count > (maximum := LIMITS["forecasts"]):
        raise TossupError(
            f"Got {count:,} forecasts; the maximum is {maximum}. Filter them with `only`."
        )


def disambiguate_names(names: Sequence[str], sources: Sequence[str]) -> list[str]:
    """Append its source to each duplicate name, and then a number if that is not enough."""
    for suffixes in (sources, range(1, len(names) + 1)):
        counts = Counter(names)
        names = [
            f"{name} ({suffix})" if counts[name] > 1 else name
            for name, suffix in zip(names, suffixes, strict=True)
        ]
    return list(names)


def assign_distinct_names(forecasts: Sequence[AlignedForecast]) -> list[AlignedForecast]:
    """Make the forecasts' names and labels distinct, and mark backtests and ratings in the labels.

    Args:
        forecasts: The forecasts.

    Returns:
        The forecasts, in order. If there are several offices, each name and label has its own.
    """
    has_several_offices = len({forecast.office for forecast in forecasts}) > 1
    names, labels = [], []
    for forecast in forecasts:
        office = [str(forecast.office)] * has_several_offices
        kinds = ["backtest"] * forecast.is_backtest + ["ratings"] * forecast.has_ratings
        names.append(_add_qualifiers(forecast.name, office))
        labels.append(_add_qualifiers(forecast.label, office + kinds))
    sources = [forecast.source for forecast in forecasts]
    names, labels = disambiguate_names(names, sources), disambiguate_names(labels, sources)
    return [
        replace(forecast, name=name, label=label)
        for forecast, name, label in zip(forecasts, names, labels, strict=True)
    ]


def _add_qualifiers(name: str, qualifiers: Sequence[str]) -> str:
    return f"{name} ({', '.join(qualifiers)})" if qualifiers else name
