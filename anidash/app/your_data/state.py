"""The "Your data" page: which of its two questions is asked, and the remedies for its warnings."""

from collections.abc import Callable
from dataclasses import dataclass

import traitlets

from anidash.app.address import Addressed, Query
from anidash.app.source.state import Source
from anidash.app.worker import Worker
from anidash.app.your_data.deciding import Deciding
from anidash.app.your_data.relating import Relating
from anidash.checks.inspection import Finding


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
        """The warnings about the table as the controls have it, but for those already heeded."""
        checkup, deciding = self.source.checkup, self.deciding
        findings = [
            finding
            for finding in (checkup.findings if checkup else ())
            if not (finding.value == "log" == deciding.metric and self.active is deciding)
            and not (finding.kind == "dummies" and set(finding.columns) & {*deciding.prices.bundle})
        ]
        return {finding.sentence: self._remedy(finding) for finding in findings}

    def _remedy(self, finding: Finding) -> Remedy | None:
        source, deciding, columns = self.source, self.deciding, finding.columns
        match finding.kind, finding.value:
            case "subject", _:
                return Remedy("Use as groups", lambda: setattr(source, "groups", columns[0]))
            case "leak", _:
                left_out = source.left_out | set(columns)
                return Remedy("Leave out", lambda: setattr(source, "left_out", left_out))
            case "code", float(code) if source.file and not source.is_unread:
                codes = [*source.missing, int(code) if code.is_integer() else code]
                return Remedy("Treat as missing", lambda: source.reread(missing=codes))
            case "dummies", str(bundle) if self.active is deciding:
                bundles = dict.fromkeys(columns, bundle)
                return Remedy(
                    "Bundle them",
                    lambda: setattr(deciding, "prices", deciding.prices.bundled(bundles)),
                )
            case "long tail", "log" if self.active is deciding:
                return Remedy("Judge on the log scale", lambda: setattr(deciding, "metric", "log"))
        return None

    def _turn(self, _change: object = None) -> None:
        self.query = self.written(["ask"])
        if self.active.result is None and self.active.worker.progress is None:
            with self.worker.guard():
                self.source.when_ready(self.run)
