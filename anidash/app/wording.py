"""The library's sentences name its options. On a page, they name the control that sets each."""

import re

CONTROLS = {
    "header_row": "Header row",
    "first_row": "First row",
    "last_row": "Last row",
    "types": "Type",
    "missing": "Missing codes",
    "decimal": "Decimal",
    "day first": "Day first",
    "day_first": "Day first",
    "encoding": "Encoding",
    "separator": "Separator",
    "sheet": "Sheet",
    "transpose": "Transpose",
}
ANY = "|".join(CONTROLS)
OPTIONS = re.compile(rf"\bthe ({ANY})(?: and ({ANY}))? options?\b(?: \(\w+=\w+\))?")
BARE = re.compile(rf"\b({ANY})(?= cannot be | \([\d,]+\)(?: must|\.$))|\b(types)(?= cannot make )")
# How a finding is overridden from Python. A page has a button for that.
ARGUMENT = re.compile(r" To [a-z ]+, use (read_table's )?\w+=.* \(--[a-z -]+\)\.$")
PHRASES = {
    " (with the event option, or a record array of event and time)": (
        " (under “Kind of target”, choose survival)"
    ),
    "choose the task regression": "choose a quantity",
    "or name them in keep": "or press “Use it” beside one",
    "min_score must": "The goal must",
    "use select, or set validation to 'rows' if the rows are independent": (
        "ask what to measure instead, or press “Treat the rows as independent” if they are"
    ),
    ", or name the column in adjust_for if": ", or choose the column under “Adjust for” if",
}


def on_page(sentence: str) -> str:
    """
    >>> on_page("Say where the table is with the header_row and last_row options.")
    'Say where the table is with “Header row” and “Last row”.'
    """
    for old, new in PHRASES.items():
        sentence = sentence.replace(old, new)
    return BARE.sub(_labels, OPTIONS.sub(_labels, ARGUMENT.sub("", sentence)))


def _labels(found: re.Match[str]) -> str:
    return " and ".join(f"“{CONTROLS[name]}”" for name in found.groups() if name)
