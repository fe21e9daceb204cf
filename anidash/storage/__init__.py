"""Saved decisions: a zip of JSON, arrays and model text, in which nothing can run."""
