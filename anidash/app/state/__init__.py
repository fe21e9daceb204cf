"""What each page knows and does, in traitlets with no widgets, so that tests need no browser."""
