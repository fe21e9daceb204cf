"""Prices and bundles, as they are typed or pasted beside the columns."""

import math
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from io import BytesIO

import pandas as pd

from anidash.errors import InputError
from anidash.io.names import find_column
from anidash.io.prices import HEADINGS, read_prices
from anidash.phrases import counted, quoted


@dataclass(frozen=True)
class Prices:
    """By column. A bundle has one price, which each of its columns shows."""

    cost: Mapping[Hashable, float] = field(default_factory=dict)
    bundle: Mapping[Hashable, str] = field(default_factory=dict)

    def arguments(self, inputs: Sequence[Hashable]) -> dict[str, object]:
        """The selector's ``costs`` and ``bundles``, if there are any."""
        bundles: dict[str, list[Hashable]] = {}
        for name in inputs:
            if name in self.bundle:
                bundles.setdefault(self.bundle[name], []).append(name)
        costs = {self._unit(name): self.cost[name] for name in inputs if name in self.cost}
        return {key: value for key, value in (("costs", costs), ("bundles", bundles)) if value}

    def bundled(self, bundles: Mapping[Hashable, str]) -> "Prices":
        """With columns put in bundles, or by "" taken out. A newcomer takes its bundle's price."""
        bundle = {name: own for name, own in {**self.bundle, **bundles}.items() if own}
        oldest_last = sorted(self.cost, key=lambda name: name not in bundles)
        price = {bundle[name]: self.cost[name] for name in oldest_last if name in bundle}
        shared = {name: price[own] for name, own in bundle.items() if own in price}
        return Prices({**self.cost, **shared}, bundle)

    def priced(self, costs: Mapping[Hashable, float | None]) -> "Prices":
        """With these prices, or by None with none."""
        units: dict[Hashable, float | None] = {}
        for name, cost in costs.items():
            if (other := units.get(unit := self._unit(name))) is None:
                units[unit] = cost
            elif cost not in (None, other):
                raise InputError(
                    f"The bundle {quoted(unit)} has two prices, {other:g} and {cost:g}; give one."
                )
        names = {*self.cost, *self.bundle, *costs}
        found = {name: units.get(self._unit(name), self.cost.get(name)) for name in names}
        return Prices({name: one for name, one in found.items() if one is not None}, self.bundle)

    def typed(
        self, text: str, names: Sequence[Hashable], frame: pd.DataFrame, is_bundle: bool = False
    ) -> "Prices":
        """After ``text`` was entered beside the first of ``names``. Further lines fill downwards.

        In place of prices, the lines may hold a price and a bundle, or begin with a column's name.
        """
        lines = text.rstrip("\r\n").splitlines() or [""]
        if not is_bundle and (separator := _named_by(lines[0], frame)):
            return self._named(lines, separator, frame)
        if len(lines) > len(names):
            raise InputError(
                f"{len(lines):,} lines were pasted beside {counted(len(names), 'column')}; paste "
                "them at the top, or begin each with its column's name."
            )
        rows = {
            name: [cell.strip() for cell in line.split("\t")]
            for name, line in zip(names, lines, strict=False)
        }
        if is_bundle:
            return self.bundled({name: cells[0] for name, cells in rows.items()})
        bundled = self.bundled({name: cells[1] for name, cells in rows.items() if cells[1:]})
        amounts = _amounts([cells[0] for cells in rows.values()])
        return bundled.priced(dict(zip(rows, amounts, strict=True)))

    def _named(self, lines: list[str], separator: str, frame: pd.DataFrame) -> "Prices":
        first = lines[0].casefold().split(separator)
        if not any(cell.strip(' "').startswith(HEADINGS["cost"]) for cell in first[1:]):
            lines = [separator.join(HEADINGS), *lines]
            lines = [line + separator * (2 - line.count(separator)) for line in lines]
        costs, bundles = read_prices(BytesIO("\n".join(lines).encode()))
        members = {
            unit: [find_column(frame, name) for name in bundles.get(unit, [unit])] for unit in costs
        }
        pairs = [(name, unit) for unit, own in members.items() for name in own]
        bundled = self.bundled({name: unit * (unit in bundles) for name, unit in pairs})
        return bundled.priced({name: costs[unit] for name, unit in pairs})

    def _unit(self, name: Hashable) -> Hashable:
        return self.bundle.get(name, name)


def _named_by(line: str, frame: pd.DataFrame) -> str | None:
    """The separator of a line that begins with a name, and not with a price."""
    separator = next((mark for mark in "\t;," if mark in line), None)
    first = line.split(separator)[0].strip(' "') if separator else ""
    is_column = separator != "," and first in map(str, frame.columns)
    return separator if is_column or re.match(r"[^\W\d]", first) else None


def _amounts(texts: list[str]) -> list[float | None]:
    """In any spelling that a table of prices may have. An empty text is None."""
    lines = ["name\tcost", *(f"row {i}\t{text}" for i, text in enumerate(texts) if text)]
    try:
        costs = {f"row {i}": float(text) for i, text in enumerate(texts) if text}
    except ValueError:
        costs, _ = read_prices(BytesIO("\n".join(lines).encode()))
    if wrong := [cost for cost in costs.values() if not 0 <= cost < math.inf]:
        raise InputError(f"A price cannot be {wrong[0]:g}; give a number that is not negative.")
    return [costs.get(f"row {i}") for i in range(len(texts))]
