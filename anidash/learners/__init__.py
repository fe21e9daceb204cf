"""The kinds of model that a selection or a discovery trains, and their stacking."""
