"""Printing of the manual's Markdown tables."""

OFFICE_LABELS = {
    "president": "President",
    "senate": "Senate",
    "house": "House",
    "governor": "Governors",
}


def print_row(*values: str) -> None:
    """Print a table row, and flush it so that a long benchmark shows its progress.

    Args:
        values: The formatted value of each column.
    """
    print("|", " | ".join(values), "|", flush=True)


def print_header(*column_names: str) -> None:
    """Print a table's header and its separator row.

    Args:
        column_names: The name of each column.
    """
    print_row(*column_names)
    print_row(*["---"] * len(column_names))


def format_outcome(is_met: bool) -> str:
    """Format whether a target was met.

    Args:
        is_met: Whether it was.

    Returns:
        "Met", or "Missed" in bold.
    """
    return "Met" if is_met else "**Missed**"
