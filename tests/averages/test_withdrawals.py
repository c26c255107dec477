"""The average when a candidate withdraws, or a pollster does not offer one."""

from datetime import date, timedelta

import polars as pl
import pytest

import tossup


def build_sheet(pollsters, shares):
    end_dates = [date(2024, 7, 1) + timedelta(3 * index) for index in range(len(pollsters))]
    return pl.DataFrame(
        {"pollster": pollsters, "end_date": end_dates, "sample_size": 1000, **shares}
    )


@pytest.mark.parametrize(
    ("last_pollster", "expected"), [("Birch", "Yew (D)"), ("Alder", "Ash (D)")]
)
def test_matchup_is_superseded_once_two_pollsters_omit_it(last_pollster, expected):
    shares = {
        "Ash (D)": [41, 40, 42, None, None],
        "Yew (D)": [None, None, None, 47, 48],
        "Oak (R)": [45, 45, 44, 45, 45],
    }
    sheet = build_sheet(["Alder", "Birch", "Cedar", "Alder", last_pollster], shares)
    assert set(tossup.average(sheet).latest["answer"]) == {expected, "Oak (R)"}


FULL_FIELD = {"Ash": 30, "Oak": 25, "Yew": 28}
WITHOUT_YEW = {"Ash": 36, "Oak": 43}  # Most of Yew's support goes to Oak, who then leads.


def build_polls(rows):
    """Build a sheet from (pollster, shares) pairs, with a point of alternating noise."""
    names = dict.fromkeys(name for _, shares in rows for name in shares)
    columns = {
        name: [
            shares[name] + (-1) ** (index + column) / 2 if name in shares else None
            for index, (_, shares) in enumerate(rows)
        ]
        for column, name in enumerate(names)
    }
    return build_sheet([pollster for pollster, _ in rows], columns)


def rotate_pollsters(shares, count):
    return [(("Alder", "Birch", "Cedar")[index % 3], shares) for index in range(count)]


def get_latest(average):
    return dict(average.latest["answer", "mean"].iter_rows())


@pytest.mark.parametrize("answers", [None, "Ash,Oak"])
@pytest.mark.parametrize(("poll_count", "omission_count"), [(4, 1), (4, 2), (30, 1), (30, 5)])
def test_withdrawal_counts_from_first_poll(poll_count, omission_count, answers):
    rows = rotate_pollsters(FULL_FIELD, poll_count) + rotate_pollsters(WITHOUT_YEW, omission_count)
    average = tossup.average(build_polls(rows), answers=answers)

    assert get_latest(average) == pytest.approx(WITHOUT_YEW, abs=1.2)
    oak = average.daily.filter(answer="Oak")
    for column in ("mean", "known_mean"):
        assert oak[column].gather([3 * poll_count - 1, 3 * poll_count]).to_list() == pytest.approx(
            [25, 43], abs=1.2
        )
    assert any("Yew counts as having dropped out" in note for note in average.notes) != bool(
        answers
    )


@pytest.mark.parametrize("round_count", [1, 8])
@pytest.mark.parametrize("shares", [WITHOUT_YEW, {"Ash": 30, "Oak": 25}])
def test_answer_that_one_pollster_never_offers_stays(round_count, shares):
    rows = [*rotate_pollsters(FULL_FIELD, 3), ("Dogwood", shares)] * round_count
    average = tossup.average(build_polls(rows))
    assert get_latest(average) == pytest.approx(FULL_FIELD, abs=0.8)
    assert any("does not offer Yew" in note for note in average.notes)


def test_blank_without_gains_is_not_a_withdrawal():
    rows = [*rotate_pollsters(FULL_FIELD, 12), ("Alder", {"Ash": 30, "Oak": 25})]
    assert get_latest(tossup.average(build_polls(rows))) == pytest.approx(FULL_FIELD, abs=0.8)


def test_polls_that_omit_an_answer_move_the_others():
    omitters = ("Dogwood", "Elm")
    rows = [*rotate_pollsters(FULL_FIELD, 2), *((name, WITHOUT_YEW) for name in omitters)] * 3
    steady, swung = (
        get_latest(tossup.average(build_polls([*rows, *((name, shares) for name in omitters)])))
        for shares in (WITHOUT_YEW, {"Ash": 41, "Oak": 38})
    )
    assert swung["Ash"] - steady["Ash"] > 0.3
    assert swung["Oak"] - steady["Oak"] < -0.3
    assert swung["Yew"] == pytest.approx(steady["Yew"], abs=0.1)


def test_withdrawal_is_retracted_when_the_answer_returns():
    rows = [*rotate_pollsters(FULL_FIELD, 15), ("Alder", WITHOUT_YEW), ("Birch", FULL_FIELD)]
    average = tossup.average(build_polls(rows))
    assert average.daily.filter(answer="Oak")["mean"].max() < 26
    last_day = average.daily.filter(date=average.as_of)
    assert dict(last_day["answer", "known_mean"].iter_rows()) == pytest.approx(FULL_FIELD, abs=1.2)


@pytest.mark.parametrize("is_late_release", [False, True])
def test_straggler_does_not_undo_withdrawal(is_late_release):
    rows = rotate_pollsters(FULL_FIELD, 9) + rotate_pollsters(WITHOUT_YEW, 3 - 2 * is_late_release)
    polls = build_polls([*rows, ("Dogwood", FULL_FIELD)]).with_columns(published="end_date")
    if is_late_release:
        polls[-1, "end_date"] = date(2024, 7, 20)
    assert get_latest(tossup.average(polls)) == pytest.approx(WITHOUT_YEW, abs=1.5)


def test_replacement_counts_from_first_poll():
    replaced = {"Ash": 30, "Oak": 22, "Fir": 35}
    rows = [*rotate_pollsters(FULL_FIELD, 9), ("Alder", replaced)]
    assert get_latest(tossup.average(build_polls(rows))) == pytest.approx(replaced, abs=1.2)


def test_hypothetical_entrant_does_not_move_the_others():
    hypothetical = ("Alder", {"Ash": 22, "Oak": 18, "Yew": 20, "Fir": 25})
    rows = [*rotate_pollsters(FULL_FIELD, 9), hypothetical, *rotate_pollsters(FULL_FIELD, 3)]
    for count in (10, 11, 13):
        latest = get_latest(tossup.average(build_polls(rows[:count])))
        assert {name: latest[name] for name in FULL_FIELD} == pytest.approx(FULL_FIELD, abs=0.8)


def test_band_of_a_new_answer_covers_its_polled_share():
    rows = rotate_pollsters({"Ash": 50, "Oak": 42}, 9)
    average = tossup.average(build_polls([*rows, ("Alder", {"Ash": 39, "Oak": 33, "Fir": 22})]))
    entrant = average.latest.filter(answer="Fir").row(0, named=True)
    assert entrant["p05"] < entrant["mean"] < 22 < entrant["p95"]
    assert average.latest["mean"].sum() <= 100
    assert any("Few polls offer Fir" in note for note in average.notes)


def test_hypothetical_field_of_one_poll_does_not_persist():
    hypothetical = ("Birch", {"Oak": 29, "Yew": 24, "Fir": 19, "Box": 11})
    rows = [("Alder", FULL_FIELD), hypothetical, *((f"Firm {k}", FULL_FIELD) for k in range(4))]
    assert get_latest(tossup.average(build_polls(rows))) == pytest.approx(FULL_FIELD, abs=1)


def test_question_nearest_the_current_field_is_kept():
    rows = [("Alder", FULL_FIELD | {"Fir": 12}), *rotate_pollsters(FULL_FIELD, 4)]
    polls = build_polls(rows)
    polls[0, "end_date"] = polls[1, "end_date"]
    assert tossup.average(polls).daily["answer"].unique().sort().to_list() == list(FULL_FIELD)


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (None, {"Ash": 45, "Oak": 40}),
        ("Ash,Oak", {"Ash": 45, "Oak": 40}),
        ("Ash,Yew", {"Ash": 50, "Yew": 34}),
    ],
)
def test_alternative_matchups_without_party_labels_are_not_one_field(answers, expected):
    rows = rotate_pollsters({"Ash": 50, "Yew": 34}, 2) + rotate_pollsters({"Ash": 45, "Oak": 40}, 3)
    average = tossup.average(build_polls(rows * 4), answers=answers)
    assert get_latest(average) == pytest.approx(expected, abs=1)
    assert any("questions with Yew are left out" in note for note in average.notes) == (not answers)
