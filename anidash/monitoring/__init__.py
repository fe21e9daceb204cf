"""After the decision: what the columns and the error were like, and whether they still are."""
