"""What the arm, the LED display and the six examples share: fitting a network, and its tables."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from anidash.data.examples import EXAMPLES, ExampleData, load_example
from anidash.estimators import ANIClassifier, ANIRegressor
from anidash.methods.table import rank
from anidash.papers import published
from anidash.papers.published import Printed
from anidash.papers.units import Unit, UnitRecord
from anidash.parallel.progress import SILENT, Reporter

Summary = tuple[dict[str, pd.DataFrame], list[str]]
"""Tables by caption, and notes."""

PUBLISHED, PAPER, DEFAULT = "Published", "Paper's protocol", "Our default"
HEADINGS = {PAPER: "Ours, paper's settings", DEFAULT: "Ours, own settings"}
"""What a reader sees. The keys name saved fits, and so stay as they are."""
BAYES_LEVELS = {
    "Bayes, no ARD": 0,
    "Bayes, 1-level ARD": 1,
    "Bayes, 2-level ARD": 2,
    "Bayes, ARD": 2,
}
# One network predicts here, so no average over replicates smooths the jitter of large steps.
PROTOCOL = {"protocol": "paper", "learning_rate": 0.01}
QUICK = {"n_bootstrap": 6, "max_steps": 450}


def seeds(quick: bool) -> range:
    """One for each training set. Nothing was tuned on these."""
    return range(2 if quick else 10)


def noise_units(problem: str, model: str, as_published: UnitRecord, quick: bool) -> list[Unit]:
    """NI or ANI on each training set: with the paper's settings, and with the estimator's own."""
    shared: UnitRecord = {"anisotropic": model == "ANI", **(QUICK if quick else {})}
    setups: dict[str, UnitRecord] = {
        PAPER: shared | as_published | PROTOCOL,
        DEFAULT: shared,
    }
    return [
        _unit(fit_noisy, problem, model, setup, seed, options, 0.3 if quick else 1)
        for setup, options in setups.items()
        for seed in seeds(quick)
    ]


def bayes_units(problem: str, model: str, architecture: UnitRecord, quick: bool) -> list[Unit]:
    chains = {"n_chains": 2, "n_updates": 80 if quick else 1000, "n_folds": 0}
    options = architecture | chains | {"levels": BAYES_LEVELS[model]}
    return [
        _unit(fit_bayesian, problem, model, PAPER, seed, options, 0.5 if quick else 5)
        for seed in seeds(quick)[: 1 if quick else None]
    ]


def _unit(
    function: Any,
    problem: str,
    model: str,
    setup: str,
    seed: int,
    options: UnitRecord,
    seconds: float,
) -> Unit:
    settings = {"problem": problem, "model": model, "setup": setup, "seed": seed}
    label = f"{EXAMPLES[problem].title}: {model}, training set {seed + 1}"
    return Unit(label, function, settings | {"options": options}, seconds)


def fit_noisy(
    report: Reporter, *, problem: str, seed: int, options: UnitRecord, **_: str
) -> UnitRecord:
    data = load_example(problem, random_state=seed)
    kind = ANIRegressor if data.task == "regression" else ANIClassifier
    model = kind(**options, n_jobs=1, random_state=seed).fit(data.X, data.y, progress=report.relay)
    errors = [error_on_test(model.at(value), data, report) for value in model.path_.noise_variances]
    return {
        "error": errors[model.path_.best],
        # Only to say what the choice of σ² cost; the test rows choose nothing.
        "best_error": min(errors),
        "noise_variance": model.noise_variance_,
        "floor": data.floor,
        "relevance": model.relevance_,
        "fan_out": model.fan_out_,
    }


def fit_bayesian(
    report: Reporter, *, problem: str, seed: int, options: UnitRecord, **_: str
) -> UnitRecord:
    data = load_example(problem, random_state=seed)
    ranking = rank(
        data.X, data.y, "ard", task=data.task, random_state=seed, progress=report.relay, **options
    )
    error = error_on_test(ranking.model, data, report)
    return {"error": error, "floor": data.floor, **ranking.details}


def error_on_test(
    model: Any, data: ExampleData, report: Reporter = SILENT, rows_at_once: int = 2500
) -> float:
    """The share of wrong classes, or the squared error summed over targets."""
    predictions = []
    for start in range(0, len(data.X_test), rows_at_once):
        report(1, "Testing")
        predictions.append(model.predict(data.X_test.iloc[start : start + rows_at_once]))
    predicted, truth = np.concatenate(predictions), data.y_test.to_numpy()
    if data.task == "classification":
        return float(np.mean(predicted != truth))
    return float(np.square(predicted - truth).sum() / len(truth))


def select(runs: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The runs whose settings have these values."""
    return runs[(runs[list(wanted)] == pd.Series(wanted)).all(axis=1)]


def mean_and_spread(values: Iterable[float], digits: int) -> str:
    """The mean ± the standard deviation, as far as there are values to give them."""
    numbers = np.fromiter(values, float)
    if len(numbers) < 2:
        return "".join(f"{value:.{digits}f}" for value in numbers)
    return f"{numbers.mean():.{digits}f} ± {numbers.std(ddof=1):.{digits}f}"


def side_by_side(runs: pd.DataFrame, printed: Printed, scale: float, digits: int) -> UnitRecord:
    """One model's row: published, the paper's protocol, our default, the floor and the verdict."""
    ours = {setup: scale * select(runs, setup=setup)["error"] for setup in (PAPER, DEFAULT)}
    spread = "" if printed.spread is None else f" ± {printed.spread:.{digits}f}"
    row = {
        PUBLISHED: f"{printed.mean:.{digits}f}{spread}",
        **{HEADINGS[setup]: mean_and_spread(errors, digits) for setup, errors in ours.items()},
        "Best possible": f"{scale * runs['floor'].max():.{digits}f}",
    }
    # A quick run is too rough for a verdict.
    complete = len(ours[PAPER]) == len(seeds(quick=False))
    return row | {"Reproduced": verdict(ours[PAPER].mean(), printed)} if complete else row


def verdict(mean: float, printed: Printed) -> str:
    """Whether a mean is within two published standard deviations of the published one."""
    if printed.spread is None:
        return ""
    distance = (mean - printed.mean) / printed.spread
    word = "no" if distance > 2 else "better" if distance < -2 else "yes"
    return f"{word} ({distance:+.1f} SD)".replace("-", "−")


def model_table(
    runs: pd.DataFrame, printed: Mapping[str, Printed], scale: float, digits: int
) -> pd.DataFrame:
    return pd.DataFrame(
        {"Model": model, **side_by_side(select(runs, model=model), figures, scale, digits)}
        for model, figures in printed.items()
    )


def each_set_table(
    runs: pd.DataFrame, printed: Mapping[str, Printed], scale: float, digits: int
) -> pd.DataFrame:
    """Each training set's error. The paper's sets are not ours, so both lists are sorted."""

    def listed(values: Iterable[float]) -> str:
        return " ".join(f"{value:.{digits}f}" for value in sorted(values))

    return pd.DataFrame(
        {
            "Model": model,
            PUBLISHED: listed(figures.each),
            HEADINGS[PAPER]: listed(scale * select(runs, model=model, setup=PAPER)["error"]),
        }
        for model, figures in printed.items()
    )


def choice_row(
    runs: pd.DataFrame, problem: str, model: str, scale: float, digits: int
) -> UnitRecord:
    """How much of the error under the paper's protocol is due to its choice of σ²."""
    selected = select(runs, problem=problem, model=model, setup=PAPER)
    return {
        "Median σ² chosen": f"{selected['noise_variance'].median():.2g}",
        "Error at the best σ²": mean_and_spread(scale * selected["best_error"], digits),
        "Cost of the choice": (
            f"{scale * (selected['error'] - selected['best_error']).mean():.{digits}f}"
        ),
        "Published cost": published.CHOICE_COSTS[problem, model],
    }


def choice_table(runs: pd.DataFrame, problem: str, scale: float, digits: int) -> pd.DataFrame:
    return pd.DataFrame(
        {"Model": model, **choice_row(runs, problem, model, scale, digits)}
        for model in ("NI", "ANI")
    )


def reading_note(runs: pd.DataFrame) -> str:
    count = runs["seed"].nunique()
    rule = (
        " A result is reproduced if ours with the paper's settings is within two published "
        "standard deviations (SD) of the published mean."
    )
    return (
        f"Our figures are the mean ± standard deviation over {count} training sets, with seeds 0 "
        f"to {count - 1}.{rule if count == len(seeds(quick=False)) else ''}"
    )


def sampler_note(runs: pd.DataFrame) -> str:
    return (
        "The published Bayesian figures are Neal's (1996). Ours use his architecture and priors of "
        f"our own. The sampler accepted {runs['acceptance_rate'].mean():.0%} of its moves. R-hat, "
        "which is 1 when its two chains agree and higher when they do not, was "
        f"{runs['r_hat'].median():.2f} for the worst input in the median run."
    )
