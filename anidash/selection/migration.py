"""Opening selectors that release 0.1.0 pickled. Nothing else knows of that format.

Its pickles name classes that are gone. Importing this module puts empty stand-ins where pickle will
look for them, and `migrate` turns what they were filled with into today's plain state.
"""

import sys
from typing import Any

import numpy as np

from anidash.selection import verdicts
from anidash.selection.learners import ani
from anidash.selection.selecting import FORMAT


class Plan:
    pass


Choice = Evidence = Model = Selection = Plan
sys.modules["anidash.selection.procedure"] = sys.modules[__name__]
vars(verdicts)["Evidence"] = Evidence

ADDED_FIELDS = "change", "change_low", "change_high", "swap_change", "joint_tolerance"


def migrate(old: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """A selector's attributes in today's format. ``defaults`` has today's arguments."""
    new = defaults | old
    if "_selection" not in old:
        return new
    selection, model, constant = (new.pop(key) for key in ("_selection", "_model", "_constant"))
    evidence, first, plan = selection.evidence, selection.choice, selection.plan
    place, table = np.arange(len(old["verdicts_"])), old["verdicts_"]
    figures, proposed_figures = (
        {"error": error}
        | ({} if balanced is None or np.isnan(balanced) else {"balanced_accuracy": balanced})
        for error, balanced in ((old["error_"], old["balanced_accuracy_"]), first.scores.tolist())
    )
    spread = 1 if old["task_"] == "classification" else old["constant_error_"] or np.nan
    full = float(old["curve_"]["error"].iloc[-1])
    unknown = {"error_reach": np.nan, "score_reach": np.nan}
    new["_state"] = {
        "format": FORMAT,
        "seed": plan.seed,
        "join_copies": plan.join_copies,
        "fingerprint": None,
        "optimism": None,
        "handicaps": {},
        "proposed": np.isin(place, first.kept),
        "proposed_figures": proposed_figures,
        "grounds": {
            "relevance": evidence.relevance,
            # Folds' votes were kept only as a share; a hundred stand-ins give it back.
            "votes": np.arange(100)[:, None] < 100 * evidence.frequency,
            "place": first.verdicts["rank"].to_numpy() - 1,
            "related": evidence.supported,
            "leaks": evidence.leaks,
            "put_in": np.isin(place, plan.forced_in),
            "left_out": np.isin(place, plan.forced_out),
            "allowed": np.nan,
            "signal": not any(note.startswith("Nothing predicts") for note in selection.notes),
            "limited": False,
        },
        "full": {"error": full} | unknown,
        "first_notes": list(selection.notes),
        "last_notes": [],
        "findings": [],
        "rows": None,
        "grouped": False,
        "weighted": False,
        "prices": None,
        "measurement": place,
        "parts": [(1.0, ani.plain(model.networks, model.sharpness))] if model else [],
        "positions": model.positions if model else place[:0],
        "encoder": model.encoder if model else None,
        "constant": constant,
        "floor": -np.inf,
        "figures": figures | {"score": 1 - old["error_"] / spread} | unknown,
        "left_out": np.isin(place, plan.forced_out),
    }
    order = list(first.verdicts.sort_values("rank").index)
    curve = old["curve_"]
    return (
        new
        | {
            "verdicts_": table.assign(**dict.fromkeys(ADDED_FIELDS, np.nan)),
            "curve_": curve.assign(
                score=1 - curve["error"] / spread,
                cost=np.nan,
                columns=[order[:k] for k in curve["k"]],
            ),
            "learner_": "ani" if model else "constant",
            "score_": 1 - old["error_"] / spread,
            "full_error_": full,
            "cost_": None,
        }
        | dict.fromkeys(
            ["error_interval_", "full_error_interval_", "score_interval_"], (np.nan, np.nan)
        )
    )
