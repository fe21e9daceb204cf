"""The widgets' Python halves, given the messages that their browser halves send."""

import json

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from anidash.app import transfer
from anidash.app.controls import Choice, Number, Option, bound
from anidash.app.figure import FigureView
from anidash.app.settings import Form, Whole
from anidash.app.table import Table
from anidash.app.transfer import Upload
from anidash.app.worker import Worker


class Settings(Form):
    size = Whole("The size", 1, 9, default=5)


def tell(widget, message, *buffers):
    widget._handle_custom_msg(message, list(buffers))


@pytest.mark.parametrize("typed", [0, 10, 2.5, "?", None, True, [3]])
def test_a_refused_number_stays_in_its_box_with_the_reason(typed):
    settings, worker = Settings(), Worker()
    control = bound(Number("Size"), settings, "size", worker)
    control.value = 7
    control.value = typed
    assert (settings.size, control.value) == (7, typed)
    assert control.problem == "The size must be a whole number from 1 to 9."
    control.value = 7
    assert (control.problem, settings.refused, worker.problem) == ("", {}, "")


def test_a_menu_takes_only_what_it_offers():
    menu = Choice("Method", [Option("a", "A"), Option("b", "B", "needs classes"), Option(3, "C")])
    menu.chosen = [2]
    assert menu.value == 3
    for refused in ([1], [7], [-1], []):
        menu.chosen = refused
        assert (menu.value, menu.chosen) == (3, [2])
    menu.offer([Option(3, "C")])
    assert (menu.value, menu.chosen) == (3, [0])


def test_a_disabled_option_keeps_its_tick_when_another_is_ticked():
    options = [Option("a", "A"), Option("b", "B", "needs classes"), Option("c", "C", "nor this")]
    ticks = Choice("Methods", options, "ticks")
    ticks.value = ("b",)
    ticks.chosen = [0, 2]
    assert ticks.value == ("a", "b")


def test_a_figure_reports_a_second_click_on_the_same_column():
    view, clicks = FigureView(go.Figure(go.Bar(y=[4, 5]))), []
    view.observe(lambda change: clicks.append(change.new), "clicked")
    for column in (1, 1, "1"):
        tell(view, {"type": "click", "column": column})
    assert [click for click in clicks if click is not None] == [1, 1]
    assert view.figure.data[0].y == (4, 5)


def test_table_cells_are_strict_json_and_ticks_stay_inside_the_table():
    ticks = []
    table = Table("?", tick="Keep", on_tick=lambda *tick: ticks.append(tick))
    cells = [np.nan, np.inf, pd.NaT, None, np.float32(0.5), np.int64(3), np.True_, ("a", 1)]
    table.show([{"cell": cell} for cell in cells])
    rows = json.loads(json.dumps(table.content, allow_nan=False))["rows"]
    assert [row[0] for row in rows] == [None, "inf", None, None, 0.5, 3, "yes", "('a', 1)"]
    for row in (7, 8, -1):
        tell(table, {"row": row, "ticked": True})
    assert ticks == [(7, True)]


@pytest.fixture
def upload(monkeypatch):
    monkeypatch.setattr(transfer, "MAX_UPLOAD_BYTES", 6)
    files, worker = [], Worker()
    widget = Upload(lambda *file: files.append(file), worker)

    def send(size, *chunks):
        for offset, chunk in chunks:
            tell(widget, {"name": "a.csv", "size": size, "offset": offset}, memoryview(chunk))
        return files, worker.problem

    return send


def test_an_upload_at_the_limit_arrives_whole_after_an_abandoned_one(upload):
    upload(5, (0, b"xx"))
    assert upload(6, (0, b"abcd"), (4, b"ef")) == ([("a.csv", b"abcdef")], "")


def test_only_an_uploaded_file_is_work_to_lose():
    widget = Upload(lambda name, _content: setattr(widget, "name", name), Worker())
    widget.name = "served.csv"
    assert "ad-unsaved" not in widget._dom_classes
    tell(widget, {"name": "served.csv", "size": 1, "offset": 0}, memoryview(b"a"))
    assert "ad-unsaved" in widget._dom_classes
    widget.name = ""
    assert "ad-unsaved" not in widget._dom_classes


@pytest.mark.parametrize(
    ("size", "chunks", "cause"),
    [
        (7, [(0, b"a")], "limit"),
        (6, [(0, b"abcd"), (4, b"efg")], "limit"),
        (6, [(0, b"ab"), (4, b"ef")], "lost"),
        (2, [(0, b"abc")], "lost"),
    ],
)
def test_the_kernel_checks_an_upload_for_itself(upload, size, chunks, cause):
    files, problem = upload(size, *chunks)
    assert files == [] and cause in problem
