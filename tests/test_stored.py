"""What a release stored opens in every later one. Run this file to store for the present one."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import anidash as ad

STORED = Path(__file__).with_name("stored")


def table():
    step = np.arange(60)
    X = pd.DataFrame({"dose": np.sin(step), "ward": np.array(["a", "b", "c"])[step % 3]})
    return X.assign(luck=np.cos(step**2)), X.dose + (X.ward == "b")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("release", ["0.1.0"])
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


if __name__ == "__main__":
    X, y = table()
    small = {"hidden": 3, "n_bootstrap": 3, "random_state": 0}
    fitted = [
        ad.ANIClassifier(noise_variance=[0.1, 1], **small).fit(X, (y > 0) * 1),
        ad.ANIRegressor(noise_variance=0.1, **small).fit(X, y),
        ad.ANISelector(**small).fit(X, y),
    ]
    with (STORED / f"{ad.__version__}.pickle").open("xb") as file:
        pickle.dump([(one, one.predict(X).tolist()) for one in fitted], file)
