"""The rivals of Table IV."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from anidash import InputError
from anidash.papers.neighbours import FlexibleNeighbours
from anidash.papers.trees import LinearSplitTree, Node, _axis_split, _best_cut


def error_on(model, rule, width, n_rows=200):
    X = np.random.default_rng(0).standard_normal((n_rows + 500, width))
    y = rule(X)
    return np.mean(model.fit(X[:n_rows], y[:n_rows]).predict(X[n_rows:]) != y[n_rows:])


def oblique(X):
    return X.sum(axis=1) > 0


@pytest.mark.parametrize(
    "model",
    [
        LinearSplitTree(n_folds=2, random_state=0),
        FlexibleNeighbours("scythe", derived=("distance", "discriminant")),
    ],
    ids=["tree", "neighbours"],
)
def test_they_are_scikit_learn_classifiers(model):
    results = check_estimator(model, on_skip=None, on_fail=None)
    assert [one["check_name"] for one in results if one["status"] == "failed"] == []


def test_the_axis_split_is_scikit_learns():
    rng = np.random.default_rng(1)
    X = rng.standard_normal((80, 4))
    y = np.digitize(X[:, 2] + rng.standard_normal(80), [-0.5, 0.5])
    stump = DecisionTreeClassifier(max_depth=1).fit(X, y).tree_
    plane, impurity = _axis_split(np.column_stack([X, np.ones(80)]), np.eye(3)[y])
    assert plane[:-1].argmax() == stump.feature[0]
    assert -plane[-1] == pytest.approx(stump.threshold[0], abs=1e-6)
    assert impurity == pytest.approx(stump.impurity[1:] @ stump.n_node_samples[1:])


@pytest.mark.parametrize("seed", range(5))
def test_the_sweep_finds_the_cut_that_trying_each_one_finds(seed):
    rng = np.random.default_rng(seed)
    crossings, joining = rng.integers(12, size=(1, 30)).astype(float), rng.random((1, 30)) < 0.5
    classes = np.eye(3)[rng.integers(3, size=30)]

    def gini(cut):
        first = (crossings[0] < cut) == joining[0]
        sides = [classes[side].sum(axis=0) for side in (first, ~first)]
        return sum(side.sum() - side @ side / side.sum() for side in sides)

    _, cut, impurity = _best_cut(crossings, joining, classes)
    assert impurity == pytest.approx(gini(cut))
    assert impurity == pytest.approx(min(map(gini, np.unique(crossings)[:-1] + 0.5)))


def test_a_split_is_pruned_when_it_saves_fewer_errors_than_a_leaf_costs():
    tree = Node(np.array([5, 3]), np.ones(2), (Node(np.array([5, 1])), Node(np.array([0, 2]))))
    assert (len(tree.pruned(1.9)[0].children), tree.pruned(1.9)[1]) == (2, 4.8)
    assert (len(tree.pruned(2.1)[0].children), tree.pruned(2.1)[1]) == (0, 5.1)


def test_linear_splits_follow_an_oblique_boundary_that_axis_splits_cannot():
    assert error_on(LinearSplitTree(random_state=0), oblique, 5) < 0.08
    assert error_on(DecisionTreeClassifier(random_state=0), oblique, 5) > 0.18


@pytest.mark.parametrize("kind", ["machete", "scythe"])
def test_flexible_neighbours_ignore_useless_inputs(kind):
    assert error_on(FlexibleNeighbours(kind), lambda X: X[:, 3] > 0, 20) < 0.05


def test_the_discriminant_lets_the_machete_cut_obliquely():
    assert error_on(FlexibleNeighbours(derived=("discriminant",)), oblique, 10) < 0.1
    assert error_on(FlexibleNeighbours(), oblique, 10) > 0.2


def test_a_row_does_not_vote_on_itself():
    rng = np.random.default_rng(0)
    model = FlexibleNeighbours().fit(rng.standard_normal((300, 4)), rng.integers(2, size=300))
    assert model.error_ > 0.4


@pytest.mark.parametrize("setting", [{"kind": "axe"}, {"keep": 1}, {"derived": ("radius",)}])
def test_bad_settings_are_refused(setting):
    with pytest.raises(InputError):
        FlexibleNeighbours(**setting).fit(np.eye(4), [0, 1, 0, 1])
