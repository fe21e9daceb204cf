"""Gradient-boosted trees, from LightGBM.

All folds grow their trees in step, and each stops at the number that suits the other folds'
held-out rows. Items are ordered by the gain of their splits.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from types import ModuleType
from typing import Any

import numpy as np

from anidash.core.progress import Reporter
from anidash.errors import InputError
from anidash.selection.learners.protocol import Fitted, Judged, Model
from anidash.selection.workspace import Workspace

UNAVAILABLE = (
    "Boosted trees need LightGBM, which could not be loaded; on macOS run `brew install libomp`, "
    "and elsewhere `pip install lightgbm`."
)
COMMON = {
    "num_threads": 1,
    "force_col_wise": True,
    "verbose": -1,
    "metric": "none",
    "feature_pre_filter": False,
    "min_data_in_leaf": 4,
    "min_data_in_bin": 1,
    "min_data_per_group": 10,
    "lambda_l2": 2.0,
}
QUICK = {"learning_rate": 0.3, "bin_construct_sample_cnt": 1000}
CAREFUL = {"learning_rate": 0.12, "bin_construct_sample_cnt": 20_000}
SPAN = 1.5
"""The loss is looked at each time that the learning rates have added up to this."""
TREE_ROWS = 4000
"""Each tree of a longer table sees a random choice of this many rows."""
IN_SAMPLE = 0.7
"""Roughly the share of the held-out noise that is left in a fitted model's training rows."""
MOST_LOOKS = 16
PROGRESS = 0.012
SLACK = 0.15
"""Growing ends at a look that gains under PROGRESS × the learning rate × the loss. SLACK of the
constant's loss is added to that, or a clean problem would be polished for ever."""


@cache
def library() -> ModuleType | None:
    try:
        import lightgbm
    except (ImportError, OSError):
        return None
    return lightgbm


@dataclass(frozen=True)
class Trees:
    def judge(
        self,
        space: Workspace,
        live: np.ndarray,
        memory: int | None,
        order: bool,
        seed: int,
        report: Reporter,
    ) -> Judged:
        settings = QUICK | {"num_leaves": _leaves(space), "max_bin": _bins(space, 63), "seed": seed}
        if memory is not None and not order:
            parts = [fit.grow(memory) for fit in _start(space, live, settings, report)]
            return Judged(np.vstack(parts), np.zeros(live.shape), memory)
        # One item less seldom halves the trees that are needed.
        prediction, fits, rounds = _grow(space, live, settings, (memory or 0) // 2, report)
        # The gain of a logistic split is already in units of χ².
        noise = IN_SAMPLE * (
            1 if space.classes else space.held.loss(prediction) / prediction.shape[1]
        )
        importance = [
            fit.importance(count, noise, len(space))
            for fit, count in zip(fits, rounds, strict=True)
        ]
        return Judged(prediction, np.array(importance), int(np.median(rounds)))

    def fit(
        self, space: Workspace, lead: float, memory: int | None, seed: int, report: Reporter
    ) -> list[Fitted]:
        live, leaves = space.everywhere(np.ones(len(space), bool), True), _leaves(space)
        # Shallow trees suit effects that add up, and random cuts suit smooth ones.
        shapes: list[dict[str, Any]] = [
            {"num_leaves": leaves // 2, "feature_fraction_bynode": 0.6, "learning_rate": 0.15},
            {
                "num_leaves": 2 * leaves,
                "extra_trees": len(space.inputs) < 1500,
                "feature_fraction_bynode": 0.6,
            },
        ]
        results = []
        for index, shape in enumerate(shapes):
            part = report.part(index / len(shapes), (index + 1) / len(shapes))
            prediction, fits, rounds = _grow(
                space, live, CAREFUL | shape | {"max_bin": _bins(space, 255), "seed": seed}, 0, part
            )
            models = [fit.model(count) for fit, count in zip(fits, rounds, strict=True)]
            results.append(Fitted(prediction, models))
        return results


def outputs(model: Model, inputs: np.ndarray) -> np.ndarray:
    table = _features(inputs, model["starts"][:-1], model["starts"][1:])
    scores = [
        _booster(text).predict(table, raw_score=True, num_threads=1) for text in model["boosters"]
    ]
    return _linked(np.column_stack(scores), model["classes"])


def _leaves(space: Workspace) -> int:
    """More rows can fill more leaves: 5 for 150 rows, 12 for 3,000."""
    return int(np.clip(len(space.inputs) ** 0.3 + 1, 4, 24))


def _bins(space: Workspace, most: int) -> int:
    """Cuts closer than a few rows apart cost time and tell nothing."""
    return int(np.clip(len(space.inputs) // 6, 15, most))


def _required() -> ModuleType:
    if (lightgbm := library()) is None:
        raise InputError(UNAVAILABLE)
    return lightgbm


@lru_cache(maxsize=64)
def _booster(text: str) -> Any:
    return _required().Booster(model_str=text)


def _features(inputs: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """A column for each stretch of inputs: the input itself, or the code of a category's level."""
    table = inputs.take(starts, axis=1)
    for j in np.flatnonzero(stops - starts > 1):
        block = inputs[:, starts[j] : stops[j]]
        code = block.argmax(axis=1)
        table[:, j] = np.where(block[np.arange(len(block)), code] > 0, code, np.nan)
    return table


def _linked(scores: np.ndarray, classes: bool) -> np.ndarray:
    if not classes:
        return scores
    if scores.shape[1] == 1:
        return 0.5 + np.tanh(scores / 2) * [-0.5, 0.5]
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)


class _Fit:
    """One fit's boosters: one for each numeric target, or one for all classes."""

    def __init__(
        self,
        space: Workspace,
        fit: int,
        table: np.ndarray,
        starts: np.ndarray,
        own: np.ndarray,
        settings: dict[str, Any],
    ) -> None:
        lightgbm, rows = _required(), space.training[fit]
        self.classes, self.starts, self.source = (
            space.classes,
            starts,
            space.source[starts[:-1]][own],
        )
        self.held, targets = table[space.held_rows[fit]], space.targets[rows]
        self.scores: np.ndarray | float = 0.0
        labels, count = targets.T, targets.shape[1]
        settings = COMMON | settings
        if len(targets) > TREE_ROWS:
            settings |= {"bagging_fraction": TREE_ROWS / len(targets), "bagging_freq": 1}
        if space.classes:
            labels = targets.argmax(axis=1)[None]
            many = {"objective": "multiclass", "num_class": count, "max_delta_step": 4}
            settings |= {"lambda_l2": 0.5} | (many if count > 2 else {"objective": "binary"})
        weights = space.weights[rows] if np.ptp(space.weights) else None
        levels = np.flatnonzero(np.diff(starts)[own] > 1).tolist()
        # The best of many cuts gains more by luck, and the best of a category's subsets most.
        widths, values = np.diff(starts)[own], space.distinct[starts[:-1]][own]
        self.luck = np.where(widths > 1, widths / 2, np.log(np.clip(values, 2, 63) / 2)) + 1
        self.boosters = [
            lightgbm.Booster(
                settings,
                lightgbm.Dataset(
                    table[rows],
                    np.ascontiguousarray(label, np.float32),
                    weight=weights,
                    categorical_feature=levels,
                    params=settings,
                ),
            )
            for label in labels
        ]

    def grow(self, rounds: int) -> np.ndarray:
        """Add trees, and predict the held-out rows."""
        added = []
        for booster in self.boosters:
            before = booster.current_iteration()
            for _ in range(rounds):
                booster.update()
            grown = booster.current_iteration() > before and len(self.held)
            added.append(
                booster.predict(self.held, before, rounds, raw_score=True, num_threads=1)
                if grown
                else np.zeros((len(self.held), booster.num_model_per_iteration()))
            )
        self.scores = self.scores + np.column_stack(added)
        return _linked(self.scores, self.classes)

    def importance(self, rounds: int, noise: float, n_items: int) -> np.ndarray:
        """The gain of each item's splits, less what as many would gain on ``noise`` alone."""
        gains, splits = (
            sum(booster.feature_importance(kind, rounds) for booster in self.boosters)
            for kind in ("gain", "split")
        )
        return np.bincount(
            self.source, np.maximum(gains - noise * self.luck * splits, gains / 10), n_items
        )

    def model(self, rounds: int) -> Model:
        texts = [booster.model_to_string(rounds) for booster in self.boosters]
        return {
            "learner": "trees",
            "boosters": texts,
            "starts": self.starts,
            "classes": self.classes,
        }


def _start(
    space: Workspace, live: np.ndarray, settings: dict[str, Any], report: Reporter
) -> Iterator[_Fit]:
    goes_on = space.is_level & (np.diff(space.column, prepend=-1) == 0)
    starts = np.append(np.flatnonzero(~goes_on), len(goes_on))
    source = space.source[starts[:-1]]
    used = np.any(live, axis=0)[source]
    table = _features(space.inputs, starts[:-1][used], starts[1:][used])
    for fit, items in enumerate(live):
        report(0, "Growing trees")
        yield _Fit(
            space, fit, table.compress(items[source[used]], axis=1), starts, items[source], settings
        )


def _grow(
    space: Workspace, live: np.ndarray, settings: dict[str, Any], fewest: int, report: Reporter
) -> tuple[np.ndarray, list[_Fit], list[int]]:
    """Held-out predictions, and each fit with its rounds, of which there are ``fewest`` or more."""
    fits, held, n_folds = list(_start(space, live, settings, report)), space.held, len(space.folds)
    step, slack = round(SPAN / settings["learning_rate"]), SLACK * held.loss(held.constant)
    losses: list[np.ndarray] = []
    predictions, rounds, lowest = [], [0], np.inf
    while len(losses) < MOST_LOOKS:
        more, parts = max(step + rounds[-1] // 8, fewest - rounds[-1]), []
        for fit in fits[:n_folds]:
            report(len(losses) / MOST_LOOKS, "Growing trees")
            parts.append(fit.grow(more))
        rounds.append(rounds[-1] + more)
        predictions.append(np.vstack(parts).astype(np.float32))
        losses.append(held.losses(predictions[-1]))
        loss = held.mean(losses[-1]) + slack
        if loss >= (1 - PROGRESS * settings["learning_rate"]) * lowest:
            break
        lowest = loss
    best = space.advice(np.column_stack(losses)).argmin(axis=1)[: len(live)]
    for fit in fits[n_folds:]:
        for more in np.diff(rounds)[: best[-1] + 1].tolist():
            report(1, "Growing trees")
            fit.grow(more)
    chosen = [predictions[best[fold]][held.fold == fold] for fold in range(n_folds)]
    return np.vstack(chosen), fits, [rounds[look + 1] for look in best]
