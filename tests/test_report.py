"""The one-file report and the notebook summaries."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

import anidash as ad
from anidash.report.html import render, snippet
from anidash.report.wording import plain_notes

IMAGE = "<img src=x onerror=window.ran=1>"
SCRIPT = "</script><script>window.ran=1</script><!--"
NAMES = [IMAGE, "$a$", "=1+1", SCRIPT, "{{ 7 * 7 }}"]


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((150, 5)), columns=NAMES)
    X["<b>same</b>"] = 1
    X["twin"] = X["$a$"] + rng.normal(0, 0.001, 150)
    y = pd.Series(np.where(X[IMAGE] + X["$a$"] > 0, SCRIPT, "no"), name=IMAGE + "y")
    return X, y, ad.ANISelector((4,), n_bootstrap=8, random_state=31).fit(X, y)


def row_names(page):
    return re.findall(r'<th scope="row">(.*?)</th>', page)


def test_the_report_opens_offline_and_names_stay_text(fitted, open_page, tmp_path):
    X, _, selector = fitted
    path = tmp_path / "report.html"
    path.write_text(render(selector, X, "</title>" + IMAGE), encoding="utf-8")
    with open_page(path.as_uri(), width=400) as page:
        page.wait_for_selector(".plot .main-svg >> nth=4", state="attached")
        assert page.title() == page.inner_text("h1") == "</title>" + IMAGE
        assert selector.summary_.replace("Keep", "Measure").startswith(page.inner_text(".finding"))
        names = page.locator("[aria-label=Verdicts] tbody th").all_inner_texts()
        verdicts = page.locator(".ad-verdict").all_inner_texts()
        assert dict(zip(names, verdicts, strict=True)) == selector.verdicts_["verdict"].to_dict()
        assert names[: len(selector.kept_)] == list(selector.kept_)
        twin = page.locator("tr", has_text="replaceable").inner_text()
        assert "twin" in twin and "$a$" in twin
        assert page.locator(".ad-notes li").all_inner_texts() == plain_notes(selector.selection_)
        assert IMAGE[:10] in "".join(page.locator(".annotation-text").all_text_contents())
        curve = "document.querySelectorAll('.plot')[1].data.find(line => line.name == 'held out').y"
        assert page.evaluate(curve) == list(selector.curve_["loss"])
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
        assert (page.outside, page.errors) == ([], [])


def test_the_report_gives_the_errors_the_settings_and_the_seed(fitted):
    X, _, selector = fitted
    page = render(selector, X, "Title").split("<script>")[0]
    assert f"wrongly in {selector.error_:.1%} of rows, against {selector.full_error_:.1%}" in page
    assert f"{selector.constant_error_:.1%} by guessing" in page
    assert f"<b>{selector.selection_.metrics.loss.value:.3g}</b> held-out Brier score" in page
    assert all(words in page for words in ("150 rows", "seed 31."))
    assert not re.search(r">\s*(nan|None|± nan|± inf)\s*<", page)


def test_the_report_from_python_states_what_shaped_the_result(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).standard_normal((80, 4)), columns=list("abcd"))
    settings = {"costs": {"a": 2, "b": 3}, "budget": 4, "drop": ["d"], "scoring": "r2"}
    selector = ad.ANISelector(learners="linear", **settings)
    selector.fit(X, X.a + X.c, np.arange(80) // 2, 1 + np.arange(80) % 2)
    selector.report(tmp_path / "why.html")
    page = unescape((tmp_path / "why.html").read_text(encoding="utf-8").split("<script>")[0])
    assert "Measure 2 of 4 columns, at a cost of 2 of 5." in page
    assert not any(f"{name}=" in page for name in settings)
    assert all(f"<dt>{name}</dt>" in page for name in ("Budget", "Left out by hand"))
    assert "weighted R²" in page and "tested on groups of rows that it had not seen" in page


def test_a_long_report_folds_but_loses_no_column():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((400, 50))
    y = 50 * X[:, 0] + rng.standard_normal(400)
    selector = ad.ANISelector(learners="linear", random_state=0).fit(X, y).revise(X, y, [])
    shown, folded = render(selector, X, "Noise").split("<script>")[0].split("<details>")[:2]
    assert (len(row_names(shown)), len(row_names(folded))) == (40, 10)
    assert set(row_names(shown + folded)) == {f"x{j}" for j in range(50)}
    assert "<b>0 of 50</b>" in shown
    guessing = f"{selector.constant_error_**0.5:.3g}"
    assert guessing in selector.summary_ and f"<b>{guessing}</b> by guessing" in shown
    assert "And 35 more" in snippet(selector)


def test_results_display_in_a_notebook_with_no_script(fitted):
    X, y, selector = fitted
    model = ad.ANIClassifier((4,), noise_variance=0.1, max_steps=100, random_state=0).fit(X, y)
    pages = [result._repr_mimebundle_()["text/html"] for result in (selector, model)]
    pages.append(ad.rank(X, y, "mifs")._repr_html_())
    for page in pages:
        assert set(row_names(page)[:4]) > {"&lt;img src=x onerror=window.ran=1&gt;", "$a$"}
        assert "{{ 7 * 7 }}" in row_names(page)
        assert not re.search("<img|<script|<b>same", page)
    assert f"{model.relevance_.max():.3g}" in pages[1]


def test_an_unfitted_selector_has_no_report():
    with pytest.raises(ad.InputError, match="fitted"):
        render(ad.ANISelector(), [[1]], "Title")
