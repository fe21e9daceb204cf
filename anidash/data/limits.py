"""The limits of what can be encoded and fitted. Those of files are in `anidash.io.limits`."""

MIN_ROWS = 4

MAX_ENCODED_CELLS = 500_000_000
"""Rows times encoded columns, and rows times classes: 2 GB of float32."""

MAX_LEVELS = 64
"""Levels of a category that are told apart. Rarer ones are pooled, not refused."""

MAX_CLASSES = 1_000
FEWEST_UNITS = 4
"""Groups, or sets of copies. With fewer, a fold's training rows could not be split again."""
