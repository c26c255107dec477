"""The layout of the House cartogram."""

import time
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from tossup.elections.states import STATES
from tossup.report.cartogram import LABEL_HEIGHT, LABEL_WIDTH, STATE_GAP, build_cartogram
from tossup.report.outlines import load_centroids

CENTROIDS = load_centroids()
CENSUS_APPORTIONMENTS = {
    str(census): {code: state.get_house_seat_count(census + 2) for code, state in STATES.items()}
    for census in (1990, 2000, 2010, 2020)
}
SYNTHETIC_APPORTIONMENTS = {
    "one each": dict.fromkeys(STATES, 1),
    "nine each": dict.fromkeys(STATES, 9),
    "tripled": {code: 3 * count for code, count in CENSUS_APPORTIONMENTS["2020"].items()},
    "giant small states": CENSUS_APPORTIONMENTS["2020"] | {"RI": 120, "DC": 40, "WY": 60},
    "one state": {"TX": 38},
    "two states": {"ME": 1, "CA": 2},
}
ROUNDING_TOLERANCE = 0.01


def assert_layout_is_valid(seat_counts):
    layout = build_cartogram(seat_counts, CENTROIDS)
    assert set(layout.tiles) == {
        (state, index + 1) for state, count in seat_counts.items() for index in range(count)
    }
    assert set(layout.labels) == {state for state, count in seat_counts.items() if count}

    box_states = np.array([state for state, _ in layout.tiles] + list(layout.labels))
    top_left = np.array([*layout.tiles.values(), *layout.labels.values()])
    sizes = [(1, 1)] * len(layout.tiles) + [(LABEL_WIDTH, LABEL_HEIGHT)] * len(layout.labels)
    bottom_right = top_left + sizes
    assert top_left.min() == 0
    assert bottom_right.max(axis=0) == pytest.approx([layout.width, layout.height])
    gaps = np.maximum(top_left[:, None] - bottom_right, top_left - bottom_right[:, None]).max(
        axis=2
    )
    np.fill_diagonal(gaps, np.inf)
    assert (
        gaps > np.where(box_states[:, None] == box_states, 0, STATE_GAP) - ROUNDING_TOLERANCE
    ).all()

    tiles = top_left[: len(layout.tiles)]
    is_adjacent = np.isclose(np.linalg.norm(tiles[:, None] - tiles, axis=2), 1)
    assert sparse.csgraph.connected_components(is_adjacent)[0] == len(layout.labels)


@pytest.mark.parametrize("name", CENSUS_APPORTIONMENTS | SYNTHETIC_APPORTIONMENTS)
def test_each_state_is_a_connected_labelled_block_without_overlap(name):
    assert_layout_is_valid((CENSUS_APPORTIONMENTS | SYNTHETIC_APPORTIONMENTS)[name])


@given(st.dictionaries(st.sampled_from(list(STATES)), st.integers(1, 60), min_size=1))
def test_layout_is_valid_for_any_apportionment(seat_counts):
    assert_layout_is_valid(seat_counts)


@pytest.mark.parametrize("census", CENSUS_APPORTIONMENTS)
def test_layout_preserves_geographic_order(census):
    layout = build_cartogram(CENSUS_APPORTIONMENTS[census], CENTROIDS)
    centers = {
        state: np.mean([corner for key, corner in layout.tiles.items() if key[0] == state], axis=0)
        for state in layout.labels
    }
    layout_positions, map_positions = np.array(
        [(centers[state], CENTROIDS[state]) for state in centers]
    ).swapaxes(0, 1)
    assert (stats.pearsonr(layout_positions, map_positions).statistic > 0.85).all()
    for axis, sequences in enumerate(
        [
            ["CA NV UT CO KS MO IL IN OH PA NJ", "AZ NM TX LA MS AL GA SC", "NY VT NH"],
            ["WA OR CA", "ND SD NE KS OK TX", "MN IA MO AR LA", "ME NH MA CT", "NY PA VA NC SC FL"],
        ]
    ):
        for sequence in sequences:
            for first, second in combinations(sequence.split(), 2):
                assert centers[first][axis] < centers[second][axis], (first, second)
    assert 1.3 < layout.width / layout.height < 2
    assert layout.width < 60  # Any wider, and the district numbers are too small to read.


def test_layout_is_fast_and_independent_of_input_order():
    layouts, seconds = [], []
    for seat_counts in (
        CENSUS_APPORTIONMENTS["2020"],
        dict(reversed(CENSUS_APPORTIONMENTS["2020"].items())),
    ):
        start = time.thread_time()
        layouts.append(build_cartogram(seat_counts, CENTROIDS))
        seconds.append(time.thread_time() - start)
    assert layouts[0] == layouts[1]
    assert min(seconds) < 0.2
