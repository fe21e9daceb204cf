"""What the checks found, as codes and values. `anidash.report.findings` puts them into words."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

MAX_OF_A_KIND = 10


@dataclass(frozen=True)
class Finding:
    """One thing that the checks decided, or warn of. docs/warnings.md lists the kinds.

    Attributes
    ----------
    kind : str
        Decisions: "subject", "copies", "blocks", "time", "sentinel", "leak", "identifier",
        "constant" and "target". Warnings: "suspect", "code", "spectrum", "duplicate", "dummies",
        "overlap", "long tail", "weights" and "small class".
    columns : tuple of labels
        The columns or targets that it is about.
    values : dict
        The figures that its sentence needs.
    option : dict
        The argument that overrides it, such as ``{"validation": "rows"}``. A list or a dict adds to
        the one in use. ``types`` and ``missing`` are `read_table`'s.
    """

    kind: str
    columns: tuple[Hashable, ...] = ()
    values: Mapping[str, Any] = field(default_factory=dict)
    option: Mapping[str, object] = field(default_factory=dict)


def shortened(findings: list[Finding]) -> list[Finding]:
    """The first few findings of one kind, and one for all the rest."""
    if len(findings) <= MAX_OF_A_KIND + 1:
        return findings
    rest = tuple(name for finding in findings[MAX_OF_A_KIND:] for name in finding.columns)
    return [*findings[:MAX_OF_A_KIND], Finding(findings[0].kind, rest, {"rest": True})]
