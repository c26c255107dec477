"""The number formats."""

from tossup.report.formatting import format_margin, format_probability


def test_probability_is_never_formatted_as_certain():
    texts = [format_probability(probability) for probability in (0, 0.004, 0.26, 0.996, 1)]
    assert texts == ["<1%", "<1%", "26%", ">99%", ">99%"]


def test_margin_names_the_leading_party():
    assert [format_margin(margin) for margin in (2.34, -0.01, -11)] == ["D+2.3", "Even", "R+11.0"]
