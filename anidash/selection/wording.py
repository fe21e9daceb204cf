"""A selection's figures in the user's own units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from anidash.phrases import counted


def spoken(error: float, metric: str) -> str:
    """An error in its own ``metric``, as rankings and comparisons give it."""
    if metric == "error rate":
        return f"{error:.1%}"
    return f"{error:,.0f}" if 1000 <= error < 1e12 else f"{error:.3g}"


def amount(value: float) -> str:
    """Three significant digits, written out while that is short.

    >>> amount(25437.2), amount(0.012345)
    ('25,400', '0.0123')
    """
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if 1000 <= abs(rounded) < 1e12 else f"{rounded:.3g}"


def price(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00") if value == 0 or value >= 0.01 else amount(value)


@dataclass(frozen=True)
class Voice:
    """How to speak of one target's errors."""

    target: str
    classes: bool
    scoring: str | None = None
    logarithm: bool = False

    @property
    def name(self) -> str:
        return (
            "error rate" if self.classes else "RMSE of the logarithm" if self.logarithm else "RMSE"
        )

    @property
    def measure(self) -> str:
        """What `change` is a change of."""
        return self.scoring or self.name

    def error(self, value: float) -> str:
        """An error rate, or the root of a mean squared error."""
        return f"{value:.1%}" if self.classes else amount(math.sqrt(max(value, 0)))

    def interval(self, low: float, high: float) -> str:
        return f" ({self.error(low)} to {self.error(high)})" if math.isfinite(high) else ""

    def change(self, rise: float, error: float) -> str:
        """A rise from ``error``, or a scorer's fall, as a signed step of `measure`.

        >>> Voice("price", False).change(2e7, 5e8), Voice("price", False).change(2e4, 5e8)
        ('+440', '0')
        >>> Voice("price", False).change(1.0, math.nan)
        'nan'
        """
        if self.scoring:
            step, size = -rise, amount(abs(rise))
        elif self.classes:
            step, size = round(rise, 3), f"{100 * abs(rise):.1f} points"
        else:
            step = math.sqrt(max(error + rise, 0)) - math.sqrt(error)
            # Finer than the RMSE's fourth digit, a step is only noise.
            if 0 < error < math.inf:
                step = round(step, 3 - math.floor(math.log10(error) / 2))
            size = amount(float(f"{abs(step):.2g}"))
        return ("+" if step > 0 else "−" if step < 0 else "") + size

    def span(self, rise: float, reach: float, error: float) -> str:
        """`change`, with its interval."""
        ends = (rise + reach, rise - reach) if self.scoring else (rise - reach, rise + reach)
        low, high = (self.change(end, error).removesuffix(" points") for end in ends)
        return f"{self.measure} {self.change(rise, error)} ({low} to {high})"

    def decision(
        self,
        kept: int,
        total: int,
        error: float,
        full: float,
        cost: tuple[float, float] | None = None,
        verb: str = "Keep",
    ) -> str:
        """``cost`` is that of the kept columns, and of all."""
        paid = "" if cost is None else f", at a cost of {price(cost[0])} of {price(cost[1])}"
        if self.classes:
            result = f"predicted wrongly in {self.error(error)} of rows"
        elif self.logarithm:
            factor = amount(math.exp(math.sqrt(error)))
            result = f"predicted to within a factor of {factor} ({self.name} {self.error(error)})"
        else:
            result = f"predicted to within {self.error(error)} (RMSE)"
        target = "The target" if self.target == "the target" else self.target
        against = f", against {self.error(full)} with all of them" * (
            kept < total and math.isfinite(full)
        )
        chosen = f"{verb} {kept:,} of {counted(total, 'column')}{paid}."
        return f"{chosen} {target} is then {result}{against}."

    def facts(self, figures: Mapping[str, float], guessing: float) -> list[tuple[str, str]]:
        """(name, value) for the other figures that are known."""
        values = {
            "AUC": f"{figures.get('auc', math.nan):.3f}",
            "balanced accuracy": f"{figures.get('balanced_accuracy', math.nan):.1%}",
        }
        if not self.classes:
            values = {
                "MAE": amount(figures.get("mae", math.nan)),
                "R²": f"{1 - figures['error'] / (guessing or math.nan):.3f}",
            }
        if self.scoring:
            values[self.scoring] = amount(figures["score"])
        return [(name, value) for name, value in values.items() if "nan" not in value]


def summary(
    voice: Voice,
    kept: int,
    total: int,
    figures: Mapping[str, float],
    full: float,
    guessing: float,
    signal: bool,
    cost: tuple[float, float] | None,
    verb: str = "Keep",
) -> str:
    first = f"Nothing was found to predict {voice.target} better than guessing. " * (not signal)
    guess = f"Guessing gives an {voice.name} of {voice.error(guessing)}."
    if not kept:
        return f"{first}{verb} none of the {counted(total, 'column')}. {guess}"
    facts = ", ".join(f"{name} {value}" for name, value in voice.facts(figures, guessing))
    rest = f"{facts}. {guess}" if facts else guess
    return f"{first}{voice.decision(kept, total, figures['error'], full, cost, verb)} {rest}"
