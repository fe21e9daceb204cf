"""The moves that the page offers from a set: along the curve, by bundle, and by a swap."""

from collections.abc import Collection, Hashable, Iterator

from anidash.results.selection import Selection


def stop_of(selection: Selection, columns: Collection[Hashable]) -> int | None:
    """The point of the curve that has exactly these columns."""
    wanted = set(columns)
    return next(
        (i for i, point in enumerate(selection.curve) if set(point.columns) == wanted), None
    )


def measured_with(selection: Selection, position: int) -> list[Hashable]:
    """The column at this position in X, and the usable ones that share its bundle."""
    column = selection.columns[position]
    if column.bundle is None:
        return [column.name]
    return [
        o.name for o in selection.columns if o.bundle == column.bundle and o.verdict != "set aside"
    ]


def swaps(selection: Selection) -> Iterator[tuple[int, int]]:
    """Positions in X of (newcomer, kept column), for each swap that was tried and holds."""
    names = [column.name for column in selection.columns]
    for new, column in enumerate(selection.columns):
        if column.verdict == "replaceable":
            old = names.index(column.partner)
            # A revision measures columns singly, which says nothing of their bundles.
            if not selection.revised or column.bundle is selection.columns[old].bundle is None:
                yield new, old


def cost_of(selection: Selection, kept: Collection[Hashable]) -> float | None:
    if selection.cost is None:
        return None
    paid = {
        (o.bundle is None and o.name, o.bundle): o.price
        for o in selection.columns
        if o.name in kept
    }
    return float(sum(paid.values()))
