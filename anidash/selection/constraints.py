"""What the user allows: forced columns, bundles, prices and limits, checked before any training."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from anidash.errors import InputError
from anidash.io.names import find_column
from anidash.phrases import argument, counted, listing, quoted
from anidash.targets.problem import Problem


@dataclass(frozen=True)
class Constraints:
    """Every column of X belongs to one measurement: a bundle, or the column alone."""

    measurement: np.ndarray
    """(column,): a code from 0."""
    names: list[Hashable]
    """(measurement,)."""
    prices: np.ndarray
    """(measurement,); 0 where none was given."""
    usable: np.ndarray
    forced_in: np.ndarray
    forced_out: np.ndarray
    """(column,) masks. A column is usable unless it is set aside."""
    priced: bool
    unpriced: list[Hashable]
    max_features: float
    budget: float
    min_score: float | None = None

    @property
    def limited(self) -> bool:
        return min(self.max_features, self.budget) < np.inf

    @cached_property
    def bundled(self) -> np.ndarray:
        return np.bincount(self.measurement)[self.measurement] > 1

    def cost(self, columns: np.ndarray) -> float:
        return float(self.prices[np.unique(self.measurement[columns])].sum())

    def allow(self, columns: np.ndarray) -> bool:
        # Prices such as 0.1 and 0.2 must fit a budget of 0.3.
        within = self.cost(columns) <= self.budget * (1 + 1e-9)
        return bool(within and columns.sum() <= self.max_features)

    def bundle(self, order: np.ndarray) -> list[list[int]]:
        """The columns in ``order``, gathered by measurement."""
        gathered: dict[int, list[int]] = {}
        for position in order.tolist():
            gathered.setdefault(int(self.measurement[position]), []).append(position)
        return list(gathered.values())


def check_constraints(
    problem: Problem,
    keep: object = (),
    drop: object = (),
    bundles: object = None,
    costs: object = None,
    max_features: Any = None,
    budget: Any = None,
    min_score: Any = None,
) -> Constraints:
    measurement, names = _measurements(
        problem, _mapping("bundles", bundles, "{'panel': ['na', 'k']}")
    )
    usable = np.isin(np.arange(len(problem.names)), problem.encoder.source)
    kept, dropped = mask_of(problem, keep), mask_of(problem, drop)
    if (both := kept & np.isin(measurement, measurement[dropped])).any():
        clash = listing(names[code] for code in np.unique(measurement[both]))
        raise InputError(f"{clash} cannot be both kept and dropped; choose one.")
    kept |= np.isin(measurement, measurement[kept]) & usable
    dropped = np.isin(measurement, measurement[dropped])
    if not (usable & ~dropped).any():
        raise InputError("Every usable column is dropped; leave at least one to choose from.")

    prices = _prices(problem, measurement, names, _mapping("costs", costs, "{'scan': 50}"))
    unpriced = [
        names[code] for code in np.unique(measurement[usable & ~dropped]) if np.isnan(prices[code])
    ]
    if max_features is not None and (
        not isinstance(max_features, Integral) or isinstance(max_features, bool) or max_features < 1
    ):
        raise InputError(f"max_features cannot be {max_features!r}; give a whole number from 1.")
    if budget is not None and not _is_amount(budget):
        raise InputError(f"budget cannot be {budget!r}; give a number that is not negative.")
    priced = bool(np.isfinite(prices).any())
    if budget is not None and not priced:
        raise InputError("A budget needs prices; give costs too.")
    if min_score is not None and not (_is_number(min_score) and np.isfinite(min_score)):
        raise InputError(f"min_score cannot be {min_score!r}; give a score, such as 0.9.")
    found = Constraints(
        measurement=measurement,
        names=names,
        prices=np.nan_to_num(prices),
        usable=usable,
        forced_in=kept,
        forced_out=dropped,
        priced=priced,
        unpriced=unpriced if priced else [],
        max_features=np.inf if max_features is None else float(max_features),
        budget=np.inf if budget is None else float(budget),
        min_score=None if min_score is None else float(min_score),
    )
    if kept.sum() > found.max_features:
        raise InputError(
            f"{argument('max_features')} is {max_features}, below the "
            f"{counted(kept.sum(), 'column')} that must be kept; raise it, or keep fewer."
        )
    if not found.allow(kept):
        raise InputError(
            f"The budget of {found.budget:g} is below the {found.cost(kept):g} of the columns "
            "that must be kept; raise it, or keep fewer."
        )
    options = np.unique(measurement[usable & ~dropped])
    if not kept.any() and not any(found.allow((measurement == code) & usable) for code in options):
        limits = {"budget": budget, "max_features": max_features}
        given = " and ".join(
            f"{argument(name)} ({limit:g})" for name, limit in limits.items() if limit is not None
        )
        raise InputError(f"No column or bundle fits within {given}; allow more.")
    return found


def mask_of(problem: Problem, columns: object) -> np.ndarray:
    """Which columns of X are named. A whole number that is no name is a position."""
    names = [] if columns is None else columns if pd.api.types.is_list_like(columns) else [columns]
    assert isinstance(names, Iterable)
    known = {name: j for j, name in enumerate(problem.names)}
    mask = np.zeros(len(known), bool)
    for name in names:
        # As numbers, the True and False of a mask would quietly mean the first two columns.
        if isinstance(name, bool | np.bool_) and not any(name is label for label in known):
            raise InputError("Columns are given as True and False; give their names or positions.")
        if name not in known and isinstance(name, int | np.integer) and 0 <= name < len(known):
            mask[name] = True
        else:
            mask[known[name if name in known else find_column(problem.frame, name)]] = True
    return mask


def _mapping(argument: str, given: object, example: str) -> Mapping:
    if isinstance(given, pd.Series):
        if twice := listing(given.index[given.index.duplicated()]):
            raise InputError(f"{argument} names {twice} twice; give each once.")
        return given.to_dict()
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"{argument} must be a dict, such as {example}.")
    return given or {}


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _is_amount(value: Any) -> bool:
    return _is_number(value) and 0 <= float(value) < np.inf


def _measurements(problem: Problem, bundles: Mapping) -> tuple[np.ndarray, list[Hashable]]:
    labels, codes = [*problem.names, *bundles], np.arange(len(problem.names))
    for code, (name, columns) in enumerate(bundles.items(), start=len(codes)):
        members = mask_of(problem, columns)
        if not members.any():
            raise InputError(f"The bundle {quoted(name)} is empty; give it columns, or remove it.")
        if len(taken := np.flatnonzero(members & (codes >= len(codes)))):
            raise InputError(
                f"The bundles {quoted(labels[codes[taken[0]]])} and {quoted(name)} overlap in "
                f"{quoted(labels[taken[0]])}; put each column in one bundle."
            )
        if name in problem.names and not members[problem.names.index(name)]:
            raise InputError(f"The bundle {quoted(name)} has another column's name; rename it.")
        codes[members] = code
    used, measurement = np.unique(codes, return_inverse=True)
    return measurement, [labels[code] for code in used]


def _prices(
    problem: Problem, measurement: np.ndarray, names: list[Hashable], costs: Mapping
) -> np.ndarray:
    """NaN where none is given. A bundle with no price of its own costs the sum of its columns'."""
    codes = {name: code for code, name in enumerate(names)}
    known = pd.DataFrame(
        columns=pd.Index(list(dict.fromkeys([*names, *problem.names])), tupleize_cols=False)
    )
    given: dict[Hashable, float] = {}
    for name, price in costs.items():
        if not _is_amount(price):
            raise InputError(
                f"The cost of {quoted(name)} is {price!r}; give a number that is not negative "
                "or missing."
            )
        label = name if name in codes else find_column(known, name)
        if label in given:
            raise InputError(f"costs names {quoted(label)} twice; give each once.")
        given[label] = float(price)
    prices = np.full(len(names), np.nan)
    for label, price in given.items():
        code = codes[label] if label in codes else measurement[problem.names.index(label)]
        if label not in codes and names[code] in given:
            raise InputError(
                f"costs prices both {quoted(label)} and its bundle {quoted(names[code])}; give one."
            )
        prices[code] = np.nan_to_num(prices[code]) + price
    return prices
