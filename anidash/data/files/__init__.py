"""The parts of ``reading.read_table``: one file for each format, then layout, then values."""
