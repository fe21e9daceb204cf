"""What a table is checked for before training, and the validation that it calls for."""

from anidash.checks.examination import Examination, examine
from anidash.checks.findings import Finding

__all__ = ["Examination", "Finding", "examine"]
