"""What of a fitted selector is saved, and what must be true of it when it is opened.

LightGBM trusts its model text: a wrong index there reads outside an array, and ends the process. So
it is given only what was parsed here, and found to be trees over the expected features.
"""

import re
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from anidash.core.network import Architecture
from anidash.data.scaling import PROFILE, Scaler
from anidash.decision.archive import pack
from anidash.decision.checking import check_decision
from anidash.decision.decision import Decision
from anidash.decision.migration import migrate_decision
from anidash.decision.profiles import check_column
from anidash.decision.schema import DECISION, FORMAT
from anidash.learners.protocol import Model
from anidash.phrases import quoted

State = dict[str, Any]
SKLEARN_ATTRIBUTES = "n_features_in_", "feature_names_in_", "_sklearn_output_config"
QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\]|\\.)*'|"[^"]*")""")
WITHOUT_MODEL = (
    "The decision was saved without its predictor, which is your own model; it can check the kept "
    "columns, but cannot predict."
)


def to_bytes(decision: Decision, parameters: State, attributes: State) -> bytes:
    """A saved decision, from plain ``parameters``. What could run code is left out."""
    given = parameters | {"estimator": None}
    if not isinstance(given["scoring"], str):
        given["scoring"] = None
    if not isinstance(given["random_state"], Integral):
        given["random_state"] = None
    decision = _without_single_values(replace(decision, proposal=None))
    if parameters["estimator"] is not None:
        decision = replace(decision, predictor=replace(decision.predictor, parts=[], encoder=None))
    attributes = {name: attributes[name] for name in SKLEARN_ATTRIBUTES if name in attributes}
    saved = {"parameters": given, "attributes": attributes, "fitted": DECISION.to_plain(decision)}
    return pack(saved, FORMAT)


def _without_single_values(decision: Decision) -> Decision:
    """Less what only fitting needed and could show one row's value: the scaling of columns that
    the model does not read, the range of each in LightGBM's text, and cells that notes quote."""
    nothing: dict[str, Any] = {
        "_levels": {},
        "_cycles": {},
        "notes": [],
        "_scaler": Scaler(np.zeros(0, PROFILE)),
    }
    predictor, names = (
        decision.predictor,
        {*map(quoted, (*decision.names, *decision.target.columns))},
    )
    parts = [(weight, _with_checked_trees(model)) for weight, model in predictor.parts]
    encoder = predictor.encoder and replace(
        predictor.encoder, notes=[], _scaler=predictor.encoder._scaler.without_extremes()
    )
    notes = [
        QUOTED.sub(lambda found: found[0] if found[0] in names else "'…'", note)
        for note in decision.selection.table_notes
    ]
    return replace(
        decision,
        selection=replace(decision.selection, table_notes=tuple(notes)),
        encoder=replace(decision.encoder, **nothing),
        predictor=replace(predictor, parts=parts, encoder=encoder),
    )


def _with_checked_trees(model: Model) -> Model:
    if model["learner"] != "trees":
        return model
    return model | {
        "boosters": [checked_booster(text, len(model["starts"]) - 1) for text in model["boosters"]]
    }


def from_saved(saved: State, format_number: int, defaults: State) -> State:
    """The state for ``__setstate__``, with every model checked before anything runs it."""
    saved = migrate_decision(saved, format_number)
    given, state = saved["parameters"], saved["attributes"]
    if given.keys() - defaults.keys() or state.keys() - set(SKLEARN_ATTRIBUTES):
        raise ValueError("unknown attributes")
    state["_state"] = saved["fitted"] | {"format": FORMAT}
    predictor = state["_state"]["predictor"]
    if state["_state"].get("proposal") is not None:
        raise ValueError("proposal")
    n_inputs = len(predictor["encoder"]["source"]) if predictor["parts"] else 0
    for _, model in predictor["parts"]:
        if model["learner"] == "trees":
            starts = model["starts"]
            if starts[0] != 0 or starts[-1] != n_inputs or (np.diff(starts) < 1).any():
                raise ValueError("trees")
            model |= _with_checked_trees(model)
        elif model["learner"] == "ani":
            if model["parameters"].shape[1] != Architecture(*model["shape"]).n_parameters:
                raise ValueError("networks")
        elif model["learner"] not in ("linear", "splines"):
            raise ValueError(model["learner"])
    return given | state


def try_out(decision: Decision) -> None:
    """Use every part on a made-up row, so that a damaged one fails now and not later."""
    expectations, kind = decision.expectations, decision.kind
    if [column.name for column in decision.selection.columns] != decision.names:
        raise ValueError("names")
    row = pd.DataFrame(np.nan, range(2), pd.Index(decision.names, tupleize_cols=False))
    if expectations is not None:
        for profile in (*expectations.profiles, *expectations.target_profiles):
            values = profile.levels[:1] if profile.kind == "category" else profile.quantiles[:1]
            check_column(profile, pd.Series([*values, np.nan]), 1)
        check_decision(decision, row, None, None, None).summary  # noqa: B018
        if len(expectations.promises) != len(decision.target.names):
            raise ValueError("promises")
        if expectations.explained.shape != (len(decision.names),):
            raise ValueError("explained")
        for promise in expectations.promises:
            float(promise.rows_needed + promise.noise + promise.baseline)
    if not decision.predictor.lacks_model:
        outputs = decision.predictor.outputs(row[decision.inputs])
        decision.predictions(outputs, row)
        kind.prediction_columns(outputs, decision.predictor.calibration, decision.predicted, ())


def checked_booster(text: str, n_features: int) -> str:
    """Text that predicts the same raw scores, or ValueError."""
    head, *trees = (
        dict(line.split("=", 1) for line in part.splitlines() if "=" in line)
        for part in text.partition("end of trees")[0].split("\nTree=")
    )
    # Text that was cut short lacks its end, and would predict with fewer trees.
    _require(
        "end of trees" in text
        and len(trees) == len(head.get("tree_sizes", "0 " * len(trees)).split())
    )
    n_classes = int(head["num_class"])
    _require(int(head["max_feature_idx"]) + 1 == n_features > 0)
    _require(n_classes == int(head["num_tree_per_iteration"]) > 0)
    _require(len(trees) >= n_classes and len(trees) % n_classes == 0)
    lines = [
        "tree",
        "version=v4",
        f"num_class={n_classes}",
        f"num_tree_per_iteration={n_classes}",
        "label_index=0",
        f"max_feature_idx={n_features - 1}",
        "feature_names=" + " ".join(f"Column_{j}" for j in range(n_features)),
        "feature_infos=" + " ".join(["none"] * n_features),
    ]
    for number, tree in enumerate(trees):
        lines += ["", f"Tree={number}"]
        lines += [
            f"{key}={' '.join(map(repr, numbers))}"
            for key, numbers in _tree(tree, n_features).items()
        ]
    return "\n".join([*lines, "", "", "end of trees", "", "pandas_categorical:null", ""])


def _tree(given: dict[str, str], n_features: int) -> dict[str, list]:
    n_leaves, n_sets = int(given["num_leaves"]), int(given["num_cat"])
    _require(n_leaves > 0 and 0 <= n_sets < n_leaves)
    tree: dict[str, list] = {"num_leaves": [n_leaves], "num_cat": [n_sets]}

    def numbers(key: str, kind: type, count: int, low: float, high: float) -> np.ndarray:
        tree[key] = values = [kind(number) for number in given[key].split()]
        _require(len(values) == count and all(low <= number <= high for number in values))
        return np.array(values)

    numbers("leaf_value", float, n_leaves, -1e100, 1e100)
    if n_leaves == 1:
        return tree
    n_nodes = n_leaves - 1
    numbers("split_feature", int, n_nodes, 0, n_features - 1)
    thresholds = numbers("threshold", float, n_nodes, -np.inf, np.inf)
    by_level = numbers("decision_type", int, n_nodes, 0, 11) % 2 == 1
    sides = [
        numbers(f"{side}_child", int, n_nodes, -n_leaves, n_nodes - 1) for side in ("left", "right")
    ]
    # A leaf is negative. Each node and each leaf has one parent, which comes before it.
    _require(all(((side < 0) | (side > np.arange(n_nodes))).all() for side in sides))
    _require(len(np.unique(sides)) == 2 * n_nodes)
    _require(np.isin(thresholds[by_level], np.arange(n_sets)).all())
    if n_sets:
        bounds = numbers("cat_boundaries", int, n_sets + 1, 0, 10**7)
        _require(bounds[0] == 0 and (np.diff(bounds) >= 0).all())
        numbers("cat_threshold", int, int(bounds[-1]), 0, 2**32 - 1)
    return tree


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("The text holds no valid trees.")
