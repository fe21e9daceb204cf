"""The "Your data" page: which columns to keep, the user's own ticks, and what can be taken away."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import pandas as pd
import traitlets

from anidash import report
from anidash.app.state.settings import toggled
from anidash.app.state.source import Question, Source
from anidash.app.worker import Job, Worker
from anidash.data.columns import listing
from anidash.data.export import to_csv
from anidash.methods.ranking import Ranking
from anidash.methods.table import rank
from anidash.selection.selector import ANISelector
from anidash.selection.wording import spoken


@dataclass(frozen=True, eq=False)
class Decision:
    """``proposed`` is what anidash chose. ``selector`` is that, or its revision to ``ticks``."""

    question: Question
    X: pd.DataFrame
    proposed: ANISelector
    selector: ANISelector
    ticks: list[Hashable] | None = None

    def change(self) -> str:
        """What the ticks did to the error."""
        if self.ticks is None:
            return ""
        before, after = self.proposed, self.selector
        added = [name for name in after.kept_ if name not in before.kept_]
        removed = [name for name in before.kept_ if name not in after.kept_]
        moves = [f"with {listing(added, most=2)}"] if added else []
        moves += [f"without {listing(removed, most=2)}"] if removed else []
        # Judged on the figures as they are shown, or it could rise from 5.0% to 5.0%.
        old, new = (spoken(each.error_, each.metric_) for each in (before, after))
        direction = "rose" if after.error_ > before.error_ else "fell"
        change = f"stayed at {new}" if old == new else f"{direction} from {old} to {new}"
        return f"Refitted {', and '.join(moves)}: the {after.metric_} {change}."

    def code(self) -> str:
        question = self.question
        settings = [f"task={question.task!r}"] if question.task != "auto" else []
        settings += ["time_ordered=True"] if self.proposed.time_ordered else []
        settings += ["class_weight='balanced'"] if self.proposed.class_weight else []
        settings.append(f"random_state={question.seed}")
        lines = [
            *question.code(),
            "",
            f"selector = ad.ANISelector({', '.join(settings)}).fit(X, y, groups=groups)",
        ]
        if self.ticks is not None:
            lines += [
                f"ticked = [{', '.join(map(question.literal, self.ticks))}]",
                "selector = selector.revise(X, y, ticked, groups=groups)",
            ]
        lines += [
            "print(selector.summary_)",
            "print(selector.verdicts_)",
            "",
            f"ranking = ad.rank(X, y, task={question.task!r}, groups=groups, {settings[-1]})",
        ]
        return "\n".join([*lines, ""])

    def verdicts_csv(self) -> bytes:
        verdicts = self.selector.verdicts_.sort_values("rank")
        return to_csv(verdicts.rename_axis("column").reset_index())

    def reduced_csv(self) -> bytes:
        """The kept columns, with the target and the groups, in the table's order."""
        frame = self.question.table.frame
        wanted = {*self.selector.kept_, self.question.target, self.question.groups}
        return to_csv(frame[[name for name in frame.columns if name in wanted]])

    def report_html(self) -> bytes:
        return report.render(self.selector, self.X, self.question.table.name).encode()


class Deciding(traitlets.HasTraits):
    """``ticked`` runs ahead of ``result`` while a refit is under way, and returns if that fails."""

    time_ordered = traitlets.Bool()
    balanced = traitlets.Bool()
    ticked = traitlets.Instance(frozenset, ())
    highlight = traitlets.Any()

    first_ranking = traitlets.Instance(pd.Series, allow_none=True)
    result = traitlets.Instance(Decision, allow_none=True)
    # What `anidash rank` gives, with its bootstrap spread. The verdicts do not wait for it.
    ranking = traitlets.Instance(Ranking, allow_none=True)

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source, self.worker, self.ranker = source, Worker(), Worker()
        self._inputs: list[Hashable] = []
        source.observe(self._follow_question, "question")
        # Another target may have no classes to weigh.
        source.observe(
            lambda _change: setattr(self, "balanced", False), ["table", "target", "task"]
        )
        self.worker.observe(self._follow_progress, "progress")

    @property
    def is_stale(self) -> bool:
        """Whether the settings have changed since the result was computed."""
        return self.result is not None and (
            self.result.question != self.source.question
            or self.result.proposed.time_ordered != self.time_ordered
            or bool(self.result.proposed.class_weight) != self.balanced
        )

    def run(self) -> None:
        question = self.source.asked()
        self._inputs = question.inputs
        selector = ANISelector(
            task=question.task,
            time_ordered=self.time_ordered,
            class_weight="balanced" if self.balanced else None,
            random_state=question.seed,
        )

        def select(job: Job) -> Decision:
            X, y, groups = question.split()
            selector.fit(X, y, groups=groups, progress=job.progress)
            return Decision(question, X, selector, selector)

        self.ranker.cancel()
        self.worker.submit("Selecting", select, self._show_and_rank)

    def tick(self, position: int, ticked: bool) -> None:
        """Keep or drop the input at this position, and refit."""
        result = self.result
        if result is None or result.proposed.verdicts_["verdict"].iloc[position] == "set aside":
            return
        name = result.X.columns[position]
        wanted = self.ticked | {name} if ticked else self.ticked - {name}
        if wanted == set(result.proposed.kept_):
            self.undo_ticks()
            return
        ticks = [name for name in result.X.columns if name in wanted]

        def revise(job: Job) -> Decision:
            _, y, groups = result.question.split()
            # Always from the proposal, so that the order of the clicks leaves no trace.
            revised = result.proposed.revise(
                result.X, y, ticks, groups=groups, progress=job.progress
            )
            return replace(result, selector=revised, ticks=ticks)

        self.ticked, self._inputs = wanted, []
        self.worker.submit("Refitting", revise, self._show)

    def undo_ticks(self) -> None:
        self.worker.cancel()
        if self.result is not None:
            self._show(replace(self.result, selector=self.result.proposed, ticks=None))

    def reset(self) -> None:
        self.time_ordered, self.balanced, self.highlight = False, False, None
        self.source.reset()
        self.undo_ticks()

    def click(self, position: int | None) -> None:
        if self.result is not None:
            self.highlight = toggled(self.highlight, self.result.X.columns, position)

    def _show(self, result: Decision) -> None:
        with self.hold_trait_notifications():
            self.result, self.ticked = result, frozenset(result.selector.kept_)

    def _show_and_rank(self, result: Decision) -> None:
        def work(job: Job) -> Ranking:
            question = result.question
            _, y, groups = question.split()
            task, seed = question.task, question.seed
            return rank(
                result.X, y, task=task, groups=groups, random_state=seed, progress=job.progress
            )

        self.ranking = None
        self.ranker.submit("Ranking", work, lambda ranking: setattr(self, "ranking", ranking))
        self._show(result)

    def _follow_question(self, _change: object) -> None:
        self.worker.cancel()
        self.ranker.cancel()
        question = self.source.question
        if self.result and question and self.result.question.table is not question.table:
            self.result, self.ranking, self.highlight = None, None, None

    def _follow_progress(self, _change: object) -> None:
        progress = self.worker.progress
        if progress is None:
            self.first_ranking = None
            self.ticked = frozenset(self.result.selector.kept_ if self.result else ())
        elif progress.relevance is not None and len(progress.relevance) == len(self._inputs):
            self.first_ranking = pd.Series(progress.relevance, index=self._inputs)
