"""What `discover` found: the evidence for each column, as a figure and as a table."""

from anidash import plots
from anidash.app.controls import Choice, Option, bound
from anidash.app.figure import FigureView
from anidash.app.panels import Text, box, mark, redraw
from anidash.app.source.takeaway import Takeaway
from anidash.app.table import Cell, Table, frame_of
from anidash.app.your_data.relating import RATES, Relating, Relation
from anidash.discovery.result import Discovery
from anidash.phrases import listing, p_value

EXPORTS = {
    "Report": ("related.html", Relation.report_html),
    "Tests": ("related.csv", Relation.table_csv),
}
TERMS = [
    "Associated: it goes with the target on its own.",
    "Needed: it adds to all the other columns. A cluster is a set of near-copies, which can be "
    "needed together though none is alone.",
    "q: the lowest share of false findings at which the column would be listed. Smaller is surer.",
    "Adjust for: a column, such as age or batch, that is taken out of every test.",
]


class RelationPanel:
    """``controls`` go in the page's toolbar, and ``widget`` under its headline."""

    def __init__(self, state: Relating) -> None:
        self.state, worker = state, state.worker
        self._drawn: Relation | None = None
        rates = Choice("False findings allowed", [Option(rate, f"{rate:.0%}") for rate in RATES])
        self.adjust_for = bound(Choice("Adjust for"), state, "adjust_for", worker)
        self.controls = box("inline", bound(rates, state, "fdr", worker), self.adjust_for)
        self.figure, self.notes, self.terms = FigureView(), Text("notes"), Text("terms")
        self.table = Table("Which columns are related to the target?", styles={"Finding": "badge"})
        self.takeaway = Takeaway(state, EXPORTS, "discover.py", Relation.code)
        side = box(
            "stack", mark(self.figure, "evidence"), self.takeaway.actions, self.takeaway.code
        )
        table = mark(mark(self.table, "related"), "long")
        self.widget = box("stack", box("bench", side, table), self.notes, self.terms)
        self.workers = [worker, *self.takeaway.workers]
        redraw(state.source, ["question"], self._offer_columns, worker)
        redraw(state, ["adjust_for"], self._offer_columns, worker)

    def draw(self) -> None:
        result = self.state.result
        mark(self.widget, "hidden", result is None)
        mark(self.widget, "stale", not self.state.is_current)
        self.takeaway.draw()
        if result is self._drawn:
            return
        self._drawn = result
        if result is None:
            self.table.show(None)
            return
        found = result.found
        self.figure.show(plots.evidence(found))
        self.notes.show(found.notes)
        self.terms.show([*TERMS, f"Methods: {found.methods}"])
        self.table.show(frame_of(_rows(found)))

    def _offer_columns(self) -> None:
        if (question := self.state.source.question) is None:
            return
        inquiry = self.state.request(question)
        names = [*question.inputs, *([] if inquiry.unusable is None else [inquiry.unusable])]
        self.adjust_for.offer([Option(None, "Nothing"), *(Option(n, str(n)) for n in names)])
        self.adjust_for.problem = inquiry.unadjusted


def _rows(found: Discovery) -> list[dict[str, object]]:
    table, rows = found.by_evidence(), []
    members = table.index.groupby(table["cluster"])
    for row in table.itertuples():
        # The column is searched by these words, so each list that it is on must be named.
        finding = row.finding or ("not found" if row.q_associated >= 0 else "not tested")
        others = [name for name in members.get(row.cluster, ()) if name != row.Index]
        cluster = f" In a cluster with {listing(others, most=4)}." if others else ""
        rows.append(
            {
                "Column": str(row.Index),
                "Finding": finding,
                "q on its own": Cell(p_value(row.q_associated), row.q_associated),
                "q beside the others": Cell(p_value(row.q_needed), row.q_needed),
                "Effect": f"{row.description}{cluster}".strip(),
            }
        )
    return rows
