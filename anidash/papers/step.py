"""Noise injection against weight decay on a step: figure 7 of the ANI paper.

As in the paper, each method gets the one setting with the least true error over all training sets.
No user could tune like that: it compares the two penalties at their best.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from anidash.core.network import Architecture
from anidash.core.ordinary import Perceptron, Rows, train
from anidash.data.examples import load_example
from anidash.estimators import ANIRegressor
from anidash.papers import networks, published
from anidash.papers.units import Unit, UnitRecord
from anidash.parallel.progress import Reporter

HIDDEN = 10
GRID = np.linspace(-0.99, 0.99, 100)
"""Midpoints, so that a mean over them is an integral over the inputs' distribution."""
STEP = (GRID > 0).astype(float)
NOISE_VARIANCES = np.logspace(-3.5, -0.5, 7).tolist()
DECAYS = list(product((0, 1e-4, 1e-3, 1e-2), (0.03, 0.3, 1, 3)))
"""On the sum of squared errors, for the first layer and the second."""
NI, DECAY = published.STEP
DEFAULT = "NI, our default"


@dataclass(frozen=True)
class Responses:
    """What the networks of one method and setting answer, as (training set, point of `GRID`)."""

    setting: str
    curves: np.ndarray

    @property
    def squared_bias(self) -> float:
        return float(np.mean((self.curves.mean(axis=0) - STEP) ** 2))

    @property
    def variance(self) -> float:
        return float(self.curves.var(axis=0).mean())

    @property
    def excess_errors(self) -> np.ndarray:
        """For each training set. Their mean is the squared bias plus the variance."""
        return np.mean((self.curves - STEP) ** 2, axis=1)


def plan(quick: bool) -> list[Unit]:
    work: list[tuple[str, Callable[..., UnitRecord], UnitRecord]] = [
        (NI, respond_noisy, {"noise_variances": NOISE_VARIANCES}),
        (DEFAULT, respond_default, {}),
        (DECAY, respond_decayed, {"decays": DECAYS[2::4] if quick else DECAYS}),
    ]
    return [
        Unit(
            f"Step function: {model}, training set {seed + 1}",
            function,
            {"model": model, "seed": seed, **settings},
            0.3,
        )
        for model, function, settings in work
        for seed in range(6 if quick else 100)
    ]


def respond_noisy(
    report: Reporter, *, seed: int, noise_variances: list[float], **_: str
) -> UnitRecord:
    data = load_example("step", random_state=seed)
    model = ANIRegressor(
        HIDDEN,
        direct=False,
        noise_variance=noise_variances,
        anisotropic=False,
        protocol="paper",
        scaling=None,
        random_state=seed,
    ).fit(data.X.to_numpy(), data.y, progress=report.relay)
    return {
        "settings": [f"σ² = {value:.2g}" for value in noise_variances],
        "curves": [model.at(value).predict(GRID[:, None]) for value in noise_variances],
    }


def respond_default(report: Reporter, *, seed: int, **_: str) -> UnitRecord:
    data = load_example("step", random_state=seed)
    model = ANIRegressor(random_state=seed).fit(data.X.to_numpy(), data.y, progress=report.relay)
    return {"settings": ["σ² chosen from the rows"], "curves": [model.predict(GRID[:, None])]}


def respond_decayed(
    report: Reporter, *, seed: int, decays: list[list[float]], **_: str
) -> UnitRecord:
    data = load_example("step", random_state=seed)
    rows = Rows.plain(data.X.to_numpy(), data.y.to_numpy()[:, None])
    start = Perceptron.random(Architecture(1, (HIDDEN,), 1), np.random.default_rng(seed), 1.0)
    curves = []
    for index, decay in enumerate(decays):
        part = report.part(index / len(decays), (index + 1) / len(decays))
        network = train(start, rows, iterations=300, weight_decay=decay, report=part).network
        curves.append(network.outputs(GRID[:, None])[:, 0])
    return {
        "settings": [f"decays {first:g}, {second:g}" for first, second in decays],
        "curves": curves,
    }


def all_responses(runs: pd.DataFrame, model: str) -> list[Responses]:
    selected = networks.select(runs, model=model)
    curves = np.array(selected["curves"].tolist()).transpose(1, 0, 2)
    return list(map(Responses, selected["settings"].iloc[0], curves))


def best_responses(runs: pd.DataFrame, model: str) -> Responses:
    """The method at its setting of least true error."""
    return min(all_responses(runs, model), key=lambda responses: responses.excess_errors.mean())


def summarise(runs: pd.DataFrame) -> networks.Summary:
    best = {model: best_responses(runs, model) for model in (NI, DECAY, DEFAULT)}
    floor = 100 * (load_example("step").floor or 0)
    table = pd.DataFrame(
        {
            "Method": model,
            "Setting": found.setting,
            "Bias², published": str(published.STEP.get(model, ("", ""))[0]),
            "Bias²": f"{100 * found.squared_bias:.1f}",
            "Variance, published": str(published.STEP.get(model, ("", ""))[1]),
            "Variance": f"{100 * found.variance:.1f}",
            "Test error": networks.mean_and_spread(100 * found.excess_errors + floor, 1),
        }
        for model, found in best.items()
    )
    gain = 100 * (best[DECAY].excess_errors - best[NI].excess_errors)
    notes = [
        f"Over {len(gain)} training sets of ten points, weight decay's test error minus NI's is "
        f"{gain.mean():+.2f} × 0.01, with a standard error of {stats.sem(gain):.2f}. The best "
        f"possible is {floor:.1f}.",
        "NI and weight decay are tuned on the true error, as in the paper. Our default sees only "
        "its ten points.",
        "Our copy of the paper gives these figures in tenths, which is more than a constant's "
        "error. We read them as hundredths.",
    ]
    decays = networks.select(runs, model=DECAY)["decays"].iloc[0]
    rows: dict[float, UnitRecord] = {}
    for (first, second), found in zip(decays, all_responses(runs, DECAY), strict=True):
        row = rows.setdefault(first, {"Hidden layer's decay": f"{first:g}"})
        row[f"Output layer's decay {second:g}"] = f"{100 * found.excess_errors.mean() + floor:.1f}"
    return {
        "Figure 7 in numbers (× 0.01)": table,
        "Weight decay's test error at each setting (× 0.01)": pd.DataFrame(rows.values()),
    }, notes
