"""A selection's answer in one sentence, and what must be known before acting on it."""

import math
from collections.abc import Hashable

from anidash.checks.consequence import MIN_LOSS_RATIO, MIN_SKILL_CHANGE
from anidash.phrases import amount, counted, listing, price, quoted
from anidash.report.findings import sentence
from anidash.results.selection import Selection
from anidash.results.steps import headline_measure, measure_of, qualified, share_of_best
from anidash.stats.figures import Metrics
from anidash.stats.scores import PLAIN_SKILL

MAX_QUESTIONS = 6
AS_GOOD_SHARE = 0.995
"""Of the gain of all columns. It rounds to 100%."""


def headline(selection: Selection) -> str:
    """What to measure, and how well that predicts. If most is in doubt, the doubt comes first."""
    if selection.recorded:
        return selection.recorded.summary
    n_kept, columns = len(selection.kept), counted(len(selection.columns), "column")
    target, unsure = target_name(selection), _unsure(selection)
    nothing = f"Nothing was found to predict {target} better than guessing"
    if not n_kept and not selection.signal and _seems_to_predict(selection):
        return (
            "The rows hold too few independent cases to tell whether the columns predict "
            f"{target}: together they give {figure(selection, selection.full)}, but that could be "
            "chance."
        )
    if not n_kept and not selection.signal:
        if len(unsure) == len(selection.columns):
            return f"{nothing}, but {_rows(selection)} are too few to rule out any column."
        if unsure:
            return (
                f"{nothing}, but {_rows(selection)} are too few to rule out {len(unsure):,} of "
                f"the {columns}."
            )
        return f"{nothing}."
    if not n_kept and any(column.reason == "over_limit" for column in selection.columns):
        return f"No set within the limits predicted {target} better than guessing."
    if not n_kept:
        return f"Measure none of the {columns}, and {target} can only be guessed."
    if len(unsure) > n_kept:
        measured = selection.named("keep", "undecided")
        return (
            f"{_rows(selection).capitalize()} are too few to decide on {len(unsure):,} of the "
            f"{columns}, so go on measuring {len(measured):,} in all{_cost(selection, measured)}."
        )
    decision = f"Measure {n_kept:,} of {columns}{_cost(selection, selection.kept)}"
    answer = f"{decision}: {_performance(selection, 'it' if n_kept == 1 else 'they')}."
    return answer if selection.signal else f"{nothing}. {answer}"


def alerts(selection: Selection) -> list[str]:
    """What must be known before acting on the headline."""
    sayings = (
        _estimate,
        _undecided,
        _within_limits,
        _over_limits,
        _goal,
        _both_plans,
        _suspects,
        _questions,
    )
    return [] if selection.recorded else [line for say in sayings if (line := say(selection))]


def benchmark(selection: Selection) -> str:
    """The figures of all columns and of none."""
    measure = headline_measure(selection)
    guessing = f"guessing gives {figure(selection, selection.baseline)}"
    if math.isnan(selection.full.error.value) or selection.kind.rebuilds_columns:
        return f"For comparison, {guessing}; {measure.direction}."
    cost = "" if selection.full_cost is None else f" at a cost of {price(selection.full_cost)}"
    return (
        f"For comparison, {_all_columns(selection)} give "
        f"{figure(selection, selection.full)}{cost}, and guessing gives "
        f"{measure.text(selection.baseline)}; {measure.direction}."
    )


def figure(selection: Selection, metrics: Metrics) -> str:
    """A set's result in the measure of the headline, as in "an AUC of 0.81"."""
    measure = headline_measure(selection)
    return f"{_a(measure.name)} of {measure.text(metrics)}"


def target_name(selection: Selection) -> str:
    """What is predicted, as part of a sentence."""
    if selection.kind.subject:
        return selection.kind.subject
    if len(selection.targets) > 1:
        return "the targets"
    name = str(selection.targets[0].name) if selection.targets else "target"
    return "the target" if name == "target" else name


def score_text(score: float) -> str:
    return f"{score:.3f}".replace("-", "−")


def _seems_to_predict(selection: Selection) -> bool:
    full, baseline = selection.full, selection.baseline
    pairs = (full.loss, baseline.loss), (full.error, baseline.error)
    return any(ours.value < (1 - PLAIN_SKILL) * guessing.value for ours, guessing in pairs)


def _rows(selection: Selection) -> str:
    return "the rows" if selection.n_rows is None else f"the {selection.n_rows:,} rows"


def _all_columns(selection: Selection) -> str:
    n_aside = len(selection.named("set aside"))
    return f"all {len(selection.columns) - n_aside:,}{' usable' * bool(n_aside)} columns"


def _unsure(selection: Selection) -> list[Hashable]:
    """The columns that are undecided for lack of rows."""
    undecided = (column for column in selection.columns if column.verdict == "undecided")
    return [column.name for column in undecided if column.reason != "behind_suspect"]


def _cost(selection: Selection, names: list[Hashable]) -> str:
    if selection.cost is None or selection.full_cost is None:
        return ""
    return f", at a cost of {price(selection.cost_of(set(names)))} of {price(selection.full_cost)}"


def _performance(selection: Selection, subject: str) -> str:
    s = "s" * (len(selection.kept) == 1)
    if selection.kind.rebuilds_columns:
        return _rebuilt(selection, f"{subject} rebuild{s}")
    measure, target = headline_measure(selection), target_name(selection)
    result = figure(selection, selection.metrics)
    if measure.source == "root":
        result = f"a typical error of {measure.text(selection.metrics)} ({measure.name})"
    share, of_all = (share_of_best(selection, each) for each in (selection.metrics, selection.full))
    if math.isnan(share + of_all) or not selection.named("undecided", "replaceable", "drop"):
        return f"{subject} predict{s} {target} with {result}"
    if share <= 0:
        return f"{subject} predict{s} {target} no better than guessing, with {result}"
    if share >= AS_GOOD_SHARE * of_all:
        return (
            f"{subject} predict{s} {target} about as well as {_all_columns(selection)}, with "
            f"{result}"
        )
    return (
        f"{subject} give{s} {share:.0%} of what {_all_columns(selection)} can predict about "
        f"{target}, with {result}"
    )


def _rebuilt(selection: Selection, they_rebuild: str) -> str:
    others = [column for column in selection.columns if math.isfinite(column.rebuilt)]
    if not others:
        if len(selection.named("keep", "set aside")) == len(selection.columns):
            goal = selection.min_score
            well = "well enough" if goal is None else f"to an R² of {amount(goal)}"
            return f"none of them can be rebuilt from the others {well}"
        return f"that leaves {figure(selection, selection.metrics)}"
    worst = min(others, key=lambda column: column.rebuilt)
    if len(others) == 1:
        return f"{they_rebuild} {quoted(worst.name)} with an R² of {score_text(worst.rebuilt)}"
    mean = sum(column.rebuilt for column in others) / len(others)
    return (
        f"{they_rebuild} the other {len(others):,} with a mean R² of {score_text(mean)}, and the "
        f"lowest is {score_text(worst.rebuilt)}, for {quoted(worst.name)}"
    )


def _a(name: str) -> str:
    """With its article. Initials are read letter by letter."""
    vowel_sound = name[0] in "aeiou" or (name[0] in "AEFHILMNORSX" and not name[1:2].islower())
    return f"{'an' if vowel_sound else 'a'} {name}"


def _estimate(selection: Selection) -> str:
    return "This is an estimate, until a model is refitted on this set." * selection.is_estimate


def limits(selection: Selection) -> str:
    """The budget and the most columns, as part of a sentence."""
    budget, most, named = selection.budget, selection.max_features, []
    if budget is not None:
        named.append(f"the budget of {price(budget)}")
    if most is not None:
        named.append(f"the limit of {counted(most, 'column')}")
    return " and ".join(named) or "the limits"


def _within_limits(selection: Selection) -> str:
    is_limited = any(column.reason == "best_within_limits" for column in selection.columns)
    if not is_limited or selection.revised or selection.kind.rebuilds_columns:
        return ""
    return (
        f"This is the best set found within {limits(selection)}, which leaves out columns that "
        "would otherwise be kept."
    )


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
    return f"That is for {new}. For {same}, expect {figure(selection, plain)}{columns}."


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
    return " ".join(asked[:MAX_QUESTIONS])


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
    return f"{warning} Without {it}, expect {figure(selection, selection.without_suspects)}."


def _undecided(selection: Selection) -> str:
    undecided, n_unsure, n_kept = (
        selection.named("undecided"),
        len(_unsure(selection)),
        len(selection.kept),
    )
    sentences = []
    if 0 < n_kept < n_unsure:
        subject = "The 1 column that is kept" if n_kept == 1 else f"The {n_kept:,} kept columns"
        sentences.append(f"{_performance(selection, subject)}.")
    elif n_kept and n_unsure:
        measured, them = selection.named("keep", "undecided"), "it" if n_unsure == 1 else "them"
        sentences.append(
            f"{_rows(selection).capitalize()} are too few to decide on "
            f"{counted(n_unsure, 'more column')}, so go on measuring {them} "
            f"too{_cost(selection, measured)}."
        )
    if n_unsure and selection.rows_needed is not None:
        sentences.append(f"About {amount(selection.rows_needed, digits=2)} rows in all would tell.")
    if n_behind := len(undecided) - n_unsure:
        sentences.append(
            f"{counted(n_behind, 'undecided column')} would be needed if a suspected leak were "
            "left out."
        )
    return " ".join(sentences)
