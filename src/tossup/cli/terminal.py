"""Safe output of text to a terminal."""

import re
import sys

_CONTROL_CHARACTER = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # all but the newline


def sanitize_text(text: str) -> str:
    """Replace control characters, which a terminal would interpret.

    Args:
        text: Text that may come from a user's file.

    Returns:
        The text with "?" for each control character other than a newline.
    """
    return _CONTROL_CHARACTER.sub("?", text)


def print_note(text: str) -> None:
    """Print a message to standard error.

    Args:
        text: The message, which is sanitized.
    """
    print(sanitize_text(text), file=sys.stderr)
