"""What stands around a number: a sign, a limit, a multiplier, and the unit that a column shares."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace

HEAD = re.compile(
    r"(?P<limit>[<>]=?|[≤≥])? ?(?P<open>\(?[-+]?) ?(?P<unit>[^\s()+-]{0,5})(?P<gap> ?)"
    r"(?P<inner>[-(]?) ?"
)
TAIL = re.compile(
    r"(?:[.,]-|\.(?!\w))?(?P<close>\)|-(?![^\W\d]))?(?P<gap> ?)(?P<unit>.{0,24}?)(?P<end>\))?"
)
UNIT_START = re.compile(r"""[^\W\d_]|[%‰°"'′]|/[^\W\d]""")
POWERS = {"k": 3, "K": 3, "M": 6, "MM": 6, "mn": 6, "B": 9, "bn": 9, "G": 9, "T": 12}
POWERS_OF_MONEY = POWERS | {"m": 6, "b": 9}
MULTIPLIED = re.compile(r"([a-zA-Z]{1,2})(?: (.+)|(\W))?")


@dataclass(frozen=True)
class Affix:
    """The meaning of the text before and after a cell's digits."""

    before: str = ""
    after: str = ""
    spaced: bool = False
    negative: bool = False
    limit: bool = False
    power: int = 0

    @property
    def unit(self) -> str:
        return f"{self.before} {self.after}".strip()

    @property
    def has_symbol(self) -> bool:
        return any(map(_is_currency, self.unit))

    @property
    def is_money(self) -> bool:
        """Hardly any other unit is written before its number."""
        return self.has_symbol or self.before not in ("", "%")


def _is_currency(character: str) -> bool:
    return unicodedata.category(character) == "Sc"


def read_affix(head: str, tail: str) -> Affix | None:
    """None if no number is written so."""
    first, last = HEAD.fullmatch(head), TAIL.fullmatch(tail)
    if not first or not last:
        return None
    before, after, end = first["unit"], last["unit"], last["end"] or ""
    if end and "(" in after:
        after, end = after + end, ""
    marks = first["open"] + first["inner"] + (last["close"] or "") + end
    letters = "".join(c for c in before if not _is_currency(c)).rstrip("./")
    if (
        marks not in ("", "+", "-", "()")
        or not (letters in ("", "%") or (letters.isalpha() and len(letters) <= 4))
        or before in (".", "/")
        or (after and not (UNIT_START.match(after) or _is_currency(after[0])))
    ):
        return None
    spaced = bool((first["gap"] or before.endswith(".")) if before else last["gap"])
    return Affix(before, after, spaced, marks in ("-", "()"), bool(first["limit"]))


def multiplied(affixes: dict[int, Affix], plain: set[int]) -> dict[int, Affix]:
    """With K and M taken for thousands and millions, if they cannot be kelvins or molarity.

    They cannot if they go with money, with each other, or with the ``plain`` numbers under 1,000.
    """
    found, changed = set(), {}
    for key, affix in affixes.items():
        parts = MULTIPLIED.fullmatch(affix.after)
        powers = POWERS_OF_MONEY if affix.is_money else POWERS
        if parts and parts[1] in powers:
            found.add(powers[parts[1]])
            changed[key] = replace(affix, after=parts[2] or parts[3] or "", power=powers[parts[1]])
    units = {affix.unit for affix in changed.values()}
    others = {affix.unit for key, affix in affixes.items() if key not in changed} - {""}
    money = any(affix.is_money for affix in changed.values())
    telling = money or (found & {3, 6} and len(found) > 1) or (3 in found and plain)
    return affixes | changed if telling and others <= units else affixes


def shared_unit(
    affixes: dict[int, Affix], sizes: list[int], ones: set[int]
) -> tuple[Affix, set[int]]:
    """The commonest unit, and the affixes that agree with it. ``ones`` stand only beside a 1."""
    totals: Counter[str] = Counter()
    for key, affix in affixes.items():
        totals[affix.unit] += sizes[key]
    unit = totals.most_common(1)[0][0]
    symbols = {affix.unit for affix in affixes.values() if affix.has_symbol}
    if not unit and len(symbols) == 1:
        unit = symbols.pop()
    main = max((key for key in affixes if affixes[key].unit == unit), key=sizes.__getitem__)
    agreeing = {
        key for key, affix in affixes.items() if _same(affix.unit, unit, ones & {key, main})
    }
    return affixes[main], agreeing


def _same(first: str, second: str, one: set[int]) -> bool:
    """Whether two units are equal, or are a word's singular and plural."""
    if first == second:
        return True
    short, long = sorted((first.lower(), second.lower()), key=len)
    if not (short.isalpha() and long.isalpha()):
        return False
    stem = next((i for i, letter in enumerate(short) if letter != long[i]), len(short))
    if stem == len(short):
        return (stem > 1 and long == short + "s") or (stem > 2 and len(long) - stem <= 3)
    return bool(one) and stem >= max(3, len(short) - 1)
