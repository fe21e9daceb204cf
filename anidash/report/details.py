"""What folds away under a selection's answer: reasons, changes, tolerances and other measures."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

from anidash.phrases import amount, listing, price, quoted
from anidash.report.document import TextTable
from anidash.report.headline import score_text
from anidash.report.reasons import Reasons, shown_verdict
from anidash.results.selection import Selection
from anidash.results.steps import headline_measure, measure_of, qualified, span, step_of
from anidash.targets.numbers import RMSE

VERDICTS = {
    "keep": "Go on measuring it, since the predictions use it.",
    "undecided": "Go on measuring it for now. The rows are too few to show that it is needless.",
    "replaceable": "Stop measuring it, or measure it in place of the kept column that is named. "
    "Swaps were tried one at a time.",
    "drop": "You can stop measuring it.",
    "set aside": "No model saw it. Its row says why.",
}
SIZES = {
    "short": "The fewest columns that give about 90% of what can be predicted.",
    "recommended": "The fewest columns that predict about as well as more would.",
    "safe": "It also keeps the columns that may help a little.",
}
LEARNERS = {
    "trees": "boosted trees",
    "linear": "ridge regression",
    "splines": "additive splines",
    "ani": "neural networks",
    "estimator": "your own model",
}


def columns_table(selection: Selection) -> TextTable:
    """A row for each column, best first."""
    reasons, ranked = Reasons(selection), selection.ranked
    why = [reasons.why(column) for column in ranked]
    if selection.recorded:
        names = (column.name for column in selection.columns)
        recorded = dict(zip(names, selection.recorded.column_notes, strict=True))
        why = [recorded[column.name] for column in ranked]

    def changes(of_kept: bool) -> list[tuple[str, float]]:
        steps = (
            step_of(selection, c.change if (c.verdict == "keep") == of_kept else None)
            for c in ranked
        )
        return [(span(step), step.value) for step in steps]

    cells: dict[str, Any] = {
        "Column": [str(column.name) for column in ranked],
        "Verdict": [shown_verdict(column) for column in ranked],
        "Price": [(price(c.price) if math.isfinite(c.price) else "", c.price) for c in ranked],
        "If removed": changes(of_kept=True),
        "If added": changes(of_kept=False),
        "Tolerance": [_tolerance(column.tolerance, column.kind) for column in ranked],
        "Jointly": [_tolerance(column.joint_tolerance, column.kind) for column in ranked],
        "Why": why,
    }
    return TextTable.of("Why is each column kept or not?", cells, badge="Verdict")


def _tolerance(value: float, kind: str) -> tuple[str, float]:
    text = f"± {amount(value, digits=2)}{' days' if kind == 'date' else ''}"
    return text if math.isfinite(value) else "", value


def targets_tables(selection: Selection) -> list[TextTable]:
    """A table of each target's figures, if there are several."""
    targets = selection.targets
    if len(targets) < 2 or selection.kind.rebuilds_columns or math.isnan(targets[0].error):
        return []
    rmse = qualified("RMSE", selection)
    errors = [
        f"error rate {t.error:.1%}" if t.classes else f"{rmse} {amount(math.sqrt(t.error))}"
        for t in targets
    ]
    scores = [f"{'Brier skill' if t.classes else 'R²'} {score_text(t.score)}" for t in targets]
    cells = {"Target": [str(target.name) for target in targets], "Error": errors, "Score": scores}
    return [TextTable.of("How well is each target predicted?", cells)]


def detail_lines(selection: Selection) -> list[str]:
    measure, lines = measure_of(selection), []
    decided = measure.of(selection.metrics)
    if decided.low < decided.high:
        lines.append(
            f"The columns were chosen by the {measure.name}, which is {amount(decided.value)} "
            f"(95% confidence interval {amount(decided.low)} to {amount(decided.high)})."
        )
    if selection.kept and (others := _other_figures(selection)):
        lines.append(
            f"Other measures: {', '.join(f'{name} {value}' for name, value in others.items())}."
        )
    lines.append(
        f"Each model was tested on {_held_out(selection.validation, selection.validation_column)}."
    )
    if selection.audit_rows:
        lines.append(
            "To check the decision later, measure every column and the target on about "
            f"{selection.audit_rows:,} new rows."
        )
    return [
        *lines,
        "The verdicts are about prediction in rows like these. They do not say what causes what.",
    ]


def _other_figures(selection: Selection) -> dict[str, str]:
    """By name, the figures that readers look for beside the headline's and the deciding one."""
    metrics, figures = selection.metrics, {}
    others = {name: value for name, value in metrics.others.items() if math.isfinite(value)}
    if selection.kind.error_is_rate:
        figures[qualified("error rate", selection)] = f"{metrics.error.value:.1%}"
        if "auc" in others:
            figures["AUC"] = amount(others["auc"])
        if "balanced_accuracy" in others:
            figures["balanced accuracy"] = f"{others['balanced_accuracy']:.1%}"
    elif selection.kind.measure(len(selection.targets)) is RMSE:
        rmse = math.sqrt(metrics.error.value)
        figures[qualified("RMSE", selection)] = amount(rmse)
        if selection.log_target and rmse < math.log(1e12):
            figures["a typical miss is by a factor of"] = amount(math.exp(rmse))
        if "mae" in others:
            figures[qualified("MAE", selection)] = amount(others["mae"])
        if "r2" in others:
            figures[qualified("R²", selection)] = score_text(others["r2"])
    figures.pop(headline_measure(selection).name, None)
    return figures


def _held_out(validation: str, column: Hashable | None) -> str:
    if validation == "time":
        return f"later rows than it learnt from{'' if column is None else f', by {quoted(column)}'}"
    if validation == "cv":
        return "the rows that your cross-validation held out"
    if validation == "groups" and column is not None:
        return f"values of {quoted(column)} that it had not seen"
    units = {"blocks": "stretches of consecutive rows", "groups": "groups of rows"}
    return f"{units.get(validation, 'rows')} that it had not seen"


def legend(selection: Selection) -> dict[str, str]:
    """The meaning of each term that this selection's answer and details use."""
    present = {column.verdict for column in selection.columns}
    terms: dict[str, str] = {
        verdict: meaning for verdict, meaning in VERDICTS.items() if verdict in present
    }
    terms |= {size.capitalize(): SIZES[size] for size in selection.choices if selection.has_choices}
    for measure in headline_measure(selection), measure_of(selection):
        terms[measure.name] = f"{measure.meaning} {measure.direction.capitalize()}."
    if selection.kind.other_measures:
        terms["Other measures"] = selection.kind.other_measures
    if selection.kept:
        terms["Share"] = (
            "A column's part of what the kept columns gain over guessing, beyond those above it."
        )
    if any(column.change for column in selection.columns):
        terms["If removed, if added"] = (
            f"The estimated change in {measure.name} if this one column is removed or added. In "
            "brackets is its 95% confidence interval."
        )
    if any(math.isfinite(column.joint_tolerance) for column in selection.columns):
        terms["Tolerance"] = (
            "The typical measuring error in that column alone, in its own units, that raises the "
            "loss by about 5%. “Jointly” does so with every kept column off at once."
        )
    return terms


def settings_of(selector: Any) -> Mapping[str, object]:
    """What shaped the result, by name. A false value stands for a setting that was not used."""
    selection, seed = selector.selection_, selector.random_state
    forced, left_out = (
        listing([column.name for column in selection.ranked if column.reason == reason], most=50)
        for reason in ("forced", "left_out")
    )
    return {
        "Predicted by": ", ".join(LEARNERS[name] for name, _ in selection.learners),
        "Your model": selector.estimator is not None and " ".join(repr(selector.estimator).split()),
        "Most columns": selection.max_features,
        "Budget": selection.budget is not None and price(selection.budget),
        "Loss that may be given up": selector.max_loss != "auto" and f"{selector.max_loss:.1%}",
        "Put in by hand": forced,
        "Left out by hand": left_out,
        "Seed": str(seed) if isinstance(seed, int) else "Not fixed, so another run may differ",
    }
