"""How the file was read, and the controls that correct it."""

from anidash.app.controls import Choice, Number, Option, Phrases, Words, bound, switch
from anidash.app.panels import Text, box, mark, redraw
from anidash.app.source.state import Source
from anidash.app.table import Cell, Table
from anidash.io.reading import Reading

DECIMALS = [Option(None, "Auto"), Option(".", "Point: 1,234.5"), Option(",", "Comma: 1.234,5")]
DATES = [Option(None, "Auto"), Option(True, "Yes: 31/01/2024"), Option(False, "No: 01/31/2024")]
LONGEST_ROW = 110


class ReadingPanel:
    def __init__(self, source: Source) -> None:
        self.source, worker = source, source.reader
        self.sheet = bound(Choice("Sheet"), source, "sheet", worker)
        self.header_row = bound(Number("Header row"), source, "header_row", worker)
        self.first_row = bound(Number("First row"), source, "first_row", worker)
        controls = box(
            "toolbar more",
            self.sheet,
            self.header_row,
            self.first_row,
            bound(Number("Last row", "auto"), source, "last_row", worker),
            bound(Phrases("Missing codes", "-999, gust=-1"), source, "missing", worker),
            bound(Choice("Decimal", DECIMALS), source, "decimal", worker),
            bound(Choice("Day first", DATES), source, "day_first", worker),
            bound(Words("Separator", "auto"), source, "separator", worker),
            bound(Words("Encoding", "auto"), source, "encoding", worker),
            bound(switch("Transpose: names run down"), source, "transpose", worker),
        )
        self.rows = Table(
            "How was the file read?",
            "Its first rows as they stand, numbered as in a spreadsheet.",
            styles={"Read as": "badge", "Correct it": "brief"},
            on_press=self._press,
        )
        self.notes = Text("notes")
        self.widget = box("stack", controls, mark(self.rows, "file"), self.notes)
        redraw(source, ["file", "glimpse", "table"], self._draw, worker)
        redraw(worker, ["progress"], self._draw, worker)

    def _press(self, row: int, option: str) -> None:
        source = self.source
        if source.glimpse is not None and option in ("header_row", "first_row"):
            number, first = list(source.glimpse.rows)[row], source.first_row
            if option == "first_row":
                header = source.header_row
                source.reread(
                    first_row=number, header_row=header if (header or 0) < number else None
                )
            else:
                first = first if (first or 0) > number else None
                source.reread(header_row=number, first_row=first)

    def _draw(self) -> None:
        source, glimpse = self.source, self.source.glimpse
        mark(self.widget, "hidden", source.file is None)
        if source.reader.progress is not None and glimpse is not None:
            return
        reading = None if source.is_unread or source.table is None else source.table.reading
        sheets = glimpse.sheets if glimpse else []
        largest = f"Largest: {reading.sheet}" if reading and not source.sheet else "Largest"
        named = dict.fromkeys([*sheets, *filter(None, [source.sheet])])
        self.sheet.offer([Option(None, largest), *(Option(name, name) for name in named)])
        mark(self.sheet, "hidden", len(sheets) < 2)
        for control, row in (self.header_row, "header_row"), (self.first_row, "first_row"):
            control.blank = f"auto: {getattr(reading, row) or 'none'}" if reading else "auto"
        self.notes.show(reading.frame.attrs.get("notes", []) if reading else [])
        rows = [
            {
                "Row": number,
                "Read as": _role(number, reading, source.last_row),
                "Cells": _line(cells),
                "Correct it": Cell("", buttons=_corrections(number, reading) if any(cells) else ()),
            }
            for number, cells in (glimpse.rows if glimpse else {}).items()
        ]
        self.rows.show(rows)


def _role(number: int, reading: Reading | None, last_row: int | None) -> str:
    if reading is None or reading.first_row is None:
        return ""
    if number == reading.header_row:
        return "the names"
    return "values" if reading.first_row <= number <= (last_row or number) else "skipped"


def _corrections(number: int, reading: Reading | None) -> list[tuple[str, str]]:
    offered = ("Names are here", "header_row"), ("Values start here", "first_row")
    return [(label, row) for label, row in offered if getattr(reading, row, None) != number]


def _line(cells: list[str]) -> str:
    line = " │ ".join(cells).rstrip(" │")
    return line if len(line) <= LONGEST_ROW else f"{line[: LONGEST_ROW - 1]}…"
