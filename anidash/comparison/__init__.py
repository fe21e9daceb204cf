"""Ranking methods side by side, by the held-out error of their best columns."""
