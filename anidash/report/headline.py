"""The summary of a selection, a sentence at a time."""

import math
from collections.abc import Hashable

from anidash.checks.consequence import MIN_LOSS_RATIO, MIN_SKILL_CHANGE
from anidash.phrases import amount, counted, listing, price, quoted
from anidash.report.findings import sentence
from anidash.results.selection import Selection, TargetResult
from anidash.results.steps import measure_of, qualified
from anidash.stats.figures import Metrics
from anidash.targets.numbers import RMSE

MAX_TARGETS = 6


def headline(selection: Selection, verb: str = "Keep") -> list[str]:
    """The decision with its error first, and then a line for each other thing to know."""
    if selection.recorded:
        return [selection.recorded.summary]
    return [decision_line(selection, verb), *alerts(selection), *details(selection)]


def decision_line(selection: Selection, verb: str) -> str:
    return f"{_decision(selection, verb)} {_performance(selection)}"


def alerts(selection: Selection) -> list[str]:
    """What must be known before acting on the decision."""
    lines = (
        say(selection)
        for say in (_over_limits, _goal, _both_plans, _suspects, _questions, _undecided)
    )
    return [line for line in lines if line]


def details(selection: Selection) -> list[str]:
    lines = [
        _other_figures(selection),
        _each_target(selection),
        _held_out(selection),
        *(
            sentence(finding)
            for finding in selection.findings
            if finding.kind in ("target", "event")
        ),
        _other_choices(selection),
    ]
    return [line for line in lines if line]


def target_name(selection: Selection) -> str:
    """What is predicted, as part of a sentence."""
    if selection.kind.subject:
        return selection.kind.subject
    if len(selection.targets) > 1:
        return "the targets"
    name = str(selection.targets[0].name) if selection.targets else "target"
    return "the target" if name == "target" else name


def error_rate_leads(selection: Selection) -> bool:
    """Whether the error rate tells the model from the baseline, as it cannot with a rare class."""
    if not selection.kind.error_is_rate or selection.scoring is not None:
        return False
    return selection.metrics.error.high < selection.baseline.error.value


def _decision(selection: Selection, verb: str) -> str:
    n_kept, columns = len(selection.kept), counted(len(selection.columns), "column")
    nothing = f"Nothing was found to predict {target_name(selection)} better than guessing."
    if not n_kept and not selection.signal and selection.named("undecided"):
        return nothing
    if (
        not n_kept
        and any(column.reason == "over_limit" for column in selection.columns)
        and selection.signal
    ):
        decision = (
            f"No set within the limits predicted {target_name(selection)} better than guessing."
        )
    elif not n_kept:
        decision = f"{verb} none of the {columns}."
    elif selection.cost is None or selection.full_cost is None:
        decision = f"{verb} {n_kept:,} of {columns}."
    else:
        cost = f"{price(selection.cost)} of {price(selection.full_cost)}"
        decision = f"{verb} {n_kept:,} of {columns}, at a cost of {cost}."
    return decision if selection.signal else f"{nothing} {decision}"


def _performance(selection: Selection) -> str:
    measure = measure_of(selection)
    if not selection.kept:
        return f"The {measure.name} of guessing is {measure.text(selection.baseline)}."
    if selection.kind.rebuilds_columns:
        return _rebuilt(selection)
    target = target_name(selection)
    if target.startswith("the target") or selection.kind.subject:
        target = target.capitalize()
    subject = f"{target} {'are' if len(selection.targets) > 1 else 'is'} then predicted"
    figure, against = measure.text(selection.metrics), _against(selection)
    if error_rate_leads(selection):
        rate, others = _rate(selection.metrics), _against(selection, rates=True)
        if selection.class_weight or selection.weighted:
            name = qualified("error", selection)
            return f"{subject} with a {name} of {rate}, {others}."
        return f"{subject} wrongly in {rate} of rows, {others}."
    if measure.source == "root":
        return f"{subject} with a typical error of {figure} ({measure.name}), {against}."
    return f"{subject} with {_a(measure.name)} of {figure} ({measure.direction}), {against}."


def _rebuilt(selection: Selection) -> str:
    others = [column for column in selection.columns if math.isfinite(column.rebuilt)]
    if not others:
        if len(selection.named("keep", "set aside")) == len(selection.columns):
            goal = selection.min_score
            well = "well enough" if goal is None else f"to an R² of {amount(goal)}"
            return f"The other columns rebuild none of them {well}."
        return f"The unexplained share is then {measure_of(selection).text(selection.metrics)}."
    worst = min(others, key=lambda column: column.rebuilt)
    if len(others) == 1:
        return f"{quoted(worst.name)} is then rebuilt with an R² of {score_text(worst.rebuilt)}."
    mean = sum(column.rebuilt for column in others) / len(others)
    return (
        f"The other {len(others):,} are then rebuilt with a mean R² of {score_text(mean)}; the "
        f"lowest is {score_text(worst.rebuilt)}, for {quoted(worst.name)}."
    )


def _against(selection: Selection, rates: bool = False) -> str:
    text = _rate if rates else measure_of(selection).text
    guessing = f"{text(selection.baseline)} by guessing"
    if len(selection.kept) == len(selection.columns) or math.isnan(selection.full.error.value):
        return f"against {guessing}"
    return f"against {text(selection.full)} with all of them and {guessing}"


def _rate(metrics: Metrics) -> str:
    return f"{metrics.error.value:.1%}"


def _a(name: str) -> str:
    """With its article. Initials are read letter by letter."""
    vowel_sound = name[0] in "aeiou" or (name[0] in "AEFHILMNORSX" and not name[1:2].islower())
    return f"{'an' if vowel_sound else 'a'} {name}"


def _figure(selection: Selection, metrics: Metrics) -> str:
    """Another set's result, in the terms of the headline."""
    measure = measure_of(selection)
    figure = f"{_a(measure.name)} of {measure.text(metrics)}"
    if error_rate_leads(selection):
        return f"{_a(qualified('error rate', selection))} of {_rate(metrics)} and {figure}"
    return figure


def _over_limits(selection: Selection) -> str:
    over, cost, budget = [], selection.cost, selection.budget
    if cost is not None and budget is not None and cost > budget * (1 + 1e-9):
        over.append(f"the budget of {price(budget)}")
    if selection.max_features is not None and len(selection.kept) > selection.max_features:
        over.append(f"the limit of {counted(selection.max_features, 'column')}")
    return f"This is over {' and '.join(over)}." if over else ""


def _goal(selection: Selection) -> str:
    goal, reached = selection.min_score, selection.worst_score
    if goal is None or math.isnan(reached):
        return ""
    measure, met = measure_of(selection), reached >= goal
    name = measure.name if selection.scoring else qualified(selection.kind.score_name, selection)
    if measure.source == "negated":
        goal, reached = -goal, -reached
    # Enough digits that a near miss does not read as the goal itself.
    digits = next((n for n in range(3, 7) if amount(goal, n) != amount(reached, n)), 3)
    wanted, got = f"{_a(name)} of {amount(goal, digits)}", amount(reached, digits)
    if selection.kind.rebuilds_columns:
        if len(selection.named("keep", "set aside")) == len(selection.columns):
            return ""
        wanted = f"{wanted} for every column"
        return f"The goal, {wanted}, is {'reached' if met else 'not reached'}."
    if selection.scoring is None and len(selection.targets) > 1:
        wanted, got = f"{wanted} for every target", f"{got} for the worst"
    if met:
        return f"The goal, {wanted}, is reached: this set gives {got}."
    if selection.revised:
        return f"The goal, {wanted}, is not reached: this set gives {got}."
    return f"The goal, {wanted}, was not reached by any set that was tried: this one gives {got}."


def _both_plans(selection: Selection) -> str:
    """Where a guess about the rows decides the error, the error without that guess."""
    if (plain := selection.on_random_rows) is None:
        return ""
    loss = selection.metrics.loss
    if plain.loss.value > min(
        loss.value / MIN_LOSS_RATIO, loss.value - MIN_SKILL_CHANGE * selection.baseline.loss.value
    ):
        return ""
    name = quoted(selection.validation_column)
    new, same = {
        "time": ("later rows", "rows from within the same period"),
        "blocks": ("new stretches of rows", "rows from among the same stretches"),
    }.get(selection.validation, ("rows unlike these", "more copies of these rows"))
    if selection.validation == "groups" and selection.validation_column is not None:
        new, same = f"new values of {name}", "more rows of the same ones"
    columns = "" if selection.kept else " from all columns"
    return f"That is for {new}. For {same}, expect {_figure(selection, plain)}{columns}."


def _questions(selection: Selection) -> str:
    """Guesses that may have cost the answer: a code in the target, or a leak where nothing is
    left."""
    targets = {target.name for target in selection.targets if not selection.kind.rebuilds_columns}
    asked = [
        f"{sentence(finding)} Does it mean missing?"
        if finding.kind == "code"
        else sentence(finding)
        for finding in selection.findings
        if (finding.kind == "code" and targets & {*finding.columns})
        or (finding.kind == "leak" and not selection.kept)
    ]
    return " ".join(asked[:MAX_TARGETS])


def _suspects(selection: Selection) -> str:
    names = [
        column.name for column in selection.ranked if column.suspect and column.verdict == "keep"
    ]
    if not names:
        return ""
    it = "it" if len(names) == 1 else "them"
    warning = (
        f"{listing(names, most=3)} may give {target_name(selection)} away, so check that you "
        f"would know {it} in time to predict."
    )
    if selection.without_suspects is None:
        return warning
    return f"{warning} Without {it}, expect {_figure(selection, selection.without_suspects)}."


def _undecided(selection: Selection) -> str:
    reasons = [column.reason for column in selection.columns if column.verdict == "undecided"]
    behind = reasons.count("behind_suspect")
    sentences = []
    if behind:
        sentences.append(f"{counted(behind, 'undecided column')} would then be needed.")
    if unsure := len(reasons) - behind:
        rows = "The rows" if selection.n_rows is None else f"The {selection.n_rows:,} rows"
        columns = counted(unsure, "other column" if selection.kept else "column")
        matter, them = ("matters", "it") if unsure == 1 else ("matter", "them")
        advice = "Try more rows"
        if selection.rows_needed is not None:
            advice = f"About {amount(selection.rows_needed, digits=2)} rows would tell"
        sentences.append(
            f"{rows} cannot tell whether {columns} {matter}, so do not stop measuring {them} yet. "
            f"{advice}."
        )
    return " ".join(sentences)


def _other_figures(selection: Selection) -> str:
    metrics, measure = selection.metrics, measure_of(selection)
    if not selection.kept or math.isnan(metrics.error.value):
        return ""
    figures = [f"{name} {value}" for name, value in other_figures(selection)]
    listed = f"{_capital(', '.join(figures))}." if figures else ""
    if error_rate_leads(selection):
        decided = f"The {measure.name}, which decided, is {measure.text(metrics)}"
        return f"{decided}, {_against(selection)}. {listed}".strip()
    if selection.kind.error_is_rate and selection.scoring is None:
        name, guess = qualified("error rate", selection), _rate(selection.baseline)
        blind = f"The {name}, {_rate(metrics)}, does not tell it from guessing ({guess})."
        return f"{listed} {blind}".strip()
    return listed


def other_figures(selection: Selection) -> list[tuple[str, str]]:
    """(name, value) for the figures that did not decide, but that readers look for."""
    metrics, figures = selection.metrics, []
    others = {name: value for name, value in metrics.others.items() if math.isfinite(value)}
    if selection.kind.error_is_rate:
        if selection.scoring is not None:
            figures.append((qualified("error rate", selection), _rate(metrics)))
        if "auc" in others and selection.scoring != "roc_auc":
            figures.append(("AUC", f"{others['auc']:.3f}"))
        if "balanced_accuracy" in others and selection.scoring != "balanced_accuracy":
            figures.append(("balanced accuracy", f"{others['balanced_accuracy']:.1%}"))
    elif selection.kind.measure(len(selection.targets)) is RMSE:
        rmse = math.sqrt(metrics.error.value)
        if selection.scoring not in (None, "neg_root_mean_squared_error"):
            figures.append((qualified("RMSE", selection), amount(rmse)))
        if selection.log_target and rmse < math.log(1e12):
            figures.append(("a typical miss is by a factor of", amount(math.exp(rmse))))
        if "mae" in others and selection.scoring != "neg_mean_absolute_error":
            figures.append((qualified("MAE", selection), amount(others["mae"])))
        if "r2" in others and selection.scoring != "r2":
            figures.append((qualified("R²", selection), score_text(others["r2"])))
    return figures


def score_text(score: float) -> str:
    return f"{score:.3f}".replace("-", "−")


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _each_target(selection: Selection) -> str:
    targets = selection.targets
    if len(targets) < 2 or selection.kind.rebuilds_columns:
        return ""
    if not selection.kept or math.isnan(targets[0].error):
        return ""
    lead, name = "For each target", qualified("RMSE", selection)
    if len(targets) > MAX_TARGETS:
        lead = f"For the worst {MAX_TARGETS} of {len(targets):,} targets"
        targets = tuple(sorted(targets, key=lambda target: target.score)[:MAX_TARGETS])

    def figures(target: TargetResult) -> str:
        if target.classes:
            return f"error rate {target.error:.1%} and Brier skill {score_text(target.score)}"
        return f"{name} {amount(math.sqrt(target.error))} and R² {score_text(target.score)}"

    return f"{lead}: {'; '.join(f'{target.name}, {figures(target)}' for target in targets)}."


def _held_out(selection: Selection) -> str:
    held_out = describe_held_out(selection.validation, selection.validation_column)
    return f"Each model was {held_out}."


def _other_choices(selection: Selection) -> str:
    """A sentence for the short and for the safe set, where they are not the kept one."""
    sentences, seen = [], [set(selection.kept)]
    for size, point in selection.choices.items():
        if set(point.columns) not in seen and not selection.revised:
            seen.append(set(point.columns))
            cost = f", at a cost of {price(point.cost)}" if math.isfinite(point.cost) else ""
            columns = counted(len(point.columns), "column")
            sentences.append(
                f"The {size} set has {columns} and {_figure(selection, point.metrics)}{cost}."
            )
    return " ".join(sentences)


def describe_held_out(kind: str, column: Hashable | None = None) -> str:
    """What an error was measured on, as part of a sentence.

    >>> describe_held_out("groups", "patient")
    "tested on values of 'patient' that it had not seen"
    """
    if kind == "time":
        by = "" if column is None else f", by {quoted(column)}"
        return f"tested on later rows than it learnt from{by}"
    if kind == "cv":
        return "tested on the rows that your cross-validation held out"
    if kind == "blocks":
        return "tested on blocks of neighbouring rows that it had not seen"
    if kind == "groups":
        what = "groups of rows" if column is None else f"values of {quoted(column)}"
        return f"tested on {what} that it had not seen"
    return "tested on rows that it had not seen"
