"""Figures 1 to 6 of the ANI paper, and its Tables II to IV as pictures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from anidash import plots
from anidash.data.examples import EXAMPLES, LED_SEGMENTS, load_example
from anidash.papers import published
from anidash.papers.figures.parts import keyed, over_training_sets, retitled, strips
from anidash.papers.networks import DEFAULT, HEADINGS, PAPER, PUBLISHED, select
from anidash.plots import theme
from anidash.plots.led import CENTRES, segment_shape
from anidash.plots.scales import Scale

SOURCES = {
    PUBLISHED: theme.INK,
    HEADINGS[PAPER]: theme.CLASSES[1],
    HEADINGS[DEFAULT]: theme.RELEVANCE,
}
DOTS = "A dot is one training set, and a bar their mean. Lower is better."


def arm(runs: pd.DataFrame) -> list[go.Figure]:
    # The paper draws the contour for its fifth training set.
    data = load_example("arm", random_state=4)
    return [
        _errors("Table II, drawn", runs, published.ARM, 1000, "test squared error (× 0.001)"),
        retitled(plots.arm(), "Figure 1: the robot arm"),
        _relevance("Figure 2: ANI's relevances on the arm", runs, ["x1", "x2"]),
        retitled(plots.arm_contour(data.X, data.y), "Figure 3: why a noisy copy is hard to drop"),
    ]


def led(runs: pd.DataFrame) -> list[go.Figure]:
    return [
        _errors("Table III, drawn", runs, published.LED, 100, "test error rate (%)"),
        _digits(),
        _fan_out(runs, "NI", theme.CAPTION),
        _fan_out(runs, "ANI", theme.RELEVANCE),
    ]


def examples(runs: pd.DataFrame) -> list[go.Figure]:
    return [
        _relevance(
            f"Figure 6, example {number}: {EXAMPLES[problem].title.split(': ')[-1].lower()}",
            select(runs, problem=problem),
        )
        for number, problem in enumerate(published.EXAMPLES, start=1)
    ]


def _errors(
    title: str,
    runs: pd.DataFrame,
    printed: Mapping[str, published.Printed],
    scale: float,
    unit: str,
) -> go.Figure:
    values = {
        model: {
            PUBLISHED: figures.each,
            **{
                heading: (scale * select(runs, model=model, setup=setup)["error"]).tolist()
                for setup, heading in HEADINGS.items()
            },
        }
        for model, figures in printed.items()
    }
    return strips(title, DOTS, values, SOURCES, theme.axis(unit), scale * runs["floor"].max())


def _relevance(title: str, runs: pd.DataFrame, relevant: list[str] | None = None) -> go.Figure:
    selected = select(runs, model="ANI", setup=PAPER)
    caption = (
        "Look for the highest boxes: those inputs bear the least noise. Dots are medians over "
        f"{len(selected)} training sets with the paper's settings, boxes the middle half, "
        "whiskers all."
    )
    return retitled(plots.relevance(over_training_sets(selected), relevant), title, caption)


def _digits() -> go.Figure:
    def segments(lit: np.ndarray, x: float, y: float, size: float) -> list[theme.Spec]:
        return [
            segment_shape(segment, x, y, size)
            | {"fillcolor": theme.RELEVANCE if on else theme.GRID, "line": {"width": 0}}
            for segment, on in enumerate(lit)
        ]

    shapes = segments(np.zeros(7), 19.5, 0, 2.1)
    for digit, lit in enumerate(LED_SEGMENTS):
        shapes += segments(lit, 3.4 * (digit % 5), 2.8 - 5.6 * (digit // 5), 1)
    hidden: theme.Spec = {"visible": False, "constrain": "domain"}
    return theme.figure(
        "Figure 4: the digits and their segments",
        "Each segment is wrong one time in ten. Only the digit 2 leaves segment 3 off.",
        [theme.dots([0], [0], {"color": theme.CLEAR})],
        xaxis=theme.axis(range=[-1.6, 22.6], **hidden),
        yaxis=theme.axis(range=[-5.5, 5.5], scaleanchor="x", **hidden),
        margin={"l": 4, "r": 4, "t": 4, "b": 4},
        shapes=shapes,
        annotations=[
            theme.label(str(number), 19.5 + 2.1 * x, 2.1 * y, theme.INK)
            for number, (x, y) in enumerate(CENTRES.tolist(), start=1)
        ],
    )


def _fan_out(runs: pd.DataFrame, model: str, colour: str) -> go.Figure:
    # Both panels share one axis, so that they can be compared by eye.
    every = np.array(select(runs, setup=PAPER)["fan_out"].dropna().tolist())
    scale = Scale(max(every.min(), every.max() / 1e6), every.max(), log=True)
    weights = np.array(select(runs, model=model, setup=PAPER)["fan_out"].tolist())
    inputs, middle = list(range(1, weights.shape[1] + 1)), np.median(weights, axis=0)
    traces = [
        theme.line(inputs, scale.clip(row).tolist(), theme.tint(colour, 0.3), 1) for row in weights
    ]
    hover = [f"input {j}: {value:.2g}" for j, value in zip(inputs, middle, strict=True)]
    traces.append(theme.line(inputs, scale.clip(middle).tolist(), colour, hovertext=hover))
    ratio = np.median(weights[:, :7]) / np.median(weights[:, 7:])
    lane = {"type": "rect", "x0": 0.5, "x1": 7.5, "yref": "paper", "y0": 0, "y1": 1}
    lane |= {"layer": "below", "fillcolor": theme.tint(theme.CONTEXT, 0.18), "line": {"width": 0}}
    return keyed(
        f"Figure 5: weights leaving each input, {model}",
        f"Look at the step after input 7: a typical segment's weights are "
        f"{float(f'{ratio:.2g}'):,g} times a coin's. Root mean square on a log axis, with a thin "
        "line for each training set.",
        traces,
        [("■", theme.tint(theme.CONTEXT, 0.45), "segments"), ("━", colour, "median")],
        theme.axis("input", range=[0.5, 24.5], tickvals=[1, 3, 5, 7, 10, 15, 20, 24]),
        scale.axis("weight size"),
        shapes=[lane],
    )
