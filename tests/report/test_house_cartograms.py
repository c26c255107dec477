"""The cartograms in the package."""

import numpy as np
import pytest

from tossup.elections.states import STATES
from tossup.report import house_cartograms
from tossup.report.cartogram import build_cartogram
from tossup.report.outlines import load_centroids


@pytest.mark.parametrize("year", [2010, 2018, 2026])
def test_shipped_cartogram_matches_computed_layout(year, monkeypatch):
    seat_counts = {code: state.get_house_seat_count(year) for code, state in STATES.items()}
    seat_counts = {code: count for code, count in seat_counts.items() if count}
    expected = build_cartogram(seat_counts, load_centroids())
    monkeypatch.delattr(house_cartograms, "build_cartogram")

    layout = house_cartograms.load_cartogram(seat_counts)

    for corners, expected_corners in [
        (layout.tiles, expected.tiles),
        (layout.labels, expected.labels),
    ]:
        assert list(corners) == list(expected_corners)
        np.testing.assert_allclose([*corners.values()], [*expected_corners.values()], atol=0.01)
    assert (layout.width, layout.height) == pytest.approx((expected.width, expected.height), 1e-3)


def test_other_apportionment_is_computed():
    seat_counts = {"ME": 1, "CA": 2}
    expected = build_cartogram(seat_counts, load_centroids())
    assert house_cartograms.load_cartogram(seat_counts) == expected
