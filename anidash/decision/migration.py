"""Opening what earlier releases stored. Nothing else knows of their formats.

| Release | A pickle's format | A saved decision's |
|---|---|---|
| 0.1.0 | None stated | |
| 0.2.0 | 2 | |
| 0.3.0 | 3 | 1, around a state of format 3 |

Pickles of 0.1.0 name classes that are gone. Importing this module puts an empty stand-in where
pickle will look for them. The words of 0.1.0 and 0.2.0 are kept, as `Recorded`.
"""

import sys
from collections import Counter
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from anidash.decision import schema
from anidash.decision.decision import Decision
from anidash.decision.predictor import Predictor
from anidash.learners import networks
from anidash.learners.stacking import weights_by_learner
from anidash.results.selection import Column, CurvePoint, Recorded, Selection, TargetResult
from anidash.stats.figures import Difference, Estimate, Metrics

State = dict[str, Any]


class Gone:
    """Stands in for a class that pickles of 0.1.0 name, and holds its fields."""


_procedure = sys.modules["anidash.selection.procedure"] = ModuleType("procedure")
vars(_procedure).update(dict.fromkeys(("Plan", "Choice", "Model", "Selection"), Gone))


def migrate(old: State, defaults: State) -> State:
    """A selector's attributes in today's format. ``defaults`` has today's arguments."""
    new = defaults | old
    if "_selection" in old:
        new = _from_first_release(new)
    if new.get("_state", {}).get("format") == 2:
        new = _from_second_release(new)
    if new.get("_state", {}).get("format") == 3:
        new = _from_third_release(new)
    return new


def migrate_decision(saved: State, format_number: int) -> State:
    """The content of a saved decision in today's format."""
    if format_number == schema.FORMAT:
        return saved
    if (format_number, saved["attributes"]["_state"]["format"]) != (1, 3):
        raise ValueError("unknown format")
    attributes = _from_third_release(saved["attributes"])
    fitted = attributes.pop("_state")
    return {"parameters": saved["parameters"], "attributes": attributes, "fitted": fitted}


def _from_first_release(old: State) -> State:
    """To the parts of the second release's format that are read below."""
    selection, model, constant = (old.pop(key) for key in ("_selection", "_model", "_constant"))
    first, curve = selection.choice, old["curve_"]
    place, order = np.arange(len(old["verdicts_"])), list(first.verdicts.sort_values("rank").index)
    spread = 1 if old["task_"] == "classification" else old["constant_error_"] or np.nan
    unknown = ["change", "change_low", "change_high", "swap_change", "joint_tolerance"]
    grounds = {
        "allowed": np.nan,
        "signal": not any(note.startswith("Nothing predicts") for note in selection.notes),
    }
    state = {
        "format": 2,
        "seed": selection.plan.seed,
        "join_copies": selection.plan.join_copies,
        "grounds": grounds,
        "proposed": np.isin(place, first.kept),
        "proposed_figures": {"error": float(first.scores[0])},
        "measurement": place,
        "parts": [(1.0, networks.plain(model.networks, model.sharpness))] if model else [],
        "positions": model.positions if model else place[:0],
        "encoder": model.encoder if model else None,
        "constant": constant,
        "floor": -np.inf,
        "figures": {"balanced_accuracy": old["balanced_accuracy_"]},
    }
    columns = [order[:k] for k in curve["k"]]
    return old | {
        "_state": state,
        "verdicts_": old["verdicts_"].assign(**dict.fromkeys(unknown, np.nan)),
        "curve_": curve.assign(score=1 - curve["error"] / spread, cost=np.nan, columns=columns),
        "score_": 1 - old["error_"] / spread,
        "full_error_": float(curve["error"].iloc[-1]),
        "cost_": None,
    }


def _from_second_release(old: State) -> State:
    state, target, table = old["_state"], old["target_"], old["verdicts_"]
    grounds, prices, scored = state["grounds"], state.get("prices"), old["scoring"] is not None
    classes = target.classes is not None
    # Losses were of the standardised target, and a Brier score counted both of two classes.
    several = 0.5 if classes and len(target.scale) == 2 else 1 if classes else 1 / len(target.scale)
    unit = 1 if scored else float(target.scale[0] ** 2) if len(target.scale) == 1 else several

    def metrics(figures: State, name: str | None = None) -> Metrics:
        error = Estimate(figures["error"], *old.get(f"{name}_interval_", ()))
        score = Estimate(
            figures.get("score", np.nan),
            *(old.get("score_interval_", ()) if name == "error" else ()),
        )
        others = {
            key: figures[key]
            for key in ("auc", "mae", "balanced_accuracy")
            if figures.get(key) is not None
        }
        loss = Estimate(figures.get("loss", np.nan) * unit)
        return Metrics(
            error if len(target.scale) == 1 and not scored else loss, error, score, others
        )

    def column(j: int, row: Any) -> Column:
        change = Estimate(row.change, row.change_low, row.change_high)
        swap = Estimate(row.swap_change)
        return Column(
            name=row.Index,
            kind=old["encoder_"].kinds[j],
            verdict=row.verdict,
            reason="recorded",
            rank=int(row.rank),
            relevance=row.relevance,
            frequency=row.frequency,
            price=np.nan if prices is None else float(prices[state["measurement"][j]]),
            change=None
            if np.isnan(row.change)
            else Difference(change if scored else Estimate(), change),
            partner=row.substitute if row.verdict == "replaceable" else None,
            swap=Difference(swap if scored else Estimate(), swap)
            if row.verdict == "replaceable"
            else None,
            tolerance=row.tolerance,
            joint_tolerance=row.joint_tolerance,
        )

    kept_metrics = metrics(
        state["figures"] | {"error": old["error_"], "score": old["score_"]}, "error"
    )
    rows = old["curve_"].to_dict("records")
    errors = old["error_"], old["full_error_"], old["constant_error_"]
    errors = errors if len(target.names) == 1 else (np.nan, np.nan, np.nan)
    selection = Selection(
        columns=tuple(column(j, row) for j, row in enumerate(table.itertuples())),
        targets=tuple(
            TargetResult(
                name,
                errors[0],
                errors[1],
                errors[2],
                np.nan if scored else old["score_"],
            )
            for name in target.names
        ),
        curve=tuple(
            CurvePoint(
                tuple(row["columns"]),
                metrics(row),
                row["standard_error"],
                row["cost"],
                bool(row["chosen"]),
            )
            for row in rows
        ),
        task=target.task,
        metrics=kept_metrics,
        full=metrics(state.get("full", {}) | {"error": old["full_error_"]}, "full_error"),
        baseline=metrics(
            rows[0] | {"error": old["constant_error_"]}
            if not rows[0]["k"]
            else {"error": old["constant_error_"]}
        ),
        learners=weights_by_learner(state["parts"]),
        signal=grounds["signal"],
        margin=grounds["allowed"] * unit,
        validation="time"
        if old["time_ordered"]
        else "groups"
        if state.get("grouped") or state["join_copies"]
        else "rows",
        n_rows=state.get("rows"),
        scoring=(old["scoring"] if isinstance(old["scoring"], str) else "score")
        if scored
        else None,
        log_target=bool(old["log_target"]),
        trees_error=old["trees_error_"],
        cost=old["cost_"],
        full_cost=None if prices is None else float(prices.sum()),
        recorded=Recorded(old["summary_"], tuple(old["notes_"]), tuple(table["note"])),
    )
    for _, model in state["parts"]:
        if (row := model.pop("blank", None)) is not None:
            model["fillers"] = [
                (name, cell.iloc[0], cell.dtype == "category") for name, cell in row.items()
            ]
    predictor = Predictor(
        *(state[key] for key in ("parts", "positions", "encoder", "constant", "floor"))
    )
    new = {name: value for name, value in old.items() if name not in ("verdicts_", "curve_")}
    proposal, stated = _proposal(new), None
    if "proposed_figures" in state and proposal is None:
        stated = state["proposed"], state["proposed_figures"]["error"]
    decision = Decision(
        selection=selection,
        encoder=new.pop("encoder_"),
        target=replace(
            new.pop("target_"),
            columns=tuple(target.names),
            log_offset=0 if old["log_target"] else None,
        ),
        predictor=predictor,
        expectations=None,
        seed=state["seed"],
        fingerprint=np.array([state["rows"]] if state.get("rows") else []),
        proposal=proposal,
        stated=stated,
    )
    new["_state"] = {"format": schema.FORMAT, **schema.DECISION.to_plain(decision)}
    # It chose no plan of validation and took every value as it stood, so a revision must too.
    plan = "auto" if state["join_copies"] else "rows"
    return new | {"validation": plan, "literal": (*old["encoder_"].names, *target.names)}


def _proposal(attributes: State) -> Decision | None:
    """A revised selector held the one that it came from, which has been migrated already."""
    return attributes.pop("_proposal").decision_ if "_proposal" in attributes else None


def _from_third_release(old: State) -> State:
    """It held the encoders and the target as objects, and corrections that are no longer made."""
    new, state, outcome = dict(old), old["_state"], old["_state"]["outcome"]
    predictor, reference = dict(outcome["predictor"]), outcome.get("reference")
    residuals, hazard = predictor.pop("residuals", None), predictor.pop("hazard", None)
    calibration = hazard or ({} if residuals is None else {"residuals": residuals})
    target, selection = _fields(new.pop("target_")), _with_shares(outcome["selection"])
    selection.pop("loss_name")
    selection["n_classes"] = 0 if target["classes"] is None else len(target["classes"])
    selection["findings"] = [
        {key: finding[key] for key in ("kind", "columns", "option")}
        | {"values": {"recorded": finding["sentence"]}}
        for finding in selection["findings"]
    ]
    new["_state"] = {
        "format": schema.FORMAT,
        **{key: state[key] for key in ("seed", "fingerprint", "reading", "stated") if key in state},
        "selection": selection,
        "encoder": _encoder(new.pop("encoder_")),
        "target": target
        | {
            "parts": [_fields(part) for part in target.get("parts", ())],
            "columns": tuple(reference["target_columns"] if reference else target["names"]),
            "log_offset": state.get("log_offset", 0) if selection["log_target"] else None,
        },
        "predictor": predictor
        | {"encoder": _encoder(predictor["encoder"]), "calibration": calibration},
        "expectations": reference and _in_own_units(reference),
        "proposal": schema.DECISION.to_plain(_proposal(new)),
    }
    return new


def _in_own_units(reference: State) -> State:
    """Its promised losses were those of the standardised targets."""
    promises = []
    for promise in map(dict, reference["promises"]):
        unit, measure = promise.pop("unit"), promise.pop("measure")
        unit = 1 if measure == "concordance" else unit
        promises.append(
            promise | {key: unit * promise[key] for key in ("loss", "baseline", "floor")}
        )
    return {key: reference[key] for key in ("profiles", "explained", "class_weights")} | {
        "promises": promises
    }


def _with_shares(selection: State) -> State:
    """Its one set becomes the safe choice, and its gains give the shares."""
    columns = [dict(column) for column in selection["columns"]]
    for column in columns:
        column.pop("gain_shared_by", None)
        renamed = {"improves": "selected", "no_evidence": "non_inferior"}
        column["reason"] = renamed.get(column["reason"], column["reason"])
    gaining = [column for column in columns if column["gain"] is not None]
    in_bundle = Counter(column["bundle"] for column in gaining)
    in_bundle[None] = 1
    gains = [
        max(column["gain"]["loss"]["value"], 0) / in_bundle[column["bundle"]] for column in gaining
    ]
    for column, gain in zip(gaining, gains, strict=True):
        column["share"] = gain / sum(gains) if sum(gains) else np.nan
    chosen = next(point for point in selection["curve"] if point["chosen"])
    return selection | {"columns": columns, "choices": {"safe": chosen}}


def _encoder(old: Any) -> State | None:
    if old is None:
        return None
    encoder = _fields(old)
    levels = {position: _fields(table) for position, table in encoder["levels"].items()}
    return encoder | {"scaler": _fields(encoder["scaler"]), "levels": levels}


def _fields(old: Any) -> State:
    """The fields of an object from a pickle, or of a record from a saved decision."""
    fields = old if isinstance(old, dict) else vars(old)
    return {name.lstrip("_"): value for name, value in fields.items()}
