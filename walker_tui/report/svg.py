"""Draws a chart as SVG, in the colour of the text around it."""

from html import escape

from walker_tui.arrays import Array
from walker_tui.report.charts import Plot

WIDTH, HEIGHT = 480, 240
LEFT, TOP, RIGHT, BOTTOM = 56, 28, 464, 216
COLOURS = {"curve": "#2a7fd4", "goal": "#2e9e5b", "score": "#e08a00"}
TICKS = 5


def _x(share: float) -> str:
    return f"{LEFT + share * (RIGHT - LEFT):.1f}"


def _y(share: float) -> str:
    return f"{BOTTOM - share * (BOTTOM - TOP):.1f}"


def _text(x: object, y: object, anchor: str, content: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{content}</text>'


def plot_as_svg(plot: Plot, title: str) -> str:
    def joined(points: Array) -> str:
        return " ".join(f"{_x(x)},{_y(y)}" for x, y in plot.place(points))

    def across(share: float, style: str) -> str:
        return f'<path d="M{LEFT} {_y(share)}H{RIGHT}" {style}/>'

    legend = (
        f'<tspan dx="8" fill="{COLOURS[ink]}">{escape(text)}</tspan>' for text, ink in plot.legend
    )
    shapes = [
        _text(4, 14, "start", f"<tspan font-weight='bold'>{escape(title)}</tspan>{''.join(legend)}")
    ]
    for share, label in plot.value_ticks(TICKS):
        shapes.append(across(share, 'stroke="currentColor" opacity="0.15"'))
        shapes.append(_text(LEFT - 6, float(_y(share)) + 4, "end", label))
    shapes += [
        _text(_x(share), BOTTOM + 16, "middle", label) for share, label in plot.step_ticks(TICKS)
    ]
    shapes.append(_text(LEFT - 6, BOTTOM + 16, "end", "steps"))
    shapes.append(
        f'<polygon points="{joined(plot.band)}" fill="{COLOURS["curve"]}" opacity="0.15"/>'
    )
    low, high = plot.value_range
    for goal in plot.near_goals:
        shapes.append(
            across((goal - low) / (high - low), f'stroke="{COLOURS["goal"]}" stroke-dasharray="4"')
        )
    for line in plot.lines:
        style = f'fill="none" stroke="{COLOURS[line.ink]}" stroke-width="2"'
        shapes.append(f'<polyline points="{joined(line.points)}" {style}/>')
    for x, y in plot.place(plot.marks):
        shapes.append(f'<circle cx="{_x(x)}" cy="{_y(y)}" r="4" fill="{COLOURS["score"]}"/>')
    style = 'font-family="sans-serif" font-size="12" fill="currentColor"'
    size = f'width="{WIDTH}" height="{HEIGHT}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>{"".join(shapes)}</svg>'
