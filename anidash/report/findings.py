"""The checks' findings in words. A sentence names no argument, so that every front can show it."""

import math
import shlex
from collections.abc import Collection, Iterable

from anidash.checks.findings import Finding
from anidash.phrases import counted, listing, quoted

LEAKS = {
    "afterwards": "is filled in for only one outcome, so it is known only afterwards",
    "counter": "gives the target away only by numbering rows that are sorted by it",
    "follow-up": "looks like part of a survival outcome, a time or an event, so it is known only "
    "when follow-up ends",
}
SUSPECTS = {
    "afterwards": "is blank wherever the target has its usual value",
    "follow-up": "is shorter where the event happened, as a time of follow-up is",
}
THE_REST = {
    "leak": "were also left out as leaks",
    "suspect": "also give the target away, each alone",
    "sentinel": "also hold values that were taken to mean missing",
    "code": "also hold values that lie far from the rest",
    "duplicate": "also have duplicates or near-duplicates",
    "dummies": "also look like dummies, of other categories",
}
ROUTINE = {"code", "constant", "dummies", "duplicate", "identifier", "long tail", "spectrum"}
"""The kinds that do not bear on whether to believe a result."""
ACTIONS = {
    "validation": "Treat the rows as independent",
    "groups": "Hold out its values whole",
    "time_ordered": "Test on later rows",
    "keep": "Use it",
    "types": "Use it",
    "drop": "Leave it out",
    "task": "Read it as a quantity",
    "literal": "Take it as a real value",
    "missing": "Treat it as missing",
    "bundles": "Select them as one",
    "log_target": "Judge relative errors instead",
}
"""What each overriding option does."""


class Note(str):
    """A finding in words, with how to override it in Python or a command.

    A front that has other means, such as a button, shows ``plain`` and acts on the ``finding``.
    """

    finding: Finding
    plain: str

    def __deepcopy__(self, _memo: object) -> "Note":
        return self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        """It is stored as plain text."""
        return str, (str(self),)


def is_routine(note: str) -> bool:
    return not isinstance(note, Note) or note.finding.kind in ROUTINE


def plain(note: str) -> str:
    return note.plain if isinstance(note, Note) else note


def action(finding: Finding) -> str:
    words = ACTIONS[next(iter(finding.option))]
    return "Use them" if words == "Use it" and len(finding.columns) > 1 else words


def with_option(finding: Finding, words: str | None = None) -> Note:
    """The finding's sentence, or other ``words``; and how to override it."""
    words, advice = words or sentence(finding), ""
    if finding.option:
        name, value = next(iter(finding.option.items()))
        argument = f"{name}=X[{value!r}]" if name == "groups" else f"{name}={value!r}"
        argument = argument if len(argument) <= 60 else f"{name}="
        owner = "read_table's " if name in ("types", "missing") else ""
        typed = value[0] if isinstance(value, list) and len(value) == 1 else value
        flag = f"--{name.replace('_', '-')}"
        flag += f" {shlex.quote(typed)}" if isinstance(typed, str) else ""
        advice = f" To {action(finding).lower()}, use {owner}{argument} ({flag})."
    note = Note(words + advice)
    note.finding, note.plain = finding, words
    return note


def for_arguments(findings: Iterable[Finding], arguments: Collection[str]) -> list[str]:
    """The findings in words that name only these arguments, and those of `read_table`."""
    known = {*arguments, "types", "missing"}
    return [
        with_option(finding) if known >= finding.option.keys() else sentence(finding)
        for finding in findings
    ]


def sentence(finding: Finding) -> str:
    if "recorded" in finding.values:
        return finding.values["recorded"]
    if "rest" in finding.values:
        return f"{listing(finding.columns)} {THE_REST[finding.kind]}."
    return _on_rows(finding) or _on_columns(finding) or _on_target(finding)


def _on_rows(finding: Finding) -> str:
    values, name = finding.values, listing(finding.columns)
    match finding.kind:
        case "subject":
            return (
                f"Rows with the same {name} are alike, so models were tested on values of it that "
                f"they had not seen. It has {values['n_units']:,} values."
            )
        case "blocks":
            return (
                "Consecutive rows resemble each other, so models were tested on whole stretches of "
                f"rows, {values['n_units']:,} in all."
            )
        case "time":
            who = "The target drifts" if name else "The target and some columns drift"
            who = who if values["has_target"] else "The columns drift"
            how = f"with {name}" if name else "from row to row, as in a time series"
            return f"{who} {how}, so each model was tested on later rows than it learnt from."
        case "copies":
            what = "duplicates" if values["exact"] else "near-copies"
            but = (
                f" in every column but {listing(values['differing'])}"
                if values["differing"]
                else ""
            )
            return (
                f"{values['n_rows'] - values['n_units']:,} of {values['n_rows']:,} rows are {what} "
                f"of others{but}, so each was held out together with its copies."
            )
        case "maybe subject":
            return (
                f"{name} was used as an ordinary column, so the answer is for rows with the same "
                "values of it. If it names subjects, new ones may be predicted worse."
            )
        case "maybe time":
            return (
                f"The rows are in order of {name}, and the target moves with it. It was taken as a "
                "measurement. If it says when the rows were recorded, later ones may be "
                "predicted worse."
            )
        case "overlap":
            return (
                "The groups overlap in time, so the error is for new groups and not for the "
                "future; to test on later rows, leave the groups out."
            )
        case "weights":
            return (
                "The sample weights are so uneven that the effective number of rows is "
                f"{values['effective']:,.0f} of {values['n_rows']:,}, which makes errors and "
                "choices less sure; cap the largest weights if you can."
            )
    return ""


def _on_columns(finding: Finding) -> str:
    values, several = finding.values, len(finding.columns) > 1
    names, all_names = listing(finding.columns), listing(finding.columns, most=20)
    match finding.kind:
        case "leak":
            return f"{names} {LEAKS[values['cause']]}. It was left out."
        case "suspect" if values["cause"] != "alone":
            return f"{names} {SUSPECTS[values['cause']]}, so it may be known only afterwards."
        case "suspect":
            return (
                f"{names} alone gives the target away, so it may be made from the target or be "
                "known only afterwards."
            )
        case "sentinel":
            return (
                f"{values['value']:.10g} stands apart from the other values of {names}, so it was "
                f"taken to mean missing, in {counted(values['n_cells'], 'cell')}."
            )
        case "code":
            return (
                f"{values['value']:.10g} lies far from the other values of {names}, in "
                f"{counted(values['n_cells'], 'cell')}. It was taken as real."
            )
        case "identifier" if several:
            return f"{all_names} look like identifiers or free text, so they were set aside."
        case "identifier":
            return f"{names} looks like an identifier or free text, so it was set aside."
        case "constant":
            verb = "are constant, so they were" if several else "is constant, so it was"
            return f"{all_names} {verb} set aside."
        case "duplicate":
            what = "duplicates: they say" if values["exact"] else "near-duplicates: they say nearly"
            return f"{all_names} are {what} the same."
        case "dummies":
            return f"{names} look like dummies of one category: no row has two."
        case "spectrum":
            run, n_more = values["longest"], values["n_runs"] - 1
            more = f" The same goes for {counted(n_more, 'more run')} of columns." if n_more else ""
            return (
                f"The {len(run):,} columns from {quoted(run[0])} to {quoted(run[-1])} vary "
                "smoothly, like a spectrum: neighbours typically correlate at "
                f"{math.floor(1e4 * values['correlation']) / 1e4:g}. Read a chosen column as a "
                f"band, for which a neighbour may do as well.{more}"
            )
    return ""


def _on_target(finding: Finding) -> str:
    values = finding.values
    match finding.kind:
        case "target":
            return (
                f"The target's {values['n_classes']} whole numbers were read as classes; if they "
                "are counts or scores, choose regression."
            )
        case "event":
            return f"The event is where {listing(finding.columns)} is {quoted(values['value'])}."
        case "long tail":
            return (
                f"The target {listing(finding.columns)} has a long tail: half of its variance "
                f"comes from {values['n_heavy']:,} of {values['n_rows']:,} rows, so squared error "
                "depends heavily on them."
            )
        case "small class":
            classes, min_rows = values["classes"], values["min_rows"]
            who = (
                f"Class {listing(classes)} has"
                if len(classes) == 1
                else f"Classes {listing(classes)} have"
            )
            size = f"fewer than {min_rows} rows" if min_rows else "rows in only one group"
            return f"{who} {size}, too few to validate; add rows, or merge small classes."
    raise ValueError(f"unknown finding {finding.kind!r}")
