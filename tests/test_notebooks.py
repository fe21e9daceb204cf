"""The teaching notebooks: clean in the repository, able to fail, and alive under Voilà."""

import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

FOLDER = Path(__file__).parents[1] / "notebooks"
LESSONS = sorted(FOLDER.glob("0*.ipynb"))
FIGURES = {"01": 4, "02": 3, "03": 4, "04": 4, "05": 7, "06": 2}
"""Of the lessons that have controls. nbval runs the others, with no browser."""
DRAWN = "[...document.querySelectorAll('.ad-plot > :first-child')].filter(plot => plot.data)"
DATA = f"JSON.stringify({DRAWN}.map(plot => plot.data))"


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_asserts_its_numbers_and_stores_no_output(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert "widgets" not in notebook.metadata
    assert not any(cell.outputs or cell.execution_count for cell in code)
    assert sum(cell.source.count("\nassert ") for cell in code) >= 3


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.runs(f"notebooks/{name}.ipynb"))
        for name in ("explore", "your-data", "compare")
    ],
)
def test_a_pages_notebook_opens_that_page(name, hold):
    hold()
    (cell,) = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4).cells
    *statements, shown = cell.source.splitlines()
    exec("\n".join(statements), names := {})
    assert list(eval(shown, names).pages) == [name]


def test_nbval_fails_on_a_wrong_number(tmp_path):
    notebook = nbformat.read(FOLDER / "04-the-led-display.ipynb", as_version=4)
    del notebook.cells[2:]
    nbformat.write(notebook, tmp_path / "right.ipynb")
    assert notebook.cells[1].source.count("== 0.26") == 1
    notebook.cells[1].source = notebook.cells[1].source.replace("== 0.26", "== 0.25")
    nbformat.write(notebook, tmp_path / "wrong.ipynb")

    command = [sys.executable, "-m", "pytest", "--nbval-lax", "--nbval-current-env", "-rA"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert run.returncode == 1
    assert "PASSED right.ipynb" in run.stdout
    assert "FAILED wrong.ipynb" in run.stdout
    assert "AssertionError" in run.stdout


def failed(page):
    """Whether a cell raised. Voilà has run them all by the time that its page has loaded."""
    return "error when executing" in page.content()


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, id=path.stem, marks=pytest.mark.runs(f"notebooks/{path.name}"))
        for path in LESSONS
        if path.name[:2] in FIGURES
    ],
)
def test_a_lesson_holds_its_numbers_under_voila_and_answers_its_controls(path, jupyter, open_page):
    with open_page(jupyter(path.name)) as page:
        assert not failed(page), f"`pytest notebooks/{path.name}` shows the cell that failed."
        assert page.locator("[cell-index]").count() == len(nbformat.read(path, as_version=4).cells)
        page.wait_for_function(f"{DRAWN}.length == {FIGURES[path.name[:2]]}")
        if page.get_by_role("slider").count():
            before = page.evaluate(DATA)
            page.get_by_role("slider").first.press("Home")
            page.wait_for_function(f"before => {DATA} != before", arg=before)
        elif path.name.startswith("06"):
            page.get_by_role("button", name="flour").click()
            page.get_by_text("; it was").wait_for()
        if page.get_by_label("Follow").count():
            page.locator(".ad-plot .textpoint", has_text="x12").click(force=True)
            page.wait_for_function("document.querySelector('select').value == 'x12'")
        assert page.errors == []


def test_voila_typesets_no_name_in_a_result_and_shows_a_wrong_number(
    start_server, open_page, tmp_path
):
    source = """
import pandas as pd
import anidash as ad
X = pd.DataFrame({"$a$": range(40), r"\\(b\\)": [0, 1] * 20, "<img src=x>": [0.5, 1, 2, 3] * 10})
ad.rank(X, X["$a$"] > 20, "mifs")
"""
    cells = [nbformat.v4.new_code_cell(source), nbformat.v4.new_markdown_cell("$c$")]
    cells.append(nbformat.v4.new_code_cell("assert 0.26 < 0.2"))
    metadata = nbformat.read(LESSONS[0], as_version=4).metadata
    path = tmp_path / "names.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), path)
    # A Voilà of its own: the shared server's would need MathJax from another host.
    with (
        start_server("voila", path, "--Voila.ip=127.0.0.1") as server,
        open_page(server.url) as page,
    ):
        page.wait_for_selector("mjx-container")
        assert set(page.locator(".ad-name").all_inner_texts()) == {"$a$", r"\(b\)", "<img src=x>"}
        assert page.locator(".ad-result :is(mjx-container, img)").count() == 0
        assert failed(page)
