"""A reconstruction of FiveThirtyEight's closed-source CANTOR. See docs/published.md.

A polled district's residual is its poll average minus its fundamentals. Then

    CANTOR = fundamentals + national pattern + weighted sum of neighbours' (residual - pattern)
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tossup.datasets.catalog import CATALOG, get_hashes
from tossup.datasets.look_ahead import add_fundraising
from tossup.elections.roster import select_contested_seats
from tossup.errors import TossupError
from tossup.forecasters import district_polls
from tossup.forecasters.assembly import build_forecast_from_distribution
from tossup.forecasters.inputs import ForecastInputs
from tossup.forecasts.forecast import Forecast
from tossup.model.poll_arrays import PollArrays
from tossup.model.posterior import compute_posterior
from tossup.stats.arrays import FloatArray, IntArray

NAME = "cantor"
FULL_RELIABILITY_EVIDENCE = 2  # the new polls of 600 respondents that make a district well polled
# Pseudo-counts, in well-polled districts, that shrink each mean residual where polls are sparse.
PATTERN_PSEUDO_COUNT = 2
NEIGHBOUR_PSEUDO_COUNT = 0.5
_FUNDRAISING_NOTE = (
    "The neighbours' fundraising totals are as of the end of the cycle. They are shown for "
    "comparison, and the forecast does not use them."
)


@dataclass(frozen=True)
class Weighting:
    """How a district's polls, its CANTOR estimate and its fundamentals are blended.

    Attributes:
        max_poll_weight: The weight of a well-polled district's poll average.
        cantor_fraction: CANTOR's fraction of the remaining weight. The fundamentals get the rest.
    """

    max_poll_weight: float
    cantor_fraction: float


DEFAULT_WEIGHTING = "lite"
WEIGHTINGS = {
    "lite": Weighting(max_poll_weight=1.0, cantor_fraction=1.0),
    # CANTOR's weight runs from 10% with no polls to 3% with many, as FiveThirtyEight described.
    "classic": Weighting(max_poll_weight=0.7, cantor_fraction=0.1),
}


@dataclass(frozen=True)
class _Component:
    """One additive term of the margins. Each array has shape (n_districts,)."""

    source: str
    weight: FloatArray
    points: FloatArray
    poll_count: IntArray | int = 0


@dataclass(frozen=True)
class _Blend:
    """The districts' margins, and their parts.

    Attributes:
        districts: The poll averages, with the columns `fundamentals`, `pattern` and `cantor`.
        components: The additive terms of the margins.
        cantor_weight: The weight of each CANTOR estimate, shape (n_districts,).
        neighbour_indices: Shape (n_districts, n_neighbours).
        neighbour_columns: The `similarity`, `weight` and `points` of each neighbour, flattened.
    """

    districts: pl.DataFrame
    components: list[_Component]
    cantor_weight: FloatArray
    neighbour_indices: IntArray
    neighbour_columns: dict[str, FloatArray]

    @property
    def margins(self) -> FloatArray:
        """The sum of the components, shape (n_districts,)."""
        return np.asarray(np.sum([term.points for term in self.components], axis=0))


def forecast(inputs: ForecastInputs, *, weighting: str = DEFAULT_WEIGHTING) -> Forecast:
    """Forecast each district from its own polls and the residuals of similar districts.

    Args:
        inputs: The inputs of a House election.
        weighting: "lite" or "classic", after the versions of FiveThirtyEight's model.

    Returns:
        The forecast, with the tables `districts`, `neighbours` and `contributions`.

    Raises:
        TossupError: If `weighting` is unknown, or fewer than two districts have polls.
    """
    if weighting not in WEIGHTINGS:
        raise TossupError(f"`settings` weighting must be lite or classic; got {weighting!r}.")
    blend = _compute_blend(inputs, district_polls.compute_fundamentals(inputs), weighting)
    result = _build_forecast(inputs, blend.margins)

    seats = select_contested_seats(inputs.roster)
    fundraising_file = _find_fundraising_file(seats, inputs.design.election.year)
    if fundraising_file:
        seats = add_fundraising(seats, inputs.design.election.year)
    districts = blend.districts
    neighbours = _build_neighbour_table(districts, seats, blend.neighbour_indices).with_columns(
        **blend.neighbour_columns
    )
    return replace(
        result,
        races=result.races.with_columns(districts["cantor"], cantor_weight=blend.cantor_weight),
        tables={
            "districts": districts,
            "neighbours": neighbours.filter(pl.col("race") != pl.col("other")),
            "contributions": _build_contributions(districts, blend.components),
        },
        inputs=get_hashes(fundraising_file) if fundraising_file else {},
        notes=(_FUNDRAISING_NOTE,) if fundraising_file else (),
    )


def estimate_margins(inputs: ForecastInputs, fundamentals: FloatArray) -> FloatArray:
    """Compute the margins of `forecast` with its default weighting, and nothing else.

    Args:
        inputs: The inputs of a House election.
        fundamentals: The output of `district_polls.compute_fundamentals`, shape (n_districts,).

    Returns:
        The margins, shape (n_districts,).

    Raises:
        TossupError: If fewer than two districts have polls.
    """
    return _compute_blend(inputs, fundamentals, DEFAULT_WEIGHTING).margins


def _compute_blend(inputs: ForecastInputs, fundamentals: FloatArray, weighting: str) -> _Blend:
    """Blend each district's polls, its CANTOR estimate and its fundamentals."""
    averages = district_polls.compute_poll_averages(inputs)
    poll_counts = averages["polls"].to_numpy()
    polled_indices = np.flatnonzero(poll_counts)
    if len(polled_indices) < 2:
        raise TossupError(
            f"The model {NAME} imputes from polled districts, and fewer than two have polls by "
            f"{inputs.as_of}. Pass `polls`, or a later `as_of`."
        )
    seats = select_contested_seats(inputs.roster)
    residuals = np.nan_to_num(averages["average"].to_numpy() - fundamentals)
    reliability = (averages["evidence"].to_numpy() / FULL_RELIABILITY_EVIDENCE).clip(max=1)
    pattern = _compute_national_pattern(seats["incumbent"], residuals, reliability)

    neighbour_indices, similarity = district_polls.find_neighbours(inputs, polled_indices)
    neighbour_weights = similarity * reliability[neighbour_indices]
    neighbour_weights /= neighbour_weights.sum(axis=1, keepdims=True) + NEIGHBOUR_PSEUDO_COUNT
    neighbour_terms = neighbour_weights * (residuals - pattern)[neighbour_indices]
    neighbour_effect = neighbour_terms.sum(axis=1)
    neighbour_poll_counts = (poll_counts[neighbour_indices] * (neighbour_weights > 0)).sum(axis=1)
    cantor = fundamentals + pattern + neighbour_effect

    poll_weight = WEIGHTINGS[weighting].max_poll_weight * reliability
    cantor_weight = WEIGHTINGS[weighting].cantor_fraction * (1 - poll_weight)
    zeros = np.zeros_like(poll_weight)
    components = [
        _Component("prior", 1 - poll_weight - cantor_weight, inputs.model.mean),
        _Component("national swing", zeros, fundamentals - inputs.model.mean),
        _Component("own polls", poll_weight, poll_weight * residuals, poll_counts),
        _Component("national pattern", zeros, cantor_weight * pattern),
        _Component(
            "similar districts",
            cantor_weight,
            cantor_weight * neighbour_effect,
            neighbour_poll_counts,
        ),
    ]
    return _Blend(
        averages.with_columns(fundamentals=fundamentals, pattern=pattern, cantor=cantor),
        components,
        cantor_weight,
        neighbour_indices,
        {
            "similarity": similarity.ravel(),
            "weight": neighbour_weights.ravel(),
            "points": (cantor_weight[:, None] * neighbour_terms).ravel(),
        },
    )


def _compute_national_pattern(
    incumbent: pl.Series, residuals: FloatArray, reliability: FloatArray
) -> FloatArray:
    """Compute the shrunken mean residual of each district's class: DEM-held, REP-held or open."""
    _, class_indices = np.unique(incumbent.fill_null("").to_numpy(), return_inverse=True)
    overall_mean = reliability @ residuals / (reliability.sum() + PATTERN_PSEUDO_COUNT)
    totals = np.bincount(class_indices, reliability * residuals)
    counts = np.bincount(class_indices, reliability)
    class_means: FloatArray = (totals + PATTERN_PSEUDO_COUNT * overall_mean) / (
        counts + PATTERN_PSEUDO_COUNT
    )
    return class_means[class_indices]


def _build_forecast(inputs: ForecastInputs, margins: FloatArray) -> Forecast:
    """Centre the default model's distribution on `margins`, since CANTOR specifies no errors."""
    polls = PollArrays.from_frame(inputs.polls, inputs.design.election)
    distribution = compute_posterior(inputs.model, polls, inputs.as_of).distribution
    return build_forecast_from_distribution(inputs, NAME, replace(distribution, mean=margins))


def _find_fundraising_file(seats: pl.DataFrame, year: int) -> str | None:
    """Find the catalog's fundraising file for `year`, unless the roster has its own totals."""
    name = f"money-{year}"
    return name if name in CATALOG and not seats["dem_money"].count() else None


def _build_neighbour_table(
    districts: pl.DataFrame, seats: pl.DataFrame, neighbour_indices: IntArray
) -> pl.DataFrame:
    """Build one row for each district (`race`) and neighbour (`other`), describing the latter."""
    district_count, neighbour_count = neighbour_indices.shape
    details = districts.hstack(seats.select("incumbent", "dem_money", "rep_money"))
    return details[neighbour_indices.ravel()].select(
        race=districts["race"].gather(np.repeat(np.arange(district_count), neighbour_count)),
        other="race",
        incumbent="incumbent",
        dem_money="dem_money",
        rep_money="rep_money",
        polls="polls",
        average="average",
        expected=pl.col("fundamentals") + pl.col("pattern"),
    )


def _build_contributions(districts: pl.DataFrame, components: list[_Component]) -> pl.DataFrame:
    return pl.concat(
        districts.select(
            "race",
            source=pl.lit(component.source),
            weight=component.weight,
            points=component.points,
            polls=pl.lit(component.poll_count).cast(pl.Int64),
        )
        for component in components
    )
