"""What a release stored opens in every later one. Run this file to store for the present one."""

import io
import json
import pickle
import re
import tempfile
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge

import anidash as ad
from anidash.decision import schema
from anidash.decision.schema import Record
from anidash.papers import units
from anidash.papers.running import run_experiments
from anidash.papers.table import EXPERIMENTS
from anidash.parallel.progress import SILENT

STORED = Path(__file__).with_name("stored")


def table():
    step = np.arange(60)
    X = pd.DataFrame({"dose": np.sin(step), "ward": np.array(["a", "b", "c"])[step % 3]})
    return X.assign(luck=np.cos(step**2)), X.dose + (X.ward == "b")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "0.3.0", "0.4.0"])
def test_stored_estimators_open_and_answer_as_they_did(release):
    X, y = table()
    stored = pickle.loads((STORED / f"{release}.pickle").read_bytes())
    for estimator, predictions in stored:
        assert estimator.predict(X).tolist() == pytest.approx(predictions, abs=1e-4)
        assert ad.plots.relevance(estimator).data
    (classifier, _), _, (selector, _) = stored
    assert classifier.at(1).noise_variance_ == 1
    assert list(selector.transform(X)) == ["dose", "ward"]
    assert selector.revise(X, y, ["dose"]).error_ > selector.error_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_the_first_releases_selectors_open_whole(tmp_path):
    """Fitted on classes; revised; revised to nothing; and not fitted."""
    X, y = table()
    *fitted, unfitted = pickle.loads((STORED / "0.1.0-selectors.pickle").read_bytes())
    for selector, chances, *findings in fitted:
        again = pickle.loads(pickle.dumps(selector))
        assert again.predict_proba(X) == pytest.approx(np.array(chances), abs=1e-5)
        assert again.predict_proba(X[again.kept_]) == pytest.approx(np.array(chances), abs=1e-5)
        assert [again.kept_, again.error_, again.summary_] == findings
        again.report(tmp_path / "why.html", X)
        assert "ad-badge" in again._repr_mimebundle_()["text/html"]
    assert fitted[1][0].revise(X, y > 0.3, fitted[0][0].kept_).error_ == pytest.approx(
        fitted[0][0].error_
    )
    assert clone(unfitted).get_params() == ad.ANISelector(keep=["dose"]).get_params()


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0", "0.4.0"])
def test_a_stored_selector_of_each_learner_and_a_discovery_open_whole(release, tmp_path):
    X, y = table()
    selectors, found = pickle.loads((STORED / f"{release}-selectors.pickle").read_bytes())
    for selector, chances, *findings in selectors:
        assert selector.predict_proba(X) == pytest.approx(np.array(chances), abs=1e-5)
        assert [selector.kept_, selector.learner_, selector.cost_] == findings
        assert selector.revise(X, y > 0.3, ["luck"]).error_ > selector.error_
        selector.report(tmp_path / "why.html", X)
    assert (found.table["q_associated"] < 0.01).to_dict() == {
        "dose": True,
        "ward": True,
        "luck": False,
    }
    assert "3 of 3 columns are associated" in found._repr_html_()


def targets():
    X, y = table()
    return {
        "numbers": y,
        "classes": y > 0.3,
        "survival": np.rec.fromarrays([X.index % 4 > 0, np.exp(-y)], names="event,time"),
        "mixed": pd.DataFrame({"y": y, "side": np.where(y > 0.3, "up", "down")}),
        "none": None,
    }


def answers(selector, y):
    X = table()[0]
    return [selector.kept_, selector.error_, selector.score(X, y)]


@pytest.mark.parametrize("kind", targets())
@pytest.mark.parametrize("release", ["0.3.0", "0.4.0"])
def test_a_saved_decision_opens_whole(release, kind, tmp_path):
    with ZipFile(STORED / f"{release}-decisions.zip") as archive:
        selector = ad.load(archive.extract(f"{kind}.anidash", tmp_path))
        kept, *figures = json.loads(archive.read(f"{kind}.json"))
    y = targets()[kind]
    assert answers(selector, y) == [kept, *(pytest.approx(own, abs=1e-4) for own in figures)]
    assert selector.check(table()[0], y).status != "broken"
    selector.report(tmp_path / "why.html")


def cases():
    """name: (X, y, the selector's arguments). The table has every kind of column."""
    X, y = table()
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(X.index * 37 % 61, "D")
    X["level"] = (y + np.cos(3 * X.index)).mask(X.index % 7 == 0)
    made = {kind: (target, {}) for kind, target in targets().items()} | {
        "none": (None, {"max_features": 3}),
        "several numbers": (pd.DataFrame({"y": y, "z": 3 * X.luck}), {"min_score": 0.8}),
        "three classes": (pd.cut(y, 3, labels=["low", "mid", "high"]), {"keep": ["day", "level"]}),
        "logarithm": (np.exp(y), {"log_target": True, "time_ordered": True}),
        "scored": (y > 0.3, {"scoring": "roc_auc", "costs": {"dose": 2, "ward": 1}, "budget": 2}),
        "own model": (y, {"estimator": Ridge()}),
    }
    return {name: (X, *case) for name, case in made.items()}


def findings(selector, X):
    """What a selector says, as JSON. One that was saved without its model predicts nothing."""
    found = {"kept": selector.kept_, "verdicts": selector.verdicts_["verdict"].tolist()}
    figures = [selector.error_, selector.full_error_, *selector.curve_["error"]]
    figures += selector.verdicts_[["gain", "change", "tolerance"]].fillna(0).to_numpy().flat
    if selector.estimator is not None or selector.learner_ != "estimator":
        predicted = pd.DataFrame(np.asarray(selector.predict(X[:8]), object)).infer_objects()
        found["labels"] = predicted.select_dtypes(exclude="number").astype(str).values.tolist()
        figures += predicted.select_dtypes("number").fillna(0).to_numpy(float).flat
    if selector.task_ == "survival":
        figures += selector.predict_survival(X[:2], [0.5, 1]).flat
    return found | {"figures": list(map(float, figures))}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("form", ["pickle", "anidash"])
@pytest.mark.parametrize("name", cases())
@pytest.mark.parametrize("release", ["0.3.0", "0.4.0"])
def test_each_kind_of_target_opens_whole_and_is_stored_again(release, name, form):
    X, y, _ = cases()[name]
    with ZipFile(STORED / f"{release}-targets.zip") as archive:
        content, known = (archive.read(f"{name}.{form}{end}") for end in ("", ".json"))
    known = json.loads(known)
    known["figures"] = pytest.approx(known["figures"], abs=1e-4)
    selector = pickle.loads(content) if form == "pickle" else ad.load(io.BytesIO(content))
    assert findings(selector, X) == known
    assert findings(pickle.loads(pickle.dumps(selector)), X) == known
    assert ad.load(io.BytesIO(selector.to_bytes())).summary_ == selector.summary_
    assert selector.check(X, y).summary
    quick = selector.set_params(learners="linear", explain=False)
    assert quick.revise(X, y, ["luck"]).kept_ == ["luck"]


def records(codec):
    record = getattr(codec, "record", codec)
    if isinstance(record, Record):
        yield record
        for nested in record.codecs.values():
            yield from records(nested) if nested is not record else ()


def test_the_schema_stores_every_field():
    for record in records(schema.DECISION):
        assert {field.name for field in fields(record.kind)} == {*record.attributes.values()}


def test_a_pickled_selector_names_no_other_class_of_ours():
    X, y, _ = cases()["mixed"]
    content = pickle.dumps(ad.ANISelector(learners="linear").fit(X, y))
    assert re.findall(rb"anidash\.[\w.]+", content) == [b"anidash.selection.selector"]


def test_a_selector_from_a_later_release_is_refused_by_name():
    selector = ad.ANISelector(learners="linear").fit(*table())
    state = selector.__getstate__()
    state["_state"]["format"] += 1
    with pytest.raises(ad.InputError, match="later anidash"):
        ad.ANISelector().__setstate__(state)


def call(identity):
    """Without the last digits and the table's digest, which depend on the machine."""
    text = json.dumps([identity["function"], identity["settings"]], sort_keys=True)
    return str(json.loads(text, parse_float=lambda number: f"{float(number):.9g}"))


@pytest.mark.parametrize(
    ("release", "corrected"), [("0.1.0", 3), ("0.2.0", 0), ("0.3.0", 0), ("0.4.0", 0)]
)
def test_saved_fits_are_reused_unless_corrected(release, corrected, tmp_path, monkeypatch):
    with ZipFile(STORED / f"{release}-fits.zip") as archive:
        archive.extractall(tmp_path)
    stored = [json.loads(file.read_bytes()) for file in tmp_path.iterdir()]
    by_call = {call(fit["unit"]): fit for fit in stored}
    same_libraries = {name: stored[0]["made_by"][name] for name in units.LIBRARIES}
    monkeypatch.setattr(units, "library_versions", lambda: same_libraries)
    monkeypatch.setattr(units.Unit, "compute", lambda unit, report: {"anew": True})
    work = [u for name in EXPERIMENTS for u in import_module(f"anidash.papers.{name}").plan(True)]
    fits = [by_call[call(unit.identity)] for unit in work]
    for unit, fit in zip(work, fits, strict=True):
        vars(unit)["identity"] = fit["unit"]
    results = units.run_units(work, 1, SILENT, tmp_path)
    anew = [
        u.label for u, fit, got in zip(work, fits, results, strict=True) if got != fit["result"]
    ]
    assert len(work) == len(stored)
    assert len(anew) == corrected
    assert all("MIFS" in label for label in anew)


def store_fits():
    with tempfile.TemporaryDirectory() as folder:
        run_experiments(list(EXPERIMENTS), quick=True, n_jobs=-1, cache=Path(folder))
        with ZipFile(STORED / f"{ad.__version__}-fits.zip", "x", ZIP_DEFLATED) as archive:
            for file in sorted(Path(folder).iterdir()):
                archive.write(file, file.name)


def store_decisions():
    with ZipFile(STORED / f"{ad.__version__}-decisions.zip", "x") as archive:
        for kind, y in targets().items():
            learners = ["trees"] if kind == "classes" else ["ani", "trees", "linear"]
            limit = 2 if kind == "none" else None
            selector = ad.ANISelector(3, learners=learners, max_features=limit, random_state=0)
            archive.writestr(f"{kind}.anidash", selector.fit(table()[0], y).to_bytes())
            archive.writestr(f"{kind}.json", json.dumps(answers(selector, y)))


def store_targets():
    with ZipFile(STORED / f"{ad.__version__}-targets.zip", "x", ZIP_DEFLATED) as archive:
        for name, (X, y, arguments) in cases().items():
            selector = ad.ANISelector(3, n_bootstrap=3, random_state=0, **arguments).fit(X, y)
            saved = selector.to_bytes()
            forms = {"pickle": (pickle.dumps(selector), selector)}
            forms["anidash"] = saved, ad.load(io.BytesIO(saved))
            for form, (content, opened) in forms.items():
                archive.writestr(f"{name}.{form}", content)
                archive.writestr(f"{name}.{form}.json", json.dumps(findings(opened, X)))


if __name__ == "__main__":
    store_targets()
    store_decisions()
    store_fits()
    X, y = table()
    small = {"hidden": 3, "n_bootstrap": 3, "random_state": 0}
    fitted = [
        ad.ANIClassifier(noise_variance=[0.1, 1], **small).fit(X, (y > 0) * 1),
        ad.ANIRegressor(noise_variance=0.1, **small).fit(X, y),
        ad.ANISelector(**small).fit(X, y),
    ]
    with (STORED / f"{ad.__version__}.pickle").open("xb") as file:
        pickle.dump([(one, one.predict(X).tolist()) for one in fitted], file)
    choices = [{"learners": name} for name in ("ani", "trees", "linear")]
    choices.append({"learners": "linear", "costs": {"dose": 2, "ward": 1}, "scoring": "roc_auc"})
    selectors = [ad.ANISelector(**small, **choice).fit(X, y > 0.3) for choice in choices]
    known = [
        (one, one.predict_proba(X).tolist(), one.kept_, one.learner_, one.cost_)
        for one in selectors
    ]
    with (STORED / f"{ad.__version__}-selectors.pickle").open("xb") as file:
        pickle.dump((known, ad.discover(X, y)), file)
