"""The Papers page: the published experiments, run again."""
