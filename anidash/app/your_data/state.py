"""The "Your data" page: which of its questions is asked, and the remedies for its warnings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import traitlets

from anidash.app.address import Addressed, Query
from anidash.app.source.state import Source
from anidash.app.worker import Worker
from anidash.app.your_data.checking import Checking
from anidash.app.your_data.deciding import Deciding
from anidash.app.your_data.relating import Relating
from anidash.checks.findings import Finding
from anidash.phrases import listing
from anidash.report.findings import action, sentence


@dataclass(frozen=True)
class Remedy:
    label: str
    apply: Callable[[], object]


class Workbench(Addressed):
    ask = traitlets.Enum(["measure", "related", "check"], "measure")

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source, self.worker = source, Worker()
        self.deciding, self.relating = Deciding(source), Relating(source)
        self.checking = Checking(source)
        self.observe(self._turn, "ask")
        source.observe(lambda _change: setattr(self, "ask", "check"), "saved")
        source.observe(self._check_new_rows, "opened")
        # A refusal to run was that of the settings as they stood.
        source.observe(self._retract, ["question", "refused", "saved"])
        for part in self.parts.values():
            part.observe(self._retract, [*part.trait_names(setting=True), "refused"])

    @property
    def parts(self) -> dict[str, Deciding | Relating | Checking]:
        return {"measure": self.deciding, "related": self.relating, "check": self.checking}

    @property
    def active(self) -> Deciding | Relating | Checking:
        return self.parts[str(self.ask)]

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
        self.source.reset()
        for part in self.parts.values():
            part.reset()

    def warnings(self) -> dict[str, Remedy | None]:
        """What the checks decided or warn of, and what the user overrode; each with its undoing."""
        source, deciding = self.source, self.deciding
        if self.active is self.checking:
            return {}
        open_findings = [
            finding
            for finding in self._findings()
            if not (
                "log_target" in finding.option
                and deciding.metric == "log"
                and self.active is deciding
            )
            and not (finding.kind == "dummies" and set(finding.columns) & {*deciding.prices.bundle})
        ]
        lines = {sentence(finding): self._remedy(finding) for finding in open_findings}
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

    def _findings(self) -> list[Finding]:
        """The run's own, once there is one: on a log scale the checks may decide otherwise."""
        checkup, result = self.source.checkup, self.deciding.result
        if self.active is self.deciding and result and not self.deciding.is_stale:
            given = checkup.unticked_subject if checkup else []
            return [*given, *list(result.proposed.selection_.findings)]
        return [*checkup.unticked_subject, *checkup.findings] if checkup else []

    def _remedy(self, finding: Finding) -> Remedy | None:
        source, deciding, columns = self.source, self.deciding, finding.columns
        measuring, from_file = self.active is deciding, source.file and not source.is_unread
        apply: Callable[[], object]
        match dict(finding.option):
            case {"validation": _}:
                apply = partial(setattr, source, "validation", "rows")
            case {"groups": name}:
                apply = partial(setattr, source, "groups", name)
            case {"time_ordered": _}:
                apply = partial(setattr, source, "time_ordered", True)
            case {"task": task}:
                apply = partial(setattr, source, "task", task)
            case {"literal": _}:
                apply = partial(setattr, source, "literal_in", source.literal_in | {*columns})
            case {"drop": _}:
                apply = partial(setattr, source, "left_out", source.left_out | {*columns})
            case {"keep": _} if measuring:
                apply = partial(setattr, source, "vouched", source.vouched | {*columns})
            case {"missing": codes} if from_file:
                apply = partial(source.reread, missing=[*source.options.get("missing", ()), codes])
            case {"types": dict(types)} if from_file:
                apply = partial(source.retype, types)
            case {"bundles": dict(bundles)} if measuring:
                bundled = deciding.prices.bundled(dict.fromkeys(columns, str(next(iter(bundles)))))
                apply = partial(setattr, deciding, "prices", bundled)
            case {"log_target": _} if measuring:
                apply = partial(setattr, deciding, "metric", "log")
            case _:
                return None
        return Remedy(action(finding), apply)

    def _turn(self, _change: object = None) -> None:
        self.query = self.written(["ask"])
        self._retract()
        active = self.active
        if active is not self.checking and not active.result and not active.worker.progress:
            self.source.when_ready(self._run_if_complete)

    def _run_if_complete(self) -> None:
        if not self.source.targets.missing_choice:
            with self.worker.guard():
                self.run()

    def _check_new_rows(self, _change: object) -> None:
        if self.active is self.checking and self.source.saved:
            with self.worker.guard():
                self.run()

    def _retract(self, _change: object = None) -> None:
        self.worker.problem = ""
