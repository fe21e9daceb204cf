"""A picture for each of the ANI paper's theoretical claims."""

import pandas as pd
import plotly.graph_objects as go

from anidash.papers import claims
from anidash.papers.figures.parts import keyed, strips
from anidash.papers.networks import select
from anidash.papers.theory import CORRELATIONS, SMOOTHERS, stacked
from anidash.plots import theme
from anidash.plots.scales import Scale

PATH = claims.NOISE_VARIANCES.tolist()
PATH_AXIS = Scale.logarithmic(PATH).axis("noise variance σ²")
MODEL_COLOURS = {"NI": theme.CAPTION, "ANI": theme.RELEVANCE}


def figures(runs: pd.DataFrame) -> list[go.Figure]:
    return [
        _weights(runs, "NI", "ridge", "Linear NI is ridge regression"),
        _weights(runs, "ANI", "lasso", "Linear ANI is the lasso"),
        *(_complexity(runs, kind) for kind in SMOOTHERS),
        _prior(runs),
        _stability(runs),
        _direction(runs),
    ]


def _weights(runs: pd.DataFrame, model: str, rival: str, title: str) -> go.Figure:
    theirs, exact, trained = (
        stacked(runs, name, claim="equivalence")[0].T.tolist()
        for name in (rival, model.lower(), f"{model.lower()}_trained")
    )
    traces = []
    for j, true_weight in enumerate(claims.TRUE_WEIGHTS):
        colour = theme.RELEVANCE if true_weight else theme.CONTEXT
        traces += [
            theme.line(PATH, theirs[j], colour, 1.5),
            theme.dots(PATH, exact[j], {"size": 4, "color": colour}),
            theme.dots(PATH, trained[j], {"size": 8, "color": colour, "symbol": "circle-open"}),
        ]
    entries = {"━": rival, "•": f"{model}, exact", "○": f"{model}, trained"}
    return keyed(
        title,
        "Each input's weight; the three inputs that matter are green. Lines are scikit-learn's.",
        traces,
        [(symbol, theme.INK, words) for symbol, words in entries.items()],
        PATH_AXIS,
        theme.axis("weight"),
    )


def _complexity(runs: pd.DataFrame, kind: str) -> go.Figure:
    traces = []
    for model, colour in MODEL_COLOURS.items():
        counts = stacked(runs, f"{kind}, {model}", claim="complexity").mean(axis=0).tolist()
        hover = [f"{model}: {count:.1f}" for count in counts]
        traces.append(theme.line(PATH, counts, colour, name=model, hovertext=hover))
    return keyed(
        f"Effective parameters: {SMOOTHERS[kind]}",
        "The trace of the smoothing matrix, with equal gains and with those of linear ANI.",
        traces,
        [("━", colour, model) for model, colour in MODEL_COLOURS.items()],
        PATH_AXIS,
        theme.axis("effective parameters", rangemode="tozero"),
    )


def _prior(runs: pd.DataFrame) -> go.Figure:
    prior = select(runs, claim="laplace_prior").iloc[0]
    x, fill = prior["weights"], theme.tint(theme.CONTEXT, 0.5)
    bars = {"type": "bar", "x": x, "y": prior["drawn"], "marker": {"color": fill}}
    return keyed(
        "ANI's prior on a weight is Laplace",
        "Gaussian weights whose variance is drawn from an exponential. The Gaussian shown has the "
        "same variance.",
        [
            bars | {"hoverinfo": "skip"},
            theme.line(x, prior["gaussian"], theme.INK, 1, "dot"),
            theme.line(x, prior["laplace"], theme.RELEVANCE),
        ],
        [("■", fill, "draws"), ("━", theme.RELEVANCE, "Laplace"), ("┄", theme.INK, "Gaussian")],
        theme.axis("weight"),
        theme.axis("density"),
    )


def _stability(runs: pd.DataFrame) -> go.Figure:
    correlation = max(CORRELATIONS)
    weights = {m: stacked(runs, m, correlation=correlation)[:, 0] for m in claims.LINEAR_MODELS}
    values = {
        f"x{j + 1}, truly {claims.TRUE_WEIGHTS[j]:g}": {
            model: each[:, j].tolist() for model, each in weights.items()
        }
        for j in range(3)
    }
    colours = (theme.CAPTION, theme.RELEVANCE, theme.CLASSES[1])
    return strips(
        "How far do the weights scatter?",
        f"Three inputs, each correlated {correlation:g} with the next. A dot is one sample, and a "
        "bar their mean.",
        values,
        dict(zip(claims.LINEAR_MODELS, colours, strict=True)),
        theme.axis("weight"),
    )


def _direction(runs: pd.DataFrame) -> go.Figure:
    truth, found = (
        stacked(runs, name, model="ANI, full matrix") for name in ("direction", "strongest")
    )
    inputs, fill = list(range(1, truth.shape[1] + 1)), theme.tint(theme.CONTEXT, 0.5)
    bars = {"type": "bar", "x": inputs, "y": truth[0].tolist(), "marker": {"color": fill}}
    marker = {"size": 6, "color": theme.tint(theme.RELEVANCE, 0.6)}
    return keyed(
        "The full matrix finds a hidden direction",
        "The gain matrix's strongest direction, with a dot for each training set. Its mean cosine "
        f"with the true one is {(truth * found).sum(axis=1).mean():.3f}.",
        [
            bars | {"hoverinfo": "skip"},
            theme.dots(inputs * len(found), found.ravel().tolist(), marker),
        ],
        [("■", fill, "true"), ("●", theme.RELEVANCE, "found")],
        theme.axis("input", dtick=1, showgrid=False),
        theme.axis("component"),
    )
