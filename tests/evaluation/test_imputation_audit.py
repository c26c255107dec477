"""The audit of methods that impute unpolled House districts."""

import json

import numpy as np
import polars as pl
import pytest

import tossup
from tossup import TossupError
from tossup.cli import main

from support import build_race_polls

pytestmark = pytest.mark.usefixtures("public_data")
POLLED_DISTRICTS = ("PA-7", "PA-8", "MI-7", "VA-7", "NE-2", "TX-28", "NY-17", "CA-22")


@pytest.fixture
def polls():
    """Five polls of each of POLLED_DISTRICTS, followed by five of the generic ballot."""
    district_polls = [
        build_race_polls(f"house-{district}", 46 + index, 47, year=2022)
        for index, district in enumerate(POLLED_DISTRICTS)
    ]
    return pl.concat([*district_polls, build_race_polls("house-US", 45, 46, year=2022)])


def predict_shrunken_lean(roster, polls):
    return dict(zip(roster["race"], roster["lean"] / 2 + 20, strict=True))


def predict_nonzero_if_polled(roster, polls):
    return {race: 50.0 * (race in polls["race"]) for race in roster["race"]}


def test_audit_holds_out_polls_and_detects_shrinkage(polls):
    methods = {"shrunken": predict_shrunken_lean, "leaking": predict_nonzero_if_polled}
    audit = tossup.audit("house-2022", polls=polls, methods=methods)
    assert audit.districts.filter(method="leaking")["estimate"].max() == 0

    metrics = audit.summary.row(by_predicate=pl.col("method") == "shrunken", named=True)
    unpolled = audit.districts.filter(method="shrunken", polls=0)
    errors = (unpolled["estimate"] - unpolled["actual"]).to_numpy()
    expected_slope, _ = np.polyfit(unpolled["estimate"], unpolled["actual"], 1)
    assert metrics["polled"] == len(POLLED_DISTRICTS)
    assert metrics["slope"] == pytest.approx(expected_slope)
    assert metrics["slope"] > 1.8
    assert metrics["skew"] == pytest.approx(errors.mean())
    assert metrics["rmse_unpolled"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    lower, upper = unpolled["neighbours_low"], unpolled["neighbours_high"]
    assert unpolled["neighbours_mean"].is_between(lower, upper).all()
    assert json.loads(audit.to_json())["summary"][0]["method"] == "fundamentals"

    # A verdict requires three elections.
    assert set(audit.verdicts["verdict"]) == {"unclear"}
    repeated = pl.concat(audit.districts.with_columns(election=pl.lit(name)) for name in "abc")
    assert tossup.Audit(repeated).verdicts.filter(method="shrunken")["verdict"].item() == "worse"


def test_audit_command_prints_polled_district_count(polls, capsys):
    polls.write_csv("polls.csv")
    main(["audit", "house-2022", "--polls", "polls.csv"])
    assert "8 polled districts" in capsys.readouterr().out


def test_audit_rejects_other_offices():
    with pytest.raises(TossupError, match=r"requires House elections.*got senate-2022"):
        tossup.audit("senate-2022")


def test_audit_rejects_fewer_polled_districts_than_folds(polls):
    with pytest.raises(
        TossupError, match="needs polls of 5 districts, and house-2022 has polls of 2"
    ):
        tossup.audit("house-2022", polls=polls.tail(15))


def test_audit_rejects_method_with_missing_margins(polls):
    with pytest.raises(TossupError, match="'empty' returned no margin for house-AK-1"):
        tossup.audit("house-2022", polls=polls, methods={"empty": lambda *_: {}})
