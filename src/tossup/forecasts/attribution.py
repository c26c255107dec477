"""The linear decomposition of the posterior mean into the prior and the observations."""

from dataclasses import dataclass

import polars as pl

from tossup.stats.arrays import FloatArray

# Sentinels in place of a poll's row index, for the observations that are not polls.
FUNDAMENTALS_INDEX = -1
RATING_INDEX = -2


@dataclass(frozen=True)
class Attribution:
    """The terms of each forecast margin: its prior, plus each observation's weighted residual.

    The posterior mean is linear in the observations, so the decomposition is exact.

    Attributes:
        prior: One row for each forecast variable: 'race', and a column of points for each term
            of the prior mean.
        observations: One row for each observation, in the order of `Forecast.updates`.
            'question' is its row index in `Forecast.polls`, or FUNDAMENTALS_INDEX or
            RATING_INDEX. 'race' is the variable observed, and 'residual' is the value minus its
            prior mean. A poll also has its 'house_effect', and the 'group_effect' of its
            population and sponsor.
        weight: The derivative of each latent race's posterior mean by each observation, shape
            (n_obs, n_latent).
        neighbours: Pairs of 'race' and 'other', with the components of their prior correlation:
            'similar' (demographics and lean), 'region' and 'state'.
    """

    prior: pl.DataFrame
    observations: pl.DataFrame
    weight: FloatArray
    neighbours: pl.DataFrame
