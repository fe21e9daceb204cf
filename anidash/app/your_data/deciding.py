"""Working towards a decision: its controls, the run, and the changes that are made by hand."""

from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from itertools import product

import pandas as pd
import traitlets

from anidash.app.settings import Amount, Refusal, Whole
from anidash.app.source.answering import TableRun
from anidash.app.source.question import Question
from anidash.app.source.state import Source
from anidash.app.worker import Worker
from anidash.app.your_data.decision import Answer, SelectorCall, Ticks, spoken_ticks
from anidash.app.your_data.prices import Prices
from anidash.checks.findings import Finding
from anidash.errors import InputError
from anidash.io.limits import MAX_COLUMNS
from anidash.methods.ranking import Ranking
from anidash.phrases import listing
from anidash.results.selection import SIZES, Size

UNDO_STEPS = 20
REFIT_DELAY_SECONDS = 0.6
LONGEST_ENTRY = 40
# Each metric's label, and the selector's arguments for it.
FOR_VALUES: dict[str, tuple[str, dict[str, object]]] = {
    "auto": ("Squared error (RMSE)", {}),
    "mae": ("Absolute error (MAE)", {"scoring": "neg_mean_absolute_error"}),
    "log": ("Relative error (log scale)", {"log_target": True}),
}
FOR_CLASSES: dict[str, tuple[str, dict[str, object]]] = {
    "auto": ("Error of the probabilities", {}),
    "accuracy": ("Accuracy", {"scoring": "accuracy"}),
    "balanced": ("Balanced accuracy", {"scoring": "balanced_accuracy"}),
    "auc": ("AUC", {"scoring": "roc_auc"}),
    "aucs": ("AUC, each class against the rest", {"scoring": "roc_auc_ovr"}),
}
METRICS = FOR_VALUES | FOR_CLASSES
# The tasks that have one metric.
ONLY_METRIC = {"survival": "Concordance", "mixed": "R² or skill", "reconstruction": "R² or skill"}
GOALS = {"mae": "MAE", "balanced": "accuracy", "auc": "AUC", "aucs": "AUC"}


@dataclass(frozen=True)
class Step:
    """What Undo goes back to, and whether a move along the curve led away from it."""

    result: Answer
    ticks: Ticks
    moved: bool = False


class Deciding(TableRun[Answer]):
    """The set in view always agrees with ``ticks``, and Run chooses the rest around them."""

    max_features = Whole("The number of columns", 1, MAX_COLUMNS).tag(setting=True)
    budget = Amount("The budget").tag(setting=True)
    goal = Amount("The goal").tag(setting=True)
    metric = traitlets.Enum(list(METRICS), "auto").tag(setting=True)
    prices = traitlets.Instance(Prices, ()).tag(setting=True)
    ticks: "traitlets.Dict[Hashable, bool]" = traitlets.Dict()
    size = traitlets.Enum(SIZES, "recommended")

    first_ranking = traitlets.Instance(pd.Series, allow_none=True)
    # What `anidash rank` gives. It is a separate fit, so it is made only while it is wanted.
    ranked = traitlets.Bool()
    ranking = traitlets.Instance(Ranking, allow_none=True)

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.refitter, self.ranker = Worker(), Worker()
        self.steps: deque[Step] = deque(maxlen=UNDO_STEPS)
        source.observe(self._follow_question, "question")
        self.observe(lambda _change: self._clear_goal(), "metric")
        self.worker.observe(self._follow_progress, "progress")
        self.observe(self._rank, "ranked")

    @property
    def is_stale(self) -> bool:
        result = self.result
        return super().is_stale or bool(result and result.forced.keys() - self.ticks.keys())

    def request(self, question: Question) -> SelectorCall:
        limits = {"max_features": self.max_features, "budget": self.budget}
        if self.goal is not None:
            limits["min_score"] = -self.goal if self.metric == "mae" else self.goal
        given = {key: value for key, value in limits.items() if value is not None}
        prices = self.prices.arguments(question.inputs)
        arguments = {"size": self.size} | given | prices | METRICS[self.metric][1]
        return SelectorCall("ANISelector", question, arguments | question.arguments)

    def remedy(self, finding: Finding) -> Callable[[], object] | None:
        source, columns = self.source, finding.columns
        match dict(finding.option):
            case {"keep": _}:
                return lambda: setattr(source, "vouched", source.vouched | {*columns})
            case {"bundles": dict(bundles)} if not {*columns} & {*self.prices.bundle}:
                members = dict.fromkeys(columns, str(next(iter(bundles))))
                return lambda: setattr(self, "prices", self.prices.bundled(members))
            case {"log_target": _} if self.metric != "log":
                return partial(setattr, self, "metric", "log")
        return super().remedy(finding)

    def metrics(self) -> dict[str, str]:
        """The labels of those that suit the target."""
        checkup = self.source.checkup
        if checkup and checkup.task in ONLY_METRIC:
            return {"auto": ONLY_METRIC[checkup.task]}
        n_classes = checkup.n_classes if checkup else 0
        unfit = "auc" if n_classes > 2 else "aucs"
        offered = FOR_CLASSES if n_classes else FOR_VALUES
        keys = dict.fromkeys([*(key for key in offered if key != unfit), self.metric])
        return {key: (METRICS | offered)[key][0] for key in keys}

    def goal_name(self) -> str:
        """The score that the goal is a value of."""
        checkup = self.source.checkup
        by_task = {"survival": "concordance", "classification": "accuracy"}
        return GOALS.get(self.metric) or by_task.get(checkup.task if checkup else "", "R²")

    def run(self) -> None:
        request, ticks = self.request(self.asked()), self.ticks
        if self.goal is not None and self.metric != "mae" and self.goal > 1:
            raise InputError(f"The {self.goal_name()} is at most 1; type a goal such as 0.9.")
        if "budget" in request.arguments and "costs" not in request.arguments:
            raise InputError("A budget needs prices; type or paste them beside the columns.")
        self.refitter.clear()
        last = self.result
        self.start(request, lambda job: request.decide(ticks, job.progress, last), self._arrive)

    def reset(self) -> None:
        self.max_features = self.budget = self.goal = None
        self.metric, self.refused = "auto", {}
        self.clear_ticks()
        self.size = "recommended"

    def type_prices(self, positions: list[int], text: str, is_bundle: bool = False) -> None:
        """Take what was entered beside the first of the table's columns at these positions."""
        question = self.source.asked()
        frame, heading = question.table.frame, "Bundle" if is_bundle else "Price"
        names, before = list(frame.columns[positions]), self.prices
        try:
            self.prices = before.typed(text, names, frame, is_bundle, question.roles)
        except InputError as error:
            label, typed = f"{heading} of {names[0]}", " ".join(text.split())[:LONGEST_ENTRY]
            self.refuse((heading, names[0]), Refusal(label, typed, str(error)))
        else:
            repriced = [
                name for name, cost in self.prices.cost.items() if before.cost.get(name) != cost
            ]
            self.withdraw((heading, names[0]), *(("Price", name) for name in repriced))

    def move(self, stop: int) -> None:
        """Go to a row of the curve. Ticks made since the run give way; Undo brings them back."""
        result = self.current()
        if stop not in range(len(result.proposed.curve_)) or stop == result.stop:
            return
        if not (self.steps and self.steps[-1].moved):
            self.steps.append(Step(result, self.ticks, moved=True))
        columns = set(result.proposed.curve_["columns"].iloc[stop])
        # The curve's first point is no column at all, whatever was ticked.
        self._show(result.keeping(columns), {name: name in columns for name in result.forced})

    def choose(self, size: Size) -> None:
        """Go to one of the three choices. As in a move, ticks made since the run give way."""
        result = self.current()
        self.steps.clear()
        self._show(result.resized(size), result.forced)

    def swap(self, newcomer: int) -> None:
        """Put the input at this position in the place of the one that it can replace."""
        result = self.current()
        if (column := result.selection.columns[newcomer]).verdict == "replaceable":
            self._change(result, {column.name: True, column.partner: False})

    def tick(self, position: int, ticked: bool) -> None:
        """Keep or drop the input at this position."""
        result = self.result
        if result and (column := result.selection.columns[position]).verdict != "set aside":
            self._change(result, {column.name: ticked})

    def undo(self) -> None:
        if self.steps and self.worker.progress is None:
            step = self.steps.pop()
            self._show(step.result, step.ticks)

    def clear_ticks(self) -> None:
        """Back to the proposal. If that was chosen around ticks, it is then out of date."""
        result = self.result
        self.steps.clear()
        self._show(result and result.keeping(result.offer.columns), {})

    def refit(self) -> None:
        """Fit a final model on the set in view, unless it has one."""
        result = self.current()
        if not result.is_fitted:
            done = partial(setattr, self, "result")
            self.refitter.submit(
                "Refitting", lambda job: result.refitted(job.progress), done, REFIT_DELAY_SECONDS
            )

    def version(self) -> object:
        """A refit keeps the set, so a file that was asked for during it still holds."""
        return self.is_current and self.result and (self.result.call, self.result.kept)

    def promise(self) -> str:
        """What Run does with the ticks."""
        inputs = set(self.source.question.inputs if self.source.question else ())
        ticks = spoken_ticks({name: side for name, side in self.ticks.items() if name in inputs})
        if ticks and self.worker.progress:
            return f"The run goes on, and its result will have your ticks: {ticks}."
        return ticks and f"Run keeps your ticks ({ticks}) and chooses the rest anew."

    def _doing(self, question: Question) -> list[str]:
        found = self.worker.progress and self.worker.progress.provisional
        if found and found.final:
            return [
                found.summary,
                f"They are {listing(found.columns, most=20)}. Fitting the model…"
                * bool(found.columns),
            ]
        words = f"{found.summary} They are {listing(found.columns, most=5)}." if found else ""
        return [f"Finding the columns that predict {question.targets.spoken}…", words]

    def _follow_question(self, change: traitlets.Bunch) -> None:
        """A metric and a goal are those of their target, and a column with a role has no price."""
        if change.old is not None and change.old.targets != change.new.targets:
            self.metric = "auto"
            self._clear_goal()
        self.withdraw(*product(("Price", "Bundle"), change.new.roles))

    def _clear_goal(self) -> None:
        self.goal = None
        self.withdraw("goal")

    def _change(self, result: Answer, sides: dict[Hashable, bool]) -> None:
        """A column takes the usable members of its bundle along."""
        self.steps.append(Step(result, self.ticks))
        ticks, kept = dict(self.ticks), set(result.kept)
        usable = [column for column in result.selection.columns if column.verdict != "set aside"]
        bundles = {
            c.bundle: sides[c.name] for c in usable if c.name in sides and c.bundle is not None
        }
        sides = {c.name: bundles[c.bundle] for c in usable if c.bundle in bundles} | sides
        for name, side in sides.items():
            (kept.add if side else kept.discard)(name)
            as_proposed = (name in result.offer.columns) == side and name not in result.forced
            if name in ticks and as_proposed and self.worker.progress is None:
                del ticks[name]
            else:
                ticks[name] = side
        self._show(result.keeping(kept), ticks)

    def _show(self, result: Answer | None, ticks: Ticks) -> None:
        """The set shows at once, and its refit follows."""
        with self.hold_trait_notifications():
            self.result, self.ticks = result, dict(ticks)
            self.size = result.size if result else self.size
        if result and self.is_current and not result.is_fitted:
            self.refit()
        else:
            self.refitter.clear()

    def _arrive(self, result: Answer) -> None:
        late = {name: side for name, side in self.ticks.items() if name in result.X.columns}
        kept = {name for name in result.X.columns if late.get(name, name in result.kept)}
        self.steps.clear()
        self.ranker.cancel()
        self.ranking = None
        self._show(result.keeping(kept), self.ticks)
        self.worker.progress = None
        self._rank()
        if self.is_current:
            self.refit()

    def _rank(self, _change: object = None) -> None:
        call = self.result and self.result.ranking_call
        if call and self.ranked and self.ranking is None:
            self.ranker.submit(
                "Ranking", lambda job: call.run(job.progress), partial(setattr, self, "ranking")
            )

    def _forget(self, _change: object) -> None:
        super()._forget(_change)
        self.ranker.cancel()
        self.prices, self.ranking = Prices(), None
        self.reset()

    def _follow_progress(self, _change: object) -> None:
        progress, request = self.worker.progress, self.running
        if progress is None or request is None:
            self.first_ranking = None
        elif progress.relevance is not None:
            self.first_ranking = pd.Series(progress.relevance, index=request.inputs.inputs)
