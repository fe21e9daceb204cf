"""A selection as a `Document`: one sentence, three choices, and every column in one list."""

import math
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any

from anidash import plots
from anidash.errors import InputError
from anidash.phrases import counted, price
from anidash.plots.dependence import effect_cards
from anidash.report import details, html
from anidash.report.document import ColumnList, Document, Entry, SizeOption, Substitute
from anidash.report.findings import is_routine
from anidash.report.headline import alerts, benchmark, headline, target_name
from anidash.report.wording import cautions, notes
from anidash.results.selection import Column, Selection
from anidash.results.steps import headline_measure

SET_ASIDE = {
    "constant": "constant",
    "identifier": "identifier",
    "subject": "names the subjects",
    "leak": "leaks the target",
}


def selection_document(
    selection: Selection,
    selector: Any = None,
    X: Any = None,
    about: Mapping[str, object] | None = None,
    unused: Collection[Hashable] = (),
) -> Document:
    """With the fitted ``selector`` the details have its settings, and with X each column's effect.

    ``about`` has further settings, and ``unused`` the table's columns that were left out of X.
    """
    found, warnings = notes(selection), cautions(selection)

    def effects() -> list[Any]:
        survival = [plots.survival_curves(selection)] if selection.survival_curves else []
        return survival + ([] if X is None else effect_cards(selector, X))

    def folded() -> Document:
        settings = {**({} if selector is None else details.settings_of(selector)), **(about or {})}
        return Document(
            "",
            details.detail_lines(selection),
            tables=[details.columns_table(selection), *details.targets_tables(selection)],
            notes=[note for note in found if is_routine(note) and note not in warnings],
            terms=details.legend(selection)
            | {name: str(value) for name, value in settings.items() if value},
            figures=effects,
        )

    return Document(
        headline(selection),
        alerts(selection),
        choices=_choices(selection),
        benchmark=benchmark(selection),
        lists=_lists(selection, unused),
        notes=[note for note in found if not is_routine(note) or note in warnings],
        figures=lambda: [plots.selection_curve(selection)] if selection.signal else [],
        details=folded,
    )


def selection_report(
    selector: Any,
    X: Any = None,
    about: Mapping[str, object] | None = None,
    unused: Collection[Hashable] = (),
) -> str:
    """The report on a fitted selector, as one HTML page."""
    if not hasattr(selector, "selection_"):
        raise InputError("A report needs a fitted ANISelector.")
    selection, about = selector.selection_, about or {}
    rows = selection.n_rows and counted(selection.n_rows, "row")
    return html.page(
        f"What should be measured to predict {target_name(selection)}?",
        selection_document(selection, selector, X, about, unused),
        source=", ".join(str(fact) for fact in (about.get("Table"), rows) if fact),
    )


def _choices(selection: Selection) -> list[SizeOption]:
    sets = {size: set(point.columns) for size, point in selection.choices.items()}
    if not selection.has_choices:
        return []
    kept, measure = set(selection.kept), headline_measure(selection)
    chosen = next((size for size in (selection.size, *sets) if sets.get(size) == kept), None)
    return [
        SizeOption(
            size,
            details.SIZES[size],
            [
                counted(len(point.columns), "column"),
                f"{measure.name} {measure.text(point.metrics)}",
                *([f"cost {price(point.cost)}"] if math.isfinite(point.cost) else []),
            ],
            size == chosen,
        )
        for size, point in selection.choices.items()
    ]


def _lists(selection: Selection, unused: Collection[Hashable]) -> list[ColumnList]:
    ranked, substitutes = selection.ranked, selection.substitutes
    position = {column.name: j for j, column in enumerate(selection.columns)}
    longest = max((column.share for column in ranked if column.share > 0), default=1)
    kept = set(selection.kept)

    def entry(column: Column) -> Entry:
        return Entry(str(column.name), position[column.name], SET_ASIDE.get(column.reason, ""))

    def substitute(name: Hashable, old: Hashable) -> Substitute:
        budget = selection.budget or math.inf
        over = budget < math.inf and selection.cost_of(kept - {old} | {name}) > budget * (1 + 1e-9)
        return Substitute(str(name), position[name], "over budget" * over)

    def with_bar(column: Column) -> Entry:
        remarks = [] if column.bundle is None else [f"in {column.bundle}"]
        remarks += [f"cost {price(column.price)}"] if math.isfinite(column.price) else []
        known = math.isfinite(column.share)
        return replace(
            entry(column),
            remark=", ".join(remarks),
            bar=column.share / longest if known else 0,
            figure="" if not known else "<1%" if column.share < 0.005 else f"{column.share:.0%}",
            substitutes=[
                substitute(name, column.name) for name in substitutes.get(column.name, ())
            ],
        )

    def entries(*verdicts: str) -> list[Entry]:
        return [entry(column) for column in ranked if column.verdict in verdicts]

    scale = (
        "share of what is rebuilt" if selection.kind.rebuilds_columns else "share of the prediction"
    )
    lists = [
        ColumnList(
            "Measure",
            [with_bar(column) for column in ranked if column.verdict == "keep"],
            scale,
            True,
        ),
        ColumnList("Undecided, so go on measuring", entries("undecided"), ticked=False),
        ColumnList("Stop measuring", entries("replaceable", "drop"), ticked=False),
        ColumnList(
            "Not tested",
            entries("set aside") + [Entry(str(name), -1, "unticked") for name in unused],
        ),
    ]
    return [found for found in lists if found.entries]
