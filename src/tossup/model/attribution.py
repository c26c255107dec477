"""What a forecast keeps of the model, so that it can be explained without a rerun."""

import numpy as np
import polars as pl

from tossup.forecasts.attribution import Attribution
from tossup.model.observations import CLASS_TERMS, HOUSE_EFFECT_TERMS, ObservationTable
from tossup.model.posterior import Posterior
from tossup.model.prior import Model
from tossup.stats.arrays import FloatArray, IntArray

NEIGHBOUR_COUNT = 10


def build_attribution(
    model: Model, posterior: Posterior, question_indices: IntArray
) -> Attribution:
    """Decompose the posterior mean into the prior's terms and the observations' contributions.

    Args:
        model: The model.
        posterior: Its posterior.
        question_indices: Each poll's row in the forecast's table of questions, shape (n_polls,).

    Returns:
        The attribution.
    """
    table = posterior.observations
    weights, dual_coefficients = posterior.smooth()
    variable_ids = pl.Series("race", list(model.design.variable_indices))
    question = table.poll_index.copy()
    question[table.is_poll] = question_indices
    effects = _estimate_effects(table, dual_coefficients)
    observations = pl.DataFrame(
        {
            "question": question,
            "race": variable_ids.gather(table.variable_index),
            "residual": table.residual,
            "house_effect": effects[:, HOUSE_EFFECT_TERMS].sum(axis=1),
            "group_effect": table.fixed_effect + effects[:, CLASS_TERMS].sum(axis=1),
        },
        nan_to_null=True,
    )
    reported = posterior.targets.variable_indices
    aggregation = model.design.aggregation[reported]

    def aggregate_term(label: str) -> FloatArray:
        return aggregation @ model.concatenate(lambda office: office.terms.get(label, 0.0))

    labels = dict.fromkeys(label for office in model.offices for label in office.terms)
    prior = {
        "race": variable_ids.gather(reported),
        "national environment": aggregation @ model.concatenate(lambda o: o.national_mean),
        **{label: aggregate_term(label) for label in labels},
    }
    return Attribution(pl.DataFrame(prior), observations, weights, _find_neighbours(model))


def _estimate_effects(table: ObservationTable, dual_coefficients: FloatArray) -> FloatArray:
    """Smooth each poll's unit-variance terms: shape (n_obs, TERM_COUNT), NaN for other rows."""
    indices, loadings = table.state_indices, table.loadings
    state_means = np.bincount(indices.ravel(), (loadings * dual_coefficients[:, None]).ravel())
    return np.where(table.is_poll[:, None], loadings * state_means[indices], np.nan)


def _find_neighbours(model: Model) -> pl.DataFrame:
    """Find each race's nearest races, by prior correlation without the national swing."""
    design, election, covariance = model.design, model.design.election, model.result_covariance
    components = covariance.compute_spatial_components()
    shared = sum(components, np.zeros(1))
    sd = np.sqrt(shared.diagonal() + np.square(covariance.scales.race))
    contested = {race.id for race in election.forecast_races} - set(election.unopposed)
    race_indices = [index for index, race in enumerate(election.races) if race.id in contested]
    weights = design.aggregation[race_indices]
    # A state that is the sum of its districts is represented by its largest district.
    latent_indices = weights.argmax(axis=1)
    candidates = np.flatnonzero([race.id in contested for race in design.latent_races])
    closeness = shared[latent_indices][:, candidates] / sd[candidates]
    closeness *= weights[:, candidates] == 0
    count = max(min(NEIGHBOUR_COUNT, len(candidates) - 1), 0)
    nearest = candidates[np.argsort(-closeness, axis=1, kind="stable")[:, :count]]
    rows = latent_indices[:, None]
    correlations = {
        name: (component[rows, nearest] / sd[rows] / sd[nearest]).ravel()
        for name, component in zip(("similar", "region", "state"), components, strict=True)
    }
    race_ids = pl.Series([race.id for race in election.races])
    latent_ids = pl.Series([race.id for race in design.latent_races])
    return pl.DataFrame(
        {
            "race": race_ids.gather(np.repeat(race_indices, count).astype(int)),
            "other": latent_ids.gather(nearest.ravel()),
            **correlations,
        }
    )
