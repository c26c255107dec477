import pytest
from rich import box
from rich.console import Console
from rich.table import Table

from tossup.cli.tables import print_table


@pytest.mark.parametrize(
    "rows",
    [
        [],
        [["Ohio", "Luján v 安倍", "5%"], ["Pennsylvania", "", ">99.9%"]],
        [["Ohio", "A pollster with a long name and its sponsor, as given, again", "5%"]],
        [["x" * 50, "two\nlines", "5%"]],
    ],
)
def test_table_matches_rich(rows, capsys):
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("Race", max_width=44, overflow="fold")
    table.add_column("Names", max_width=44, overflow="fold")
    table.add_column("Chance", justify="right")
    for row in rows:
        table.add_row(*row)
    Console(width=1000, color_system=None, legacy_windows=False).print(table)
    expected = capsys.readouterr().out

    print_table(["Race", "Names", "Chance"], rows, text_column_count=2)

    assert capsys.readouterr().out == expected
