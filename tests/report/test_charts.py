"""The colour schemes, and `tossup.chart`."""

import itertools
import re
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tossup
from tossup import TossupError
from tossup.cli import main
from tossup.report import charts, images, theme
from tossup.report.color_schemes import COLOR_SCHEMES
from tossup.report.images import render_svg

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION_MATRICES = {
    "typical": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
RGB_TO_NORMALIZED_XYZ = np.array(
    [[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]
)


def convert_to_cielab(color, vision_matrix):
    """Convert a hex colour to CIELAB, as it is perceived through `vision_matrix`."""
    rgb = ((np.array(list(bytes.fromhex(color[1:]))) / 255 + 0.055) / 1.055) ** 2.4
    x, y, z = np.cbrt(RGB_TO_NORMALIZED_XYZ @ (np.array(vision_matrix) @ rgb).clip(0, 1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION_MATRICES)
def test_scheme_colors_are_distinguishable_with_color_blindness(vision):
    for scheme in COLOR_SCHEMES.values():
        for pair in itertools.combinations(scheme.colors.values(), 2):
            first, second = (convert_to_cielab(color, VISION_MATRICES[vision]) for color in pair)
            assert np.linalg.norm(first - second) > 15, pair


@pytest.mark.parametrize(
    ("name", "expected_text"),
    [
        ("probability", "Toss-up"),
        ("winner", "Democrat"),
        ("margin", "R+15"),
        ("distribution", "270 to win"),
        ("path", "Pennsylvania"),
        ("odds", "Trump"),
        ("trend", "Even"),
        ("pollsters", "Ipsos"),
    ],
)
def test_chart_has_valid_spec_and_renders_its_labels(example, name, expected_text):
    chart = tossup.chart(example, name, race="PA")
    assert chart.to_dict(validate=True)["layer"]
    image = render_svg(chart)
    for text in (expected_text, chart.title["text"][0], "8 November 2016", "FiveThirtyEight"):
        assert text in image


@pytest.mark.parametrize("race", ["US", "national", "president-US"])
def test_trend_chart_plots_the_national_vote(example, race):
    chart = tossup.chart(example, "trend", race=race)
    assert chart.title["text"] == ["National presidential vote: the margin over time"]
    history, polls = sorted(chart.to_dict(validate=False)["datasets"].values(), key=len)
    assert history[-1]["margin"] == pytest.approx(example.national["margin"])
    assert len(polls) > 1_000


def test_tied_poll_is_neutral():
    days = [date(2016, 10, day) for day in (1, 2, 3)]
    history = pl.DataFrame({"date": days, "margin": 1.0, "margin_p05": -3.0, "margin_p95": 5.0})
    polls = pl.DataFrame({"end_date": days, "margin": [2.0, 0.0, -1.0]})
    image = render_svg(charts.plot_margin_history(history, polls))
    colors = [theme.DEM_COLOR, theme.TIE_COLOR, theme.REP_COLOR]
    assert re.findall("|".join(colors), image) == colors


def test_house_effects_chart_has_the_busiest_pollsters_and_the_largest_effects():
    house_effects = pl.DataFrame(
        {"pollster": [f"Firm {i}." for i in range(40)], "house_effect": [0.0, *[1.0] * 38, -9.0]}
    )
    image = render_svg(charts.plot_house_effects(house_effects))
    assert [f"Firm {i}." in image for i in (0, 30, 39)] == [True, False, True]


def test_chart_saves_svg_and_png_and_rejects_invalid_options(example):
    tossup.save(example, "out", report=False)
    for name, signature in (("map.svg", b"<svg"), ("map.PNG", b"\x89PNG")):
        main(["chart", "out", "winner", "--out", name])
        assert Path(name).read_bytes().startswith(signature)
    for options, message in (
        ({"name": "winner", "out": "map.svg"}, "Choose a new file"),
        ({"name": "winner", "out": "map.gif"}, "`out` must end in"),
        ({"name": "pie"}, "`name` must be one of probability.*got 'pie'"),
        ({"name": "trend"}, "requires `race`"),
    ):
        with pytest.raises(TossupError, match=message):
            tossup.chart(example, **options)


def test_chart_accepts_scores(example, public_data):
    scores = tossup.score({"ours": example}, election="president-2016")
    assert "Cumulative" in render_svg(tossup.chart(scores, "gap", forecaster="ours"))


def test_preloaded_renderer_matches_in_process_renderer():
    chart = tossup.chart(tossup.forecast("president-2016", draws=200), "margin")
    with images.preload_renderer():
        preloaded_svg, in_process_svg = render_svg(chart), render_svg(chart)
    # Vega numbers the clip paths with a counter of its process.
    assert re.sub(r"clip\d+", "", preloaded_svg) == re.sub(r"clip\d+", "", in_process_svg)
