"""The ANI paper's sections II to IV and its appendices, checked by computing them."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from anidash.papers import claims, networks
from anidash.papers.networks import mean_and_spread, select
from anidash.papers.units import Unit, UnitRecord

CORRELATIONS = (0.5, 0.95)
EQUALITIES = {
    "Linear NI is ridge regression": ("ni", "ridge"),
    "Linear ANI is the lasso": ("ani", "lasso"),
    "With two outputs it is the group lasso": ("ani_two", "group_lasso"),
    "NI trained on drawn noise nears ridge": ("ni_trained", "ridge"),
    "ANI trained on drawn noise nears the lasso": ("ani_trained", "lasso"),
}
SMOOTHERS = {"linear": "Linear", "smoother": "Nadaraya–Watson"}


def plan(quick: bool) -> list[Unit]:
    def unit(
        function: Callable[..., UnitRecord], seed: int, seconds: float, **more: object
    ) -> Unit:
        claim = function.__name__
        label = f"Theory: {claim.replace('_', ' ')}, sample {seed + 1}"
        return Unit(label, function, {"claim": claim, "seed": seed, **more}, seconds)

    options = networks.QUICK if quick else {}
    return [
        unit(claims.equivalence, 0, 1),
        unit(claims.laplace_prior, 0, 0.2, rate=1.0, n_draws=200_000),
        *(unit(claims.complexity, seed, 0.05) for seed in networks.seeds(quick)),
        *(
            unit(claims.stability, seed, 0.2, correlation=correlation)
            for correlation in CORRELATIONS
            for seed in range(5 if quick else 100)
        ),
        *(
            unit(claims.hidden_direction, seed, 0.7, model=model, options=options)
            for model in claims.GAIN_MODELS
            for seed in networks.seeds(quick)
        ),
    ]


def stacked(runs: pd.DataFrame, column: str, **wanted: object) -> np.ndarray:
    """One result of the matching runs, as an array whose first axis is the run."""
    return np.array(select(runs, **wanted)[column].tolist())


def summarise(runs: pd.DataFrame) -> networks.Summary:
    tables = {
        "Identities": _identities(runs),
        "Effective parameters": _complexity(runs),
        "Stability on correlated inputs": _stability(runs),
        "Finding a hidden direction": _direction(runs),
    }
    notes = [
        "The paper prints no figures for these claims. The linear problem is ours: "
        f"{claims.N_ROWS} rows, 8 correlated inputs of which 3 matter, and noise of standard "
        f"deviation {claims.NOISE:g}.",
        "Effective parameters are for fixed gains, so ANI's leave out the cost of learning them.",
        f"Stability is over {select(runs, claim='stability')['seed'].nunique()} samples, each "
        "model tuned by cross-validation. Shift is the mean squared change of its predictions when "
        "five rows are left out.",
        "The hidden direction has ten inputs and 200 rows. Gains on single inputs cannot give it "
        "much more than a tenth of their weight.",
    ]
    return {caption: pd.DataFrame(rows) for caption, rows in tables.items()}, notes


def _identities(runs: pd.DataFrame) -> list[UnitRecord]:
    gaps = []
    for claim, pair in EQUALITIES.items():
        ours, theirs = (stacked(runs, name, claim="equivalence") for name in pair)
        gaps.append((claim, "weights, against scikit-learn's", np.abs(ours - theirs).max()))
    prior = select(runs, claim="laplace_prior").iloc[0]
    claim = "The two-level prior is Laplace"
    gaps += [
        (claim, "density, by integration", prior["density_gap"]),
        (claim, f"distribution of {prior['n_draws']:,.0f} draws", prior["distribution_gap"]),
    ]
    return [
        {"Claim": claim, "Compared": what, "Largest gap": f"{gap:.1e}"} for claim, what, gap in gaps
    ]


def _complexity(runs: pd.DataFrame) -> list[UnitRecord]:
    rows = []
    for kind, name in SMOOTHERS.items():
        even, learnt = (stacked(runs, f"{kind}, {m}", claim="complexity") for m in ("NI", "ANI"))
        rows += [
            {
                "Model": name,
                "σ²": f"{claims.NOISE_VARIANCES[index]:g}",
                "NI": mean_and_spread(even[:, index], 1),
                "ANI": mean_and_spread(learnt[:, index], 1),
                "Lower with ANI": f"{np.sum(learnt[:, index] < even[:, index])} of {len(even)}",
            }
            for index in (0, 3, 6)
        ]
    return rows


def _stability(runs: pd.DataFrame) -> list[UnitRecord]:
    rows = []
    for correlation in CORRELATIONS:
        covariance = claims.covariance(correlation)
        for model in claims.LINEAR_MODELS:
            whole, fewer = stacked(runs, model, correlation=correlation).transpose(1, 0, 2)
            gaps = {
                "Variance": whole - whole.mean(axis=0),
                "Shift": whole - fewer,
                "Error above the best possible": whole - claims.TRUE_WEIGHTS,
            }
            rows.append(
                {"Correlation": f"{correlation:g}", "Model": model}
                | {
                    name: f"{np.mean(np.sum(gap @ covariance * gap, axis=1)):.2f}"
                    for name, gap in gaps.items()
                }
                | {"True inputs dropped": f"{np.mean(whole[:, claims.TRUE_WEIGHTS != 0] == 0):.0%}"}
            )
    return rows


def _direction(runs: pd.DataFrame) -> list[UnitRecord]:
    return [
        {
            "Model": model,
            "Test squared error": mean_and_spread(model_runs["error"], 3),
            "Best possible": f"{model_runs['floor'].max():.3f}",
            "Gains' weight on the direction (%)": mean_and_spread(100 * model_runs["share"], 0),
        }
        for model, model_runs in select(runs, claim="hidden_direction").groupby("model", sort=False)
    ]
