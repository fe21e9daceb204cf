"""The types that a person can give a column."""

TYPES = ("number", "category", "date", "boolean", "identifier")
