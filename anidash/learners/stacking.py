"""Stacking: several learners cross-validated on one set, blended by non-negative least squares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from anidash.learners import linear, networks, splines, trees, user_model
from anidash.learners.dataset import Dataset
from anidash.learners.protocol import CrossValidated, Model

PRIOR_ROWS = 8
"""Weights are shrunk towards even ones, as if by this many rows with independent errors."""
MIN_WEIGHT = 0.1
"""A smaller weight gains too little to pay for carrying another model."""
MAX_NETWORK_INPUTS = 300
MAX_NETWORK_FEATURES = 20
"""Past both, a step of the networks costs more than all the other learners' work, for little."""
Parts = list[tuple[float, Model]]
"""Models, each with its weight in a blend."""


@dataclass(frozen=True)
class Blend:
    active: np.ndarray
    """(fold, feature): what each fold's models read."""
    parts: dict[str, CrossValidated]
    weights: np.ndarray
    """(fit, part). A fold's weights come from its tuning folds."""
    prediction: np.ndarray

    @classmethod
    def of(cls, data: Dataset, active: np.ndarray, parts: dict[str, CrossValidated]) -> "Blend":
        return cls(active, parts, *stack(data, [part.prediction for part in parts.values()]))

    def weight(self, name: str) -> float:
        return dict(zip(self.parts, self.weights[-1].tolist(), strict=True)).get(name, 0.0)

    def state(self, name: str) -> Any:
        return self.parts[name].state if name in self.parts else None

    def outputs(
        self, data: Dataset, fold: int, inputs: np.ndarray, frame: pd.DataFrame
    ) -> np.ndarray:
        """What one fold's models predict for rows that have all of the dataset's inputs."""
        weighted = zip(self.weights[fold].tolist(), self.parts.values(), strict=True)
        models = [(weight, part.models[fold]) for weight, part in weighted if weight]
        return outputs(models, inputs.compress(self.active[fold][data.source], axis=1), frame)


def affordable(data: Dataset, active: np.ndarray, names: Iterable[str]) -> list[str]:
    """These learners, less the networks on a very wide set if any other learner is left."""
    names, n_inputs = list(names), np.any(active, axis=0)[data.source].sum()
    wide = n_inputs > MAX_NETWORK_INPUTS and active[0].sum() > MAX_NETWORK_FEATURES
    return [name for name in names if not wide or name != "ani"] or names


def useful(data: Dataset, blend: Blend, least_gain: float) -> list[str]:
    """The learners that lower the blend's loss by ``least_gain`` of it for each unit of work."""
    n_outputs = data.targets.shape[1]
    # Boosting grows a tree for each class.
    work = {"trees": n_outputs if n_outputs > 2 else 1, "linear": 0.1, "splines": 0.1}
    names, loss = list(blend.parts), data.held.loss(blend.prediction)
    for name in sorted(names, key=lambda name: blend.weight(name) / work.get(name, 1)):
        others = [blend.parts[other].prediction for other in names if other != name]
        allowed = (1 + least_gain * work.get(name, 1)) * loss
        if others and data.held.loss(stack(data, others)[1]) <= allowed:
            names.remove(name)
    return names


def stack(data: Dataset, predictions: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The (fit, part) weights, and the out-of-fold predictions blended by them."""
    held, stacked = data.held, np.stack(predictions, axis=1).astype(np.float32)
    if len(predictions) == 1:
        return np.ones((len(data.training), 1)), stacked[:, 0]
    residuals = stacked - held.targets[:, None]
    products = np.einsum("npk,nqk->npq", residuals, residuals)
    shrinkage = PRIOR_ROWS / (held.units.max() + 1)
    weights = np.array([best_weights(totals, shrinkage) for totals in data.tuning_totals(products)])
    return weights, np.einsum("np,npk->nk", weights[held.fold].astype(np.float32), stacked)


def best_weights(products: np.ndarray, shrinkage: float) -> np.ndarray:
    """Weights w ≥ 0, with sum 1, that minimise wᵀ(P + shrinkage · diag P)w.

    P holds the products of the parts' residuals.
    """
    diagonal = products.diagonal()
    padded = products + np.diag(shrinkage * diagonal + 1e-9 * diagonal.max() + 1e-30)
    root = np.linalg.cholesky(padded / padded.diagonal().min())
    # On the simplex, the minimum of wᵀPw lies in the direction of that of wᵀPw − 2Σw over w ≥ 0.
    weights = nnls(root.T, np.linalg.solve(root, np.ones(len(diagonal))))[0]
    weights *= weights >= MIN_WEIGHT * weights.sum()
    return weights / weights.sum()


def outputs(parts: Parts, inputs: np.ndarray, frame: pd.DataFrame) -> np.ndarray:
    """Probabilities or scaled values, from rows both encoded and as they were given."""
    kinds = {"ani": networks.outputs, "trees": trees.outputs, "linear": linear.outputs}
    kinds |= {"splines": splines.outputs, "own": partial(user_model.outputs, frame=frame)}
    return np.sum(
        [weight * kinds[model["learner"]](model, inputs) for weight, model in parts], axis=0
    )


def weights_by_learner(parts: Parts) -> tuple[tuple[str, float], ...]:
    """Each learner's total weight, heaviest first."""
    totals: dict[str, float] = {}
    for weight, model in parts:
        name = "estimator" if model["learner"] == "own" else model["learner"]
        totals[name] = totals.get(name, 0) + weight
    return tuple(sorted(totals.items(), key=lambda pair: -pair[1]))
