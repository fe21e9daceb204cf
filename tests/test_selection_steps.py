"""Each step of a selection on its own, on a table or with a learner made to need its rules."""

import tracemalloc
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

import anidash as ad
from anidash.parallel.progress import SILENT, Reporter
from anidash.selection import blending, changes, deciding, limits, signal, workspace
from anidash.selection.constraints import check_constraints
from anidash.selection.elimination import eliminate
from anidash.selection.learners import ani, linear, own, trees
from anidash.selection.learners.protocol import Judged
from anidash.selection.path import walk
from anidash.selection.search import Search
from anidash.selection.settings import check_settings, problem_for
from anidash.selection.study import make_study
from anidash.selection.trimming import trim
from anidash.validation import association


def normal(n_rows, n_columns, seed=0):
    values = np.random.default_rng(seed).standard_normal((n_rows, n_columns + 1))
    return pd.DataFrame(values[:, 1:]).add_prefix("x"), values[:, 0]


def study_of(X, y, most=None, **settings):
    given = vars(ad.ANISelector(**{"learners": "linear", "random_state": 0} | settings))
    problem = problem_for(given, X, y, None, None)
    constraints = check_constraints(problem, (), (), None, None, most, None)
    return make_study(problem, constraints, check_settings(given), SILENT)


def mask(study, names):
    return study.gather(np.isin(study.problem.names, list(names)))


def names(study, items):
    return {study.problem.names[j] for j in study.space.positions(items)}


def path_of(study):
    return walk(study, SILENT, lambda *_: None)


def judged(learner, study, memory=None):
    live = study.space.everywhere(np.ones(len(study.space), bool))
    return learner.judge(study.space, live, memory, True, 0, SILENT)


def missing_by(study, spread, seed=0):
    """Held-out predictions with independent errors."""
    targets = study.space.held.targets
    return targets + np.random.default_rng(seed).normal(0, spread, targets.shape)


def blend_of(study, **predictions):
    parts = {name: Judged(own, np.zeros(1)) for name, own in predictions.items()}
    return blending.Blend(parts, *blending.mix(study.space, list(predictions.values())))


@dataclass
class Scripted:
    prediction: np.ndarray
    importance: np.ndarray

    def judge(self, space, live, *_):
        return Judged(self.prediction, live * self.importance)


def order_by(study, **learners):
    """The columns as an elimination by these learners drops them, last first."""
    judge, free = replace(study.judge, learners=learners), np.zeros(len(study.space), bool)
    steps = eliminate(judge, study.bases, free, study.prices, SILENT)
    lasted = study.spread(sum(step.items * 1 for step in steps))
    return [study.problem.names[j] for j in np.argsort(-lasted)]


@pytest.mark.parametrize(
    ("shape", "n_folds", "n_rows"),
    [
        ((599, 2), 10, 599),
        ((600, 2), 5, 600),
        ((8001, 2), 3, 8001),
        ((30_000, 2), 3, 20_000),
    ],
)
def test_short_tables_are_dealt_twice_and_large_ones_sampled(shape, n_folds, n_rows):
    space = study_of(*normal(*shape)).space
    assert (len(space.folds), len(space.inputs)) == (n_folds, n_rows)


def test_a_very_wide_table_is_judged_on_fewer_rows(monkeypatch):
    asked = []
    monkeypatch.setattr(
        workspace, "sample_rows", lambda _, most, *rest: asked.append(most) or 1 / 0
    )
    with pytest.raises(ZeroDivisionError):
        study_of(*normal(10, 999))
    assert asked == [10_000]


def test_work_on_a_wide_table_comes_in_pieces_of_bounded_memory():
    X, e = normal(20, 4000)
    tracemalloc.start()
    updates = []
    bases = association.bases(X.to_numpy(), np.arange(4000), Reporter(updates.append))
    bases.going_with(np.ones(4000, bool))
    signal.chances_of_links(bases, e[:, None], SILENT)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert sum(update.fraction == 0 for update in updates) > 10


def test_a_column_that_a_model_leans_on_by_chance_goes_before_a_related_one():
    X, e = normal(600, 2)
    study = study_of(X, X.x0 + e)
    leaning = Scripted(missing_by(study, 0.5), 1.0 + mask(study, ["x1"]))
    assert order_by(study, linear=leaning) == ["x0", "x1"]


def test_what_only_a_runner_up_sees_counts():
    X, e = normal(600, 3)
    study = study_of(X, X.x0 + 0.3 * X.x1 + X.x2 + e)
    best = Scripted(missing_by(study, 0.1), 1.0 * mask(study, ["x0"]))
    second = Scripted(missing_by(study, 0.7, 1), 1.0 * mask(study, ["x1"]))
    assert order_by(study, trees=best, linear=second) == ["x0", "x1", "x2"]


def test_no_learner_is_given_over_a_thousand_columns():
    study = study_of(*normal(20, 1100))
    free = np.zeros(1100, bool)
    first = next(eliminate(study.judge, study.bases, free, study.prices, SILENT))
    assert set(first.live.sum(axis=1)) == {1000}


@pytest.mark.parametrize(
    ("n_columns", "each", "able"), [(300, 300, True), (400, 40, False), (400, 20, True)]
)
def test_networks_wait_while_the_folds_hold_many_columns(n_columns, each, able):
    space = study_of(*normal(20, n_columns)).space
    live = np.array([np.roll(np.arange(n_columns) < each, each * i) for i in range(20)])
    assert ("ani" in blending.able(space, live, ["ani", "linear"])) == able


def test_few_rows_draw_a_blends_weights_towards_even_ones():
    def lead(n_rows):
        study = study_of(*normal(n_rows, 2))
        shared = missing_by(study, 1) - study.space.held.targets
        better, worse = (study.space.held.targets + size * shared for size in (1, 1.1))
        return blend_of(study, ani=better, trees=worse).weight("ani")

    assert lead(20) < 0.7 and lead(2000) == 1


@pytest.mark.parametrize(("gain", "rests", "repeated"), [(0, 1, 0), (0.015, 0, 0), (0.1, 0, 1)])
def test_a_learner_is_trained_as_often_as_it_is_of_use(gain, rests, repeated):
    study = study_of(*normal(5000, 2), learners=("ani", "linear"))
    shared = missing_by(study, 1)
    # Two equal learners gain half of the variance that they do not share.
    first, second = (
        shared + missing_by(study, (2 * gain) ** 0.5, seed) - study.space.held.targets
        for seed in (1, 2)
    )
    blend = blend_of(study, ani=first, linear=second)
    assert blending.idle(study.space, blend) == ["ani"] * rests
    assert ("ani" in study.judge.after(blend).learners) == repeated


@pytest.mark.parametrize(("spread", "size"), [(0.2, 4), (0.7, 0)])
def test_other_learners_get_the_columns_they_need_if_they_are_nearly_as_good(spread, size):
    study = study_of(*normal(600, 4))
    steps = [
        SimpleNamespace(
            blend=blend_of(study, ani=missing_by(study, 0.1), trees=missing_by(study, own, 1))
        )
        for own in (1, 0.9, 0.8, spread)
    ]
    path = SimpleNamespace(steps=steps, sizes=np.arange(1, 5))
    assert deciding._enough_without_networks(study, path) == size


def test_the_chances_of_links_are_even_on_noise_and_small_on_a_weak_signal():
    def chances(X, y):
        bases = association.bases(X.to_numpy(), np.arange(X.shape[1]))
        return signal.chances_of_links(bases, np.asarray(y)[:, None], SILENT)

    # Sparse columns and a rare class, on which the χ² law would be far too hopeful.
    tables = (normal(100, 20, seed) for seed in range(100))
    found = np.array([chances(1.0 * (X > 1.3), e > 1.3) for X, e in tables])
    assert (np.mean(found <= 0.05, axis=0) <= 0.1).all()
    assert (np.abs(found.mean(axis=0) - 0.5) < 0.1).all()
    X, e = normal(200, 40)
    one, together = chances(X, X.x0**2 + 2 * e)
    assert one < 0.01 < together
    one, together = chances(X, X.sum(axis=1) + 8 * e)
    assert together < 0.01 < one


@pytest.mark.parametrize(
    ("deviate", "links", "found"),
    [(3.5, (0.3, 0.3), False), (2.6, (0.03, 0.02), True), (8, (1, 1), True), (0, (0, 1), True)],
)
def test_signal_needs_one_sure_witness_or_three_fair_ones(monkeypatch, deviate, links, found):
    study = study_of(*normal(50, 2))
    monkeypatch.setattr(type(study.space.held), "signal", lambda *_: deviate)
    monkeypatch.setattr(signal, "chances_of_links", lambda *_: np.array(links))
    assert signal.has_signal(study, None, SILENT) == found


def test_trimming_drops_the_unrelated_and_exact_copies_but_not_near_ones():
    X, e = normal(600, 5)
    study = study_of(X.assign(x1=2 * X.x0, x2=X.x0 + 0.1 * X.x2), X.x0 + e)
    path, order = path_of(study), study.item_of[np.arange(5)]
    kept = trim(study.judge, study.bases, order, 5, path.related, study.forced, 0.01, SILENT)
    assert names(study, kept) == {"x0", "x2"}


def test_only_so_many_changes_are_measured_and_swaps_only_with_a_like_column():
    X, e = normal(600, 45)
    like = {f"like{j}": X[f"x{j}"] + 0.3 * X[f"x{j + 30}"] for j in range(12)}
    for table, n_swaps in (X, 0), (X.assign(**like), 8):
        study = study_of(table, X.iloc[:, :30].sum(axis=1) + e)
        kept, place = mask(study, X.columns[:30]), np.arange(table.shape[1])
        found = changes.measure(study.judge, study.bases, kept, place, [], SILENT)
        assert sorted(kept[list(found.singles)]) == [False] * 5 + [True] * 20
        assert len(found.swaps) == n_swaps


def test_a_change_within_its_noise_is_not_proven():
    assert not changes.Change(0, 0, 1.5, 1).proven and changes.Change(0, 0, -2.5, 1).proven


def test_every_overlooked_column_that_clearly_gains_comes_in():
    X, e = normal(600, 5)
    study = study_of(X, X.x0 + X.x1 + X.x2 + e)
    path = path_of(study)
    decision = deciding.settled(study, path, mask(study, ["x0"]), SILENT)
    rescued = deciding._rescued(study, path, decision, SILENT)
    assert names(study, rescued.items) == {"x0", "x1", "x2"}


def searched(study, start, prices, budget):
    def standing(items, losses):
        return losses.mean() if items.any() and prices @ items <= budget else np.inf

    place = np.arange(len(prices))
    search = Search(study.judge, study.bases, place, study.forced, prices, standing, SILENT)
    return names(study, search.run([mask(study, start)])), len(search.tried)


def test_a_dear_column_gives_way_to_three_that_it_makes_look_useless():
    X, e = normal(2000, 12)
    parts = X.x0 + X.x1 + X.x2
    study = study_of(X.assign(dear=parts + 0.3 * X.pop("x11")), parts + 0.3 * e)
    prices = 1 + 2 * mask(study, ["dear"])
    assert searched(study, ["dear"], prices, 3)[0] == {"x0", "x1", "x2"}


def test_a_search_from_a_bad_start_improves_and_ends():
    X, e = normal(600, 60)
    study = study_of(X, X.iloc[:, :20].sum(axis=1) + e)
    found, n_tried = searched(study, X.columns[40:], np.ones(60), 20)
    assert len(found & set(X.columns[:20])) >= 3 and n_tried < 105


def test_under_a_limit_luck_moves_nothing_and_a_spare_place_goes_to_a_wanted_column(monkeypatch):
    X, e = normal(600, 4)
    study = study_of(X, X.x0 + 0.5 * X.x1 + e, most=3)
    monkeypatch.setattr(limits, "_searched", lambda *given: given[2:5])
    decision, (start, *_), standing = limits.best_within_limits(
        study, path_of(study), mask(study, ["x0", "x1"]), SILENT
    )
    losses = decision.judge.trials([start], SILENT)[0].losses
    lucky = losses + stats.zscore(e) - 0.1 / np.sqrt(600)
    for other in (
        (start, lucky),
        (mask(study, ["x0"]), losses),
        (start | mask(study, ["x2"]), losses),
    ):
        assert standing(start, losses) < standing(*other)


def test_a_search_keeps_the_learners_that_larger_sets_need(monkeypatch):
    X, e = normal(600, 3)
    study = study_of(X, 2 * X.x0 + np.sign(X.x1) * np.sign(X.x2 + 0.5) + 0.3 * e, most=1)
    study = replace(
        study, judge=replace(study.judge, learners={"trees": trees.Trees(), **study.judge.learners})
    )
    monkeypatch.setattr(limits, "_searched", lambda *given: given[2])
    decision = limits.best_within_limits(study, path_of(study), np.ones(3, bool), SILENT)
    assert set(decision.judge.learners) == {"trees", "linear"}


def test_networks_find_their_noise_level_and_go_on_briefly_from_there():
    X, e = normal(600, 3)
    learner, levels = ani.ANI((6,), 10), []
    for spread in 0.05, 3:
        study = study_of(X, np.sin(X.x0) + spread * e)
        first = judged(learner, study).memory
        levels.append(first.noise_variance)
        assert judged(learner, study, first).memory.learners.steps <= 75 < first.learners.steps
    assert levels[0] < 0.05 and levels[1] > 0.4
    assert 1 < ani._next_noise(replace(first, noise_variance=1, lean=1.01)) < 1.5


def test_a_dead_gain_gets_another_chance():
    study = study_of(*normal(100, 3))
    memory = judged(ani.ANI((2,), 10), study).memory
    memory.learners.gains.values[:, 0] = 0
    start, _ = ani._carried_over(study.space, memory, memory.learners.gains.live)
    assert (start.gains.values[:, 0] > 0.2).all()


def test_networks_undo_the_blur_that_noise_gives_their_probabilities():
    X, _ = normal(600, 2)
    assert judged(ani.ANI((4,), 10), study_of(X, X.x0 > 0)).memory.sharpness > 1


def test_networks_that_do_not_lead_are_not_refined(monkeypatch):
    X, _ = normal(600, 2)
    monkeypatch.setattr(ani.ANI, "_refined", lambda *_: pytest.fail("They were refined."))
    space = study_of(X, np.sin(X.x0)).space
    (fitted,) = ani.ANI((4,), 10).fit(space, 0.2, False, None, 0, SILENT)
    assert space.held.loss(fitted.prediction) < 0.05


def test_trees_give_a_column_of_many_values_no_credit_for_luck():
    X, e = normal(1000, 1)
    X = X.assign(flag=np.arange(1000) % 2, code=[f"c{i // 2 % 40}" for i in range(1000)])
    study = study_of(X, 0.5 * X.flag + e)
    credit = study.spread(judged(trees.Trees(), study).importance.mean(axis=0))
    assert credit[1] > 2 * (credit[0] + credit[2])


def test_trees_do_not_polish_a_clean_target_for_ever():
    X, _ = normal(2000, 3)
    study = study_of(X, X.x0 + X.x1)
    found = judged(trees.Trees(), study)
    assert 20 <= found.memory <= 80 and study.space.held.loss(found.prediction) < 0.02


def test_trees_get_past_a_slow_start_but_their_number_is_bounded():
    X, _ = normal(2000, 3)
    study = study_of(X, X.x1 * X.x2)
    assert study.space.held.loss(judged(trees.Trees(), study).prediction) < 0.15
    study = study_of(X, X.x0 * X.x1 * X.x2 + np.sin(3 * X.x1 * X.x2))
    assert 100 < judged(trees.Trees(), study).memory <= 210


def test_each_tree_of_a_long_table_sees_some_of_its_rows():
    X, e = normal(9000, 1)
    space = study_of(X, X.x0 + e).space
    fit = trees._start(space, space.everywhere(np.ones(1, bool)), trees.QUICK, SILENT)[0]
    fit.grow(1)
    root = fit.boosters[0].dump_model()["tree_info"][0]["tree_structure"]
    assert root["internal_count"] == pytest.approx(4000, rel=0.05)


def test_the_ridge_reads_a_tiny_difference_and_ignores_noise():
    X, e = normal(100, 30)
    fine = study_of(X.assign(x1=X.x0 + 1e-3 * X.x1), X.x1 + 0.1 * e)
    assert fine.space.held.loss(judged(linear.Linear(), fine).prediction) < 0.05
    noise = study_of(X, e)
    assert noise.space.held.loss(judged(linear.Linear(), noise).prediction) < 1.1


def test_the_ridges_probabilities_are_tempered_where_its_scores_are_not_normal():
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.5
    flag = np.where(rng.random(2000) < 0.9, y, ~y)
    chances = judged(linear.Linear(), study_of(pd.DataFrame({"flag": flag}), y)).prediction
    assert chances.max(axis=1).mean() == pytest.approx(0.9, abs=0.03)


def test_ones_own_model_is_asked_about_a_bounded_number_of_cells(monkeypatch):
    asked = []
    monkeypatch.setattr(
        own, "outputs", lambda _, inputs, frame: asked.append(len(frame)) or inputs[:, :1]
    )
    study = study_of(*normal(3000, 130), estimator=LinearRegression())
    judged(study.judge.learners["own"], study)
    assert sum(asked) == 3000
    asked.clear()
    study = study_of(*normal(3000, 3), estimator=LinearRegression())
    judged(study.judge.learners["own"], study)
    assert 3000 < sum(asked) <= 3000 + 5 * 4 * 400


def test_a_column_that_hardly_counts_has_a_wide_tolerance_and_few_are_measured_alone():
    X, e = normal(300, 33)
    settings = {"learners": "linear", "random_state": 0, "keep": list(X)}
    table = ad.ANISelector(**settings).fit(X, X.x0 + e).verdicts_
    assert table["tolerance"].count() == 30 and table["joint_tolerance"].count() == 33
    assert (table["tolerance"] / X.std()).max() == pytest.approx(3, rel=0.01)


def test_separable_classes_ask_for_no_needless_precision():
    X, e = normal(300, 1)
    y = e > 0
    selector = ad.ANISelector(learners="linear", random_state=0).fit(X.add(20 * y, axis=0), y)
    assert selector.verdicts_["tolerance"].iloc[0] > 2.2
