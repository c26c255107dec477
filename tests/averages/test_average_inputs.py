"""What `average` reads, refuses and writes."""

import json
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tossup
from tossup.cli import main
from tossup.report.poll_charts import ANSWER_COLORS, choose_answer_colors

SHEET = pl.DataFrame(
    {
        "pollster": ["Alder", "Birch", "Cedar", "Alder"],
        "end_date": ["2024-05-01", "2024-05-04", "2024-05-09", "2024-05-15"],
        "sample_size": [800, 1000, 600, 800],
        "Green": [41, 44, 40, 43],
        "D": [35, 33, 36, 32],
        "Left": [9, 8, 11, 10],
    }
)
ANSWERS = ["Green", "D", "Left"]
LONG_SHEET = SHEET.unpivot(
    ANSWERS, index=SHEET.columns[:3], variable_name="answer", value_name="pct"
)


def build_feed(questions):
    """Build a long feed from (stage, day, {"Name PARTY": share}) triples."""
    return pl.DataFrame(
        {
            "question_id": index,
            "pollster": "Alder",
            "state": "MI",
            "office_type": "U.S. Senate",
            "stage": stage,
            "subpopulation": "d" if stage == "primary" else None,
            "end_date": f"2026-03-{day:02}",
            "sample_size": 600,
            "candidate_name": label[:-4],
            "party": label[-3:],
            "pct": share,
        }
        for index, (stage, day, shares) in enumerate(questions)
        for label, share in shares.items()
    )


@pytest.mark.parametrize(
    "variant",
    [
        LONG_SHEET,
        LONG_SHEET.rename({"answer": "party"}),
        SHEET.reverse(),
        SHEET.with_columns(pl.col(ANSWERS) / 100),
        SHEET.with_columns(pl.format("{}%", name).alias(name) for name in ANSWERS),
        SHEET.with_columns(MoE=3.1, Lead=pl.col("Green") - pl.col("D"), Undecided=9, Other=2),
        SHEET.with_columns(Sonstige=2, Autres=1, Otros=1, Övriga=1, 기타=1),
        SHEET.with_columns(pl.lit(5).alias("Weiß nicht / keine Angabe")),
        SHEET.with_columns(state=pl.lit("Bavaria")),
        SHEET.with_columns(race=pl.lit("Springfield mayor"), state=pl.lit("IL")),
        pl.concat([SHEET, SHEET]),
        pl.concat([SHEET, SHEET.head(1).with_columns(pollster=pl.lit("RCP Average"))]),
    ],
)
def test_sheet_variant_gives_the_same_average(variant):
    assert_frame_equal(tossup.average(variant).daily, tossup.average(SHEET).daily)


def test_race_selects_among_states_districts_and_free_text():
    expected = tossup.average(SHEET).daily
    for race, label, other in (("Maine", "ME", "ME-2"), ("bavaria", "Bavaria", "Saxony")):
        other_polls = SHEET.with_columns(Green=20, race=pl.lit(other))
        polls = pl.concat(
            [SHEET.with_columns(race=pl.lit(label)), other_polls], how="vertical_relaxed"
        )
        assert_frame_equal(tossup.average(polls, race=race).daily, expected)
        with pytest.raises(tossup.TossupError, match=f"several races.*{other}"):
            tossup.average(polls)


def test_feed_gives_the_latest_matchup_or_the_named_contest():
    feed = build_feed(
        [
            ("general", 1, {"Ann Ash DEM": 40, "Bob Oak REP": 45}),
            ("general", 5, {"Cy Yew DEM": 48, "Bob Oak REP": 42}),
            ("general", 9, {"Cy Yew DEM": 48, "Bob Oak REP": 42}),
            ("primary", 9, {"Cy Yew DEM": 30, "Ann Ash DEM": 20}),
        ]
    )
    for answers, expected, election_type in (
        (None, {"Cy Yew": 48, "Bob Oak": 42}, "general"),
        ("Ash,Oak", {"Bob Oak": 45, "Ann Ash": 40}, "general"),
        ("Ash,Yew", {"Cy Yew": 30, "Ann Ash": 20}, "primary"),
    ):
        average = tossup.average(feed, answers=answers, election_day="2026-11-03")
        assert dict(average.latest["answer", "mean"].iter_rows()) == pytest.approx(
            expected, abs=0.01
        )
        assert average.chances.election_type == election_type
    with pytest.raises(tossup.TossupError, match="Ann Ash, which no kept poll asks about together"):
        tossup.average(feed, answers="Ash,Yew,Oak")


@pytest.mark.parametrize(
    ("polls", "options", "message"),
    [
        (SHEET.with_columns(Extra=50), {}, "row 2: shares that sum to over 100.*Extra.*`answers`"),
        (SHEET.with_columns(Left=pl.Series(["9", "1o", "8", "7"])), {}, "row 3: 'Left' value '1o'"),
        (SHEET.with_columns(Left=pl.Series([9, -1, 8, 7])), {}, "row 3: a negative share"),
        (SHEET.drop("pollster"), {}, "no column 'pollster'. Polls to average require"),
        (SHEET.drop(ANSWERS), {}, "no column of shares"),
        (SHEET.drop(ANSWERS).with_columns(Undecided=5), {}, "no answer but Undecided"),
        (SHEET, {"answers": "Green,Blue"}, "'Blue', which is not an answer"),
        (SHEET, {"as_of": "2024-01-01"}, r"No poll is left.*published after 2024-01-01 \(4\)"),
        (SHEET, {"as_of": "2024-06-01", "election_day": "2024-05-20"}, "is after `election_day`"),
        (SHEET, {"as_of": "2224-06-01"}, "the maximum is 40,000"),
        (SHEET, {"election_type": "primary"}, "requires `election_day`"),
        (SHEET, {"answers": "Green", "election_day": "2024-06-01"}, "requires two answers"),
    ],
)
def test_invalid_input_is_rejected(polls, options, message):
    with pytest.raises(tossup.TossupError, match=message):
        tossup.average(polls, **options)


def test_command_writes_the_directory_and_keeps_users_text_as_text(capsys):
    SHEET.rename({"Green": "=<b>Green</b>"}).write_csv("polls.csv")
    main(["average", "polls.csv", "--election-day", "2024-06-01", "--out", "out", "--json"])

    summary = json.loads(Path("out/summary.json").read_text())
    assert json.loads(capsys.readouterr().out) == summary
    assert sum(summary["p_win"].values()) == pytest.approx(1)
    assert "American" in summary["notes"][-1]
    daily = pl.read_csv("out/average.csv")
    assert daily.columns[:5] == ["date", "answer", "mean", "p05", "p95"]
    assert daily["answer"][0] == "'=<b>Green</b>"
    assert pl.read_csv("out/house_effects.csv").columns[:3] == ["pollster", "answer", "effect"]
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "<b>Green" not in page
    assert "&lt;b&gt;Green" in page
    chart = Path("out/average.svg").read_text(encoding="utf-8")
    assert "As of 15 May 2024" in chart
    assert "with data from polls.csv" in chart


def test_output_replaces_neither_an_input_nor_another_directory():
    Path("data").mkdir()
    SHEET.write_csv("data/polls.csv")
    with pytest.raises(tossup.TossupError, match="which is an input"):
        tossup.average("data/polls.csv", out="data")
    with pytest.raises(tossup.TossupError, match="was not written by `tossup average`"):
        tossup.average(SHEET, out="data")


@pytest.mark.parametrize(("future_count", "expected_count"), [(1, 3), (3, 4), (4, 4)])
def test_future_polls_are_used_unless_they_are_few(future_count, expected_count):
    offsets = [-30, -20, -10][: 4 - future_count] + [10, 20, 30, 40][:future_count]
    end_dates = pl.Series([date.today() + timedelta(offset) for offset in offsets])
    average = tossup.average(SHEET.with_columns(end_date=end_dates))
    assert average.summary["poll_count"] == expected_count
    assert any("dated after today" in note for note in average.notes) == (expected_count == 4)


def test_independent_in_place_of_a_nominee_is_another_matchup():
    pair = {"Cy Yew DEM": 48, "Bob Oak REP": 42}
    substitute = {"Di Elm IND": 39, "Bob Oak REP": 35}
    feed = build_feed([("general", 1, pair), ("general", 5, substitute), ("general", 9, pair)])
    assert tossup.average(feed).summary["polls_dropped"] == {"another match-up": 1}


def test_approval_is_green_whichever_answer_leads():
    colors = choose_answer_colors(["Disapprove", "Approve"], {})
    assert list(colors.items()) == [("Disapprove", ANSWER_COLORS[1]), ("Approve", ANSWER_COLORS[0])]


def test_small_share_in_a_sheet_of_points_is_not_a_fraction():
    sheet = SHEET.drop("Green", "D").with_columns(Left=pl.Series([2.0, 0.5, 3, 2]))
    assert tossup.average(sheet).polls["share_Left"].to_list() == [2, 0.5, 3, 2]


def test_score_takes_the_directory_of_an_average():
    p_win = tossup.average(SHEET, race="Mayor", election_day="2024-06-01", out="mayor").p_win
    results = pl.DataFrame({"event": ["Mayor"], "outcome": ["D"]})
    table = tossup.score("mayor", results=results).table
    expected = sum((p - (name == "D")) ** 2 for name, p in p_win.items()) / 2
    assert table["name", "brier"].row(0) == ("mayor", pytest.approx(expected, abs=1e-4))

    Path("mayor/probabilities.csv").unlink()
    with pytest.raises(tossup.TossupError, match="an average with no probabilities"):
        tossup.score("mayor", results=results)
