"""The papers' figures, drawn from the outcome of an experiment."""

import plotly.graph_objects as go

from anidash.papers.figures import networks, radar, step, theory
from anidash.papers.running import Outcome

DRAWERS = {
    "arm": networks.arm,
    "led": networks.led,
    "examples": networks.examples,
    "step": step.figures,
    "theory": theory.figures,
    "radar": radar.figures,
}


def figures(outcome: Outcome) -> dict[str, go.Figure]:
    """Every figure of an experiment, by its title."""
    drawn = DRAWERS[outcome.name](outcome.runs)
    return {figure.layout.meta["question"]: figure for figure in drawn}
