"""The "Your data" page: which of its two questions is asked, and the remedies for its warnings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import traitlets

from anidash.app.address import Addressed, Query
from anidash.app.source.state import Source
from anidash.app.worker import Worker
from anidash.app.your_data.deciding import Deciding
from anidash.app.your_data.relating import Relating
from anidash.checks.findings import Finding
from anidash.phrases import listing


@dataclass(frozen=True)
class Remedy:
    label: str
    apply: Callable[[], object]


class Workbench(Addressed):
    ask = traitlets.Enum(["measure", "related"], "measure")

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source, self.worker = source, Worker()
        self.deciding, self.relating = Deciding(source), Relating(source)
        self.observe(self._turn, "ask")

    @property
    def active(self) -> Deciding | Relating:
        return self.deciding if self.ask == "measure" else self.relating

    def visit(self, query: Query) -> None:
        before = self.ask
        problems = self.read(query, ["ask"])
        if self.ask == before:
            self._turn()
        self.worker.problem = " ".join(problems) or self.worker.problem

    def run(self) -> None:
        self.worker.clear()
        self.active.run()

    def reset(self) -> None:
        self.worker.clear()
        for part in (self.source, self.deciding, self.relating):
            part.reset()

    def warnings(self) -> dict[str, Remedy | None]:
        """What the checks decided or warn of, and what the user overrode; each with its undoing."""
        source, deciding = self.source, self.deciding
        findings = [
            finding
            for finding in (source.checkup.findings if source.checkup else ())
            if not (
                "log_target" in finding.option
                and deciding.metric == "log"
                and self.active is deciding
            )
            and not (finding.kind == "dummies" and set(finding.columns) & {*deciding.prices.bundle})
        ]
        lines = {finding.sentence: self._remedy(finding) for finding in findings}
        for name, words in (
            ("validation", "The rows are treated as independent"),
            ("literal_in", f"Every value of {listing(source.literal_in)} is taken as real"),
            ("vouched", f"{listing(source.vouched)} will be kept"),
        ):
            if getattr(source, name) != (usual := source.trait_defaults(name)):
                lines[f"{words}, as you asked."] = Remedy(
                    "Undo", partial(setattr, source, name, usual)
                )
        return lines

    def _remedy(self, finding: Finding) -> Remedy | None:
        source, deciding, columns = self.source, self.deciding, finding.columns
        measuring, from_file = self.active is deciding, source.file and not source.is_unread
        apply: Callable[[], object]
        match dict(finding.option):
            case {"validation": _}:
                apply = partial(setattr, source, "validation", "rows")
            case {"task": task}:
                apply = partial(setattr, source, "task", task)
            case {"literal": _}:
                apply = partial(setattr, source, "literal_in", source.literal_in | {*columns})
            case {"drop": _}:
                apply = partial(setattr, source, "left_out", source.left_out | {*columns})
            case {"keep": _} if measuring:
                apply = partial(setattr, source, "vouched", source.vouched | {*columns})
            case {"missing": codes} if from_file:
                apply = partial(source.reread, missing=[*source.missing, codes])
            case {"types": dict(types)} if from_file:
                apply = partial(source.reread, types=source.types | types)
            case {"bundles": dict(bundles)} if measuring:
                bundled = deciding.prices.bundled(dict.fromkeys(columns, str(next(iter(bundles)))))
                apply = partial(setattr, deciding, "prices", bundled)
            case {"log_target": _} if measuring:
                apply = partial(setattr, deciding, "metric", "log")
            case _:
                return None
        return Remedy(finding.action, apply)

    def _turn(self, _change: object = None) -> None:
        self.query = self.written(["ask"])
        if self.active.result is None and self.active.worker.progress is None:
            with self.worker.guard():
                self.source.when_ready(self.run)
