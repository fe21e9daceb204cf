"""The look of every figure: one meaning per colour, and one function that assembles a figure."""

import html
import re
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

Spec = dict[str, Any]

INK = "#1f2933"
CAPTION = "#5b6570"
CONTEXT = "#9aa5b1"  # baselines, and columns that do not matter
GRID = "#e9edf1"
PAPER = "#ffffff"
CLEAR = "rgba(255,255,255,0)"
RELEVANCE = "#0f766e"  # relevance, kept columns, and ANI itself
RELEVANCE_LIGHT = "#7cc0b7"  # useful, but covered by another column
HIGHLIGHT = "#e69f00"  # the column that the reader clicked
TEST = "#a23bc4"  # error on test rows
WARNING = "#b42318"
# Okabe and Ito's colours first, then Paul Tol's.
CLASSES = (
    *("#0072b2", "#d55e00", "#cc79a7", "#56b4e9", "#999933"),
    *("#332288", "#882255", "#44aa99", "#8c6d31", "#555555"),
)
RELEVANCE_SCALE: list[list[Any]] = [[0, "#f3f6f7"], [0.5, RELEVANCE_LIGHT], [1, RELEVANCE]]
# A numeric target runs between the colours of the first two classes.
TARGET_SCALE = [[0, CLASSES[0]], [0.5, "#f4f1ee"], [1, CLASSES[1]]]
METHODS = {
    "ani": RELEVANCE,
    "ni": CAPTION,
    "gvs": "#332288",
    "priddy": "#882255",
    "ocd": "#cc5fa8",
    "mifs": "#2f8fc9",
    "ard": "#807f1f",
    "lasso": "#d55e00",
    "forest": "#4a2c12",
    "permutation": "#7c5cd6",
}
FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, Inter, "Helvetica Neue", Arial, sans-serif'

HEIGHT = 340
# What plotly.js needs beside a figure. Its toolbar would offer to upload the figure.
CONFIG = {"displayModeBar": False, "showSendToCloud": False, "showTips": False}


def text(value: object, limit: int | None = None) -> str:
    """A user's name or label, in a form that plotly draws as it was typed.

    plotly reads ``<b>`` as markup, ``$a$`` as mathematics and ``%{x}`` as a template. Past
    ``limit`` characters the middle is left out, since long names tend to differ at their ends.
    """
    plain = _shortened(value, limit)
    return html.escape(plain, quote=False).replace("$", "&#36;").replace("%", "&#37;")


def told_apart(names: Sequence[object], limit: int) -> list[str]:
    """Plain names of about ``limit`` characters at most, no two of which were cut to one text.

    >>> told_apart(["blood pressure, left arm, sitting", "blood pressure, right arm, sitting"], 18)
    ['blo…left arm, sit…', 'blo…right arm, si…']
    """
    whole, short = ([_shortened(name, most) for name in names] for most in (None, limit))
    labels: list[str] = []
    for name, label in zip(whole, short, strict=True):
        alike = [other for other, shortened in zip(whole, short, strict=True) if shortened == label]
        if shared := [_shared_start(name, other) for other in alike if other != name]:
            # From the start of the word in which it parts from its nearest twin.
            word = re.search(r"[^\W_]{0,6}$", name[: max(shared)])
            rest = name[word.start() if word else max(shared) :]
            label = f"{name[:3]}…{rest if len(rest) <= limit - 4 else rest[: limit - 5] + '…'}"
        labels.append(f"{label} ({len(labels) + 1})" if label in labels else label)
    return labels


def _shared_start(first: str, second: str) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((i for i, (a, b) in pairs if a != b), min(len(first), len(second)))


def _shortened(value: object, limit: int | None) -> str:
    # One missing label turns a column of classes into floats.
    plain = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    plain = " ".join(plain.split())
    if limit is None or len(plain) <= limit:
        return plain
    tail = (limit - 1) // 2
    return f"{plain[: limit - 1 - tail]}…{plain[len(plain) - tail :]}"


def tint(colour: str, opacity: float) -> str:
    """A theme colour, made translucent."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:.3g})"


def class_colour(index: int) -> str:
    return CLASSES[index % len(CLASSES)]


def axis(title: str = "", **settings: Any) -> Spec:
    """A quiet axis that cannot be zoomed, so that a swipe scrolls the page."""
    return {
        "title": {"text": title, "font": {"size": 12, "color": CAPTION}, "standoff": 6},
        "tickfont": {"size": 11, "color": CAPTION},
        "gridcolor": GRID,
        "zeroline": False,
        "ticks": "",
        "ticklabelstandoff": 3,
        "fixedrange": True,
        **settings,
    }


def label(words: str, x: float, y: float, colour: str = CAPTION, **settings: Any) -> Spec:
    """An annotation with no arrow. ``words`` must have been through ``text`` if a user's."""
    # The grey of a line is too faint for its name.
    font = {"size": 11, "color": CAPTION if colour == CONTEXT else colour}
    return {"text": words, "x": x, "y": y, "showarrow": False, "font": font, **settings}


def figure(question: str, caption: str, traces: Sequence[Spec], **layout: Any) -> go.Figure:
    """Assemble a figure from plain dicts. ``question`` and ``caption`` are plain text.

    The title makes room for itself, so a page that shows it as a heading only has to remove it.
    """
    margin = layout.pop("margin", {"l": 52, "r": 12, "t": 20, "b": 44})
    title = {
        "text": text(question),
        "font": {"size": 15, "weight": 600},
        "x": 0,
        "y": 1,
        "xref": "container",
        "yref": "container",
        "yanchor": "top",
        # plotly takes the larger of the top margin and the padded title, and not their sum.
        "pad": {"t": 8, "l": 4, "b": max(margin.get("t", 0) - 6, 0)},
        "automargin": True,
    }
    layout = {
        # Without a template of its own a figure carries plotly's, which is 7 kB and slow to copy.
        "template": {"layout": {"colorway": list(CLASSES)}},
        "title": title,
        "meta": {"question": question, "caption": caption},
        "font": {"family": FONT, "size": 12, "color": INK},
        "hoverlabel": {
            "bgcolor": PAPER,
            "bordercolor": CONTEXT,
            "font": {"family": FONT, "size": 12, "color": INK},
        },
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "height": HEIGHT,
        "margin": margin,
        "showlegend": False,
        "hovermode": "closest",
        "dragmode": False,
        **layout,
    }
    # Validation costs more than the slider's whole budget, so the tests do it. It is switched back
    # on for the user's own edits, where it also expands shorthand such as title="...".
    result = go.Figure({"data": list(traces), "layout": layout}, _validate=False)
    for part in (result, result.layout, *result.data):
        part._validate = True
    return result


def key(entries: Sequence[tuple[str, str, str]], **settings: Any) -> Spec:
    """A legend of (symbol, colour, escaped words) above the plot, in lines that fit a phone.

    plotly's own legend changes the margins as it wraps, which would make the plot jump.
    """
    lines, used = [""], 0
    for symbol, colour, words in entries:
        width = len(html.unescape(words)) + 3
        if used and used + width > 46:
            lines, used = [*lines, ""], 0
        lines[-1] += f'<span style="color:{colour}">{symbol}</span> {words}  '
        used += width
    place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    words = "<br>".join(line.rstrip() for line in lines)
    return label(words, 0, 1) | place | {"align": "left", **settings}


def class_key(labels: Any, symbol: str) -> list[tuple[str, str, str]]:
    """Entries for `key`: the classes that have a colour of their own, and a count of the rest."""
    entries = [
        (symbol, colour, text(name, 18)) for colour, name in zip(CLASSES, labels, strict=False)
    ]
    more = len(labels) - len(entries)
    return entries + [("", CAPTION, f"and {more} more")] * (more > 0)


def key_height(legend: Spec) -> int:
    """The top margin that a `key` needs."""
    return 22 + 15 * legend["text"].count("<br>")


def line(x: Any, y: Any, colour: str, width: float = 2, dash: str = "solid", **more: Any) -> Spec:
    """A line that the pointer ignores, unless it is given ``hovertext``."""
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "line": {"color": colour, "width": width, "dash": dash},
        "hoverinfo": "text" if "hovertext" in more else "skip",
        **more,
    }


def dots(x: Any, y: Any, marker: Spec, **more: Any) -> Spec:
    """Markers that the pointer ignores, unless they are given ``hovertext``."""
    hover = "text" if "hovertext" in more else "skip"
    spec = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker}
    return {**spec, "hoverinfo": hover, **more}
