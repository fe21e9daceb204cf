"""The selector. `ANISelector.fit`, in `selector.py`, takes four steps:

1. `preparing.study_for` checks the table and makes the folds: a `Study`.
2. `SelectionPath.of` runs `eliminate` and `project`, which order the columns in every fold.
3. `choose` proposes sets from the projection, and `SelectionPath.measure` tests them.
4. `decide.select` describes the chosen set and fits its final model: a `Decision`.
"""
