"""Figures: the curves of retrieval systems, and words in two dimensions."""

import io
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError
from corpusmill.evaluation.judged_ranking import RECALL_LEVELS
from corpusmill.io.outputs import writing
from corpusmill.store.records import Json

_TEXT_AS_IT_IS = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}


def plot_format(location: str) -> str:
    extension = os.path.splitext(location)[1][1:].lower()
    if extension not in ("png", "svg", "pdf"):
        raise InputError(f"{location}: the name of a plot must end in .png, .svg or .pdf")
    return extension


@contextmanager
def plain_figure(width: float, height: float, style: Mapping[str, Any]) -> Iterator[Any]:
    """Make a figure in which text stays text. It must be saved within the block."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context({**_TEXT_AS_IT_IS, **style}), warnings.catch_warnings():  # type: ignore
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield Figure(figsize=(width, height), layout="constrained")


@contextmanager
def _figure(location: str, endpoint: str | None, width: float, height: float) -> Iterator[Any]:
    image, format = io.BytesIO(), plot_format(location)
    with plain_figure(width, height, {}) as figure:
        yield figure
        figure.savefig(image, format=format, dpi=150)
    with writing(location, endpoint) as stream:
        stream.write(image.getvalue())


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def write_plot(location: str, systems: Mapping[str, Json], endpoint: str | None) -> None:
    """Plot each system's curves. A ROC panel needs the size of the collection."""
    panels = [
        ("Precision and recall at each rank", "Recall", "Precision"),
        ("11-point interpolated precision", "Recall", "Precision"),
    ]
    if any(curves["false_positive_rate"] is not None for curves in systems.values()):
        panels.append(("ROC", "False positive rate", "Recall"))
    with _figure(location, endpoint, 4.5 * len(panels), 4.8) as figure:
        axes = figure.subplots(1, len(panels))
        for panel, (title, x, y) in zip(axes, panels, strict=True):
            panel.set(title=title, xlabel=x, ylabel=y, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
            panel.grid(alpha=0.3)
        for number, curves in enumerate(systems.values()):
            style = {"color": f"C{number}", "linestyle": ("-", "--", ":")[number % 3]}
            axes[0].plot(curves["recall"], curves["precision"], **style)
            axes[1].plot(RECALL_LEVELS, curves["interpolated_precision"], marker=".", **style)
            if (rate := curves["false_positive_rate"]) is not None:
                axes[2].plot([0, *rate, 1], [0, *curves["recall"], 1], **style)
        # Labels are set afterwards, since a legend may drop one that starts with an underscore.
        blanks = ["-"] * len(systems)
        legend = figure.legend(axes[1].lines, blanks, loc="outside lower center", ncols=4)
        for text, name in zip(legend.get_texts(), systems, strict=True):
            text.set_text(printable(name))


def plot_words(location: str, words: Sequence[str], vectors: Array, endpoint: str | None) -> Array:
    """Plot words on their first two principal components, and return the points."""
    centred = np.pad(vectors - vectors.mean(axis=0), ((0, 0), (0, 1)))
    points = centred @ np.linalg.svd(centred, full_matrices=False).Vh[:2].T
    with _figure(location, endpoint, 7, 6) as figure:
        axes = figure.subplots()
        axes.set(xlabel="First principal component", ylabel="Second")
        axes.set_aspect("equal", adjustable="datalim")
        axes.margins(0.12)
        axes.scatter(*points.T, s=14)
        for word, point in zip(words, points, strict=True):
            axes.annotate(printable(word), point, (4, 4), textcoords="offset points")
    return points
