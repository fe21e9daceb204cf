"""Results in words, tables and HTML."""
