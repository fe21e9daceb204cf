"""What a release stored opens in every later one. Run this file to store for the present one."""

import json
import pickle
import tempfile
from importlib import import_module
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import anidash as ad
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
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "0.3.0"])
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
        assert "ad-verdict" in again._repr_mimebundle_()["text/html"]
    assert fitted[1][0].revise(X, y > 0.3, fitted[0][0].kept_).error_ == pytest.approx(
        fitted[0][0].error_
    )
    assert clone(unfitted).get_params() == ad.ANISelector(keep=["dose"]).get_params()


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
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
@pytest.mark.parametrize("release", ["0.3.0"])
def test_a_saved_decision_opens_whole(release, kind, tmp_path):
    with ZipFile(STORED / f"{release}-decisions.zip") as archive:
        selector = ad.load(archive.extract(f"{kind}.anidash", tmp_path))
        kept, *figures = json.loads(archive.read(f"{kind}.json"))
    y = targets()[kind]
    assert answers(selector, y) == [kept, *(pytest.approx(own, abs=1e-4) for own in figures)]
    assert selector.check(table()[0], y).status != "broken"
    selector.report(tmp_path / "why.html")


def test_a_selector_from_a_later_release_is_refused_by_name():
    selector = ad.ANISelector(learners="linear").fit(*table())
    selector._state["format"] += 1
    with pytest.raises(ad.InputError, match="later anidash"):
        pickle.loads(pickle.dumps(selector))


def call(identity):
    """Without the last digits and the table's digest, which depend on the machine."""
    text = json.dumps([identity["function"], identity["settings"]], sort_keys=True)
    return str(json.loads(text, parse_float=lambda number: f"{float(number):.9g}"))


@pytest.mark.parametrize(("release", "corrected"), [("0.1.0", 3), ("0.2.0", 0), ("0.3.0", 0)])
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


if __name__ == "__main__":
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
