"""Parsers of numbers, fractions, counts, years and margins."""

import math
import re

# Decimal commas, minus signs and en dashes.
_TO_ASCII_NUMBER = str.maketrans(",\u2212\u2013", ".--")
# Captures the grouped digits, the thousands separator and any decimal part.
_GROUPED_NUMBER = re.compile(r"([1-9]\d{0,2}([,. '\u2019])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d+)?")
_PARTY_MARGIN = re.compile(r"\s*([dr])\s*\+?\s*([\d.,]+)\s*")
_MAX_EXACT_DIGITS = 15  # A float holds any integer of this length exactly.
_YEAR_BOUNDS = (1700, 3000)


def parse_number(text: str) -> float:
    """Parse a finite number.

    Args:
        text: Such as "48", "48.5", "48,5" or "48%". A negative number may have a typeset minus
            sign or be in parentheses.

    Returns:
        The number. A percent sign is ignored.
    """
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    try:
        value = float(text.removesuffix("%").translate(_TO_ASCII_NUMBER))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError("is not a number. Correct it, or leave it blank.")
    return value


def parse_fraction(text: str) -> float:
    """Parse a number, dividing a percentage by 100.

    Args:
        text: Such as "0.48", "48%", "<1%" or ">99%".

    Returns:
        The number. For a bound, the midpoint between it and 0 or 1.
    """
    if text.startswith(("<", ">")):
        bound = parse_number(text[1:].removesuffix("%")) / 100
        return (bound + 1) / 2 if text.startswith(">") else bound / 2
    return parse_number(text) / (100 if text.endswith("%") else 1)


def is_unitless(text: str) -> bool:
    """Return whether the number in `text` has no symbol of a unit, such as % or $."""
    return not text.strip("0123456789.,eE+-")


def parse_count(text: str) -> float:
    """Parse a count, which may have thousands separators.

    Args:
        text: Such as "1200", "1,200", "1.200" or "1 200", which are all equal.

    Returns:
        The number, which need not be an integer.
    """
    if text.isdecimal() and len(text) <= _MAX_EXACT_DIGITS:
        return float(text)
    if match := _GROUPED_NUMBER.fullmatch(text):
        text = re.sub(r"\D", "", match[1]) + (match[3] or "")
    return parse_number(text)


def parse_year(text: str) -> int:
    """Parse `text` as a four-digit year, such as "2016" or "2016.0"."""
    value = parse_count(text)
    if not _YEAR_BOUNDS[0] < value < _YEAR_BOUNDS[1]:
        raise ValueError("is not a year. Write all four digits.")
    return int(value)


def parse_margin(text: str) -> float:
    """Parse a margin.

    Args:
        text: Such as "2.5", "-3", "D+2.5", "R+3" or "Even".

    Returns:
        The Democratic lead, in points.
    """
    if text.casefold() in ("even", "tie"):
        return 0.0
    try:
        if match := _PARTY_MARGIN.fullmatch(text.casefold()):
            lead = parse_number(match[2])
            return lead if match[1] == "d" else -lead
        return parse_number(text)
    except ValueError:
        raise ValueError("is not a number. Write a margin as 2.5, -3, D+2.5 or R+3.") from None
