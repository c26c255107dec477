"""The charts of `average` and `pollsters`."""

from collections.abc import Mapping, Sequence

import altair as alt
import polars as pl

from tossup.report.style import CHART_WIDTH, apply_style, build_chart
from tossup.report.theme import DEM_COLOR, FONT, FONT_SIZE, REP_COLOR, TEXT_COLOR, TIE_COLOR

# Okabe and Ito's colour-blind-safe palette without its yellow, and two from Paul Tol's.
_POSITIVE_ANSWERS = ("approve", "yes", "favorable", "favourable", "support")
ANSWER_COLORS = (
    *("#009e73", "#d55e00", "#0072b2", "#cc79a7"),
    *("#e69f00", "#56b4e9", "#332288", "#882255"),
)
_TREND_HEIGHT, _ROW_HEIGHT, _LABEL_WIDTH = 280, 22, 190  # pixels
_MIN_MONTHLY_SPAN_DAYS, _MIN_YEARLY_SPAN_DAYS = 200, 2000  # for ticks without a day, or a month


def choose_answer_colors(answers: Sequence[str], parties: Mapping[str, str]) -> dict[str, str]:
    """Give the only Democrat and the only Republican their parties' colours, and the rest others.

    Args:
        answers: At most as many as `ANSWER_COLORS`.
        parties: The party of those answers that have one.

    Returns:
        The colour of each answer.
    """
    sides = [parties.get(answer) for answer in answers]
    if sides.count("DEM") != 1 or sides.count("REP") != 1:
        # The first colour is green, which readers take for approval.
        ordered = sorted(answers, key=lambda answer: answer.casefold() not in _POSITIVE_ANSWERS)
        colors = dict(zip(ordered, ANSWER_COLORS, strict=False))
        return {answer: colors[answer] for answer in answers}
    party_colors: dict[str | None, str] = {"DEM": DEM_COLOR, "REP": REP_COLOR}
    others = iter(ANSWER_COLORS[:1] + ANSWER_COLORS[3:])  # without the red and the blue
    return {
        answer: party_colors.get(side) or next(others)
        for answer, side in zip(answers, sides, strict=True)
    }


def plot_trend(
    daily: pl.DataFrame, polls: pl.DataFrame, colors: Mapping[str, str], labels: Mapping[str, str]
) -> alt.LayerChart:
    """Plot each answer's average and band over its polls.

    Args:
        daily: With `date`, `answer`, `mean`, `p05` and `p95`.
        polls: With `date`, `answer` and `share`.
        colors: The colour of each answer.
        labels: The legend's distinct text for each answer.

    Returns:
        The chart.
    """
    span_days = daily.select((pl.max("date") - pl.min("date")).dt.total_days()).item()
    date_format = "%b %Y" if span_days >= _MIN_MONTHLY_SPAN_DAYS else "%-d %b"
    date_axis = alt.Axis(
        format="%Y" if span_days >= _MIN_YEARLY_SPAN_DAYS else date_format,
        tickCount=min(5, max(span_days, 1)),
        grid=False,
    )
    x = alt.X("date:T", title=None, scale=alt.Scale(type="utc"), axis=date_axis)
    share_axis = alt.Axis(labelExpr="datum.value + '%'", tickCount=6)
    y = alt.Y("mean:Q", title=None, scale=alt.Scale(zero=False), axis=share_axis)
    color = alt.Color(
        "answer:N",
        scale=alt.Scale(domain=[labels[name] for name in colors], range=list(colors.values())),
        legend=alt.Legend(
            title=None,
            orient="top",
            columns=2,
            labelFont=FONT,
            labelFontSize=FONT_SIZE,
            labelLimit=230,
            symbolOpacity=1,
            symbolType="circle",
        ),
    )
    text_columns = (pl.col("date").cast(pl.String), pl.col("answer").replace_strict(labels))
    lines = build_chart(daily.with_columns(text_columns)).encode(x=x, color=color)
    dots = build_chart(polls.with_columns(text_columns).rename({"share": "mean"}))
    is_dense = polls.height > 500
    layers = [
        dots.mark_circle(size=12 if is_dense else 28, opacity=0.2 if is_dense else 0.45).encode(
            x=x, y=y, color=color
        ),
        lines.mark_area(opacity=0.18).encode(y="p05:Q", y2="p95:Q"),
        lines.mark_line(strokeWidth=2.2, strokeJoin="round").encode(y=y),
    ]
    return apply_style(alt.LayerChart(layer=layers, width=CHART_WIDTH, height=_TREND_HEIGHT))


def plot_intervals(
    rows: pl.DataFrame, axis_title: str, *, colors: tuple[str, str] = (TEXT_COLOR, TEXT_COLOR)
) -> alt.LayerChart:
    """Plot an estimate and its interval in each row.

    Args:
        rows: With distinct `label`, `value`, `p05` and `p95`, from top to bottom.
        axis_title: What the values are.
        colors: Of positive and of negative values. One that rounds to zero is neutral.

    Returns:
        The chart.
    """
    value = pl.col("value").round(1)
    color = pl.when(value > 0).then(pl.lit(colors[0])).when(value < 0).then(pl.lit(colors[1]))
    base = build_chart(rows.with_columns(color=color.otherwise(pl.lit(TIE_COLOR)))).encode(
        y=alt.Y(
            "label:N",
            title=None,
            sort=None,
            axis=alt.Axis(labelLimit=_LABEL_WIDTH, ticks=False, domain=False, labelPadding=6),
        ),
        color=alt.Color("color:N", scale=None),
    )
    axis = alt.Axis(tickCount=5, titleFontWeight="normal")
    layers = [
        build_chart([{"p05": 0}]).mark_rule(color=TIE_COLOR).encode(x="p05:Q"),
        base.mark_rule(strokeWidth=2, opacity=0.5).encode(x="p05:Q", x2="p95:Q"),
        base.mark_circle(size=70, opacity=1).encode(
            x=alt.X("value:Q", title=axis_title, axis=axis)
        ),
    ]
    height = _ROW_HEIGHT * rows.height
    return apply_style(alt.LayerChart(layer=layers, width=CHART_WIDTH - 130, height=height))


def plot_cycle_bias(cycles: pl.DataFrame) -> alt.LayerChart:
    """Plot the polls' mean miss in each cycle.

    Args:
        cycles: With `cycle` and `bias`.

    Returns:
        The chart.
    """
    side_label = "datum.value > 0 ? 'D+' + datum.value : datum.value < 0 ? 'R+' + -datum.value : 0"
    bars = (
        build_chart(cycles)
        .mark_bar()
        .encode(
            x=alt.X(
                "cycle:O",
                title=None,
                axis=alt.Axis(labelAngle=0, labelOverlap=True, labelSeparation=8),
            ),
            y=alt.Y("bias:Q", title=None, axis=alt.Axis(labelExpr=side_label, tickCount=6)),
            color=alt.condition("datum.bias > 0", alt.value(DEM_COLOR), alt.value(REP_COLOR)),
        )
    )
    return apply_style(alt.LayerChart(layer=[bars], width=CHART_WIDTH, height=_TREND_HEIGHT - 80))
