"""Write the House cartogram of each apportionment that tossup forecasts.

python scripts/embed_cartograms.py
"""

import json

from tossup.elections.states import STATES
from tossup.elections.supported import get_supported_years
from tossup.report.cartogram import build_cartogram
from tossup.report.house_cartograms import CARTOGRAMS_PATH
from tossup.report.outlines import load_centroids


def main() -> None:
    """Lay out each distinct apportionment, and write `CARTOGRAMS_PATH`."""
    apportionments, entries = [], []
    for year in get_supported_years("house"):
        seat_counts = {code: state.get_house_seat_count(year) for code, state in STATES.items()}
        if seat_counts in apportionments:
            continue
        apportionments.append(seat_counts)
        layout = build_cartogram(seat_counts, load_centroids())
        tiles = {
            state: [layout.tiles[state, index + 1] for index in range(seat_counts[state])]
            for state in layout.labels
        }
        entries.append(
            {
                "tiles": tiles,
                "labels": layout.labels,
                "width": layout.width,
                "height": layout.height,
            }
        )
    CARTOGRAMS_PATH.write_text(json.dumps(entries, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
