"""The limits of what can be encoded and fitted. Those of files are in `anidash.io.limits`."""

MIN_ROWS = 4

MAX_ENCODED_CELLS = 500_000_000
"""Rows times encoded columns, and rows times classes: 2 GB of float32."""

MAX_LEVELS = 64
"""Levels of a category that are told apart however rare they are."""

MAX_LEARNABLE_LEVELS, MIN_LEVEL_ROWS, MAX_LEVEL_CELLS = 1_000, 3, 30_000_000
"""Further levels are told apart if they have so many rows, up to this many levels, and as long as
the column's rows times levels stay under this. The rest are pooled, not refused."""

MAX_REBUILT = 1_000
"""Columns of a table with no target, counting each level of a category."""

MAX_CLASSES = 1_000
MIN_UNITS = 4
"""Groups, or sets of copies. With fewer, a fold's training rows could not be split again."""
