"""Frozen results: plain numbers and codes, which figures, reports and the dashboard read."""
