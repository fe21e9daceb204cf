"""What stands around a number: a sign, a limit, a multiplier and a unit."""

import re
from dataclasses import dataclass, replace

CURRENCY = re.compile(
    r"[A-Z]{0,3}[$¢-¥₠-₿]|(?i:usd|eur|gbp|jpy|cny|rmb|chf|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|ron"
    r"|rub|try|inr|brl|mxn|zar|sgd|hkd|krw|kr|rs|rp|fr|zł|kč|руб)\.?|[円元]|S/\.?"
)
UNIT = re.compile(
    r"[kMGcdmµμunp]?([gmsLlVWJNAKMBtΩ]|Hz|Pa|bar|Wh|mol|eV|cal)[23]?|[hdCF]|mmHg|dB|.*[°%‰²³^].*"
    r"|\S+/\S.*|(?i:(hr|min|sec|hour|day|week|month|year|yr|lb|volt|pc|meter|metre)s?"
    rf"|oz|ft|in|mi|mph|ppm|ppb|psi|rpm|bpm|ha|px|deg.*)|{CURRENCY.pattern}"
)
"""Common units. Others are read too, but only where nothing suggests a code."""

AFFIX = re.compile(
    r"(?P<limit>[<>]=?|[≤≥])? ?(?P<open>\(?[-+]?) ?(?P<before>[^\s()+0-]{0,8}) ?(?P<inner>[-(]?) ?0"
    r"(?:[.,]-|\.$)?(?P<close>\)|-(?![^\W\d]))?(?P<plus>\+?)(?P<gap> ?)"
    r"""(?P<after>(?:[^\W\d_]|[%‰°"'′$¢-¥₠-₿]|/[^\W\d]).{0,23}?)?(?P<end>\))?"""
)
POWERS = {"k": 3, "K": 3, "m": 6, "M": 6, "MM": 6, "mn": 6, "b": 9, "B": 9, "bn": 9}
MULTIPLIED = re.compile(rf"({'|'.join(POWERS)})(?: (.+)|(\W))?")


@dataclass(frozen=True)
class Affix:
    """The meaning of the text before and after a cell's digits.

    ``sign`` is "", "+", "-", "()" or "after", which is a minus behind the digits.
    """

    before: str = ""
    after: str = ""
    spaced: bool = False
    sign: str = ""
    limit: bool = False
    power: int = 0

    @property
    def unit(self) -> str:
        return f"{self.before} {self.after}".strip()

    @property
    def is_money(self) -> bool:
        return any(map(CURRENCY.fullmatch, self.unit.split()))


def read_affix(shape: str) -> Affix | None:
    """From a cell with 0 in place of its digits. None if no number is written so."""
    if not (found := AFFIX.fullmatch(shape)):
        return None
    parts = found.groupdict("")
    after, end = parts["after"], parts["end"]
    if end and "(" in after:
        after, end = after + end, ""
    sign = parts["open"] + parts["inner"] + parts["close"] + end
    # A word before a number makes it a label, unless it names a currency.
    if sign not in ("", "+", "-", "()") or not re.fullmatch(
        f"%?|{CURRENCY.pattern}", parts["before"]
    ):
        return None
    limit = bool(parts["limit"] or parts["plus"])
    sign = "after" if parts["close"] == "-" else sign
    return Affix(parts["before"], after, bool(parts["gap"]), sign, limit)


def multiplied(affixes: dict[int, Affix], fractions: bool) -> dict[int, Affix]:
    """With K and M as thousands and millions, where they cannot be kelvins, moles or seats:
    in money, or where both follow numbers with ``fractions``."""
    changed = {
        key: replace(affix, after=parts[2] or parts[3] or "", power=POWERS[parts[1]])
        for key, affix in affixes.items()
        if (parts := MULTIPLIED.fullmatch(affix.after))
    }
    letters = {affixes[key].after[0].replace("k", "K") for key in changed}
    money = any(affix.is_money for affix in changed.values())
    return affixes | changed if money or (fractions and {"K", "M"} <= letters) else affixes


def is_singular(word: str, plural: str) -> bool:
    """Whether a word that stands beside 1 is the singular of another: year, giorno."""
    stem = max(3, len(word) - 1)
    return plural == word + "s" or (
        word.isalpha() and len(word) > 2 and word[:stem] == plural[:stem]
    )
