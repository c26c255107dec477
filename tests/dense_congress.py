"""Every office of docs/method.md as one dense Gaussian process, written from the roster.

It takes the coordinates and turnout from the package, and shares no other arithmetic with it.
"""

from types import SimpleNamespace

import numpy as np
from scipy.spatial.distance import cdist

from tossup.elections.states import REGIONS, STATES

from dense import NATIONAL_SD, compare_labels


def compute_race_prior(row, p):
    """Compute a race's lean, candidate effect and independent standard deviation."""
    office, sign = row["office"], {"DEM": 1, "REP": -1, None: 0}[row["incumbent"]]
    inverse_size = 1 if office == "house" else 6 / STATES[row["state"]].get_house_seat_count(2020)
    earlier_lean = row["lean"] if row["lean_before"] is None else row["lean_before"]
    lean = getattr(p, f"{office}_lean") * (
        row["lean"] + p.lean_before * (earlier_lean - row["lean"])
    )
    candidates = (
        getattr(p, f"{office}_incumbency") * sign * inverse_size**p.small_incumbency
        + getattr(p, f"{office}_record") * (row["dem_record"] - row["rep_record"])
        + p.experience
        * (row["dem_experience"] * (sign != 1) - row["rep_experience"] * (sign != -1))
    )
    race_sd = getattr(p, f"{office}_race") * inverse_size**p.small_race
    if not sign:
        race_sd *= p.governor_open_seat if office == "governor" else p.congress_open_seat
    funded_mean = lean + candidates
    if row["dem_money"] is not None:
        ratio = (row["dem_money"] + 50_000) / (row["rep_money"] + 50_000)
        funded_mean = (
            lean * p.money_lean + candidates * p.money_candidates + p.money * np.log(ratio)
        )
    return lean, candidates, race_sd, sign, row["lean"], funded_mean


def solve_dense(design, roster, values, polls):
    """Compute the posterior moments, each poll's weights and each poll's house effect."""
    latent_races, q, baseline = (
        design.latent_races,
        SimpleNamespace(**values["president"].by_key),
        design.baseline,
    )
    p = SimpleNamespace(**values["congress"].by_key)
    rows = roster.rows_by_key("race", named=True, unique=True)
    is_president = np.array([race.office == "president" for race in latent_races])
    parts = np.zeros((len(latent_races), 6))
    parts[~is_president] = [
        compute_race_prior(rows[u.id], p) for u in latent_races if u.office != "president"
    ]
    parts[is_president, 0] = parts[is_president, 5] = baseline.lean
    lean, candidates, race_sd, incumbent, raw_lean, funded_mean = parts.T
    mean = lean + candidates
    office, state = (
        compare_labels([u.office for u in latent_races]),
        compare_labels([u.state for u in latent_races]),
    )
    divisions = [STATES[u.state].division for u in latent_races]
    region = (compare_labels(divisions) + compare_labels([REGIONS[d] for d in divisions])) / 2

    def compute_outer(for_president, for_congress):
        scale = np.where(is_president, for_president, for_congress)
        return np.outer(scale, scale)

    def compute_similarity(length_scale):
        return np.exp(-((cdist(design.coordinates, design.coordinates) / length_scale) ** 2))

    def build_covariance(prefix, length_scale, office_correlation, race, local_factor=1.0):
        s, r, local = (
            [getattr(x, f"{prefix}_{n}") for x in (q, p)] for n in ("similar", "region", "local")
        )
        half = local[0] / 2**0.5
        shared = (
            compute_outer(*s) * compute_similarity(length_scale)
            + compute_outer(*r) * region
            + compute_outer(half, local[1]) * np.outer(local_factor, local_factor) * state
        )
        return np.where(office, 1, office_correlation) * shared + np.diag(
            compute_outer(half, race).diagonal() * local_factor**2
        )

    result = (
        NATIONAL_SD**2
        + build_covariance("prior", p.similarity_reach, p.prior_across, race_sd)
        + office * compute_outer(0, p.prior_office)
        + np.where(office, 1, p.prior_across)
        * compute_outer(0, p.prior_close * np.exp(-((mean / 20) ** 2)))
        + office * compute_outer(0, p.prior_lopsided * raw_lean).clip(0)
        + office * compute_outer(0, p.prior_candidates * candidates).clip(0)
        + compute_outer(0, p.prior_incumbents * incumbent).clip(0)
        * compute_similarity(p.similarity_reach)
    )
    drift = compute_outer(q.drift_national, p.drift_national)
    drift += build_covariance("drift", p.similarity_reach, p.prior_across, p.drift_race)
    office_factors = {"governor": p.error_governor, "house": p.error_district}
    race_error = p.error_race * np.array([office_factors.get(u.office, 1) for u in latent_races])
    safeness = 1 - np.exp(-((mean / 20) ** 2))
    safe_factor = np.where(is_president, q.error_safe, p.error_safe) ** safeness
    error = (
        compute_outer(*(x.error_national * (1 - x.undecided_share) ** 0.5 for x in (q, p)))
        + build_covariance("error", p.error_reach, p.error_across, race_error, safe_factor)
        + office * compute_outer(0, p.error_office)
        + office * compute_outer(*(x.error_lopsided * mean * safeness for x in (q, p))).clip(0)
    )
    polling_bias = -p.understatement * mean - p.error_candidates * candidates
    polling_bias[is_president] = (
        q.persistence * baseline.lagged_error - q.understatement * baseline.lean
    )

    poll_rows = polls.to_dicts()
    loadings = design.turnout * np.array(
        [
            [r["race"] in (u.id, f"{u.office}-US", f"{u.office}-{u.state}") for u in latent_races]
            for r in poll_rows
        ]
    )
    loadings /= loadings.sum(axis=1, keepdims=True)
    is_presidential_poll = polls["race"].str.starts_with("president").to_numpy()

    def get_values(name):
        return np.where(is_presidential_poll, getattr(q, name), getattr(p, name))

    def compute_self_outer(scale):
        return np.outer(scale, scale)

    national, rv, adults, dem, rep = (
        polls[column].eq_missing(value).to_numpy() * 1.0
        for column, value in [
            ("state", "US"),
            ("population", "rv"),
            ("population", "a"),
            ("partisan", "DEM"),
            ("partisan", "REP"),
        ]
    )
    generic = national * ~is_presidential_poll
    days_left = np.array([(design.election.day - r["published"]).days for r in poll_rows])
    age = [
        (2 * (r["published"] - r["end_date"]) + r["end_date"] - r["start_date"]).days / 2
        for r in poll_rows
    ]
    house = compare_labels(polls["house"]) * (
        compute_self_outer(get_values("house"))
        + compute_self_outer(get_values("house_in_month")) * compare_labels(days_left // 30)
        + compute_self_outer(
            np.where(national, get_values("house_in_nation"), get_values("house_in_race"))
        )
        * compare_labels(polls["race"])
    )
    decided = (polls["sample_size"] * (polls["dem"] + polls["rep"]) / 100).to_numpy()
    relative_undecided = (polls["undecided"].to_numpy() + 3) / (get_values("usual_undecided") + 3)
    noise = get_values("sampling") ** 2 * (1e4 - (loadings @ mean) ** 2) / decided
    noise += get_values("noise") ** 2 * relative_undecided ** (2 * get_values("noise_undecided"))
    poll_covariance = (
        loadings @ (result + error) @ loadings.T
        + np.minimum.outer(days_left, days_left) * (loadings @ drift @ loadings.T)
        + sum(
            compute_self_outer(get_values("group") * g)
            for g in (national - generic, generic, rv, adults, dem, rep)
        )
        + house
        + np.diag(
            noise / polls["new_share"].to_numpy() + age * np.diag(loadings @ drift @ loadings.T)
        )
    )
    residual = polls["margin"].to_numpy() - (
        loadings @ (funded_mean + polling_bias)
        + get_values("registered") * rv
        + get_values("adults") * adults
        + get_values("sponsor") * (dem - rep)
        + p.generic_ballot * generic
    )
    weights = np.linalg.solve(poll_covariance, loadings @ result)
    return SimpleNamespace(
        mean=funded_mean + residual @ weights,
        covariance=result - (loadings @ result).T @ weights,
        weights=weights,
        house_effect=house @ np.linalg.solve(poll_covariance, residual),
    )
