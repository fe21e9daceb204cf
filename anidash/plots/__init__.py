"""Figures of results. Each function returns a plotly ``Figure``, and none trains anything.

A figure's title is the question that it answers, and ``layout.meta["caption"]`` explains it.
"""

from anidash.plots.checks import check
from anidash.plots.curves import error_curves, noise_path
from anidash.plots.dependence import effects
from anidash.plots.findings import evidence
from anidash.plots.grids import agreement, class_scores, rank_grid
from anidash.plots.importance import fan_out, relevance
from anidash.plots.led import seven_segments
from anidash.plots.robot import arm, arm_contour
from anidash.plots.sizes import selection_curve
from anidash.plots.slices import boundary
from anidash.plots.steps import gains
from anidash.plots.survival import survival_curves

__all__ = [
    "agreement",
    "arm",
    "arm_contour",
    "boundary",
    "check",
    "class_scores",
    "effects",
    "error_curves",
    "evidence",
    "fan_out",
    "gains",
    "noise_path",
    "rank_grid",
    "relevance",
    "selection_curve",
    "seven_segments",
    "survival_curves",
]
