"""The rendering of charts as SVG and PNG.

It needs vl-convert, which has no wheel for some platforms. So that package is imported only here,
and only on first use. Run as a program, this module renders the specification on standard input.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from tossup.errors import TossupError

if TYPE_CHECKING:
    import altair as alt

RENDERER_REQUIREMENT = "the package vl-convert-python, from the extra tossup[charts]"
PNG_SCALE = 2  # image pixels per chart pixel

_preloaded_renderer: ContextVar["subprocess.Popen[bytes] | None"] = ContextVar(
    "preloaded_renderer", default=None
)


@contextmanager
def preload_renderer() -> Iterator[None]:
    """Start the renderer of the next chart in another process, while the caller builds the chart.

    vl-convert takes over half a second to start its JavaScript engine, and holds the GIL meanwhile.
    """
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment
    ) as process:
        token = _preloaded_renderer.set(process)
        try:
            yield
        finally:
            _preloaded_renderer.reset(token)
            process.kill()


def is_renderer_available() -> bool:
    """Return whether vl-convert can be imported, and so whether charts can be rendered."""
    try:
        import vl_convert  # noqa: F401
    except ImportError:
        return False
    return True


def render_svg(chart: "alt.LayerChart") -> str:
    """Render a chart as SVG, without network access.

    Args:
        chart: The chart.

    Returns:
        An `<svg>` element.

    Raises:
        ImportError: If vl-convert is not installed.
        TossupError: If the process of `preload_renderer` fails.
    """
    specification = chart.to_dict(validate=False)
    if (process := _preloaded_renderer.get()) is None:
        return _render_specification(specification)
    _preloaded_renderer.set(None)
    svg, errors = process.communicate(json.dumps(specification).encode())
    if process.returncode:
        last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise TossupError(
            f"The chart renderer exited with status {process.returncode}: {last_line}"
        )
    return svg.decode()


def render_png(chart: "alt.LayerChart") -> bytes:
    """Render a chart as PNG.

    Args:
        chart: The chart.

    Returns:
        The contents of a PNG file.

    Raises:
        ImportError: If vl-convert is not installed.
    """
    import vl_convert

    return vl_convert.svg_to_png(render_svg(chart), scale=PNG_SCALE)


def _render_specification(specification: dict[str, Any]) -> str:
    import vl_convert

    return vl_convert.vegalite_to_svg(specification, allowed_base_urls=[])


if __name__ == "__main__":
    _render_specification({"data": {"values": [{}]}, "mark": {"type": "text", "text": "warm-up"}})
    sys.stdout.buffer.write(_render_specification(json.load(sys.stdin.buffer)).encode())
