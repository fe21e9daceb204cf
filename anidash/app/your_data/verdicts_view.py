"""A decision as rows: what each column is worth, and the swaps that hold."""

import math
from collections import defaultdict

import numpy as np
import pandas as pd

from anidash.app.table import Cell, frame_of
from anidash.app.your_data.decision import Decision
from anidash.plots.scales import number
from anidash.selection.preview import swaps
from anidash.selection.wording import price

UNDO = "undo"
MEANINGS = {
    "RMSE": "the typical size of a miss, in the target's units. MAE is its mean size, and R² the "
    "share of the target's variation that is predicted.",
    "Error rate": "the share of rows given the wrong class; a point is 1% of the rows. Balanced "
    "accuracy counts each class equally. AUC is the chance that a row of a class is rated above "
    "one that is not.",
    "Held out": "measured on rows that played no part in training the model that predicted them.",
    "Worth": "the change when quick models are trained again without the column, or with it "
    "added. Only the likeliest are measured. In brackets is a 95% interval.",
    "Replaceable": "it was tried in the place of a kept column, and the swap held. Swaps were "
    "tried one at a time.",
    "Tolerance": "the measuring error, in the column's own units, that raises the squared error "
    "by about 5%.",
}


def verdict_rows(result: Decision, swapped: tuple[int, ...]) -> pd.DataFrame | None:
    """``swapped`` are the rows of a swap that can be undone."""
    selector, table, state = result.selector, result.selector.verdicts_, result.selector._state
    voice, names, buttons = (
        selector._voice(),
        [str(name) for name in table.index],
        defaultdict(list),
    )
    for new, old in swaps(selector):
        change = voice.change(table["swap_change"].iloc[new], selector.error_)
        buttons[old].append((f"Use {names[new]} instead ({change})", str(new)))
        buttons[new].append((f"Swap for {names[old]}", str(new)))
    for row in swapped:
        buttons[row] = [("Undo the swap", UNDO)]

    fitted = result.fitted
    measured = zip(fitted.verdicts_["change"], fitted.get_support(), strict=True)
    rows = []
    for j, (row, (change, was_kept)) in enumerate(zip(table.itertuples(), measured, strict=True)):
        worth = f"{'without' if was_kept else 'with'} it, "
        worth = "" if math.isnan(change) else worth + voice.change(change, fitted.error_)
        left_out = state["left_out"][j] and row.verdict != "set aside"
        rows.append(
            {
                "Column": names[j],
                "Verdict": "Left out by you" if left_out else row.verdict,
                "Worth": Cell(worth, change if was_kept else -change),
                **_price(state["prices"], state["measurement"][j]),
                "Why": Cell(row.note, buttons=buttons[j]),
                "Tolerance": Cell(_tolerance(row.tolerance), row.tolerance),
            }
        )
    return frame_of(rows)


def row_order(result: Decision) -> np.ndarray:
    """As the proposal's curve takes the columns in, so that no row moves from under the pointer."""
    table, curve = result.proposed.verdicts_, result.proposed.curve_
    entry = {name: i for i, own in curve["columns"][::-1].items() for name in own}
    return np.lexsort((table["rank"], [entry.get(name, len(curve)) for name in table.index]))


def terms(result: Decision) -> list[str]:
    voice = result.selector._voice()
    meanings = {
        k: v for k, v in MEANINGS.items() if k != ("RMSE" if voice.classes else "Error rate")
    }
    if voice.scoring:
        minus = ", which is MAE with a minus sign" * voice.scoring.startswith("neg_mean_abs")
        meanings[voice.scoring] = f"the score that you judge by{minus}. Higher is better."
    return [f"{term}: {meaning}" for term, meaning in meanings.items()]


def _price(prices: np.ndarray | None, measurement: int) -> dict[str, Cell]:
    if prices is None:
        return {}
    return {"Price": Cell(price(prices[measurement]), prices[measurement])}


def _tolerance(value: float) -> str:
    return f"± {number(float(f'{value:.2g}'))}" if math.isfinite(value) else ""
