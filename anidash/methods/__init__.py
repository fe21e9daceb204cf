"""One short file for each way to rank columns, and the table that lists them."""
