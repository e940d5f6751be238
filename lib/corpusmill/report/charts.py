"""Pictures as inline SVG, in the page's own colours so that they follow dark mode."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator, NullLocator

from corpusmill.arrays import Array
from corpusmill.evaluation.plots import plain_figure
from corpusmill.report.sections import Picture, shortened

_COLOURS = {"#010101": "var(--ink)", "#020202": "var(--first)", "#030303": "var(--second)"}
_COLOURS["#040404"] = "var(--line)"
"""Matplotlib takes no CSS variables, so it draws with these placeholders."""
_INK, _FIRST, _SECOND, _LINE = _COLOURS
_STYLE = dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK)
_STYLE |= {"axes.edgecolor": _LINE, "grid.color": _LINE, "font.size": "9.5", "svg.hashsalt": "0"}
_SHORT = EngFormatter(sep="")

Series = Mapping[str, tuple[Array, Array]]


@contextmanager
def _axes(height: float = 2.9) -> Iterator[Any]:
    with plain_figure(4.2, height, _STYLE) as figure:
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        yield axes


def _picture(axes: Any, alt_text: str) -> Picture:
    """Render the axes, within the block that made them."""
    text = io.StringIO()
    axes.figure.savefig(text, format="svg", transparent=True, metadata={"Date": None})
    # Matplotlib escapes text, so only its own markup can match these.
    svg = re.sub(r'(?s)^.*?<svg[^>]*?( viewBox="[^"]*")[^>]*>', r"<svg\1>", text.getvalue())
    svg = re.sub(r'(?s)<metadata>.*?</metadata>|<style.*?</style>|(?<=<g) id="[^"]*"', "", svg)
    return Picture(re.sub("<[^>]*>", _with_page_colours, svg), alt_text)


def _with_page_colours(tag: re.Match[str]) -> str:
    return re.sub(r"#0\d0\d0\d", lambda colour: _COLOURS.get(colour[0], colour[0]), tag[0])


def _label(axes: Any, x: str, y: str) -> None:
    axes.set(xlabel=x, ylabel=y, axisbelow=True)
    axes.grid(axis="y", linewidth=0.6)
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            axis.set_major_formatter(FuncFormatter(lambda v, _: _SHORT(v) if v >= 1 else f"{v:g}"))
            axis.set_minor_locator(NullLocator())


def histogram(
    edges: Array,
    counts: Array,
    x: str,
    y: str,
    alt_text: str,
    log_x: bool = False,
    line_at: float | None = None,
) -> Picture:
    with _axes() as axes:
        axes.stairs(counts, edges, fill=True, color=_FIRST)
        if line_at is not None:
            axes.axvline(line_at, color=_SECOND, linestyle="--")
        axes.set_xscale("log" if log_x else "linear")
        axes.yaxis.set(major_locator=MaxNLocator(5, integer=True), major_formatter=_SHORT)
        _label(axes, x, y)
        return _picture(axes, alt_text)


def curves(
    series: Series,
    x: str,
    y: str,
    alt_text: str,
    log_x: bool = True,
    labels: Sequence[tuple[str, float, float]] = (),
) -> Picture:
    """Draw one or two curves, on a logarithmic y axis."""
    with _axes() as axes:
        styles = ((_FIRST, "-"), (_SECOND, "--"))
        for (name, points), (colour, dashes) in zip(series.items(), styles, strict=False):
            marker = "o" if len(points[0]) < 12 else ""
            axes.plot(*points, dashes, color=colour, label=name, marker=marker, markersize=3)
        for text, *place in labels:
            axes.annotate(shortened(text[:20]), place, (22, 4), textcoords="offset points")
        axes.set(xscale="log" if log_x else "linear", yscale="log")
        if not log_x:
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        high = axes.get_ylim()[1]
        least = min(points[1].min() for points in series.values())
        axes.set_ylim(10 ** np.floor(np.log10(least)) / 1.5, high * 1.5)
        axes.legend(frameon=False, loc="upper right")
        _label(axes, x, y)
        return _picture(axes, alt_text)


def stage_tree(
    parents: Mapping[str, list[str]], notes: Mapping[str, str], alt_text: str
) -> Picture:
    """Draw each stage on a line of its own, below the last parent that it waits for."""
    depth: dict[str, int] = {}
    for name, own in parents.items():
        depth[name] = max((depth[parent] + 1 for parent in own), default=0)
    nearest = {name: max(own, key=depth.__getitem__, default=None) for name, own in parents.items()}

    def below(parent: str | None) -> Iterator[str]:
        for name in (name for name in parents if nearest[name] == parent):
            yield from (name, *below(name))

    lines = {name: line for line, name in enumerate(below(None))}
    with _axes(0.27 * len(lines) + 0.1) as axes:
        for name, line in lines.items():
            if parent := nearest[name]:
                corner = [depth[parent], depth[parent], depth[name]], [lines[parent], line, line]
                axes.plot(*corner, color=_INK, linewidth=0.7, zorder=1)
            axes.plot(depth[name], line, "o", color=_FIRST)
            axes.text(depth[name] + 0.4, line, name, va="center")
            axes.text(14, line, notes[name], va="center", ha="right")
        axes.set(xlim=(-0.4, 14), ylim=(len(lines) - 0.5, -0.5))
        axes.set_axis_off()
        return _picture(axes, alt_text)
