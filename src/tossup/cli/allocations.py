"""An allocation of a budget as a table on standard output."""

from tossup.api.allocate import Allocation
from tossup.cli.tables import print_paragraph, print_table
from tossup.report.formatting import (
    PARTY_NAMES,
    TERMS,
    format_precise_probability,
    format_probability,
)


def print_allocation(allocation: Allocation) -> None:
    """Print the change in the probability of control, and the spending in each race.

    Args:
        allocation: The result of `tossup.allocate`.
    """
    print_paragraph(
        f"${allocation.budget:,.0f} takes the {PARTY_NAMES[allocation.side]}' chance to "
        f"{TERMS[allocation.office].goal} from {format_precise_probability(allocation.p_before)} "
        f"to {format_precise_probability(allocation.p_after)}. Split evenly, it would reach "
        f"{format_precise_probability(allocation.p_even)}."
    )
    print()
    rows = (
        [
            race["name"],
            f"{race['dollars']:,.0f}",
            f"{race['points']:+.2f}",
            format_probability(race["p_before"]),
            format_probability(race["p_after"]),
        ]
        for race in allocation.races.iter_rows(named=True)
    )
    print_table(["Race", "Dollars", "Points", "Before", "After"], rows)
