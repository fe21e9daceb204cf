"""The robot arm: a drawing of it, and the valley that a noisy copy of an input makes."""

from typing import Any, cast

import numpy as np
import plotly.graph_objects as go

from anidash.data.examples import EXAMPLES, Example, arm_position
from anidash.errors import InputError
from anidash.plots import theme
from anidash.plots.scales import number
from anidash.plots.theme import Spec

MIXES = np.linspace(-0.5, 1.5, 200)
FLOOR = cast(Example, EXAMPLES["arm"]).floor


def arm(first: float = 0.7, second: float = 1.2) -> go.Figure:
    """The two-joint arm at two angles, in radians, over the region that its hand visits."""
    elbow = 2 * np.exp(1j * first)
    hand = complex(*arm_position(np.array(first), np.array(second)))
    joints = np.array([0, elbow, hand])
    guides = np.array([0, 1.5, np.nan, elbow, elbow * 1.55])
    pivots = {"size": 11, "color": theme.PAPER, "line": {"color": theme.INK, "width": 2.5}}
    traces = [
        *(_reach(side) for side in (1, -1)),
        theme.line(guides.real.tolist(), guides.imag.tolist(), theme.CAPTION, 1, "dot"),
        _angle(0, 0, first),
        _angle(elbow, first, first + second),
        theme.line(joints.real.tolist(), joints.imag.tolist(), theme.INK, 6, name="arm"),
        theme.dots(joints.real[:2].tolist(), joints.imag[:2].tolist(), pivots),
        theme.dots([hand.real], [hand.imag], {"size": 13, "color": theme.CLASSES[1]}, name="hand"),
    ]
    names = [
        ("x1", 1.15 * np.exp(0.5j * first), theme.RELEVANCE),
        ("x2", elbow + 1.1 * np.exp(1j * (first + second / 2)), theme.RELEVANCE),
        ("hand", hand + 0.55 * np.exp(1j * (first + second)), theme.CLASSES[1]),
    ]
    hidden: Spec = {"constrain": "domain", "visible": False}
    return theme.figure(
        "Where is the robot's hand?",
        "Angles x1 and x2 place the hand in the grey region. x3 and x4 are noisy copies of them.",
        traces,
        xaxis=theme.axis(range=[-3.4, 4.2], **hidden),
        yaxis=theme.axis(range=[-3.3, 3.9], scaleanchor="x", **hidden),
        margin={"l": 4, "r": 4, "t": 4, "b": 4},
        annotations=[
            theme.label(f"<b>{name}</b>", float(at.real), float(at.imag), colour)
            for name, at, colour in names
        ],
    )


def arm_contour(X: Any, y: Any) -> go.Figure:
    """C(α, β): the true arm's error when its first angle is taken to be α·x1 + β·x3."""
    cost = mixing_cost(X, y)
    row, column = np.unravel_index(cost.argmin(), cost.shape)
    alpha, beta = float(MIXES[column]), float(MIXES[row])
    powers = np.arange(-2, 1)
    grid = {"x0": MIXES[0], "y0": MIXES[0], "dx": MIXES[1] - MIXES[0], "dy": MIXES[1] - MIXES[0]}
    contour = {
        "type": "contour",
        "z": np.log10(np.maximum(cost, 1e-12)).astype(np.float32),
        **grid,
        "contours": {"start": -2.25, "end": 0.75, "size": 0.375},
        "colorscale": [[0, theme.INK], [0.45, theme.CONTEXT], [1, "#fafbfc"]],
        "line": {"width": 0},
        "colorbar": {
            "tickvals": powers.tolist(),
            "ticktext": [number(10.0**power) for power in powers],
            "tickfont": {"size": 11, "color": theme.CAPTION},
            "title": {"text": "error C", "font": {"size": 11, "color": theme.CAPTION}},
            **{"thickness": 8, "len": 0.7, "outlinewidth": 0},
        },
        "hoverinfo": "skip",
    }
    # The contour's own hover would show the logarithm, so a coarser, unseen grid gives C itself.
    readout = {
        "type": "heatmap",
        "z": cost[::4, ::4].astype(np.float32),
        **{name: value * (4 if name[0] == "d" else 1) for name, value in grid.items()},
        "opacity": 0,
        "showscale": False,
        "hovertemplate": "α = %{x:.2f}, β = %{y:.2f}<br>C = <b>%{z:.3~r}</b><extra></extra>",
    }
    star = {"symbol": "star", "size": 16, "color": theme.PAPER}
    star |= {"line": {"color": theme.INK, "width": 1.2}}
    words = f"α = {alpha:.2f}, β = {beta:.2f}<br>C = <b>{number(cost.min())}</b>, the lowest"
    window = {"range": [-0.5, 1.5], "dtick": 0.5, "showgrid": False}
    return theme.figure(
        "Why is a noisy copy hard to drop?",
        "C(α, β) is the true arm's squared error if its first angle is read as α·x1 + β·x3. Look "
        "along the dark valley, α + β = 1: the angle and its copy fit almost equally well. The "
        f"star is the lowest C on these rows, {number(cost.min())}; the best possible, "
        f"{FLOOR:g}, is for new rows.",
        [contour, readout, theme.dots([alpha], [beta], star, name="minimum", hovertext=words)],
        xaxis=theme.axis("α, the weight of the angle x1", **window),
        yaxis=theme.axis("β, the weight of its copy x3", **window),
        margin={"l": 52, "r": 70, "t": 8, "b": 42},
    )


def mixing_cost(X: Any, y: Any) -> np.ndarray:
    """C(α, β) for every pair of `MIXES`, as (β, α)."""
    inputs, targets = np.asarray(X), np.asarray(y)
    if inputs.ndim != 2 or inputs.shape[1] < 3 or targets.shape != (len(inputs), 2):
        raise InputError('This figure needs the X and y of load_example("arm").')
    first, second, copy = inputs[:, :3].astype(float).T
    hand = targets.astype(float) @ [1, 1j]
    # The first angle only turns the arm, so the cross term of the square splits into a factor in
    # α and a factor in β, and the whole grid is one matrix product.
    unturned = arm_position(np.zeros_like(second), second) @ [1, 1j]
    by_alpha = np.exp(1j * np.outer(first, MIXES)) * (unturned * hand.conj())[:, None]
    cross = (np.exp(1j * np.outer(MIXES, copy)) @ by_alpha).real / len(hand)
    return np.mean(np.abs(hand) ** 2 + np.abs(unturned) ** 2) - 2 * cross


def _reach(side: int) -> Spec:
    """The outline of where the hand goes while the first angle has this sign."""
    first, second = side * np.linspace(0.453, 1.932, 24), np.linspace(0.534, 3.142, 24)
    ends = np.ones(24)
    outline = arm_position(
        np.concatenate([first, first[-1] * ends, first[::-1], first[0] * ends]),
        np.concatenate([second[0] * ends, second, second[-1] * ends, second[::-1]]),
    )
    x, y = outline.T.tolist()
    return theme.line(x, y, theme.GRID, 0, fill="toself", fillcolor=theme.GRID)


def _angle(centre: complex, start: float, stop: float) -> Spec:
    wedge = np.array([centre, *(centre + 0.75 * np.exp(1j * np.linspace(start, stop, 24)))])
    fill = {"fill": "toself", "fillcolor": theme.tint(theme.RELEVANCE, 0.35)}
    return theme.line(wedge.real.tolist(), wedge.imag.tolist(), theme.RELEVANCE, 0, **fill)
