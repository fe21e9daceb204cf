"""The mechanism: a model's decision surface on two columns, its noise, and its normals."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from anidash.data.frames import as_frame
from anidash.errors import InputError
from anidash.io.words import holds_numbers
from anidash.parallel.progress import Progress
from anidash.plots import theme
from anidash.plots.columns import read_scores
from anidash.plots.plane import Plane
from anidash.plots.theme import Spec
from anidash.targets.tasks import infer_task

GRID = 36
MAX_NORMALS = 45
CIRCLE = np.array([f(np.linspace(0, 2 * np.pi, 49)) for f in (np.cos, np.sin)])
# Where the ellipses go, as quantiles of the two columns. No two share a row or a column, so they
# stay apart however far they stretch.
ANCHORS = np.array([(0.06, 0.5), (0.25, 0.94), (0.5, 0.25), (0.75, 0.75), (0.94, 0.06)])
SMALLEST_RING, LARGEST_RING = 0.028, 0.1
"""Radii, as shares of the window. A smaller ring hides among the dots, and a larger hides them."""


def boundary(result: Any, X: Any, y: Any, columns: Sequence[Hashable] | None = None) -> go.Figure:
    """The rows and the model's prediction over two numeric columns, by default the top two.

    The other columns are held at typical values. ANI and NI add their noise as ellipses, and a
    GVS ranking adds its boundary points with their normals. One column gives a curve.
    """
    scores = read_scores(result)
    model = getattr(result, "model", result)
    found = getattr(result, "boundary", None)
    noisy = hasattr(model, "path_")
    scales = None
    if noisy:
        scales = np.asarray(model.encoder_.scale, float)
    elif found is not None:
        scales = found.scale.reindex(scores.names).to_numpy(float)
    task = getattr(result, "task_", None) or getattr(result, "task", None) or model.target_.task
    plane = Plane.of(X, y, scores.names, scores.order, columns, task, scales)

    traces = [] if model is None else _surface(plane, model, isinstance(X, pd.DataFrame))
    pinned = found is not None and len(plane.positions) == 2
    traces += [rows | {"opacity": 0.5 if pinned else 1} for rows in plane.scatter()]
    caption = "This method has no model, so only the rows are drawn."
    if model is not None:
        caption = f"{'Shading' if len(plane.positions) == 2 else 'The line'} is the prediction"
        caption += " with the other columns held still." if len(scores.names) > 2 else "."
    if noisy:
        # The path's middle sets the factor, so that the rings grow with σ² while they have room.
        variances = float(np.median(model.path_.noise_variances)), model.noise_variance_
        factor, words = _magnification(plane, *variances, bool(model.anisotropic))
        traces.append(_noise(plane, factor * _noise_axes(model, plane.positions)))
        caption += f" {words}"
    if pinned:
        traces += _normals(plane, found)
        caption += " Pins are the boundary's normals: they point along the inputs that matter."
    question = "What does the model predict?" if plane.classes is None else "Where is the boundary?"
    return plane.figure(question, caption, traces)


def noise_in_training(
    update: Progress, X: Any, y: Any, columns: Sequence[Hashable] | None = None, task: str = "auto"
) -> go.Figure:
    """The rows and the noise ellipses of a fit that is still running, laid out as `boundary` is."""
    if update.relevance is None or update.noise_variance is None:
        raise InputError("This update holds no relevance yet; wait for one that does.")
    relevance = np.asarray(update.relevance, float)
    names = list(as_frame(X).columns)
    task = infer_task(y) if task == "auto" else task
    plane = Plane.of(X, y, names, np.argsort(-relevance, kind="stable"), columns, task)
    lengths = np.sqrt(update.noise_variance) / np.maximum(relevance[plane.positions], 1e-9)
    variance = update.noise_variance
    factor, words = _magnification(plane, variance, variance, np.ptp(relevance) > 1e-6)
    traces = [*plane.scatter(), _noise(plane, factor * np.diag(lengths))]
    return plane.figure("Where is the noise going?", words, traces)


def _magnification(plane: Plane, usual: float, drawn: float, learnt: bool) -> tuple[int, str]:
    """A round factor, and the caption. It makes noise of the ``usual`` variance large enough to
    see, unless that of the ``drawn`` variance would then cover the plot."""
    window = np.ptp(plane.ranges[0]) / plane.units[0]
    factors = [step * 10**power for power in range(6) for step in (1, 2, 5)]
    wanted = next((each for each in factors if each * np.sqrt(usual) >= SMALLEST_RING * window), 1)
    fitting = [each for each in factors if each * np.sqrt(drawn) <= LARGEST_RING * window]
    factor = min(wanted, max(fitting, default=1))
    size = "one standard deviation" + (f", drawn ×{factor:,}" if factor > 1 else "")
    if len(plane.positions) == 1:
        return factor, f"The bar is the noise ({size}) each way."
    shape = "longer along an input that matters less" if learnt else "the same along every input"
    return factor, f"Rings are the noise ({size}), which is {shape}."


def _noise_axes(model: Any, positions: list[int]) -> np.ndarray:
    """The semi-axes of one standard deviation of the noise, as columns, in standardised units."""
    spread = np.sqrt(model.noise_variance_)
    if model.anisotropic != "full":
        return np.diag(spread / np.maximum(model.relevance_[positions], 1e-9))
    # The ring holds the steps in the plane that the gain matrix maps to a length of σ.
    inputs = np.searchsorted(model.encoder_.source, positions)
    _, gains, directions = np.linalg.svd(model.gain_matrix_[:, inputs], full_matrices=False)
    return directions.T * spread / np.maximum(gains, 1e-9)


def _noise(plane: Plane, axes: np.ndarray) -> Spec:
    # Beyond a few windows an ellipse is two straight lines, and huge coordinates draw badly.
    longest = 3 * (np.ptp(plane.ranges, axis=1) / plane.units).max()
    lengths = np.linalg.norm(axes, axis=0)
    axes = axes * np.minimum(1, longest / np.maximum(lengths, 1e-300)) * plane.units[:, None]
    if len(plane.positions) == 1:
        height = 0.5 if plane.classes is not None else float(plane.target.mean())
        x = (np.nanmedian(plane.points) + axes[0, 0] * np.array([-1, 1])).tolist()
        marker = {"symbol": "line-ns", "size": 10, "line": {"color": theme.RELEVANCE, "width": 2}}
        ends: Spec = {"mode": "lines+markers", "marker": marker}
        return theme.line(x, [height] * 2, theme.RELEVANCE, name="noise", **ends)
    points = plane.points[~np.isnan(plane.points).any(axis=1)]
    if not len(points):
        points = plane.ranges.mean(axis=1)[None]
    wanted = np.column_stack([np.quantile(points[:, j], ANCHORS[:, j]) for j in range(2)])
    nearest = np.square((points[:, None] - wanted) / plane.units).sum(axis=2).argmin(axis=0)
    ring = np.column_stack([axes @ CIRCLE, [np.nan, np.nan]])
    x, y = np.hstack([centre[:, None] + ring for centre in points[np.unique(nearest)]]).tolist()
    fill = {"fill": "toself", "fillcolor": theme.tint(theme.RELEVANCE, 0.1)}
    return theme.line(x, y, theme.RELEVANCE, 1.8, name="noise", **fill)


def _normals(plane: Plane, found: Any) -> list[Spec]:
    names = [plane.names[position] for position in plane.positions]
    if any(name not in found.points for name in names):
        return []
    rows = np.random.default_rng(0).permutation(len(found.points))[:MAX_NORMALS]
    feet = found.points[names].to_numpy(float)[rows]
    length = 0.09 * np.ptp(plane.ranges, axis=1)
    tips = feet + found.normals[names].to_numpy(float)[rows] * length
    pins = np.stack([feet, tips, np.full_like(feet, np.nan)], axis=1).reshape(-1, 2)
    return [
        theme.line(pins[:, 0].tolist(), pins[:, 1].tolist(), theme.INK, 1.3, name="normals"),
        theme.dots(
            feet[:, 0].tolist(),
            feet[:, 1].tolist(),
            {"size": 4.5, "color": theme.INK},
            name="boundary points",
        ),
    ]


def _grid_rows(plane: Plane, lines: list[np.ndarray]) -> pd.DataFrame:
    """A row for each grid point, in which every other column has its median or commonest value."""
    table = plane.table
    numeric = np.array([holds_numbers(dtype) for dtype in table.dtypes])
    values = (table if numeric.all() else table.iloc[:, numeric]).to_numpy(float, na_value=np.nan)
    # Missing values sort last, so this is the lower median of the rest, and a value that occurs.
    middle = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0) // 2
    typical = np.zeros(table.shape[1])
    typical[numeric] = np.sort(values, axis=0)[middle, np.arange(values.shape[1])]
    grid = np.meshgrid(*lines)
    cells = np.tile(typical, (grid[0].size, 1))
    cells[:, plane.positions] = np.column_stack([axis.ravel() for axis in grid])
    rows = pd.DataFrame(cells, columns=table.columns, copy=False)
    for position in np.flatnonzero(~numeric):
        column = table.iloc[:, position]
        codes = pd.factorize(column)[0]
        commonest = np.argmax(codes == np.bincount(codes[codes >= 0], minlength=1).argmax())
        rows.isetitem(position, column.iloc[np.full(len(rows), commonest)].array)
    return rows


def _surface(plane: Plane, model: Any, named: bool) -> list[Spec]:
    count = GRID if len(plane.positions) == 2 else 120
    lines = [np.linspace(low, high, count) for low, high in plane.ranges]
    rows = _grid_rows(plane, lines)
    predict = model.predict if plane.classes is None else model.predict_proba
    values = np.asarray(predict(rows if named else rows.to_numpy()), float).reshape(len(rows), -1)
    x = lines[0].tolist()
    if plane.classes is None:
        values, colours = values[:, :1], [theme.INK]
    else:
        known = list(plane.classes)
        colours = [
            theme.class_colour(known.index(label)) if label in known else theme.CONTEXT
            for label in model.classes_
        ]
    if len(lines) == 1:
        return [
            theme.line(x, curve.tolist(), colour, name="prediction")
            for curve, colour in zip(values.T, colours, strict=True)
        ]

    def contour(z: np.ndarray, start: float, end: float, size: float, **more: Any) -> Spec:
        levels = {
            "start": start,
            "end": end,
            "size": size,
            "coloring": more.pop("coloring", "fill"),
        }
        grid = {"x": x, "y": lines[1].tolist(), "z": z.reshape(count, count).astype(np.float32)}
        quiet = {"showscale": False, "hoverinfo": "skip", "line": {"width": 0}}
        return {
            "type": "contour",
            **grid,
            "contours": levels,
            "name": "prediction",
            **quiet,
            **more,
        }

    if plane.classes is None:
        low, high = plane.colour_range
        step = (high - low) / 12
        fill = {"colorscale": theme.TARGET_SCALE, "opacity": 0.5}
        return [contour(values, low + step, high - step / 2, step, **fill)]
    if len(colours) == 2:
        fill = {
            "colorscale": [[0, colours[0]], [0.5, theme.PAPER], [1, colours[1]]],
            "opacity": 0.26,
        }
        edge = {"coloring": "none", "line": {"color": theme.INK, "width": 1}, "name": "boundary"}
        return [
            contour(values[:, 1], 0.1, 0.91, 0.1, **fill),
            contour(values[:, 1], 0.5, 0.5, 1, **edge),
        ]
    # Each class fills the region where it leads, which gives smooth borders on a coarse grid.
    second, first = np.sort(values, axis=1)[:, -2:].T
    return [
        contour(
            values[:, k] - np.where(values[:, k] == first, second, first),
            *(0, 0, 1),
            colorscale=[[0, theme.CLEAR], [1, theme.tint(colours[k], 0.24)]],
        )
        for k in np.unique(values.argmax(axis=1))
    ]
