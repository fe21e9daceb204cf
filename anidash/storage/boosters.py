"""LightGBM's model text, checked and written afresh.

LightGBM trusts its text: a wrong index there reads outside an array, and ends the process. So it
is given only what was parsed here, and found to be trees over the expected features.
"""

import numpy as np


def checked_booster(text: str, n_features: int) -> str:
    """Text that predicts the same raw scores, or ValueError."""
    head, *trees = (
        dict(line.split("=", 1) for line in part.splitlines() if "=" in line)
        for part in text.partition("end of trees")[0].split("\nTree=")
    )
    n_classes = int(head["num_class"])
    _require(int(head["max_feature_idx"]) + 1 == n_features > 0)
    _require(n_classes == int(head["num_tree_per_iteration"]) > 0)
    _require(len(trees) >= n_classes and len(trees) % n_classes == 0)
    lines = [
        "tree",
        "version=v4",
        f"num_class={n_classes}",
        f"num_tree_per_iteration={n_classes}",
        "label_index=0",
        f"max_feature_idx={n_features - 1}",
        "feature_names=" + " ".join(f"Column_{j}" for j in range(n_features)),
        "feature_infos=" + " ".join(["none"] * n_features),
    ]
    for number, tree in enumerate(trees):
        lines += ["", f"Tree={number}"]
        lines += [
            f"{key}={' '.join(map(repr, own))}" for key, own in _tree(tree, n_features).items()
        ]
    return "\n".join([*lines, "", "", "end of trees", "", "pandas_categorical:null", ""])


def _tree(given: dict[str, str], n_features: int) -> dict[str, list]:
    n_leaves, n_sets = int(given["num_leaves"]), int(given["num_cat"])
    _require(n_leaves > 0 and 0 <= n_sets < n_leaves)
    tree: dict[str, list] = {"num_leaves": [n_leaves], "num_cat": [n_sets]}

    def numbers(key: str, kind: type, count: int, low: float, high: float) -> np.ndarray:
        tree[key] = values = [kind(own) for own in given[key].split()]
        _require(len(values) == count and all(low <= own <= high for own in values))
        return np.array(values)

    numbers("leaf_value", float, n_leaves, -1e100, 1e100)
    if n_leaves == 1:
        return tree
    n_nodes = n_leaves - 1
    numbers("split_feature", int, n_nodes, 0, n_features - 1)
    thresholds = numbers("threshold", float, n_nodes, -np.inf, np.inf)
    by_level = numbers("decision_type", int, n_nodes, 0, 11) % 2 == 1
    sides = [
        numbers(f"{side}_child", int, n_nodes, -n_leaves, n_nodes - 1) for side in ("left", "right")
    ]
    # A leaf is negative. Each node and each leaf has one parent, which comes before it.
    _require(all(((side < 0) | (side > np.arange(n_nodes))).all() for side in sides))
    _require(len(np.unique(sides)) == 2 * n_nodes)
    _require(np.isin(thresholds[by_level], np.arange(n_sets)).all())
    if n_sets:
        bounds = numbers("cat_boundaries", int, n_sets + 1, 0, 10**7)
        _require(bounds[0] == 0 and (np.diff(bounds) >= 0).all())
        numbers("cat_threshold", int, int(bounds[-1]), 0, 2**32 - 1)
    return tree


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("The text holds no valid trees.")
