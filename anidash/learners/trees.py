"""Gradient-boosted trees, from LightGBM.

All folds grow their trees in step, and each stops at the number that suits its tuning folds'
held-out rows. Features are ordered by the gain of their splits.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from threading import local
from types import ModuleType
from typing import Any

import numpy as np

from anidash.data.limits import MAX_LEARNABLE_LEVELS, MAX_LEVELS
from anidash.errors import InputError
from anidash.learners.dataset import Dataset
from anidash.learners.protocol import CrossValidated, Model
from anidash.parallel.progress import Reporter
from anidash.parallel.threads import share

UNAVAILABLE = (
    "Boosted trees need LightGBM, which could not be loaded; on macOS run `brew install libomp`, "
    "and elsewhere `pip install lightgbm`."
)
MESSAGE = "Growing trees"
COMMON = {
    "num_threads": 1,
    "force_col_wise": True,
    "verbose": -1,
    "metric": "none",
    "feature_pre_filter": False,
    "min_data_in_leaf": 4,
    "min_data_in_bin": 1,
    "min_data_per_group": 10,
    # LightGBM never splits on a level with fewer rows than this.
    "cat_smooth": 4,
    "lambda_l2": 2.0,
}
QUICK = {"learning_rate": 0.3, "bin_construct_sample_cnt": 1000}
CAREFUL = {"learning_rate": 0.15, "bin_construct_sample_cnt": 4000, "feature_fraction_bynode": 0.6}
RATE_PER_LOOK = 1.5
"""The loss is looked at each time that the learning rates have added up to this."""
LEADING_WEIGHT = 0.35
"""With this weight among the quick models, trees are grown deep. Others only add to a blend."""
MIN_FEATURES_TO_SAMPLE = 6
"""Among so few, each split sees them all, since an interaction may need every one."""
TREE_ROWS = 4000
"""Each tree of a longer table sees a random choice of this many rows."""
IN_SAMPLE_NOISE_SHARE = 0.7
"""Roughly the share of the held-out noise that is left in a fitted model's training rows."""
ROUNDS_AT_ONCE = 10
MAX_LOOKS = 16
UNTUNED_LOOKS = 3
MIN_RELATIVE_GAIN = 0.012
BASELINE_SHARE = 0.15
"""Growing ends at a look that gains under MIN_RELATIVE_GAIN × the learning rate × the loss.
BASELINE_SHARE of the constant's loss is added to that, or a clean problem would be polished for
ever."""


@cache
def library() -> ModuleType | None:
    try:
        import lightgbm
    except (ImportError, OSError):
        return None
    return lightgbm


_thread = local()


def _log_at(verbosity: int) -> None:
    """LightGBM's log level belongs to a thread, and is set by making a dataset in it."""
    if getattr(_thread, "verbosity", None) != verbosity:
        _required().Dataset(np.eye(2), params=COMMON | {"verbose": verbosity}).construct()
        _thread.verbosity = verbosity


@contextmanager
def quiet() -> Iterator[None]:
    """Afterwards LightGBM logs as by default, since the thread may be the user's own."""
    _log_at(-1)
    try:
        yield
    finally:
        _log_at(1)


@dataclass(frozen=True)
class Trees:
    """Its state is the number of rounds, and after careful training the settings too."""

    @quiet()
    def rank(
        self, data: Dataset, active: np.ndarray, state: int | None, seed: int, report: Reporter
    ) -> CrossValidated:
        settings = QUICK | {"num_leaves": _leaves(data), "max_bin": _bins(data, 63), "seed": seed}
        # Half of the features seldom need under half of the trees.
        found, rounds = _grow(data, active, settings, (state or 0) // 2, report)
        return replace(found, state=rounds)

    @quiet()
    def cross_validate(
        self,
        data: Dataset,
        active: np.ndarray,
        weight: float,
        state: int | None,
        seed: int,
        report: Reporter,
    ) -> CrossValidated:
        leaves = _leaves(data) if weight >= LEADING_WEIGHT else _leaves(data) // 2
        settings = CAREFUL | {"num_leaves": leaves, "max_bin": _bins(data, 127), "seed": seed}
        if weight >= LEADING_WEIGHT and active[0].sum() < MIN_FEATURES_TO_SAMPLE:
            settings["feature_fraction_bynode"] = 1.0
        found, rounds = _grow(data, active, settings, state or 0, report)
        return replace(found, state=(rounds, settings))

    @quiet()
    def fit(
        self,
        data: Dataset,
        features: np.ndarray,
        state: tuple[int, dict[str, Any]],
        seed: int,
        report: Reporter,
    ) -> Model:
        rounds, settings = state
        whole = _Fit(data, -1, _Binned(data, features, settings))
        for done in range(0, rounds, ROUNDS_AT_ONCE):
            report(done / rounds, MESSAGE)
            whole.grow(min(ROUNDS_AT_ONCE, rounds - done))
        return whole.model(rounds)


def outputs(model: Model, inputs: np.ndarray) -> np.ndarray:
    table = _features(inputs, model["starts"][:-1], model["starts"][1:])
    scores = [
        _booster(text).predict(table, raw_score=True, num_threads=1) for text in model["boosters"]
    ]
    return _linked(np.column_stack(scores), model["classes"])


def _leaves(data: Dataset) -> int:
    """More rows can fill more leaves: 5 for 150 rows, 12 for 3,000."""
    return int(np.clip(len(data.inputs) ** 0.3 + 1, 4, 24))


def _bins(data: Dataset, most: int) -> int:
    """Cuts closer than a few rows apart cost time and tell nothing."""
    return int(np.clip(len(data.inputs) // 6, 15, most))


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


class _Binned:
    """Some features, binned once for all the fits that read them. Bins ignore the target."""

    def __init__(self, data: Dataset, features: np.ndarray, settings: dict[str, Any]) -> None:
        goes_on = data.is_level & (np.diff(data.column, prepend=-1) == 0)
        starts = np.append(np.flatnonzero(~goes_on), len(goes_on))
        used = features[data.source[starts[:-1]]]
        first, widths = starts[:-1][used], np.diff(starts)[used]
        self.starts = np.append(0, np.cumsum(widths))
        self.source, self.table = data.source[first], _features(data.inputs, first, first + widths)
        self.test_table = _features(data.test_inputs, first, first + widths)
        # The best of many cuts gains more by luck, and the best of a category's subsets most.
        cuts = np.log(np.clip(data.distinct[first], 2, 63) / 2)
        self.chance_gain = np.where(widths > 1, widths / 2, cuts) + 1
        labels, count = data.targets.T, data.targets.shape[1]
        self.settings = COMMON | settings
        if widths.max() > MAX_LEVELS + 1:
            # Or a level that the sample misses would be lost, and a split would move too few.
            many = {
                "bin_construct_sample_cnt": len(self.table),
                "max_cat_threshold": MAX_LEARNABLE_LEVELS,
            }
            self.settings |= many
        if data.classes:
            labels = data.targets.argmax(axis=1)[None]
            several = {"objective": "multiclass", "num_class": count, "max_delta_step": 4}
            self.settings |= {"lambda_l2": 0.5} | (
                several if count > 2 else {"objective": "binary"}
            )
        self.datasets = [
            _required()
            .Dataset(
                self.table,
                np.ascontiguousarray(label, np.float32),
                weight=data.weights if np.ptp(data.weights) else None,
                categorical_feature=np.flatnonzero(widths > 1).tolist(),
                params=self.settings,
            )
            .construct()
            for label in labels
        ]


class _Fit:
    """One fit's boosters: one for each numeric target, or one for all classes."""

    def __init__(self, data: Dataset, fit: int, binned: _Binned) -> None:
        rows, settings = np.flatnonzero(data.training[fit]).tolist(), binned.settings
        self.classes, self.binned = data.classes, binned
        self.held = binned.test_table[data.held_rows[fit]]
        self.scores: np.ndarray | float = 0.0
        if len(rows) > TREE_ROWS:
            settings = settings | {"bagging_fraction": TREE_ROWS / len(rows), "bagging_freq": 1}
        self.boosters = [
            _required().Booster(settings, dataset.subset(rows)) for dataset in binned.datasets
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

    def importance(self, rounds: int, noise: float, n_features: int) -> np.ndarray:
        """The gain of each feature's splits, less what as many would gain on ``noise`` alone."""
        gains, splits = (
            sum(booster.feature_importance(kind, rounds) for booster in self.boosters)
            for kind in ("gain", "split")
        )
        earned = np.maximum(gains - noise * self.binned.chance_gain * splits, gains / 10)
        return np.bincount(self.binned.source, earned, n_features)

    def model(self, rounds: int) -> Model:
        texts = [booster.model_to_string(rounds) for booster in self.boosters]
        return {
            "learner": "trees",
            "boosters": texts,
            "starts": self.binned.starts,
            "classes": self.classes,
        }


def _start(
    data: Dataset, active: np.ndarray, settings: dict[str, Any], report: Reporter
) -> list[_Fit]:
    report(0, MESSAGE)
    sets = {features.tobytes(): partial(_Binned, data, features, settings) for features in active}
    binned = dict(zip(sets, share(list(sets.values())), strict=True))
    return [_Fit(data, fit, binned[features.tobytes()]) for fit, features in enumerate(active)]


def _advance(fits: list[_Fit], rounds: int, report: Reporter) -> list[np.ndarray]:
    def grow(fit: _Fit) -> np.ndarray:
        report(0, MESSAGE)
        _log_at(-1)
        return fit.grow(rounds)

    return share([partial(grow, fit) for fit in fits])


def _grow(
    data: Dataset, active: np.ndarray, settings: dict[str, Any], fewest: int, report: Reporter
) -> tuple[CrossValidated, int]:
    """Each fold's trees, with ``fewest`` rounds or more, and the rounds that suit all rows."""
    fits, held = _start(data, active, settings, report), data.held
    step, slack = (
        round(RATE_PER_LOOK / settings["learning_rate"]),
        BASELINE_SHARE * held.loss(held.constant),
    )
    losses: list[np.ndarray] = []
    predictions, rounds, lowest = [], [0], np.inf
    while len(losses) < MAX_LOOKS:
        report(len(losses) / MAX_LOOKS, MESSAGE)
        more = max(step + rounds[-1] // 8, fewest - rounds[-1])
        parts = _advance(fits, more, report)
        rounds.append(rounds[-1] + more)
        predictions.append(np.vstack(parts).astype(np.float32))
        losses.append(held.losses(predictions[-1]))
        loss = held.mean(losses[-1]) + slack
        if loss >= (1 - MIN_RELATIVE_GAIN * settings["learning_rate"]) * lowest:
            break
        lowest = loss
    best = data.tuning_totals(np.column_stack(losses)).argmin(axis=1)
    # The first fold in time order has no tuning folds.
    best[~data.tuning_folds.any(axis=1)] = min(UNTUNED_LOOKS, len(losses)) - 1
    *counts, for_all_rows = (rounds[look + 1] for look in best)
    prediction = np.vstack(
        [predictions[best[fold]][held.fold == fold] for fold in range(len(fits))]
    )
    # The gain of a logistic split is already in units of χ².
    noise = IN_SAMPLE_NOISE_SHARE * (
        1 if data.classes else held.loss(prediction) / prediction.shape[1]
    )
    grown = list(zip(fits, counts, strict=True))
    importance = np.array([fit.importance(count, noise, len(data)) for fit, count in grown])
    models = [fit.model(count) for fit, count in grown]
    return CrossValidated(prediction, models, importance), for_all_rows
