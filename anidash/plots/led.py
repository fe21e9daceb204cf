"""A seven-segment display, lit by how much each segment matters."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from anidash.errors import InputError
from anidash.plots import columns, theme

# Segments a to g: the centre of each, and whether it lies flat.
CENTRES = np.array([(0, 2), (1, 1), (1, -1), (0, -2), (-1, -1), (-1, 1), (0, 0)], float)
FLAT = (True, False, False, True, False, False, True)
OUTLINE = np.array(
    [(-0.93, 0), (-0.68, 0.25), (0.68, 0.25), (0.93, 0), (0.68, -0.25), (-0.68, -0.25)]
)
SHADES = sample_colorscale(
    [[at, f"rgb{tuple(bytes.fromhex(colour[1:]))}"] for at, colour in theme.RELEVANCE_SCALE], 33
)
MAX_COINS = 24


def segment_shape(segment: int, x: float = 0, y: float = 0, size: float = 1) -> theme.Spec:
    """The outline of one segment of a display that is centred on (x, y)."""
    corners = ((OUTLINE if FLAT[segment] else OUTLINE[:, ::-1]) + CENTRES[segment]) * size + (x, y)
    path = "M" + "L".join(f"{across:.2f},{up:.2f}" for across, up in corners) + "Z"
    return {"type": "path", "path": path}


def seven_segments(result: Any, highlight: Hashable | None = None) -> go.Figure:
    """The LED problem's inputs: seven segments and then the coins, each shaded by its score."""
    scores = columns.read_scores(result)
    if len(scores.names) < 7:
        raise InputError('This figure needs a result on load_example("led"), with its 7 segments.')
    coins = np.sort(scores.order[scores.order >= 7][:MAX_COINS])
    shown = np.concatenate([np.arange(7), coins])
    names = [scores.names[position] for position in shown]
    light = np.clip(scores.values[shown] / max(scores.typical.max(), 1e-300), 0, 1)

    row, place = np.divmod(np.arange(len(coins)), 4)
    rows = -(-len(coins) // 4)
    grid = np.column_stack([2.3 + 0.78 * place, 0.78 * ((rows - 1) / 2 - row)])
    centres = np.vstack([CENTRES, grid])
    shapes = []
    for slot, (x, y) in enumerate(centres.tolist()):
        if slot < 7:
            shape = segment_shape(slot)
        else:
            shape = {
                "type": "circle",
                "x0": x - 0.33,
                "x1": x + 0.33,
                "y0": y - 0.33,
                "y1": y + 0.33,
            }
        marked = names[slot] == highlight
        edge = {"color": theme.HIGHLIGHT if marked else theme.GRID, "width": 4 if marked else 1}
        fill = SHADES[round(light[slot] * (len(SHADES) - 1))]
        shapes.append({**shape, "fillcolor": fill, "line": edge, "layer": "below"})

    labels = theme.dots(
        centres[:, 0].tolist(),
        centres[:, 1].tolist(),
        {"size": 26, "color": theme.CLEAR},
        mode="markers+text",
        name="relevance",
        text=[theme.text(name, 4) for name in names],
        textfont={"size": 11, "color": [theme.PAPER if lit > 0.72 else theme.INK for lit in light]},
        customdata=shown.tolist(),
        hovertext=[
            f"<b>{theme.text(name, 60)}</b><br>{value:.3g}"
            for name, value in zip(names, scores.values[shown], strict=True)
        ],
    )
    total = len(scores.names) - 7
    headings = [theme.label("7 segments", 0, 2.65)]
    if total:
        count = f"{total:,}" if total == len(coins) else f"top {len(coins)} of {total:,}"
        headings.append(theme.label(f"{count} coin toss{'es' * (total > 1)}", 3.47, 2.65))
    hidden: theme.Spec = {"visible": False, "constrain": "domain"}
    return theme.figure(
        "Which segments light up?",
        "Darker means more relevant. The segments carry the digit; the coins carry nothing.",
        [labels],
        xaxis=theme.axis(range=[-1.45, 5.1 if total else 1.45], **hidden),
        yaxis=theme.axis(range=[-2.45, 2.9], scaleanchor="x", **hidden),
        margin={"l": 6, "r": 6, "t": 6, "b": 6},
        shapes=shapes,
        annotations=headings,
    )
