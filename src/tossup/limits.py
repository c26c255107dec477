"""Size limits on inputs, all well above real use. docs/inputs.md lists them."""

from tossup.errors import TossupError

# Each key is the measure's name in messages and in the manual.
LIMITS = {
    "bytes": 100_000_000,
    "bytes once unpacked": 300_000_000,
    "rows": 500_000,
    "cells": 30_000_000,
    "numbers": 120_000_000,  # Draws times races; this many take about a gigabyte.
    "races": 1_000,
    "contracts": 20_000,
    "events": 20_000,  # of one query
    "forecasts": 200,  # scored together
    "candidates": 100_000,  # of a fundraising file; the FEC's have a few thousand
    "pollsters": 10_000,
    "polls times races": 30_000_000,  # The Kalman filter stores each poll's weight in each race.
}


def check_limit(measure: str, count: float, name: str, *, is_lower_bound: bool = False) -> None:
    """Check a size against its limit.

    Args:
        measure: A key of `LIMITS`.
        count: The size of the input in that measure.
        name: The name of the input in the message.
        is_lower_bound: Whether counting stopped early, so that the true size may be larger.

    Raises:
        TossupError: If `count` exceeds the limit.
    """
    if count > LIMITS[measure]:
        size = f"at least {count:,}" if is_lower_bound else f"{count:,}"
        raise TossupError(
            f"{name} has {size} {measure}; the maximum is {LIMITS[measure]:,}. Reduce its size."
        )


def check_table_size(
    row_count: int, column_count: int, name: str, *, is_lower_bound: bool = False
) -> None:
    """Check a table's shape against the limits on rows and cells.

    Args:
        row_count: The number of rows.
        column_count: The number of columns.
        name: The name of the table in the message.
        is_lower_bound: Whether counting stopped early, so that there may be more rows.

    Raises:
        TossupError: If either limit is exceeded.
    """
    check_limit("rows", row_count, name, is_lower_bound=is_lower_bound)
    check_limit("cells", row_count * column_count, name, is_lower_bound=is_lower_bound)
