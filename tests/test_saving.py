"""Saved decisions: exact, free of rows and code, and safe to open."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import anidash as ad


def table(n=300, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", 400, "c"])
    X["town"] = rng.choice(["north", "south", "east", None], n)
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=n), "D")
    X["owner"] = [f"Person {i}" for i in rng.integers(n // 4, size=n)]
    y = np.sign(X.a) + np.sin(2 * X[400]) + (X.town == "south") + 0.2 * rng.normal(size=n)
    return X, y.rename("y")


TARGETS = {
    "numbers": lambda y: y,
    "classes": lambda y: pd.cut(y, [-9, -0.5, 1, 9]),
    "survival": lambda y: np.rec.fromarrays([y.index % 3 > 0, np.exp(-y)], names="event,time"),
    "mixed": lambda y: pd.DataFrame({"y": y, "side": np.where(y > 0, "up", "down")}),
    "none": lambda y: None,
}


def fit(kind, **settings):
    X, y = table()
    X = X.drop(columns="owner").assign(twice=2 * X.a) if kind == "none" else X
    selector = ad.ANISelector((4,), n_bootstrap=3, random_state=0, **settings)
    return X, selector.fit(X, TARGETS[kind](y))


@pytest.fixture(scope="module")
def saved():
    X, selector = fit("numbers", costs=pd.Series({"a": 2.0, "town": 1.0}), keep={"town"})
    assert "trees" in selector.learner_
    return X, selector, selector.to_bytes()


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize("kind", TARGETS)
def test_a_loaded_selector_is_the_saved_one(kind, tmp_path):
    X, selector = fit(kind, explain=kind == "numbers")
    selector.save(tmp_path / "d.anidash")
    loaded, y = ad.load(tmp_path / "d.anidash"), TARGETS[kind](table()[1])
    assert np.array_equal(loaded.predict(X), selector.predict(X)) or kind == "none"
    assert pd.DataFrame(loaded.predict(X)).equals(pd.DataFrame(selector.predict(X)))
    pd.testing.assert_frame_equal(loaded.verdicts_, selector.verdicts_)
    assert (loaded.summary_, loaded.notes_) == (selector.summary_, selector.notes_)
    assert loaded.get_params() == selector.get_params()
    assert loaded.check(X, y).summary == selector.check(X, y).summary
    assert loaded.revise(X, y, ["a"]).error_ == selector.revise(X, y, ["a"]).error_


def test_the_file_holds_no_pickle_and_no_row(saved):
    X, _, content = saved
    parts = members(content)
    assert {name.rsplit(".")[1] for name in parts} == {"json", "npy", "txt"}
    everything = b"".join(parts.values())
    assert b"Person" not in everything
    found = [[value.tobytes() in everything for value in X[name].to_numpy()] for name in ("a", 400)]
    assert np.mean(found) < 0.15


def test_the_users_own_model_is_left_out_and_that_is_said(tmp_path):
    X, y = table()
    X = X[["a", "c"]]
    selector = ad.ANISelector(estimator=Ridge(), random_state=0).fit(X, y)
    with pytest.warns(UserWarning, match="without its predictor"):
        selector.save(tmp_path / "own.anidash")
    loaded = ad.load(tmp_path / "own.anidash")
    assert loaded.kept_ == ["a"] and loaded.transform(X).shape == (300, 1)
    assert "saved without its model" in loaded.check(X, y).summary
    with pytest.raises(ad.InputError, match="without its model"):
        loaded.predict(X)


def test_other_files_get_one_sentence(saved, tmp_path):
    parts = members(saved[2])
    later = json.dumps(json.loads(parts["decision.json"]) | {"format": 99})
    for source, cause in (
        (tmp_path / "absent", "Cannot open"),
        (io.BytesIO(b"a,b\n1,2\n"), "no saved decision"),
        (zipped({"sheet.xml": ""}), "no saved decision"),
        (io.BytesIO(saved[2][:-200]), "damaged"),
        (zipped(parts | {"decision.json": later}), "later anidash"),
        (zipped(parts | {"decision.json": b" " * 101_000_000}), "unpacks to more"),
    ):
        with pytest.raises(ad.InputError, match=cause):
            ad.load(source)


def places(value):
    for key, own in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(own, dict | list):
            yield from places(own)


def test_a_damaged_file_gives_an_input_error_or_a_selector_that_works(saved):
    rng, parts, refused = np.random.default_rng(0), members(saved[2]), 0
    wrong = [None, -1, 10**12, "x", [], {}, {"float": "nan"}, {"record": ["system", {}]}, 1.5, True]
    for turn in range(240):
        broken = dict(parts)
        if turn % 3 == 0:
            index = json.loads(parts["decision.json"])
            every = list(places(index))
            holder, key = every[rng.integers(len(every))]
            holder[key] = wrong[rng.integers(len(wrong))]
            broken["decision.json"] = json.dumps(index)
        else:
            name = rng.choice(
                [own for own in parts if own.endswith("txt" if turn % 3 == 1 else "npy")]
            )
            data = bytearray(parts[name])
            for place in rng.integers(min(len(data), 3000), size=3):
                data[place] = rng.choice(list(b"0123456789-"))
            broken[name] = bytes(data)
        try:
            loaded = ad.load(zipped(broken))
        except ad.InputError:
            refused += 1
        else:
            assert isinstance(loaded.summary_, str)
    assert refused > 60
