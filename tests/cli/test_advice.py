"""Following the advice in an error about an input makes the command succeed."""

import shlex
from pathlib import Path

import pytest

from tossup.cli import main

from support import write_file

FORECAST = "forecast president-2016 --draws 50 --no-report --out out --polls"
POLLS, CALLS = f"{FORECAST} input.csv", f"{FORECAST} polls.csv --given input.csv"
SCORE = "score chances.csv --results input.csv"
POLL_HEADER = "state,pollster,end_date,sample_size,dem,rep"
POLL = "PA,Acme,2016-10-20,800,48,44"
LINES = "state,candidate,party,votes"

# The command, its input.csv, the advice, and then the flags to add or the (old, new) text to edit.
CASES = [
    (POLLS, f"{POLL_HEADER[6:]}\n{POLL[3:]}", "pass --race", "--race PA"),
    (
        POLLS,
        f"{POLL_HEADER.replace('end_date', 'Wrapped')}\n{POLL}",
        "--column end_date=HEADER",
        "--column end_date=Wrapped",
    ),
    (
        POLLS,
        f"{POLL_HEADER.replace('dem,rep', 'Blue,Red')}\n{POLL}",
        "--column dem=HEADER and --column rep=HEADER",
        "--column dem=Blue --column rep=Red",
    ),
    *(
        (POLLS, f"{POLL_HEADER}\nPA,Acme,09/10/2016,800,48,44", flag, flag)
        for flag in ("--day-first", "--month-first")
    ),
    (
        POLLS,
        f"{POLL_HEADER}\n{POLL.replace('2016-10-20', 'soon')}",
        "such as 2016-10-31",
        ("soon", "2016-10-31"),
    ),
    (POLLS, f"{POLL_HEADER}\n{POLL.replace('Acme', 'A, B')}", "Put quotes", ("A, B", '"A, B"')),
    (POLLS, f"{POLL_HEADER},dem\n{POLL},49", "Keep one", (",dem\n", ",\n")),
    (
        POLLS,
        f"{POLL_HEADER}\n{POLL.replace('PA', 'Pensylvania')}",
        "mean Pennsylvania",
        ("ns", "nns"),
    ),
    (CALLS, "state,margin,Out front\nFL,3.4,R", "'leader'", "--column 'leader=Out front'"),
    (CALLS, "state,margin,Out front\nFL,3.4,R", "--ignore-column", "--ignore-column 'Out front'"),
    (CALLS, "state,dem,rep,Done\nPA,900,800,64", "'reporting'", "--column reporting=Done"),
    (CALLS, "state,dem,rep,Where\nPA,900,800,counting", "'status'", "--column status=Where"),
    (CALLS, "state,winner,status\nPA,R,hmm", "--ignore-column", "--ignore-column status"),
    (CALLS, "state,winner,status\nPA,R,hmm", "Write final", ("hmm", "final")),
    (CALLS, "state,winner\nPA,Nobody", "Write D or R", ("Nobody", "R")),
    (CALLS, "state,county,dem,rep\nPA,Erie,900,800", "row for the whole race", ("Erie", "")),
    (CALLS, "state,margin\nPA,wide", "R+3", ("wide", "R+3")),
    (CALLS, "state,margin\nPA,0", "Add a column 'winner'", ("n\nPA,0", "n,winner\nPA,0,R")),
    (
        CALLS,
        f"{LINES},step\nPA,Al,D,900,1\nPA,Bo,R,940,1\nPA,Al,D,1010,2\nPA,Bo,R,990,2",
        "--column",
        "--column round=step",
    ),
    (
        SCORE,
        "state,dem,rep,Area\nPA,900,800,A County\nPA,70,80,B County",
        "'county'",
        "--column county=Area",
    ),
    (SCORE, "state,Outcome\nPA,R", "--column winner=HEADER", "--column winner=Outcome"),
    (
        "score chances.csv --election president-2020 --market input.csv",
        "Title,Red,Blue\nPennsylvania,41%,60%\nOhio,91%,9.5%\n"
        "Congressional District 2Nd Maine,75%,26%",
        "It has 'Title', 'Red', 'Blue'",
        "--column price_dem=Blue --column price_rep=Red",
    ),
    (SCORE, "dem,rep\n900,800", "pass --race", "--race PA"),
    (SCORE, "year,state,margin\n2016,PA,-1\n2020,PA,1", "--election", "--election president-2016"),
]


@pytest.mark.parametrize(("command", "text", "advice", "fix"), CASES)
def test_following_advice_succeeds(command, text, advice, fix, capsys):
    write_file(f"{POLL_HEADER}\n{POLL}\n")
    write_file("state,p_dem\nPA,0.7\n", "chances.csv")
    write_file(f"{text}\n", "input.csv")
    with pytest.raises(SystemExit, match="2"):
        main(shlex.split(command))
    assert advice in capsys.readouterr().err
    assert not Path("out").exists()

    if isinstance(fix, str):
        command = f"{command} {fix}"
    else:
        write_file(f"{text.replace(*fix)}\n", "input.csv")
    main(shlex.split(command))
    assert capsys.readouterr().out
