"""The generators, checked through the best rule that each one allows."""

import numpy as np
import pytest
from scipy import stats

import anidash as ad
from anidash.data.examples import EXAMPLES, LED_SEGMENTS


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_seed_fixes_an_example_and_noise_columns_come_last(name):
    data, again, other = (ad.load_example(name, random_state=seed) for seed in (0, 0, 1))
    assert data.X.equals(again.X)
    assert not data.X.equals(other.X)
    assert list(data.X) == list(data.X_test)
    bare, wider = (ad.load_example(name, n_noise=n, random_state=0) for n in (0, 3))
    assert wider.X.iloc[:, :-3].equals(bare.X)
    assert wider.y.equals(bare.y)


def test_the_nearest_digit_reaches_the_floor_of_led():
    data = ad.load_example("led", n_rows=40_000, random_state=0)
    guess = (data.X[data.relevant].to_numpy() @ (LED_SEGMENTS - 0.5).T).argmax(axis=1)
    assert (guess != data.y).mean() == pytest.approx(data.floor, abs=0.007)
    assert data.y.value_counts().nunique() == 1


def test_the_true_arm_reaches_its_floor():
    data = ad.load_example("arm", random_state=0)
    a, b = data.X_test.x1, data.X_test.x2
    first = data.y_test.y1 - 2 * np.cos(a) - 1.3 * np.cos(a + b)
    second = data.y_test.y2 - 2 * np.sin(a) - 1.3 * np.sin(a + b)
    assert (first**2 + second**2).mean() == pytest.approx(data.floor, rel=0.04)
    assert (data.X_test.x3 - a).std() == pytest.approx(0.02, rel=0.04)


@pytest.mark.parametrize(("name", "step"), [("example1", 1), ("example2", -1)])
def test_the_likelihood_ratio_reaches_the_floor_of_the_gaussians(name, step):
    data, j = ad.load_example(name, n_rows=100_000, random_state=0), np.arange(1, 11)
    ratio = stats.norm.logpdf(data.X, np.sqrt(j[::step]) / 2, j**-0.25) - stats.norm.logpdf(data.X)
    assert ((ratio.sum(axis=1) > 0) != data.y).mean() == pytest.approx(data.floor, abs=0.001)


@pytest.mark.parametrize("name", ["example3", "example4", "example5", "xor"])
def test_thresholds_split_the_rows_about_evenly(name):
    assert ad.load_example(name, random_state=0).y_test.mean() == pytest.approx(0.5, abs=0.06)


def test_bad_requests_are_refused():
    with pytest.raises(ad.InputError, match="choose from led"):
        ad.load_example("lde")
    with pytest.raises(ad.InputError, match="124 training rows"):
        ad.load_example("wine", n_rows=1000)


@pytest.mark.parametrize(("setting", "value"), [("n_rows", 1e3), ("random_state", -1)])
def test_a_bad_setting_is_named(setting, value):
    with pytest.raises(ad.InputError, match=setting):
        ad.load_example("toy", **{setting: value})
