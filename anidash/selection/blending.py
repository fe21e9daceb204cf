"""Several learners judging the same sets, and the weights with which their predictions blend."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import nnls

from anidash.parallel.progress import Reporter
from anidash.parallel.threads import run_in_threads
from anidash.selection.learners.protocol import Judged, Learner
from anidash.selection.workspace import Workspace

DOUBT = 8
"""Weights are drawn towards even ones, as if by this many rows on which errors were independent."""
WORTH_TRAINING = 0.003
"""The share by which a learner must lower the blend's loss to be trained at every size."""
NETWORK_INPUTS = 300
NETWORK_ITEMS = 20
"""Past both, a step of the networks costs more than all the other learners' work, for little."""
SLIGHT = 0.1
"""A smaller weight gains too little to pay for carrying another model."""


@dataclass(frozen=True)
class Blend:
    parts: dict[str, Judged]
    weights: np.ndarray
    """(fit, part). A fold's weights come from the other folds' held-out rows."""
    prediction: np.ndarray

    def weight(self, name: str) -> float:
        return dict(zip(self.parts, self.weights[-1].tolist(), strict=True)).get(name, 0.0)


def judge_together(
    space: Workspace,
    live: np.ndarray,
    learners: Mapping[str, Learner],
    earlier: Mapping[str, Judged],
    order: bool,
    seed: int,
    n_jobs: int | None,
    report: Reporter,
) -> Blend:
    """Let each learner judge the ``live`` items, going on from its ``earlier`` work."""
    tasks = [
        partial(
            learner.judge,
            space,
            live,
            earlier[name].memory if name in earlier else None,
            order,
            seed,
        )
        for name, learner in learners.items()
    ]
    parts = dict(zip(learners, run_in_threads(tasks, n_jobs, report), strict=True))
    return Blend(parts, *mix(space, [part.prediction for part in parts.values()]))


def able(space: Workspace, live: np.ndarray, names: Iterable[str]) -> list[str]:
    """The learners that are asked about so many items. Networks wait, if others can judge."""
    names, wide = list(names), np.any(live, axis=0)[space.source].sum() > NETWORK_INPUTS
    waits = wide and live[0].sum() > NETWORK_ITEMS and names != ["ani"]
    return [name for name in names if not (waits and name == "ani")]


def idle(space: Workspace, blend: Blend, worth: float = WORTH_TRAINING) -> list[str]:
    """The learners that add too little to the blend to pay for their training."""
    held, count = space.held, space.targets.shape[1]
    found: list[str] = []
    # Boosting grows a tree for each class.
    efforts = {"trees": count if count > 2 else 1, "ani": 1, "linear": 0.1}
    for name in sorted(efforts, key=lambda name: blend.weight(name) / efforts[name]):
        effort = efforts[name]
        others = [part.prediction for key, part in blend.parts.items() if key not in (name, *found)]
        if name in blend.parts and others:
            rise = held.loss(mix(space, others)[1]) / (held.loss(blend.prediction) + 1e-30) - 1
            found += [name] * (rise < worth * effort)
    return found


def mix(
    space: Workspace, predictions: list[np.ndarray], handicaps: list[float] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The (fit, part) weights, and the held-out predictions blended by them.

    ``handicaps`` are added to the parts' losses, as errors that no other part shares.
    """
    held, stack = space.held, np.stack(predictions, axis=1).astype(np.float32)
    if len(predictions) == 1:
        return np.ones((len(space.training), 1)), stack[:, 0]
    misses = stack - held.targets[:, None]
    products = space.advice(
        np.einsum("npk,nqk->npq", misses, misses) + np.diag(handicaps or [0] * len(predictions))
    )
    weights = np.array([best_weights(own, DOUBT / (held.units.max() + 1)) for own in products])
    return weights, np.einsum("np,npk->nk", weights[held.fold].astype(np.float32), stack)


def best_weights(products: np.ndarray, doubt: float) -> np.ndarray:
    """Weights w ≥ 0 with sum 1 that minimise wᵀ(P + doubt · diag P)w, for errors' products P."""
    own = products.diagonal()
    padded = products + np.diag(doubt * own + 1e-9 * own.max() + 1e-30)
    root = np.linalg.cholesky(padded / padded.diagonal().min())
    # On the simplex, the minimum of wᵀPw lies in the direction of that of wᵀPw − 2Σw over w ≥ 0.
    weights = nnls(root.T, np.linalg.solve(root, np.ones(len(own))))[0]
    weights *= weights >= SLIGHT * weights.sum()
    return weights / weights.sum()
