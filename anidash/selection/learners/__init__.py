"""Kinds of model. Each orders columns, scores a set on held-out rows, and fits the final model."""
