"""A result agrees with itself, wherever it is shown."""

import io
import json
import pickle
import pickletools
from html import escape

import numpy as np
import pandas as pd
import pytest

import anidash as ad
from anidash import terminal
from anidash.report.selection import selection_report
from anidash.report.tables import download_frame
from anidash.results.steps import headline_measure, measure_of, signed


def problem(seed):
    """Gaps, a category, a near-copy, and in turn a number, two classes and three."""
    rng, n_rows = np.random.default_rng(seed), 80 + 40 * (seed % 5)
    X = pd.DataFrame(rng.normal(size=(n_rows, 5)), columns=list("abcpq"))
    X = X.assign(twin=X.a + 0.05 * rng.normal(size=n_rows), ward=rng.choice([*"uvw"], n_rows))
    y = 2 * X.a + X.b + (X.ward == "u") + rng.uniform(0.3, 1.5) * rng.normal(size=n_rows)
    X["b"] = X.b.mask(rng.random(n_rows) < 0.1)
    settings = [{}, {"costs": {"a": 5, "twin": 2, "b": 3, "ward": 1}}, {"max_features": 2}, {}]
    return X, [10**seed * y, y > 0.5, pd.qcut(y, 3, [*"lmh"])][seed % 3], settings[seed % 4]


@pytest.mark.parametrize("seed", range(12))
def test_every_figure_agrees_with_the_others(seed, cheap_fits):
    X, y, settings = problem(seed)
    selector = ad.ANISelector(random_state=seed, **settings).fit(X, y)
    selection, verdicts, curve = selector.selection_, selector.verdicts_, selector.curve_
    for name in "error", "full_error", "score":
        low, high = getattr(selector, f"{name}_interval_")
        assert low <= getattr(selector, f"{name}_") <= high
    assert curve["error"][curve["chosen"]].item() == selector.error_
    if selector.task_ == "regression":
        assert selector.targets_["mae"].item() <= selector.error_**0.5
        assert verdicts["gain"].sum() == pytest.approx(selector.constant_error_ - selector.error_)
    for own in selection.columns:
        assert own.gain is None or own.gain.loss.low <= own.gain.loss.value <= own.gain.loss.high
        assert (own.verdict == "keep") == (own.gain is not None)
        if own.verdict == "keep" and own.change and own.change.loss.low > 0:
            assert "not enough data" not in verdicts["note"][own.name]
    if selector.cost_ is not None:
        offered = curve[~curve["chosen"]].sort_values("cost")
        assert (np.diff(offered["loss"]) <= 0).all()

    measure = measure_of(selection)
    report, record = (
        selection_report(selector),
        json.loads(json.dumps(terminal.selection_record(selector))),
    )
    assert headline_measure(selection).text(selection.metrics) in selector.summary_
    assert escape(selector.summary_.split(". ")[0], quote=False) in report
    assert (record["error"], record["keep"]) == (selector.error_, selector.kept_)
    rows = download_frame(selection).set_index("column").loc[selector.kept_]
    fall = measure.of(selection.metrics).value - measure.of(selection.baseline).value
    assert rows["when_added"].sum() == pytest.approx(fall)
    assert all(signed(step) in report for step in rows["if_removed"])


@pytest.mark.parametrize("seed", [0, 1])
def test_explaining_changes_no_answer_and_no_pandas_object_is_stored(seed):
    X, y, settings = problem(seed)
    full, quick = (
        ad.ANISelector((4,), n_bootstrap=3, explain=explain, random_state=0, **settings).fit(X, y)
        for explain in (True, False)
    )
    assert (quick.kept_, quick.error_) == (full.kept_, full.error_)
    np.testing.assert_array_equal(quick.predict(X), full.predict(X))
    assert quick.verdicts_["gain"].isna().all()
    words = [word for _, word, _ in pickletools.genops(io.BytesIO(pickle.dumps(full)))]
    assert not any(isinstance(word, str) and word.startswith("pandas") for word in words)
