"""Prices and bundles, as they are typed or pasted beside the columns."""

import csv
import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from anidash.errors import InputError
from anidash.io.names import find_column
from anidash.io.prices import HEADINGS, PRICE, amounts, headings_of, prices_of
from anidash.phrases import counted, quoted

DASHES = {"-", "–", "—"}
SPLIT_PRICE = r".*\d,\d\d[\d.]*( ?[^\w\s]| [A-Z]{3})?"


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
        bundle = {
            name: bundle_name
            for name, bundle_name in {**self.bundle, **bundles}.items()
            if bundle_name
        }
        oldest_last = sorted(self.cost, key=lambda name: name not in bundles)
        price = {bundle[name]: self.cost[name] for name in oldest_last if name in bundle}
        shared = {
            name: price[bundle_name] for name, bundle_name in bundle.items() if bundle_name in price
        }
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
        return Prices(
            {name: price for name, price in found.items() if price is not None}, self.bundle
        )

    def typed(
        self,
        text: str,
        names: Sequence[Hashable],
        frame: pd.DataFrame,
        is_bundle: bool = False,
        roles: Collection[Hashable] = (),
    ) -> "Prices":
        """After ``text`` was entered beside the first of ``names``. Further lines fill the boxes
        below it. The columns with ``roles``, such as the target, take a line and no price.

        In place of prices, the lines may hold a price and a bundle, or begin with a column's name.
        """
        lines = text.splitlines() or [""]
        if not is_bundle and (separator := _named_by(next(filter(None, lines), ""), frame)):
            return self._named([_cells(line, separator) for line in lines if line], frame, roles)
        rows = [
            ["" if cell.strip() in DASHES else cell.strip() for cell in line.split("\t")]
            for line in lines
        ]
        if rows[1:] and ("bundle" if is_bundle else "cost") in headings_of(rows[0][:1]):
            del rows[0]
        placed = _placed(rows, names, roles)
        if is_bundle:
            return self.bundled({name: cells[0] for name, cells in placed.items()})
        bundled = self.bundled({name: cells[1] for name, cells in placed.items() if cells[1:]})
        prices = amounts([cells[0] for cells in placed.values()])
        return bundled.priced(dict(zip(placed, prices, strict=True)))

    def _named(
        self, rows: list[list[str]], frame: pd.DataFrame, roles: Collection[Hashable]
    ) -> "Prices":
        rows = rows if headings_of(rows[0]).get("cost") else [[*HEADINGS], *rows]
        unpriced, at = {str(name).casefold() for name in roles}, headings_of(rows[0])["name"]
        rows[1:] = [row for row in rows[1:] if "".join(row[at : at + 1]).casefold() not in unpriced]
        costs, bundles = prices_of(rows)
        members = {
            unit: [find_column(frame, name) for name in bundles.get(unit, [unit])] for unit in costs
        }
        pairs = [(name, unit) for unit, columns in members.items() for name in columns]
        bundled = self.bundled({name: unit if unit in bundles else "" for name, unit in pairs})
        return bundled.priced({name: costs[unit] for name, unit in pairs})

    def _unit(self, name: Hashable) -> Hashable:
        return self.bundle.get(name, name)


def _placed(
    rows: list[list[str]], names: Sequence[Hashable], roles: Collection[Hashable]
) -> dict[Hashable, list[str]]:
    """Each line goes beside the next column. A line for each input alone passes over the others."""
    inputs = [name for name in names if name not in roles]
    if any(map(any, rows[len(names) :])):
        raise InputError(
            f"{len(rows):,} lines were pasted beside {counted(len(names), 'column')}; "
            "paste them at the top, or begin each with its column's name."
        )
    placed = dict(zip(names, rows, strict=False))
    priced = [
        name
        for name in roles
        if re.search(r"[1-9]|^[^\W\d]+$", placed.get(name, [""])[0].replace("free", ""))
    ]
    if priced and len(rows) == len(inputs):
        return dict(zip(inputs, rows, strict=True))
    if priced and len(rows) < len(names):
        raise InputError(
            f"The line beside {quoted(priced[0])} is not blank, but that column takes no price; "
            "add a blank line for it, or begin each line with its column's name."
        )
    return {name: placed[name] for name in inputs if name in placed}


def _named_by(line: str, frame: pd.DataFrame) -> str | None:
    """The separator of a line that begins with a name, and not with a price."""
    separator = next((mark for mark in "\t;," if mark in line), None)
    first = line.split(separator)[0].strip(' "') if separator else ""
    if separator != "," and first in map(str, frame.columns):
        return separator
    is_price = PRICE.fullmatch(line.split("\t")[0].strip()) and first not in frame.columns
    is_price = is_price or first.casefold() == "free" or headings_of([first]).keys() == {"cost"}
    return separator if re.match(r"[^\W\d]", first) and not is_price else None


def _cells(line: str, separator: str) -> list[str]:
    """A comma between two digits, after the name, is part of the price."""
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
    while separator == "," and cells[2:] and re.fullmatch(SPLIT_PRICE, ",".join(cells[1:3])):
        cells[1:3] = [",".join(cells[1:3])]
    return cells
