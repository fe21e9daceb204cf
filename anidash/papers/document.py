"""An experiment's outcome as a `Document`."""

from anidash.papers.figures import figures
from anidash.papers.running import Outcome
from anidash.papers.table import EXPERIMENTS, PAPERS
from anidash.report.document import Document, TextTable

ROUGH = "This is a quick run: too rough to judge the paper by."


def outcome_document(outcome: Outcome) -> Document:
    experiment = EXPERIMENTS[outcome.name]
    return Document(
        outcome.title,
        [experiment.summary, f"{PAPERS[experiment.paper]}.", *[ROUGH] * outcome.quick],
        tables=[
            TextTable(caption, list(map(str, frame.columns)), frame.map(str).to_numpy().tolist())
            for caption, frame in outcome.tables.items()
        ],
        notes=outcome.notes,
        terms=outcome.terms,
        figures=lambda: list(figures(outcome).values()),
    )
