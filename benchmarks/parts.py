"""Ablate each part of the model in turn. Prints what each is worth. Needs the catalog.

python benchmarks/parts.py

It takes about ten minutes on two cores.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
import polars as pl
from waves import (
    compute_close_race_crps,
    list_scored_cycles,
    run_forecast,
    select_contested_results,
)

from tossup.api.forecast_inputs import prepare_inputs
from tossup.elections.election import get_election_day
from tossup.elections.election_id import ElectionId
from tossup.forecasters.inputs import ForecastInputs
from tossup.model.parameter_types import ParameterValues, get_parameter_group
from tossup.model.poll_arrays import PollArrays
from tossup.model.posterior import compute_posterior
from tossup.model.prior import build_model

from markdown_tables import OFFICE_LABELS, print_header, print_row

DISABLED_SD = 1e-3  # not zero, because the filter needs a positive variance
MIN_GAIN_NATS = 1e-3  # A smaller change means that the year's parameters lack the part.


@dataclass(frozen=True)
class Ablation:
    """The parameter changes that disable one part of the model. Parameters are named by key.

    Attributes:
        overrides: The new value of each parameter to replace.
        variance_transfers: For each standard deviation to disable, the one that gets its variance.
    """

    overrides: Mapping[str, float] = field(default_factory=dict)
    variance_transfers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_zeroed_keys(cls, *keys: str) -> "Ablation":
        """Build the ablation that sets the parameters `keys` to zero."""
        return cls(overrides=dict.fromkeys(keys, 0.0))

    def apply(self, values: Mapping[str, float]) -> dict[str, float]:
        """Return a changed copy of one fit's `values`, skipping parameters that it lacks."""
        ablated = {key: self.overrides.get(key, value) for key, value in values.items()}
        for source, destination in self.variance_transfers.items():
            if source in ablated:
                ablated[destination] = math.hypot(ablated[destination], ablated[source])
                ablated[source] = DISABLED_SD
        return ablated


@dataclass(frozen=True)
class Case:
    """One forecast to score.

    Attributes:
        days_before: Its horizon.
        inputs: Its inputs.
        actual: For each office that it is scored on, each contested race's margin by its ID.
    """

    days_before: int
    inputs: ForecastInputs
    actual: dict[str, dict[str, float]]


ABLATIONS = {
    "Similar places in the prior": Ablation(variance_transfers={"prior_similar": "prior_local"}),
    "Regions in the prior": Ablation(variance_transfers={"prior_region": "prior_local"}),
    "A national polling error": Ablation(variance_transfers={"error_national": "error_local"}),
    "Similar places miss together": Ablation(variance_transfers={"error_similar": "error_local"}),
    "Regions miss together": Ablation(variance_transfers={"error_region": "error_local"}),
    "Polls misstate the candidates' terms": Ablation.from_zeroed_keys("error_candidates"),
    "The generic ballot's bias": Ablation.from_zeroed_keys("generic_ballot"),
    "Populations": Ablation.from_zeroed_keys("registered", "adults"),
    "Error in proportion to the lean": Ablation.from_zeroed_keys("error_lopsided"),
    "Misses that last": Ablation.from_zeroed_keys("persistence"),
    "The undecided's late break": Ablation.from_zeroed_keys("undecided_share"),
    "Fat tails": Ablation(overrides={"df": 1000}),
    "House effects": Ablation(
        variance_transfers=dict.fromkeys(
            ("house", "house_in_month", "house_in_race", "house_in_nation"), "noise"
        )
    ),
    "Partisan sponsors": Ablation.from_zeroed_keys("sponsor"),
    "Noise grows with the undecided": Ablation.from_zeroed_keys("noise_undecided"),
    "A swing shared by close races": Ablation.from_zeroed_keys("prior_close"),
    "Candidates' records": Ablation.from_zeroed_keys(
        "house_record", "senate_record", "governor_record"
    ),
    "A state's lean before last": Ablation.from_zeroed_keys("lean_before"),
    "Experience": Ablation.from_zeroed_keys("experience"),
    "Small states": Ablation.from_zeroed_keys("small_incumbency", "small_race"),
    "Each office's own polling error": Ablation({"error_governor": 1, "error_district": 1}),
    "Safe races' polls miss by more": Ablation({"error_safe": 1}),
    "Fundraising": Ablation({"money": 0, "money_lean": 1, "money_candidates": 1}),
    "Expert ratings": Ablation({"rating_noise": 1000}),
}


def prepare_cases() -> list[Case]:
    """Read the inputs and results of every forecast in the selection score, once."""
    cases: dict[tuple[ElectionId, int], Case] = {}
    for office in OFFICE_LABELS:
        for year, horizons in list_scored_cycles(office):
            races = select_contested_results(run_forecast(office, year, 0))
            # A state that is the sum of its districts has no density of its own.
            actual = dict(races.filter(pl.col("turnout") > 0)["race", "actual"].iter_rows())
            # The other offices share one model, so one forecast serves them all.
            election_id = ElectionId(office if office == "president" else None, year)
            for days_before in horizons:
                if (key := (election_id, days_before)) not in cases:
                    as_of = get_election_day(year) - timedelta(days_before)
                    cases[key] = Case(days_before, prepare_inputs(election_id, as_of=as_of)[0], {})
                cases[key].actual[office] = actual
    return list(cases.values())


def score_case(case: Case, ablation: Ablation) -> Iterator[dict[str, object]]:
    """Yield each office's CRPS and joint log likelihood in one forecast, after an ablation."""
    model, election = case.inputs.model, case.inputs.design.election
    values = {
        get_parameter_group(office.office): ParameterValues(ablation.apply(office.values.by_key))
        for office in model.offices
    }
    model = build_model(model.design, values, model.national_prior, days_left=case.days_before)
    polls = PollArrays.from_frame(case.inputs.polls, election)
    distribution = compute_posterior(model, polls, case.inputs.as_of).distribution
    race_indices = {race.id: index for index, race in enumerate(election.forecast_races)}
    for office, margins in case.actual.items():
        joint = distribution.select_variables(np.array([race_indices[race] for race in margins]))
        actual = np.array(list(margins.values()))
        races = {"margin": joint.mean, "margin_sd": joint.variable_variance**0.5, "actual": actual}
        yield {
            "office": office,
            "year": election.year,
            "crps": compute_close_race_crps(pl.DataFrame(races), joint.df),
            "log_likelihood": joint.compute_log_density_terms(actual).sum(),
        }


def score_cycles(cases: Sequence[Case], ablation: Ablation) -> pl.DataFrame:
    """Average the scores of each office and year over its horizons."""
    scores = pl.DataFrame([row for case in cases for row in score_case(case, ablation)])
    return scores.group_by("office", "year").mean()


def format_gains(cycles: pl.DataFrame) -> str:
    """Format a part's fall in CRPS, the cycles that it helps, and the nats that it adds."""
    gains = cycles["log_likelihood"] - cycles["log_likelihood_ablated"]
    changed = cycles.filter(gains.abs() > MIN_GAIN_NATS)
    if changed.is_empty():
        return ""
    crps_gain = 1 - cycles["crps"].sum() / cycles["crps_ablated"].sum()
    helped_count = (changed["crps"] < changed["crps_ablated"]).sum()
    return f"{crps_gain:+.1%} ({helped_count}/{changed.height}), {gains.sum():+.0f}"


def main() -> None:
    """Print what each part adds, for each office."""
    print_header("Part", *OFFICE_LABELS.values())
    cases = prepare_cases()
    full_model = score_cycles(cases, Ablation())
    for label, ablation in ABLATIONS.items():
        ablated_model = score_cycles(cases, ablation)
        cycles = full_model.join(ablated_model, on=["office", "year"], suffix="_ablated")
        print_row(label, *(format_gains(cycles.filter(office=office)) for office in OFFICE_LABELS))


if __name__ == "__main__":
    main()
