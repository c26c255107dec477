"""The model of docs/method.md as one dense Gaussian process: the filter's oracle.

It shares no arithmetic with the package. It has no state vector and no rescaled time.
"""

from types import SimpleNamespace

import numpy as np
from scipy import integrate, stats
from scipy.spatial.distance import cdist

from tossup.elections.states import REGIONS, STATES

NATIONAL_SD = 10  # of the normal prior that the national prior replaces


def compare_labels(labels):
    labels = np.asarray(labels)
    return (labels[:, None] == labels).astype(float)


def compute_shortfall(polls):
    return (72 - polls.select("dem", "rep", "other").sum_horizontal().to_numpy()).clip(0)


def build_moments(election, baseline, values, polls, national_mean=0.0):
    """Build the joint prior moments of the latent races' results and the polls."""
    p = SimpleNamespace(**values.by_key)
    latent_races = [r for r in election.races if r.seat or r.state not in ("ME", "NE")]
    divisions = [STATES[u.state].division for u in latent_races]
    region = (compare_labels(divisions) + compare_labels([REGIONS[d] for d in divisions])) / 2
    local_kernel = (compare_labels([u.state for u in latent_races]) + np.eye(len(latent_races))) / 2

    def build_covariance(national, length_scale, prefix, local_factor=1.0):
        similar = np.exp(-((cdist(baseline.coordinates, baseline.coordinates) / length_scale) ** 2))
        scales = [getattr(p, f"{prefix}_{name}") for name in ("similar", "region", "local")]
        kernels = similar, region, np.outer(local_factor, local_factor) * local_kernel
        return national**2 + sum(s**2 * k for s, k in zip(scales, kernels, strict=True))

    result = build_covariance(NATIONAL_SD, p.similarity_reach, "prior")
    drift = build_covariance(p.drift_national, p.similarity_reach, "drift")
    safeness = 1 - np.exp(-((baseline.lean / 20) ** 2))
    safe_factor = p.error_safe**safeness
    error = build_covariance(
        p.error_national * (1 - p.undecided_share) ** 0.5, p.error_reach, "error", safe_factor
    )
    error += p.error_lopsided**2 * np.outer(
        baseline.lean * safeness, baseline.lean * safeness
    ).clip(min=0)

    rows = polls.to_dicts()
    is_inside = [
        [r["state"] in ("US", u.state) and r["seat"] in (None, u.seat) for u in latent_races]
        for r in rows
    ]
    loadings = np.array(is_inside) * baseline.turnout
    loadings /= loadings.sum(axis=1, keepdims=True)
    days_left = np.array([(election.day - r["published"]).days for r in rows])
    age = [
        ((r["published"] - r["start_date"]).days + (r["published"] - r["end_date"]).days) / 2
        for r in rows
    ]
    national, rv, adults, dem, rep = (
        np.array([r[column] == value for r in rows], dtype=float)
        for column, value in [
            ("state", "US"),
            ("population", "rv"),
            ("population", "a"),
            ("partisan", "DEM"),
            ("partisan", "REP"),
        ]
    )
    same_pollster = compare_labels(polls["house"])
    decided = (polls["sample_size"].fill_null(600) * (polls["dem"] + polls["rep"]) / 100).to_numpy()
    lean = loadings @ baseline.lean
    noise = (p.sampling**2 * (1e4 - lean**2) / decided + p.noise**2) / polls["new_share"].to_numpy()
    noise += (3 * compute_shortfall(polls)) ** 2 / polls["new_share"].to_numpy()
    return SimpleNamespace(
        latent_races=latent_races,
        result_mean=national_mean + baseline.lean,
        result=result,
        loadings=loadings,
        mean=national_mean
        + (1 - p.understatement) * lean
        + p.persistence * loadings @ baseline.lagged_error
        + p.registered * rv
        + p.adults * adults
        + p.sponsor * (dem - rep),
        errors=loadings @ error @ loadings.T
        + np.minimum.outer(days_left, days_left) * (loadings @ drift @ loadings.T)
        + p.group**2 * sum(np.outer(g, g) for g in (national, rv, adults, dem, rep))
        + same_pollster * (p.house**2 + p.house_in_month**2 * compare_labels(days_left // 30))
        + same_pollster
        * compare_labels(polls["race"])
        * np.where(national, p.house_in_nation, p.house_in_race) ** 2
        + np.diag(noise + age * np.diag(loadings @ drift @ loadings.T)),
    )


def compute_late_break(values, latent_races, polls):
    p = SimpleNamespace(**values.by_key)
    days = (polls["published"].max() - polls["published"]).dt.total_days()
    shortfall = compute_shortfall(polls)
    recent = polls.with_columns(
        new_share=polls["new_share"] / (1 + (shortfall / 5) ** 2),
        undecided=(polls["undecided"] - shortfall).clip(0),
    ).filter(days < 21)
    pooled_mean = np.average(recent["undecided"], weights=recent["new_share"])
    race_polls = [recent.filter(race=race.id) for race in latent_races]
    shares = [
        np.average([*o["undecided"], pooled_mean], weights=[*o["new_share"], 1]) for o in race_polls
    ]
    return p.error_national * p.undecided_share**0.5 * np.array(shares) / p.usual_undecided


def solve_dense(election, baseline, values, polls, national_mean=0.0, national_scale=None):
    """Compute the results' posterior mean and covariance, and the polls' log likelihood.

    With `national_scale`, the national vote has a Student-t prior, integrated by quadrature.
    """
    moments = build_moments(election, baseline, values, polls, national_mean)
    result = moments.result
    poll_covariance = moments.loadings @ result @ moments.loadings.T + moments.errors
    residual = polls["margin"].to_numpy() - moments.mean
    weights = np.linalg.solve(poll_covariance, moments.loadings @ result).T
    shift, covariance = weights @ residual, result - weights @ moments.loadings @ result
    late_break = compute_late_break(values, moments.latent_races, polls)
    covariance += np.outer(late_break, late_break)
    if national_scale is not None:
        turnout = baseline.turnout
        reference_variance = turnout @ result @ turnout + (turnout @ late_break) ** 2
        national, variance = turnout @ shift, turnout @ covariance @ turnout
        x = national + np.linspace(-12, 12, 4001) * variance**0.5
        density = (
            stats.norm.pdf(x, national, variance**0.5)
            * stats.t.pdf(x, 5, scale=national_scale)
            / stats.norm.pdf(x, scale=reference_variance**0.5)
        )
        total, first, second = (integrate.trapezoid(density * x**k, x) for k in range(3))
        slope = covariance @ turnout / variance
        shift += slope * (first / total - national)
        covariance += np.outer(slope, slope) * (second / total - (first / total) ** 2 - variance)
    return (
        moments.result_mean + shift,
        covariance,
        stats.multivariate_normal(cov=poll_covariance).logpdf(residual),
    )
