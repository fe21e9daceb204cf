"""The one-file report and the notebook summaries."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

import anidash as ad
from anidash.report.selection import selection_document, selection_report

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
    return re.findall(r'class="ad-name">(.*?)</span>', page)


def test_the_report_opens_offline_and_names_stay_text(fitted, open_page, tmp_path):
    X, _, selector = fitted
    path = tmp_path / "report.html"
    path.write_text(selection_report(selector, X, {"Table": "</p>" + IMAGE}), encoding="utf-8")
    with open_page(path.as_uri(), width=400) as page:
        assert (
            page.title() == page.inner_text("h1") == f"What should be measured to predict {IMAGE}y?"
        )
        assert selector.summary_.startswith(page.inner_text(".ad-finding"))
        assert page.locator("[aria-label=Measure] .ad-name").all_inner_texts() == selector.kept_
        assert sorted(page.locator(".ad-name").all_inner_texts()) == sorted(X)
        assert re.search(r"or (twin|\$a\$), which", page.inner_text(".ad-substitutes"))
        page.click("summary")
        page.wait_for_selector(".ad-details .plot .main-svg", state="attached")
        names, verdicts = (
            page.locator(cells).all_inner_texts() for cells in ("tbody th", ".ad-badge")
        )
        assert dict(zip(names, verdicts, strict=True)) == selector.verdicts_["verdict"].to_dict()
        assert IMAGE[:10] in "".join(page.locator(".annotation-text").all_text_contents())
        assert page.evaluate(
            "[...document.querySelectorAll('.ad-rows')].every(t => t.scrollWidth <= t.clientWidth)"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
        assert (page.outside, page.errors) == ([], [])


def test_the_report_on_twenty_columns_is_short_and_prints_on_one_page(open_page, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((400, 20))).add_prefix("sensor reading ")
    y = X @ np.linspace(1, 0, 20) + rng.standard_normal(400)
    ad.ANISelector(learners="linear", random_state=0).fit(X, y).report(tmp_path / "r.html", X)
    with open_page((tmp_path / "r.html").as_uri()) as page:
        page.wait_for_selector(".main-svg")
        assert len(page.inner_text("body").split()) < 350
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter"))) == 1


def test_two_classes_are_given_in_auc_whatever_the_set_and_the_details_have_the_rest(fitted):
    X, y, selector = fitted
    page, auc = (
        selection_report(selector, X).split("<script>")[0],
        selector.selection_.metrics.others["auc"],
    )
    answer, details = page.split("<body")[1].split("<summary>Details")
    assert f"an AUC of {auc:.3g}" in answer and "Brier" not in answer and "150 rows" in answer
    assert f"error rate {selector.error_:.1%}" in details and "<dt>Seed</dt><dd>31" in details
    assert not re.search(r">\s*(nan|None|± nan|± inf)\s*<", page)
    assert "an AUC of" in selector.revise(X, y, ["=1+1"]).summary_


def test_where_most_columns_are_undecided_the_doubt_leads_and_the_cost_counts_them():
    rng = np.random.default_rng(2)
    X = pd.DataFrame(rng.standard_normal((25, 8)), columns=list("abcdefgh"))
    selector = ad.ANISelector(learners="linear", costs=dict.fromkeys(X, 10), random_state=0)
    selector.fit(X, X.a + 0.8 * rng.standard_normal(25))
    n_kept, n_unsure = len(selector.kept_), len(selector.undecided_)
    assert 0 < n_kept < n_unsure
    assert selection_document(selector.selection_).headline == (
        f"The 25 rows are too few to decide on {n_unsure} of the 8 columns, so go on measuring "
        f"{n_kept + n_unsure} in all, at a cost of {10 * (n_kept + n_unsure)} of 80."
    )


def test_the_report_from_python_states_what_shaped_the_result(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).standard_normal((80, 4)), columns=list("abcd"))
    settings = {"costs": {"a": 2, "b": 3}, "budget": 4, "drop": ["d"], "scoring": "r2"}
    selector = ad.ANISelector(learners="linear", **settings)
    selector.fit(X, X.a + X.c, np.arange(80) // 2, 1 + np.arange(80) % 2)
    selector.report(tmp_path / "why.html")
    page = unescape((tmp_path / "why.html").read_text(encoding="utf-8").split("<script>")[0])
    assert "Measure 2 of 4 columns, at a cost of 2 of 5: " in page
    assert not any(f"{name}=" in page for name in settings)
    assert all(f"<dt>{name}</dt>" in page for name in ("Budget", "Left out by hand"))
    assert "weighted R²" in page and "tested on groups of rows that it had not seen" in page


def test_a_long_report_folds_but_loses_no_column():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((400, 120))
    y = 50 * X[:, 0] + rng.standard_normal(400)
    selector = ad.ANISelector(learners="linear", random_state=0).fit(X, y).revise(X, y, [])
    page = selection_report(selector, X).split("<script>")[0]
    assert sorted(row_names(page)) == sorted(f"x{j}" for j in range(120))
    assert "60 more</summary>" in page and page.count('<th scope="row">') == 120
    assert f"guessing gives {selector.constant_error_**0.5:.3g}" in page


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
        selection_report(ad.ANISelector())
