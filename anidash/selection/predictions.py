"""A new table with its predictions beside it, as the command line and the dashboard write it."""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from anidash.data.target import RECONSTRUCTION, SURVIVAL
from anidash.errors import InputError
from anidash.parallel.progress import SILENT, Reporter
from anidash.phrases import amount
from anidash.selection.decision import Decision

CELLS_AT_ONCE = 500_000
OUTSIDE = "outside"


def with_predictions(
    decision: Decision, table: pd.DataFrame, report: Reporter = SILENT
) -> Iterator[pd.DataFrame]:
    """A stretch of rows at a time. A plain fault in a kept column is refused before the first."""
    frame = decision.frame(table)
    if faults := decision.faults(frame):
        raise InputError(f"{faults[0][:-1]}; correct it, since no prediction could be trusted.")
    step = max(CELLS_AT_ONCE // frame.shape[1], 1)
    for start in range(0, len(frame), step):
        report(start / len(frame), "Predicting")
        rows = frame.iloc[start : start + step]
        added = _predictions(decision, rows)
        added[OUTSIDE] = _outside(decision, rows)
        names = [_unused(name, table.columns) for name in added]
        more = pd.DataFrame(dict(zip(names, added.values(), strict=True)), rows.index)
        yield pd.concat([table.iloc[start : start + step], more], axis=1)


def _predictions(decision: Decision, rows: pd.DataFrame) -> dict[str, object]:
    target, predictor = decision.target, decision.outcome.predictor
    outputs = decision.outputs(rows, warn=False)
    if target.task == SURVIVAL:
        times = _round_times(predictor.hazard.times[-1] if predictor.hazard else 0)
        chances = decision.survival(outputs, times).T
        names = [f"survival at {amount(time).replace(',', '')}" for time in times]
        return {"predicted risk": outputs[:, 0], **dict(zip(names, chances, strict=True))}

    def by_name(values: object) -> dict[Hashable, np.ndarray]:
        if isinstance(values, pd.DataFrame):
            return {name: own.to_numpy() for name, own in values.items()}
        return dict(zip(target.names, np.reshape(values, (len(rows), -1)).T, strict=True))  # type: ignore[call-overload]

    values, classes = by_name(decision.decode(outputs, rows)), decision.probabilities(outputs)
    ends = (
        [] if predictor.residuals is None else list(map(by_name, decision.interval(outputs, rows)))
    )
    added: dict[str, object] = {}
    for name in target.names:
        if target.task == RECONSTRUCTION and name in decision.inputs:
            continue
        added[f"predicted {name}"] = values[name]
        if name in classes:
            labels, chances = classes[name]
            whose = f"{name} = " if len(target.names) > 1 else ""
            for label, own in zip(labels.tolist(), chances.T, strict=True):
                added[f"probability of {whose}{label}"] = own.round(6)
        elif ends:
            added[f"{name} low (5%)"], added[f"{name} high (95%)"] = (end[name] for end in ends)
    return added


def _round_times(last: float) -> list[float]:
    """About a quarter, a half and three quarters of the longest follow-up."""
    return sorted({float(f"{share * last:.1g}") for share in (0.2, 0.4, 0.65)})


def _outside(decision: Decision, rows: pd.DataFrame) -> np.ndarray:
    """For each row, the kept columns whose value is unlike any that the model learnt from."""
    marks = np.full(len(rows), "", object)
    reference = decision.outcome.reference
    for name, outside in (reference.outside(rows[decision.inputs]) if reference else {}).items():
        marks[outside] = [f"{mark}; {name}" if mark else str(name) for mark in marks[outside]]
    return marks


def _unused(name: str, taken: pd.Index) -> str:
    return _unused(f"{name} (new)", taken) if name in taken else name
