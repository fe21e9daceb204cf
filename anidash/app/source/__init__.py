"""The table that the pages share, and what is asked of it."""
