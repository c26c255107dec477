"""The cartogram of each census's apportionment, which scripts/embed_cartograms.py computes.

Laying one out imports `scipy.optimize`, which takes longer than drawing the map.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from tossup.report.cartogram import Cartogram, build_cartogram
from tossup.report.outlines import load_centroids

CARTOGRAMS_PATH = Path(__file__).parent / "static" / "cartograms.json"


def load_cartogram(seat_counts: Mapping[str, int]) -> Cartogram:
    """Load the cartogram of an apportionment, or lay it out if the package has none.

    Args:
        seat_counts: The number of seats of each state that has any.

    Returns:
        The result of `build_cartogram`.
    """
    for entry in json.loads(CARTOGRAMS_PATH.read_bytes()):
        if {state: len(corners) for state, corners in entry["tiles"].items()} == seat_counts:
            tiles = {
                (state, seat): (x, y)
                for state, corners in entry["tiles"].items()
                for seat, (x, y) in enumerate(corners, start=1)
            }
            labels = {state: (x, y) for state, (x, y) in entry["labels"].items()}
            return Cartogram(tiles, labels, entry["width"], entry["height"])
    return build_cartogram(seat_counts, load_centroids())
