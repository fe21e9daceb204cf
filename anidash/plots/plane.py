"""The rows of a table as points in the plane of two numeric columns, or along one."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from anidash.data import cells
from anidash.data.frames import as_frame
from anidash.data.target import as_target_frame
from anidash.errors import InputError
from anidash.plots import theme
from anidash.plots.theme import Spec
from anidash.targets.tasks import KINDS

MAX_POINTS = 400
SAMPLED_ROWS = 5000
"""Rows that are enough to find a column's range and its middle."""


@dataclass(frozen=True)
class Plane:
    """Sampled rows of X and y, and the window onto the one or two columns at ``positions``.

    ``points`` is (row, axis), ``ranges`` (axis, 2) and ``units`` (axis,): the length, in each
    column's own units, that is drawn equally long on both axes. ``classes`` is None for a numeric
    target, and ``target`` then holds the values of the first one.
    """

    table: pd.DataFrame
    names: list[Hashable]
    positions: list[int]
    points: np.ndarray
    ranges: np.ndarray
    units: np.ndarray
    target: np.ndarray
    target_name: Hashable
    classes: np.ndarray | None

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        names: list[Hashable],
        order: np.ndarray,
        chosen: Sequence[Hashable] | None,
        task: str,
        scales: np.ndarray | None = None,
    ) -> "Plane":
        """The plane of the ``chosen`` columns, or of the first two in ``order`` that suit."""
        table, targets = as_frame(X), as_target_frame(y)
        relabelled = isinstance(X, pd.DataFrame) and list(map(str, table)) != list(map(str, names))
        if table.shape[1] != len(names) or len(table) != len(targets) or relabelled:
            raise InputError(
                "X must have the fitted columns in their order, and y a value per row."
            )
        rows = np.flatnonzero(KINDS[task].has_value(targets))
        if len(rows) > SAMPLED_ROWS:
            rows = np.sort(np.random.default_rng(0).choice(rows, SAMPLED_ROWS, replace=False))
        if len(rows) < len(table):
            table, targets = table.iloc[rows], targets.iloc[rows]

        positions = _choose(table, names, order, chosen)
        points = np.column_stack([_numbers(table, position) for position in positions])
        low, high = np.nanquantile(points, [0.005, 0.995], axis=0)
        flat = low == high
        low[flat], high[flat] = np.nanmin(points, axis=0)[flat], np.nanmax(points, axis=0)[flat]
        units = np.nanstd(np.clip(points, low, high), axis=0)
        if scales is not None:
            units = np.where(np.isfinite(scales[positions]), scales[positions], units)
        # The window is square, and reaches two units from its middle even for a yes-or-no column.
        half = max(0.58 * ((high - low) / units).max(), 2) * units
        ranges = np.column_stack([(low + high) / 2 - half, (low + high) / 2 + half])
        first = targets.iloc[:, 0]
        target = cells.to_numbers(first) if task == "regression" else first.to_numpy()
        classes = None if task == "regression" else pd.factorize(target, sort=True)[1]
        return cls(table, names, positions, points, ranges, units, target, first.name, classes)

    @property
    def colour_range(self) -> tuple[float, float]:
        low, high = np.quantile(self.target, [0.02, 0.98])
        return float(low), float(high if high > low else low + 1)

    def scatter(self) -> list[Spec]:
        """A trace for each class, or one that is coloured by a numeric target."""
        rng = np.random.default_rng(0)
        rows = rng.permutation(len(self.points))[:MAX_POINTS]
        points, target = self.points[rows], self.target[rows]
        for values, (low, high) in zip(points.T, self.ranges, strict=True):
            # Rows of a yes-or-no column would hide one another.
            if len(np.unique(values)) <= 3 < len(values):
                values += rng.uniform(-0.05, 0.05, len(values)) * (high - low)
        marker: Spec = {"size": 6.5, "line": {"color": theme.PAPER, "width": 0.8}}
        if self.classes is None:
            x = points[:, 0].tolist()
            if len(self.positions) == 1:
                return [theme.dots(x, target.tolist(), {**marker, "color": theme.INK}, name="rows")]
            low, high = self.colour_range
            marker |= {"color": target.tolist(), "colorscale": theme.TARGET_SCALE}
            marker |= {"cmin": low, "cmax": high, "line": {"color": theme.CAPTION, "width": 0.5}}
            return [theme.dots(x, points[:, 1].tolist(), marker, name="rows")]
        if len(self.positions) == 1:
            points = np.column_stack([points, rng.uniform(-0.12, -0.03, len(points))])
        return [
            theme.dots(
                points[target == label, 0].tolist(),
                points[target == label, 1].tolist(),
                {**marker, "color": theme.class_colour(index)},
                name=theme.text(label),
            )
            for index, label in enumerate(self.classes)
        ]

    def figure(self, question: str, caption: str, traces: list[Spec]) -> go.Figure:
        axes = [
            theme.axis(theme.text(self.names[position], 36), range=ends, showgrid=False, nticks=6)
            for position, ends in zip(self.positions, self.ranges.tolist(), strict=True)
        ]
        if len(axes) == 2:
            # One standardised unit is equally long both ways, so that equal noise is a circle and
            # a normal looks perpendicular.
            ratio = float(self.units[0] / self.units[1])
            axes[0] |= {"constrain": "domain"}
            axes[1] |= {"constrain": "domain", "scaleanchor": "x", "scaleratio": ratio}
        elif self.classes is None:
            low, high = float(self.target.min()), float(self.target.max())
            ends = [low - 0.25 * (high - low), high + 0.25 * (high - low)]
            axes.append(theme.axis(theme.text(self.target_name, 36), range=ends))
        else:
            axes.append(
                theme.axis("probability", range=[-0.16, 1.04], tickformat=".0%", dtick=0.25)
            )
        key = theme.key(self._legend(), x=0.5, xanchor="center")
        return theme.figure(
            question,
            caption,
            traces,
            xaxis=axes[0],
            yaxis=axes[1],
            height=400,
            margin={"l": 56, "r": 10, "t": theme.key_height(key), "b": 42},
            annotations=[key] if key["text"] else [],
        )

    def _legend(self) -> list[tuple[str, str, str]]:
        name = theme.text(self.target_name, 14)
        if self.classes is not None:
            return [("", theme.CAPTION, f"{name}:"), *theme.class_key(self.classes, "●")]
        if len(self.positions) == 1:
            return []
        return [("●", theme.CLASSES[0], f"low {name}"), ("●", theme.CLASSES[1], f"high {name}")]


def _numbers(table: pd.DataFrame, position: int) -> np.ndarray:
    values = table.iloc[:, position].to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _can_be_drawn(table: pd.DataFrame, position: int) -> bool:
    if not cells.holds_numbers(table.iloc[:, position].dtype):
        return False
    values = _numbers(table, position)
    return len(np.unique(values[~np.isnan(values)])) > 1


def _choose(
    table: pd.DataFrame, names: list[Hashable], order: np.ndarray, chosen: Sequence[Hashable] | None
) -> list[int]:
    if chosen is None:
        usable = (int(position) for position in order if _can_be_drawn(table, position))
        positions = sorted(islice(usable, 2))
        if not positions:
            raise InputError("This figure needs a numeric column that varies, and X has none.")
        return positions
    if isinstance(chosen, str) or len(chosen) not in (1, 2) or len(set(chosen)) < len(chosen):
        raise InputError("columns must list two different column names, or one.")
    for name in chosen:
        if name not in names or not _can_be_drawn(table, names.index(name)):
            raise InputError(f"{name!r} is not a numeric column of X that varies; choose another.")
    return [names.index(name) for name in chosen]
