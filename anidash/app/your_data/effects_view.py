"""How each kept column moves the prediction, a few columns to a card."""

from collections.abc import Hashable

import pandas as pd
import plotly.graph_objects as go

from anidash import plots
from anidash.plots import theme
from anidash.plots.dependence import has_effects
from anidash.selection.selector import ANISelector

CARDS, COLUMNS_A_CARD = 3, 4


def effect_cards(selector: ANISelector, X: pd.DataFrame, highlight: Hashable) -> list[go.Figure]:
    """The cards can sit side by side or stack, and share a scale."""
    kept, most = selector.kept_, CARDS * COLUMNS_A_CARD
    shown = [*kept[: most - 1], highlight] if highlight in kept[most:] else kept[:most]
    if not shown or not has_effects(selector.selection_):
        return []
    size = COLUMNS_A_CARD if len(shown) > most // 2 else COLUMNS_A_CARD // 2
    cards = [shown[start : start + size] for start in range(0, len(shown), size)]
    figures = [plots.effects(selector, X, card) for card in cards]
    ends = [end for figure in figures for end in figure.layout.yaxis.range]
    for card, figure in zip(cards, figures, strict=True):
        figure.update_yaxes(range=[min(ends), max(ends)])
        if highlight in card:
            title = figure.layout.annotations[card.index(highlight)]
            title.bgcolor = theme.tint(theme.HIGHLIGHT, 0.3)
        *others, last = theme.told_apart(card, 24)
        who = f"do {', '.join(others)} and {last}" if others else f"does {last}"
        rest = " Click a kept column's name in the table to bring it here."
        caption = figure.layout.meta["caption"] + (
            rest if card is cards[-1] and kept[most:] else ""
        )
        figure.layout.meta = {"question": f"How {who} move the prediction?", "caption": caption}
    return figures
