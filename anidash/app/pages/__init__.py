"""One file a page: its widgets, and how they follow its state."""
