"""Write the report's state outlines from us-atlas, adding postal codes and label positions.

npm pack us-atlas@3.0.1 && tar xzf us-atlas-3.0.1.tgz
python scripts/embed_outlines.py package/states-albers-10m.json
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

from tossup.elections.states import STATES
from tossup.stats.arrays import FloatArray

OUTPUT_PATH = Path(__file__).parents[1] / "src/tossup/report/static/states.json"


def decode_ring(topology: dict[str, Any], arc_indices: list[int]) -> FloatArray:
    """Decode one ring of a TopoJSON polygon.

    Args:
        topology: A quantized topology, whose arcs are delta-encoded.
        arc_indices: The ring's arcs. A negative index ~i means arc i reversed.

    Returns:
        The vertices, shape (n_vertices, 2).
    """
    arcs = []
    for index in arc_indices:
        if index >= 0:
            arcs.append(np.cumsum(topology["arcs"][index], axis=0))
        else:
            arcs.append(np.cumsum(topology["arcs"][~index], axis=0)[::-1])
    transform = topology["transform"]
    return np.concatenate(arcs) * transform["scale"] + transform["translate"]


def compute_area_and_centroid(vertices: FloatArray) -> tuple[float, list[float]]:
    """Compute a polygon's area and centroid by the shoelace formula.

    Args:
        vertices: Its vertices, shape (n_vertices, 2).

    Returns:
        The area, and the rounded centroid as [x, y]. The centroid is empty if the area is zero.
    """
    next_vertices = np.roll(vertices, -1, axis=0)
    cross_products = vertices[:, 0] * next_vertices[:, 1] - next_vertices[:, 0] * vertices[:, 1]
    signed_area = cross_products.sum() / 2
    if signed_area == 0:
        return 0.0, []
    centroid = cross_products @ (vertices + next_vertices) / (6 * signed_area)
    return abs(signed_area), centroid.round().tolist()


def main() -> None:
    """Convert the file in `sys.argv`, labelling each state at its largest polygon's centroid."""
    topology = json.loads(Path(sys.argv[1]).read_text())
    postal_codes = {state.name: code for code, state in STATES.items()}
    for geometry in topology["objects"]["states"]["geometries"]:
        polygons = geometry["arcs"] if geometry["type"] == "MultiPolygon" else [geometry["arcs"]]
        exterior_rings = (decode_ring(topology, polygon[0]) for polygon in polygons)
        _, (x, y) = max(map(compute_area_and_centroid, exterior_rings))
        geometry["id"] = postal_codes[geometry["properties"]["name"]]
        geometry["properties"] = {"x": x, "y": y}
    del topology["objects"]["nation"]
    OUTPUT_PATH.write_text(json.dumps(topology, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
