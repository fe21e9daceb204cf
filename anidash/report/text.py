"""A `Document` as lines for a terminal. Nothing is cut or wrapped, so a name can be searched
for."""

from collections.abc import Iterable, Iterator, Sequence

import click
from rich.cells import cell_len, set_cell_size

from anidash.report.document import ColumnList, Document

BAR_LENGTH = 20
MAX_NAMES, MAX_ROWS = 200, 60


def paragraphs(document: Document, with_details: bool) -> Iterator[str]:
    """Each is to be followed by an empty line."""
    opening = [click.style(printable(document.headline), bold=True)] * bool(document.headline)
    yield "\n".join([*opening, *map(printable, document.lines)])
    if document.benchmark:
        rows = [
            [">" * choice.chosen, choice.size.capitalize(), *choice.facts]
            for choice in document.choices
        ]
        yield "\n".join([*_aligned(rows), printable(document.benchmark)])
    yield from map(_list, document.lists)
    for table in document.tables:
        shown = table.texts if with_details else table.texts[:MAX_ROWS]
        rest = len(table.rows) - len(shown)
        more = [f"... and {rest:,} more; --details lists them all."] * bool(rest)
        yield "\n".join([printable(table.title), *_aligned([table.headings, *shown]), *more])
    if document.notes:
        yield notes(document.notes)
    if document.terms:
        yield "\n".join(printable(f"{term}: {meaning}") for term, meaning in document.terms.items())
    if with_details and document.details:
        yield from filter(None, paragraphs(document.details(), with_details))


def notes(sentences: Iterable[str]) -> str:
    return "\n".join(f"Note: {printable(note)}" for note in sentences)


def printable(text: str) -> str:
    """Users' text, with anything that a terminal would obey spelled out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def _list(columns: ColumnList) -> str:
    title, entries = f"{columns.title} ({len(columns.entries):,})", columns.entries
    if not columns.scale:
        names = [_with_remark(entry.name, entry.remark) for entry in entries[:MAX_NAMES]]
        more = [f"and {len(entries) - MAX_NAMES:,} more"] * (len(entries) > MAX_NAMES)
        return f"{title}: {printable(', '.join([*names, *more]))}"
    rows = [
        [
            "",
            _with_remark(entry.name, entry.remark),
            entry.figure.rjust(4),
            "█" * round(BAR_LENGTH * entry.bar),
            " ".join(f"or {_with_remark(other.name, other.remark)}" for other in entry.substitutes),
        ]
        for entry in entries
    ]
    return "\n".join([f"{title}, by {columns.scale}:", *_aligned(rows)])


def _with_remark(name: str, remark: str) -> str:
    return f"{name} ({remark})" if remark else name


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    lines = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(set_cell_size, line, widths)).rstrip() for line in lines]
