"""Column selection by recursive feature elimination inside cross-validation folds.

`eliminate` makes the path, `selecting` takes it to a result, and `selector` is the
scikit-learn face of both.
"""
