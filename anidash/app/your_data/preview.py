"""A selection at another set of columns, from what has been measured and with no training."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace

from anidash.results.selection import Column, Difference, Estimate, Metrics, Selection


def stop_of(selection: Selection, columns: Collection[Hashable]) -> int | None:
    """The point of the curve that has exactly these columns."""
    wanted = set(columns)
    return next((i for i, own in enumerate(selection.curve) if set(own.columns) == wanted), None)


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


def preview(proposal: Selection, fitted: Selection, columns: Collection[Hashable]) -> Selection:
    """``fitted`` as if it kept ``columns``. Its figures come from the proposal's curve, or from one
    measured removal, addition or swap, or else are unknown."""
    kept, stop = set(columns), stop_of(proposal, columns)
    metrics = _moved(fitted, kept) if stop is None else proposal.curve[stop].metrics

    def column(own: Column) -> Column:
        if own.verdict == "set aside":
            return own
        plain = Column(
            own.name, own.kind, own.verdict, own.reason, own.rank, own.relevance, own.frequency
        )
        plain = replace(plain, bundle=own.bundle, price=own.price, suspect=own.suspect)
        if own.name in kept:
            return (
                plain if own.verdict == "keep" else replace(plain, verdict="keep", reason="forced")
            )
        if own.verdict == "undecided" or own.reason == "left_out":
            return plain
        return replace(
            plain, verdict="drop", reason="left_out" if own.verdict == "keep" else "not_chosen"
        )

    order = sorted(proposal.columns, key=lambda own: (own.name not in kept, own.rank))
    ranks = {own.name: rank for rank, own in enumerate(order, start=1)}
    return replace(
        proposal,
        columns=tuple(replace(column(own), rank=ranks[own.name]) for own in proposal.columns),
        targets=tuple(replace(own, error=Estimate().value) for own in proposal.targets),
        metrics=metrics,
        learners=(),
        cost=cost_of(proposal, kept),
        revised=True,
    )


def _moved(fitted: Selection, kept: set[Hashable]) -> Metrics:
    came, went = (
        {
            (own.bundle if not fitted.revised and own.bundle is not None else own.name): own
            for own in fitted.columns
            if (own.name in kept) == side and (own.verdict == "keep") != side
        }
        for side in (True, False)
    )
    moved, rise = [*came.values(), *went.values()], None
    if len(moved) == 1:
        rise = moved[0].change
    elif (
        len(came) == len(went) == 1
        and moved[0].partner is not None
        and moved[0].partner not in kept
    ):
        rise = moved[0].swap
    return Metrics() if rise is None else _risen(fitted, rise)


def _risen(fitted: Selection, rise: Difference) -> Metrics:
    now, loss = fitted.metrics, Estimate(max(fitted.metrics.loss.value + rise.loss.value, 0))
    if fitted.scoring is not None:
        return Metrics(loss, Estimate(), Estimate(now.score.value - rise.loss.value))
    return Metrics(loss, Estimate(max(now.error.value + rise.error.value, 0)))
