"""What of a fitted selector is saved, and what must be true of it when it is opened."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from anidash.core.network import Architecture
from anidash.selection.decision import Decision
from anidash.selection.migration import migrate_decision
from anidash.selection.predictions import with_predictions
from anidash.selection.schema import FORMAT
from anidash.selection.settings import as_data
from anidash.storage.boosters import checked_booster

State = dict[str, Any]
ATTRIBUTES = "n_features_in_", "feature_names_in_"
WITHOUT_MODEL = (
    "The decision was saved without its predictor, which is your own model; it can check the kept "
    "columns, but cannot predict."
)


def to_save(state: State, parameters: State) -> State:
    """From the state that pickle would get. What could run code, or is not data, is left out."""
    given = {name: as_data(value) for name, value in parameters.items()}
    given["estimator"] = None
    if not isinstance(given["scoring"], str):
        given["scoring"] = None
    if not isinstance(given["random_state"], Integral):
        given["random_state"] = None
    outcome = state["_state"]["outcome"]
    if parameters["estimator"] is not None:
        outcome = outcome | {"predictor": outcome["predictor"] | {"parts": [], "encoder": None}}
    fitted = {key: value for key, value in state["_state"].items() if key != "format"}
    fitted |= {"outcome": outcome, "encoder": fitted["encoder"] | {"levels": {}}}
    attributes = {name: state[name] for name in ATTRIBUTES if name in state}
    return {"parameters": given, "attributes": attributes, "fitted": fitted}


def from_saved(saved: State, format_number: int, defaults: State) -> State:
    """The state for ``__setstate__``, with every model checked before anything runs it."""
    saved = migrate_decision(saved, format_number)
    given, state = saved["parameters"], saved["attributes"]
    if given.keys() - defaults.keys() or state.keys() - set(ATTRIBUTES):
        raise ValueError("unknown attributes")
    state["_state"] = saved["fitted"] | {"format": FORMAT}
    predictor = state["_state"]["outcome"]["predictor"]
    n_inputs = len(predictor["encoder"]["source"]) if predictor["parts"] else 0
    for _, model in predictor["parts"]:
        if model["learner"] == "trees":
            starts = model["starts"]
            if starts[0] != 0 or starts[-1] != n_inputs or (np.diff(starts) < 1).any():
                raise ValueError("trees")
            model["boosters"] = [checked_booster(own, len(starts) - 1) for own in model["boosters"]]
        elif model["learner"] == "ani":
            if model["parameters"].shape[1] != Architecture(*model["shape"]).n_parameters:
                raise ValueError("networks")
        elif model["learner"] not in ("linear", "splines"):
            raise ValueError(model["learner"])
    return given | state


def try_out(decision: Decision) -> None:
    """Use every part on a made-up row, so that a damaged one fails now and not later."""
    reference = decision.outcome.reference
    row = pd.DataFrame(np.nan, range(2), pd.Index(decision.names, tupleize_cols=False), object)
    if reference is not None:
        for own in reference.profiles:
            values = own.levels[:1] or [np.nan] if own.kind == "category" else own.quantiles[20:21]
            if own.kind == "date":
                values = [pd.Timestamp(values[0], unit="D")]
            row[own.name] = [*values, *values] if len(values) else np.nan
        decision.check(row, None, None, None).summary  # noqa: B018
        if len(reference.promises) != len(decision.target.names):
            raise ValueError("promises")
        if reference.explained.shape != (len(decision.names),):
            raise ValueError("explained")
        for promise in reference.promises:
            promise.shown(promise.rows_needed, promise.noise + 1, promise.baseline + 1)
    if not decision.outcome.predictor.lacks_model:
        decision.decode(decision.outputs(row, warn=False), row)
        if not decision.faults(row):
            list(with_predictions(decision, row))
