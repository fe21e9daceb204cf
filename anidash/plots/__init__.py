"""Figures of results. Each function returns a plotly ``Figure``, and none trains anything."""
