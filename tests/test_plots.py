"""The numbers that each figure draws, and every figure crossed with awkward tables."""

import json
import pickle
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import anidash as ad
from anidash import plots
from anidash.data.examples import arm_position
from anidash.methods.ranking import Boundary, Ranking
from anidash.parallel.progress import Progress
from anidash.plots import theme
from anidash.plots.robot import MIXES, mixing_cost
from anidash.plots.scales import Scale, number, spread_apart
from anidash.plots.slices import noise_in_training

QUICK = {"hidden": (4,), "n_bootstrap": 5, "max_steps": 60, "random_state": 0}
VARIANCES = [0.01, 0.1, 1.0]
MARKUP = ["<img src=x>", "$a$", "%{x}", "=1+1 &lt;", "a very long name " * 9]


def drawn(figure):
    """The figure as the browser gets it, after the validation that building it skips."""
    spec = json.loads(figure.to_json())
    go.Figure(spec)
    assert spec["layout"]["title"]["text"].endswith("?")
    assert spec["layout"]["meta"]["caption"].endswith(".")
    assert "width" not in spec["layout"]
    assert not any(trace["type"].endswith("gl") for trace in spec["data"])
    for name, axis in spec["layout"].items():
        if name[1:5] == "axis" and "range" in axis:
            low, high = axis["range"]
            assert np.isfinite([low, high]).all() and low != high
    return spec


def trace(figure, name):
    (found,) = [each for each in drawn(figure)["data"] if each.get("name") == name]
    return found


def ranking_of(scores, **fields):
    scores = pd.Series(scores, dtype=float)
    order = list(scores.sort_values(ascending=False, kind="stable").index)
    return replace(Ranking("gvs", "classification", scores, order, "error rate"), **fields)


@pytest.fixture(scope="module")
def led():
    data = ad.load_example("led", random_state=0)
    return data, ad.ANIClassifier(noise_variance=VARIANCES, **QUICK).fit(data.X, data.y)


@pytest.fixture(scope="module")
def toy():
    data = ad.load_example("toy", random_state=0)
    X = data.X * [1000, 0.01]
    return X, data.y, ad.ANIClassifier(noise_variance=VARIANCES, **QUICK).fit(X, data.y)


def test_text_is_escaped_and_shortened_in_the_middle():
    assert theme.text("<b>$a$ %{x} &lt;") == "&lt;b&gt;&#36;a&#36; &#37;{x} &amp;lt;"
    assert theme.text("sensor\nreading 17", 9) == "sens…g 17"
    assert [theme.text(label) for label in (np.float64(1), 1.5, "1.0")] == ["1", "1.5", "1.0"]


def test_a_figure_can_be_edited_and_pickled_like_any_other():
    figure = plots.arm().update_layout(title="Mine", xaxis_title="across")
    assert pickle.loads(pickle.dumps(figure)).layout.title.text == "Mine"
    with pytest.raises(ValueError, match="height"):
        figure.update_layout(height="tall")


def test_numbers_have_three_digits():
    values = [0, 0.12345, 1e-4, -2.5e-7, 12345, 3e7, 2e12]
    assert [*map(number, values)] == ["0", "0.123", "1e-4", "-2.5e-7", "12,300", "3e7", "2e12"]


@pytest.mark.parametrize("seed", range(10))
def test_labels_keep_their_order_and_never_overlap(seed):
    rng = np.random.default_rng(seed)
    wanted = rng.beta(0.2, 0.2, rng.integers(1, 13))
    placed = spread_apart(wanted, 0.06)[np.argsort(wanted, kind="stable")]
    assert (np.diff(placed) > 0.06 - 1e-9).all()
    assert placed[0] >= 0 and placed[-1] <= 1 + 1e-9


def test_labels_move_only_when_they_collide():
    assert spread_apart([0.9, 0.5, 0.5], 0.1) == pytest.approx([0.9, 0.45, 0.55])


def test_zero_has_a_place_on_a_log_axis():
    axis = Scale.of_counts([0, 1, 5, 50]).axis("")
    assert (axis["ticktext"][:2], axis["tickvals"][:2]) == (["0", "1"], [0.5, 1])


def test_relevance_draws_the_quartiles_of_the_bootstrap_replicates(led):
    data, model = led
    figure = plots.relevance(model.at(0.1), data.relevant, highlight="x9")
    ordered = np.sort(model.path_.relevances[1, 1:], axis=0)
    box, whiskers = trace(figure, "box"), trace(figure, "whiskers")["y"]
    assert trace(figure, "relevance")["y"] == pytest.approx(model.at(0.1).relevance_)
    assert box["base"] == pytest.approx(ordered[1])
    assert box["y"] == pytest.approx(ordered[3] - ordered[1])
    assert (whiskers[0::3], whiskers[1::3]) == (
        pytest.approx(ordered[0]),
        pytest.approx(ordered[4]),
    )
    lanes = figure.data[0].marker.color
    assert [j for j, colour in enumerate(lanes) if colour != theme.CLEAR] == [*range(7), 8]
    assert lanes[8] != lanes[0]


def test_a_wide_table_shows_its_top_columns_and_the_true_ones():
    ranking = ranking_of({f"column {j}": j for j in range(2000)})
    figure = plots.relevance(ranking, relevant=["column 3"])
    assert trace(figure, "relevance")["customdata"] == [*range(1999, 1980, -1), 3]
    assert figure.layout.yaxis.ticktext[0] == "column 1999"
    assert "top 20 of 2,000" in figure.layout.meta["caption"]


@pytest.mark.parametrize("scores", [[0, 0], [-1, -2], [0.5, -0.5], [np.nan, 1], [1e-30]])
def test_any_scores_fit_on_the_axis(scores):
    low, high = drawn(plots.relevance(pd.Series(scores)))["layout"]["yaxis"]["range"]
    assert low < np.nanmin(scores) and np.nanmax(scores) < high


def test_nothing_but_the_data_moves_along_the_path(led):
    data, model = led
    for draw in (
        plots.relevance,
        plots.noise_path,
        plots.seven_segments,
        lambda fit: plots.fan_out({"ANI": fit}),
        lambda fit: plots.boundary(fit, data.X, data.y),
    ):
        first, last = (drawn(draw(model.at(variance))) for variance in (0.01, 1))
        for part in ("xaxis", "yaxis", "margin", "height"):
            assert first["layout"][part] == last["layout"][part]
        assert first["data"] != last["data"]
        assert len(first["data"]) <= 21


def test_noise_path_draws_each_error_beside_its_baselines(led):
    path = led[1].path_
    figure = plots.noise_path(led[1].at(0.01), [0.5, 0.4, 0.3], floor=0.26)
    assert trace(figure, "training")["y"] == pytest.approx(path.training_error)
    assert trace(figure, "bootstrap")["y"] == pytest.approx(path.bootstrap_error)
    assert (trace(figure, "test")["x"], trace(figure, "test")["y"]) == (VARIANCES, [0.5, 0.4, 0.3])
    assert trace(figure, "current")["x"] == [0.01, 0.01]
    assert trace(figure, "best")["x"] == [VARIANCES[path.best]]
    assert trace(figure, "best possible")["y"] == [0.26, 0.26]
    assert any("guessing" in note.text for note in figure.layout.annotations)


def test_fan_out_has_a_line_for_each_fit_and_their_median(led):
    fits = [led[1].at(variance) for variance in VARIANCES]
    figure = plots.fan_out({"ANI": fits}, highlight="x2")
    weights = np.array([fit.fan_out_ for fit in fits])
    assert np.reshape(figure.data[0].y, (3, 25))[:, :24] == pytest.approx(weights)
    assert trace(figure, "ANI")["y"] == pytest.approx(np.sort(weights, axis=0)[1])
    assert (figure.layout.yaxis.type, figure.layout.shapes[0].x0) == ("log", 0.5)


def test_the_segments_of_a_seven_light_up_as_a_seven():
    figure = plots.seven_segments(ranking_of(dict(enumerate([1, 1, 1, 0, 0, 0, 0, 0]))))
    labels, shapes = trace(figure, "relevance"), figure.layout.shapes
    places = zip(labels["x"], labels["y"], shapes, strict=True)
    lit = {(x, y) for x, y, shape in places if shape.fillcolor == "rgb(15, 118, 110)"}
    assert lit == {(0, 2), (1, 1), (1, -1)}


def test_the_contour_is_the_arms_error_for_each_mix():
    data = ad.load_example("arm", random_state=0)
    cost = mixing_cost(data.X, data.y)
    for row, column in [(0, 0), (50, 149), (199, 17)]:
        first = MIXES[column] * data.X["x1"] + MIXES[row] * data.X["x3"]
        miss = arm_position(first.to_numpy(), data.X["x2"].to_numpy()) - data.y.to_numpy()
        assert cost[row, column] == pytest.approx(np.square(miss).sum(axis=1).mean())
    star = trace(plots.arm_contour(data.X, data.y), "minimum")
    assert star["x"] + star["y"] == pytest.approx([1, 0], abs=0.2)


def test_the_arm_bends_at_its_joints():
    arm = trace(plots.arm(np.pi / 2, np.pi / 2), "arm")
    assert arm["x"] + arm["y"] == pytest.approx([0, 0, -1.3, 0, 2, 2])


def first_ring(figure):
    noise = trace(figure, "noise")
    return np.array([noise["x"][:48], noise["y"][:48]])


def test_rings_are_one_deviation_of_the_noise_in_own_units(toy):
    X, y, model = toy
    model = model.at(0.01)
    expected = 0.1 / model.relevance_ * model.encoder_.scale
    assert np.ptp(first_ring(plots.boundary(model, X, y)), axis=1) / 2 == pytest.approx(expected)
    live = noise_in_training(Progress(0.5, "", model.relevance_, 0.0001), X, y)
    assert "×20" in live.layout.meta["caption"]
    assert np.ptp(first_ring(live), axis=1) / 2 == pytest.approx(20 * expected / 10, rel=0.1)


def test_a_gain_matrix_tilts_the_rings(toy):
    X, y, _ = toy
    model = ad.ANIClassifier(noise_variance=0.04, anisotropic="full", **QUICK).fit(X, y)
    model.gain_matrix_ = np.array([[1.0, 0.6], [0.6, 0.8]])
    ring = first_ring(plots.boundary(model, X, y))
    steps = (ring - ring.mean(axis=1, keepdims=True)) / model.encoder_.scale[:, None]
    assert np.linalg.norm(model.gain_matrix_ @ steps, axis=0) == pytest.approx(0.2)


def test_the_surface_is_the_prediction_with_other_columns_at_typical_values():
    X = pd.DataFrame({"a": [0.0, 1, 2], "b": [5, np.nan, 9], "c": [7, 100, 1], "d": list("uvv")})
    formula = SimpleNamespace(predict=lambda t: 10 * t["a"] + t["b"] + t["c"] * (t["d"] == "v"))
    ranking = ranking_of(
        dict(zip("abcd", [3, 2, 1, 4], strict=True)), task="regression", model=formula
    )
    surface = plots.boundary(ranking, X, [0.1, 0.2, 0.3]).data[0]
    assert surface.z == pytest.approx(
        np.add.outer(surface.y, 10 * np.array(surface.x)) + 7, abs=1e-4
    )


def test_normals_keep_their_direction_on_screen(toy):
    X, y, _ = toy
    one = {"columns": X.columns}
    found = Boundary(
        pd.DataFrame([[700, 0.01]], **one),
        pd.DataFrame([[0.6, 0.8]], **one),
        X.std(),
        np.array([[0, 1]]),
    )
    figure = plots.boundary(ranking_of({"x1": 1, "x2": 0}, boundary=found), X, y)
    (foot_x, tip_x, _), (foot_y, tip_y, _) = (trace(figure, "normals")[axis] for axis in "xy")
    assert (foot_x, foot_y) == (700, 0.01)
    assert (tip_y - foot_y) * figure.layout.yaxis.scaleratio / (tip_x - foot_x) == pytest.approx(
        4 / 3
    )


def test_the_rank_grid_lists_columns_by_mean_rank():
    rankings = {
        "gvs": ranking_of({"a": 1, "b": 3, "c": 2}),
        "lasso": ranking_of({"a": 2, "b": 3, "c": 1}),
    }
    rankings["ocd"] = rankings["gvs"]
    spec = drawn(plots.rank_grid(rankings, highlight="c"))
    assert spec["layout"]["yaxis"]["ticktext"] == ["b", "c", "a"]
    assert spec["layout"]["xaxis"]["ticktext"] == ["GVS", "Lasso", "OCD"]
    assert spec["data"][0]["text"] == [["1", "1", "1"], ["2", "3", "2"], ["3", "2", "3"]]
    assert [row[0] for row in spec["data"][0]["customdata"]] == [1, 2, 0]
    assert spec["layout"]["shapes"][0]["y0"] == 0.5


def test_class_scores_have_a_row_for_each_column():
    table = pd.DataFrame([[0.1, 0.8], [0.4, 0.2]], index=["cat", "$dog$"], columns=["a", "b"])
    spec = drawn(plots.class_scores(ranking_of(table.mean(), class_scores=table)))
    assert spec["data"][0]["z"] == [[1, 0.25], [0.125, 0.5]]
    assert spec["data"][0]["text"] == [[".80", ".20"], [".10", ".40"]]
    assert spec["layout"]["xaxis"]["ticktext"] == ["cat", "&#36;dog&#36;"]


@pytest.mark.usefixtures("brief_training")
def test_a_comparison_is_drawn_as_it_was_measured():
    data = ad.load_example("toy", n_noise=3, random_state=0)
    X = data.X.iloc[:, ::-1]
    comparison = ad.compare(X, data.y, ["mifs", "lasso"], sizes=[1, 4], random_state=0)
    rows = comparison[comparison["method"] == "mifs"].sort_values("k")
    line = trace(plots.error_curves(comparison), "MIFS")
    assert (line["x"], line["y"]) == ([1, 4], list(rows["error"]))
    grid = drawn(plots.rank_grid(comparison))
    names = [X.columns[row[0]] for row in grid["data"][0]["customdata"]]
    assert names == grid["layout"]["yaxis"]["ticktext"]
    agreement = drawn(plots.agreement(comparison))["data"][0]["text"]
    assert agreement[0][0] == "1" and agreement[0][1] == agreement[1][0]


@pytest.fixture(scope="module")
def selected():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (100, 3)), columns=["up", "down", "idle"])
    y = 30 * X["up"] - 10 * X["down"] + rng.normal(0, 0.5, 100)
    return X, ad.ANISelector((4,), n_bootstrap=8, random_state=0).fit(X, y)


def test_the_selection_curve_marks_what_was_kept(selected):
    selector = selected[1]
    figure = plots.selection_curve(selector)
    assert trace(figure, "held out")["x"] == list(selector.curve_["k"])
    gains = selector.constant_error_ - selector.curve_["error"]
    best = selector.constant_error_ - min(selector.full_error_, *selector.choices_["error"])
    assert trace(figure, "held out")["y"] == pytest.approx(list((gains / best).clip(0, 1)))
    assert trace(figure, "kept")["x"] == [len(selector.kept_)]


def test_effects_have_the_slopes_of_the_truth_on_one_scale(selected):
    X, selector = selected
    spec = drawn(plots.effects(selector, X, ["down", "up"]))
    means = [line for line in spec["data"] if "name" in line]
    slopes = [np.polyfit(line["x"], line["y"], 1)[0] for line in means]
    assert slopes == pytest.approx([-10, 30], rel=0.15)
    assert [line["customdata"][0] for line in means] == [1, 0]
    assert spec["layout"]["yaxis"]["range"] == spec["layout"]["yaxis2"]["range"]
    assert drawn(plots.effects(selector, X, []))["data"] == []


def awkward_table(name):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((60, 1200 if name == "wide" else 5))
    X, y = pd.DataFrame(values).add_prefix("v"), (values[:, 0] > 0).astype(int)
    match name:
        case "markup":
            X.columns, y = MARKUP, pd.Series(np.array(MARKUP)[y], name="<img src=y>")
            X["$b$"] = rng.choice(MARKUP, 60)
        case "mixed":
            X["v1"] = X["v1"].mask(values[:, 2] > 1).mask(values[:, 2] < -1.5, np.inf)
            X["v2"] = pd.Series(rng.integers(0, 5, 60), dtype="Int64").mask(values[:, 3] > 1)
            X["v3"], X["v4"] = values[:, 3] > 0, 1.0
            X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 40, 60), "D")
            X["level"] = pd.Categorical(rng.choice([*"abcdefghijkl", None], 60))
            y = pd.Series(y, dtype=float).mask(np.arange(60) < 3)
        case "one column":
            X = X[["v0"]]
        case "one column of numbers":
            X, y = X[["v0"]], 1e9 * values[:, 0]
        case "array":
            X = values
        case "number labels":
            X = pd.DataFrame(values, columns=[4, 3, 2, 1, 0], index=[5] * 60)
        case "two targets":
            y = pd.DataFrame({"$a$": values[:, 0], "<img src=x>": 1e4 * values[:, 1]})
        case "many classes":
            y = np.argsort(np.argsort(values[:, 0])) // 5
    return (
        X,
        y,
        "regression" if name in ("two targets", "one column of numbers") else "classification",
    )


AWKWARD = ["markup", "mixed", "one column", "one column of numbers", "array", "number labels"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [*AWKWARD, "two targets", "many classes", "wide"])
def test_every_figure_takes_an_awkward_table(name):
    X, y, task = awkward_table(name)
    estimator = ad.ANIRegressor if task == "regression" else ad.ANIClassifier
    model = estimator(noise_variance=[0, 0.1], **QUICK).fit(X, y)
    names = model.encoder_.names
    figures = [
        plots.relevance(model, names[:1], names[-1]),
        plots.noise_path(model.at(0), floor=0),
        plots.fan_out({"<img src=x>": [model, model], "$a$": model}),
        plots.boundary(model, X, y),
        plots.boundary(model, X, y, names[:1]),
        noise_in_training(Progress(0.1, "", model.relevance_, 0.1), X, y, task=task),
    ]
    if name == "wide":
        figures.append(plots.seven_segments(model))
    else:
        selector = ad.ANISelector(learners="linear", task=task, random_state=0).fit(X, y)
        brief = {"n_restarts": 2, "iterations": 40}
        method, options = ("lasso", {}) if task == "regression" else ("gvs", brief)
        ranking = ad.rank(X, y, method, task=task, random_state=0, **options)
        figures += [
            plots.selection_curve(selector),
            plots.effects(selector, X, names),
            plots.rank_grid({"$a$": ranking}),
            *(plots.relevance(result) for result in (selector, ranking)),
            *(plots.boundary(result, X, y) for result in (selector, ranking)),
        ]
        if task == "classification":
            figures.append(plots.class_scores(ranking))
    for figure in figures:
        words = json.dumps(drawn(figure)).replace("%{text}", "")
        assert not any(markup in words for markup in ("<img", "$", "%{"))


def test_what_cannot_be_drawn_gets_a_sentence(led, toy):
    data, model = led
    for draw, remedy in [
        (lambda: plots.relevance(ad.ANIClassifier()), "after calling fit"),
        (lambda: plots.noise_path(ranking_of({"a": 1})), "fitted ANIClassifier"),
        (lambda: plots.noise_path(model, [0.1]), "3 values"),
        (lambda: plots.fan_out({}), "at least one model"),
        (lambda: plots.fan_out({"a": model, "b": toy[2]}), "same columns"),
        (lambda: plots.seven_segments(toy[2]), "7 segments"),
        (lambda: plots.arm_contour(data.X, data.y), "arm"),
        (lambda: plots.boundary(model, data.X, data.y, ["x1", "x1"]), "two different"),
        (lambda: plots.boundary(model, data.X, data.y, ["x1", "x99"]), "x99"),
        (lambda: plots.boundary(model, data.X.iloc[:, ::-1], data.y), "in their order"),
        (lambda: plots.boundary(model, data.X.astype(str) + "!", data.y), "numeric column"),
        (lambda: plots.class_scores(ranking_of({"a": 1})), "gvs"),
        (lambda: plots.rank_grid({}), "comparison"),
        (lambda: plots.selection_curve(model), "ANISelector"),
        (lambda: plots.effects(model, data.X), "ANISelector"),
    ]:
        with pytest.raises(ad.InputError, match=remedy):
            draw()
