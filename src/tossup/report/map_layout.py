"""The positions of a map's shapes and labels, in pixels, for the page and for Altair."""

from dataclasses import dataclass, replace

import polars as pl

from tossup.report.cartogram import LABEL_WIDTH
from tossup.report.house_cartograms import load_cartogram
from tossup.report.outlines import build_state_paths, load_centroids

SECOND_RACE_MARKER = "\N{DAGGER}"
MAP_WIDTH, MAP_HEIGHT = 980, 610

# States that are too small to label, and electoral districts, get a square beside the map.
_SMALL_STATES = ("NH", "VT", "MA", "RI", "CT", "NJ", "DE", "MD", "DC")
_SQUARE_WIDTH, _SQUARE_HEIGHT, _SQUARE_SPACING = 41, 34, 44
_SQUARE_POSITIONS = {
    **{state: (955, 190 + 38 * index) for index, state in enumerate(_SMALL_STATES)},
    **{f"ME-{index + 1}": (800 + _SQUARE_SPACING * index, 40) for index in range(2)},
    **{f"NE-{index + 1}": (590 + _SQUARE_SPACING * index, 575) for index in range(3)},
}
# For the states whose centroid is on water or on a border.
_LABEL_POSITIONS = {
    "FL": (797, 530),
    "MI": (676, 190),
    "LA": (564, 462),
    "HI": (290, 580),
    "CA": (75, 285),
}
_STATE_FONT_SIZE = 14
_DISTRICT_FONT_SIZE, _BLOCK_FONT_SIZE = 0.6, 0.85  # in tiles


@dataclass(frozen=True)
class StateLabel:
    """The label of one statewide race or electoral district.

    Attributes:
        geography: Its text, such as "PA" or "ME-2".
        race: The race's ID.
        x: The position of its centre.
        y: The same, downwards.
        has_square: Whether it is on a square of its own.
    """

    geography: str
    race: str
    x: float
    y: float
    has_square: bool

    @property
    def is_offshore(self) -> bool:
        """Whether the label is on the page's background, and not on its race's colour."""
        return self.geography == "HI"


@dataclass(frozen=True)
class MapShape:
    """A shape of the page's map.

    Attributes:
        path: Its SVG path data.
        race: Its race's ID, or "" for a state that has none.
        position: The point from which arrow keys move. Only one shape of a race has it.
    """

    path: str
    race: str
    position: tuple[float, float] | None = None


@dataclass(frozen=True)
class MapText:
    """A label of the page's map.

    Attributes:
        text: The text.
        position: Its centre.
        font_size: Its size.
        background_race: The ID of the race on whose colour it lies, or "".
    """

    text: str
    position: tuple[float, float]
    font_size: float
    background_race: str


@dataclass(frozen=True)
class MapLayout:
    """The size of the page's map of one office, and its shapes and labels from back to front."""

    width: float
    height: float
    shapes: list[MapShape]
    texts: list[MapText]


def build_state_labels(races: pl.DataFrame) -> list[StateLabel]:
    """Build one label for each race.

    Args:
        races: The columns `race`, `office`, `state` and `name`, of one office.

    Returns:
        The labels. A state's second race gets a square under the state's label, or beside the
        state's square.
    """
    positions = load_centroids() | _LABEL_POSITIONS | _SQUARE_POSITIONS
    labels: dict[str, StateLabel] = {}
    # Sorted by name, so that "Georgia" comes before "Georgia (special)".
    for race_id, office, state in races.sort("name", "race")["race", "office", "state"].rows():
        geography = race_id.partition("-")[2] if office == "president" else state
        x, y = positions[geography]
        has_square = geography in _SQUARE_POSITIONS
        if first_label := labels.get(geography):
            if has_square:
                x += _SQUARE_SPACING
            else:
                labels[geography] = replace(first_label, y=y - 18)
                y += 10
            geography += SECOND_RACE_MARKER
            has_square = True
        labels[geography] = StateLabel(geography, race_id, x, y, has_square)
    return list(labels.values())


def compute_map_width(labels: list[StateLabel]) -> float:
    """Compute the width that holds the states and the squares of `labels`."""
    return max(MAP_WIDTH, *(label.x + _SQUARE_SPACING / 2 for label in labels))


def build_map_layout(races: pl.DataFrame) -> MapLayout:
    """Lay out the page's map: a cartogram for the House, and the states otherwise.

    Args:
        races: One office's rows of `Forecast.races`.

    Returns:
        The layout.
    """
    if races["office"][0] == "house":
        return _build_tile_layout(races)
    labels = build_state_labels(races)
    labels_by_geography = {label.geography: label for label in labels}
    shapes = []
    for state, path in build_state_paths().items():
        if label := labels_by_geography.get(state):
            position = None if label.has_square else (label.x, label.y)
            shapes.append(MapShape(path, label.race, position))
        else:
            shapes.insert(0, MapShape(path, ""))
    shapes += [
        _build_rectangle(label.race, (label.x, label.y), _SQUARE_WIDTH, _SQUARE_HEIGHT)
        for label in labels
        if label.has_square
    ]
    texts = [
        MapText(
            label.geography,
            (label.x, label.y),
            _STATE_FONT_SIZE,
            "" if label.is_offshore else label.race,
        )
        for label in labels
    ]
    return MapLayout(compute_map_width(labels), MAP_HEIGHT, shapes, texts)


def _build_tile_layout(races: pl.DataFrame) -> MapLayout:
    seat_counts = dict(races["state"].value_counts().iter_rows())
    layout = load_cartogram(seat_counts)
    size = MAP_WIDTH / layout.width

    def convert_to_pixels(x: float, y: float) -> tuple[float, float]:
        return round(x * size, 1), round(y * size, 1)

    shapes, texts = [], []
    for race_id, state, seat in races["race", "state", "seat"].iter_rows():
        x, y = layout.tiles[state, seat]
        center = convert_to_pixels(x + 0.5, y + 0.5)
        shapes.append(_build_rectangle(race_id, center, size, size))
        texts.append(MapText(str(seat), center, round(_DISTRICT_FONT_SIZE * size, 1), race_id))
    for state, (x, y) in layout.labels.items():
        center = convert_to_pixels(x + LABEL_WIDTH / 2, y + 0.5)
        texts.append(MapText(state, center, round(_BLOCK_FONT_SIZE * size, 1), ""))
    return MapLayout(MAP_WIDTH, round(layout.height * size), shapes, texts)


def _build_rectangle(
    race_id: str, center: tuple[float, float], width: float, height: float
) -> MapShape:
    left, top = center[0] - width / 2, center[1] - height / 2
    path = f"M{left:.1f},{top:.1f}h{width:.1f}v{height:.1f}h{-width:.1f}Z"
    return MapShape(path, race_id, center)
