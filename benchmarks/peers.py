"""Other ways to choose columns. Each takes a `tables.Split` and, perhaps, how many to keep."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LassoCV, MultiTaskLassoCV
from sklearn.model_selection import KFold
from tables import boosters, for_lines, for_trees

MAX_FORWARD = 60


def elimination(case, size=None):
    """Recursive elimination by LightGBM's gain, a quarter at a time, at its best held-out loss."""
    inputs, live, tried = for_trees(case)[0], np.arange(case.X.shape[1]), []
    while len(live) > (size or 0):
        models = list(boosters(case, inputs.iloc[:, live]))
        loss = np.mean([min(model.best_score["valid_0"].values()) for model in models])
        tried.append((loss, len(live), live))
        gains = sum(model.feature_importance("gain") for model in models)
        fewer = len(live) // 2 if len(live) > 60 else len(live) * 3 // 4
        live = live[np.argsort(-gains, kind="stable")[: max(fewer, size or 0)]]
    return list(case.X.columns[live if size else min(tried, key=lambda own: own[:2])[2]])


def _forward_path(inputs, source, targets, test, count):
    """Whole columns in the order that least squares takes them, and the predictions after each."""
    centre = inputs.mean(axis=0)
    inputs, test = inputs - centre, test - centre
    guess = np.tile(targets.mean(axis=0), (len(test), 1))
    left, names = targets - targets.mean(axis=0), np.unique(source)
    codes, taken = np.searchsorted(names, source), np.zeros(len(names), bool)
    for _ in range(min(count, len(names))):
        each = np.square(inputs.T @ left).sum(axis=1) / (np.square(inputs).sum(axis=0) + 1e-3)
        gains = np.bincount(codes, each - np.square(left).sum() / len(left))
        best = np.where(taken, -np.inf, gains).argmax()
        taken[best], block, other = True, inputs[:, codes == best], test[:, codes == best]
        solve = np.linalg.solve(block.T @ block + 1e-3 * np.eye(block.shape[1]), block.T)
        weights, shared = solve @ left, solve @ inputs
        left, guess = left - block @ weights, guess + other @ weights
        inputs, test = inputs - block @ shared, test - other @ shared
        yield names[best], guess


def forward(case, size=None):
    """Forward selection by least squares, stopped by five-fold cross-validation."""
    inputs, _, source = for_lines(case)
    targets = case.values(case.y)
    if size is None:
        losses = [
            [
                np.square(guess - targets[held]).sum()
                for _, guess in _forward_path(
                    inputs[own], source, targets[own], inputs[held], MAX_FORWARD
                )
            ]
            for own, held in KFold(5, shuffle=True, random_state=0).split(inputs)
        ]
        size = np.sum(losses, axis=0).argmin() + 1
    return [name for name, _ in _forward_path(inputs, source, targets, inputs[:1], size)]


def lasso(case):
    """The cross-validated lasso, on one-hot targets for classes."""
    inputs, _, source = for_lines(case)
    targets, settings = case.values(case.y), {"alphas": 20, "cv": 3, "tol": 1e-3, "max_iter": 300}
    if targets.shape[1] > 2:
        weights = MultiTaskLassoCV(**settings).fit(inputs, targets).coef_.any(axis=0)
    else:
        weights = LassoCV(**settings).fit(inputs, targets[:, -1]).coef_
    return list(dict.fromkeys(source[weights != 0]))


def boruta(case, n_jobs=1):
    """With the depth and number of trees that its documentation recommends; text as codes.

    Each split tries the root of the number of columns, as in R's Boruta.
    """
    from boruta import BorutaPy

    kind, table, y = _for_forests(case)
    trees = kind(max_depth=5, max_features="sqrt", n_jobs=n_jobs)
    tool = BorutaPy(trees, n_estimators="auto", random_state=0)
    return list(case.X.columns[tool.fit(table, y).support_])


def forest(case, size):
    """A default random forest's most important columns, told how many to keep."""
    kind, table, y = _for_forests(case)
    importance = kind(random_state=0).fit(table, y).feature_importances_
    return list(case.X.columns[np.argsort(-importance, kind="stable")[:size]])


def _for_forests(case):
    table = for_trees(case)[0]
    table = table.apply(lambda own: own.cat.codes if own.dtype == "category" else own).astype(float)
    kind = RandomForestRegressor if case.classes is None else RandomForestClassifier
    y = case.y.to_numpy() if case.classes is None else case.values(case.y).argmax(axis=1)
    return kind, table.fillna(table.median()).to_numpy(), y


PEERS = {tool.__name__: tool for tool in (elimination, forward, lasso, boruta, forest)}
