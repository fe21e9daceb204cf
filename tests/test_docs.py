"""The manual's examples run and print what it shows, and its links lead somewhere."""

import io
import re
import shlex
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from click.testing import CliRunner

from anidash import cli

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.S | re.M)
FIGURE = re.compile(r"\d+\.\d*|\d+(?=%)")


def examples(name):
    """A command runs if its output is shown, or if it is in the README. Others need a user's
    file."""
    found = EXAMPLE.finditer(PAGES[name].read_text("utf-8"))
    return [
        one
        for one in found
        if one[1] == "python" or one[3] is not None or one[2].startswith(".venv/bin/anidash")
    ]


def printed_by(example, namespace):
    if example[1] == "sh":
        commands = (shlex.split(line)[1:] for line in example[2].splitlines())
        results = [
            CliRunner().invoke(cli.anidash, words, catch_exceptions=False) for words in commands
        ]
        assert {result.exit_code for result in results} == {0}
        return results[-1].stdout
    with redirect_stdout(io.StringIO()) as printed:
        exec(example[2], namespace)
    return printed.getvalue()


@pytest.mark.parametrize("name", [name for name in PAGES if examples(name)])
def test_the_examples_of_a_page_print_what_it_shows(name, tmp_path, monkeypatch):
    """Figures can differ a little on another processor, but words, names and counts cannot."""
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for example in examples(name):
        printed, shown = printed_by(example, namespace), example[3]
        if shown is None:
            assert example[1] == "sh" or not printed
            continue
        words = [FIGURE.sub("#", text).replace("█", "").split() for text in (printed, shown)]
        assert words[0] == words[1]
        for new, old in zip(FIGURE.findall(printed), FIGURE.findall(shown), strict=True):
            last_digit = 10.0 ** -len(old.partition(".")[2])
            assert float(new) == pytest.approx(float(old), rel=0.05, abs=3 * last_digit)


@pytest.mark.parametrize("name", PAGES)
def test_links_within_the_project_lead_to_a_file_and_a_heading(name):
    page = PAGES[name]
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings
            ]
