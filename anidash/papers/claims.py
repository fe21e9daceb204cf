"""One measurement for each theoretical claim of the ANI paper."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy import integrate, stats
from sklearn.linear_model import Lasso, MultiTaskLasso, Ridge

from anidash.core.linear import (
    Design,
    effective_parameters,
    linear_ani,
    ridge,
    smoother_parameters,
)
from anidash.estimators import ANIRegressor
from anidash.papers.units import UnitRecord
from anidash.parallel.progress import Reporter

TRUE_WEIGHTS = np.array([3, 1.5, 0, 0, 2, 0, 0, 0])
N_ROWS, NOISE = 50, 3.0
NOISE_VARIANCES = np.logspace(1, -3, 13)
LINEAR_MODELS = ("NI (ridge)", "ANI (lasso)", "Best subset")
GAIN_MODELS: dict[str, bool | str] = {"NI": False, "ANI": True, "ANI, full matrix": "full"}


def covariance(correlation: float) -> np.ndarray:
    """Of unit inputs whose correlation falls geometrically with their distance."""
    places = np.arange(len(TRUE_WEIGHTS))
    return correlation ** np.abs(places[:, None] - places)


def linear_sample(seed: int, correlation: float = 0.5) -> tuple[np.ndarray, np.ndarray]:
    """Inputs (row, input), and one noisy target (row, 1) that depends on three of them."""
    rng = np.random.default_rng(seed)
    inputs = rng.standard_normal((N_ROWS, len(TRUE_WEIGHTS)))
    inputs = inputs @ np.linalg.cholesky(covariance(correlation)).T
    return inputs, (inputs @ TRUE_WEIGHTS + rng.normal(0, NOISE, N_ROWS))[:, None]


def equivalence(report: Reporter, *, seed: int, **_: str) -> UnitRecord:
    """Weights along the path: by noise injection, exact and trained, and by scikit-learn."""
    inputs, target = linear_sample(seed)
    second = (
        inputs[:, :1] - inputs[:, 2:3] + np.random.default_rng([seed, 1]).normal(size=(N_ROWS, 1))
    )
    both = np.hstack([target, second])
    exact: dict[str, Any] = {"tol": 1e-13, "max_iter": 100_000}
    found: dict[str, list[np.ndarray]] = {}
    for value in NOISE_VARIANCES:
        report(0, "Solving")
        one, two = (linear_ani(Design.of(inputs, y), value) for y in (target, both))
        weights = {
            "ni": ridge(Design.of(inputs, target), value).weights,
            "ridge": Ridge(N_ROWS * value).fit(inputs, target).coef_,
            "ani": one.weights,
            "lasso": Lasso(one.alpha, **exact).fit(inputs, target).coef_,
            "ani_two": two.weights,
            "group_lasso": MultiTaskLasso(two.alpha, **exact).fit(inputs, both).coef_.T,
            "ni_trained": _trained_weights(inputs, target, value, False, seed),
            "ani_trained": _trained_weights(inputs, target, value, True, seed),
        }
        for name, values in weights.items():
            found.setdefault(name, []).append(values.ravel())
    return found


def _trained_weights(
    inputs: np.ndarray, target: np.ndarray, value: float, anisotropic: bool, seed: int
) -> np.ndarray:
    model = ANIRegressor(
        (),
        noise_variance=value,
        anisotropic=anisotropic,
        n_bootstrap=0,
        scaling=None,
        random_state=seed,
    ).fit(inputs, target[:, 0])
    axes = np.eye(inputs.shape[1])
    return model.predict(axes) - model.predict(0 * axes)


def laplace_prior(
    report: Reporter, *, seed: int, rate: float, n_draws: int, **_: str
) -> UnitRecord:
    """Gaussian weights whose variance is exponential, against the Laplace density."""
    rng, laplace = np.random.default_rng(seed), stats.laplace(scale=(2 * rate) ** -0.5)
    draws = rng.normal(0, np.sqrt(rng.exponential(1 / rate, n_draws)))
    edges = np.linspace(-4, 4, 42) / np.sqrt(rate)
    centres = (edges[1:] + edges[:-1]) / 2

    def joint(spread: float) -> np.ndarray:
        report(0, "Integrating")
        return stats.norm.pdf(centres, 0, spread) * 2 * rate * spread * np.exp(-rate * spread**2)

    mixture = integrate.quad_vec(joint, 0, np.inf)[0]
    return {
        "weights": centres,
        "drawn": np.histogram(draws, edges)[0] / n_draws / np.diff(edges),
        "laplace": laplace.pdf(centres),
        "gaussian": stats.norm.pdf(centres, 0, rate**-0.5),
        "density_gap": np.abs(mixture - laplace.pdf(centres)).max(),
        "distribution_gap": stats.kstest(draws, laplace.cdf).statistic,
    }


def complexity(report: Reporter, *, seed: int, **_: str) -> UnitRecord:
    """Effective parameters along the path, with equal gains and with those that ANI learns."""
    inputs, target = linear_sample(seed)
    design, even = Design.of(inputs, target), np.ones(inputs.shape[1])
    found: dict[str, list[float]] = {}
    for value in NOISE_VARIANCES:
        learnt = linear_ani(design, value, report=report).relevance
        for name, gains in ("NI", even), ("ANI", learnt):
            found.setdefault(f"linear, {name}", []).append(
                effective_parameters(design, value, gains)
            )
            found.setdefault(f"smoother, {name}", []).append(
                smoother_parameters(inputs, value, gains)
            )
    return found


def stability(report: Reporter, *, seed: int, correlation: float, **_: str) -> UnitRecord:
    """Each linear model's weights, tuned by five-fold cross-validation, on two nearby samples.

    The second sample lacks the first one's first five rows.
    """
    inputs, target = linear_sample(seed, correlation)
    return {
        model: [_tuned(model, inputs[start:], target[start:], report) for start in (0, 5)]
        for model in LINEAR_MODELS
    }


def _tuned(model: str, inputs: np.ndarray, target: np.ndarray, report: Reporter) -> np.ndarray:
    errors: Any = 0
    for held in np.arange(len(inputs)) % 5 == np.arange(5)[:, None]:
        report(0, "Cross-validating")
        design = Design.of(inputs[~held], target[~held])
        predictions = (inputs[held] - design.input_means) @ _path(model, design).T
        errors += np.square(predictions + design.target_means - target[held]).sum(axis=0)
    return _path(model, Design.of(inputs, target))[errors.argmin()]


def _path(model: str, design: Design) -> np.ndarray:
    """Weights (setting, input), from the simplest model to the richest."""
    if model == "Best subset":
        return best_subsets(design.inputs, design.targets[:, 0])
    fit, weights = None, []
    for value in NOISE_VARIANCES:
        if model == "NI (ridge)":
            fit = ridge(design, value)
        else:
            fit = linear_ani(design, value, start=fit, tolerance=1e-4)
        weights.append(fit.weights[:, 0])
    return np.array(weights)


def best_subsets(inputs: np.ndarray, target: np.ndarray) -> np.ndarray:
    """For each size from 1 up, the least-squares weights of the best subset, by trying them all."""
    gram, cross, width = inputs.T @ inputs, inputs.T @ target, inputs.shape[1]
    result = np.zeros((width, width))
    for size, weights in enumerate(result, start=1):
        sets = np.array(list(combinations(range(width), size)))
        each = np.linalg.solve(gram[sets[:, :, None], sets[:, None]], cross[sets, None])[:, :, 0]
        best = (each * cross[sets]).sum(axis=1).argmax()
        weights[sets[best]] = each[best]
    return result


def hidden_direction(
    report: Reporter, *, seed: int, model: str, options: UnitRecord, **_: str
) -> UnitRecord:
    """A target that varies along one direction, in which all ten inputs have an equal share."""
    rng = np.random.default_rng(seed)
    direction = np.resize([1, 1, -1], 10) / np.sqrt(10)
    inputs = rng.standard_normal((2200, 10))
    target = np.sin(2 * inputs @ direction) + rng.normal(0, 0.2, len(inputs))
    fitted = ANIRegressor(anisotropic=GAIN_MODELS[model], random_state=seed, **options)
    fitted.fit(inputs[:200], target[:200], progress=report.relay)
    # In the inputs' own units, so that the direction can be compared with the true one.
    gains = getattr(fitted, "gain_matrix_", np.diag(fitted.relevance_)) / fitted.encoder_.scale
    _left, lengths, axes = np.linalg.svd(gains)
    return {
        "error": np.mean((fitted.predict(inputs[200:]) - target[200:]) ** 2),
        "floor": 0.2**2,
        "direction": direction,
        "strongest": axes[0] * np.sign(axes[0] @ direction),
        "share": np.sum((gains @ direction) ** 2) / np.sum(lengths**2),
    }
