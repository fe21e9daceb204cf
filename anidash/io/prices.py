"""A small table of prices: a name, its cost, and perhaps the bundle that it is measured in."""

from io import BytesIO

import numpy as np
import pandas as pd

from anidash.errors import InputError
from anidash.io.formats import Source
from anidash.io.reading import read_cells, read_table
from anidash.phrases import listing, quoted

HEADINGS = {
    "name": ("name", "column"),
    "cost": ("cost", "price"),
    "bundle": ("bundle",),
}


def read_prices(source: Source) -> tuple[dict[str, float], dict[str, list[str]]]:
    """The selector's ``costs`` and ``bundles``.

    A bundle's price stands on a row with its name, or on its columns' rows: once, or repeated.

    >>> from io import BytesIO
    >>> read_prices(BytesIO(b"name,cost,bundle\\nscan,$50,\\nna,$10,panel\\nk,,panel"))
    ({'scan': 50.0, 'panel': 10.0}, {'panel': ['na', 'k']})
    """
    lines = [line for line in read_cells(source) if any(line)]
    found: dict[str, int] = {}
    while lines and not {"name", "cost"} <= found.keys():
        line = lines.pop(0)
        found = {
            key: j
            for key, words in HEADINGS.items()
            for j in reversed(range(len(line)))
            if line[j].casefold().startswith(words)
        }
    if not lines:
        raise InputError(
            "The table of costs needs rows under the headings 'name', 'cost' and, if you like, "
            "'bundle'; add them."
        )
    rows = pd.DataFrame(
        {key: [line[found[key]] if key in found else "" for line in lines] for key in HEADINGS}
    )
    rows["cost"] = _amounts(rows["cost"])
    if (twice := rows["name"].duplicated() & (rows["name"] != "")).any():
        raise InputError(
            f"The table of costs names {listing(rows['name'][twice])} twice; give each once."
        )
    costs, bundles = {}, {}
    for name, own in rows.groupby(
        rows["bundle"].where(rows["bundle"] != "", rows["name"]), sort=False
    ):
        if (own["bundle"] != "").any():
            bundles[name] = [one for one in own["name"][own["bundle"] != ""] if one]
        prices = own["cost"].dropna().unique()
        if len(prices) != 1:
            cause = (
                "is missing"
                if not len(prices)
                else f"stands as {listing(f'{p:g}' for p in prices)}"
            )
            raise InputError(
                f"The cost of {quoted(name)} {cause}; give it one, or 0 if it is free."
            )
        costs[name] = float(prices[0])
    return costs, bundles


def _amounts(typed: pd.Series) -> np.ndarray:
    """Prices in any spelling that a table's numbers may have, such as $1,200 or 12,50 €."""
    amounts, filled = np.full(len(typed), np.nan), (typed != "").to_numpy()
    if filled.any():
        table = pd.DataFrame({"cost": typed[filled], "filler": "x"})
        file = BytesIO(table.to_csv(sep="\t", index=False).encode())
        read = read_table(
            file, header_row=1, first_row=2, last_row=len(table) + 1, types={"cost": "number"}
        )
        amounts[filled] = read["cost"].to_numpy(float, na_value=np.nan)
    if len(unread := typed[filled & np.isnan(amounts)]):
        raise InputError(f"The cost {quoted(unread.iloc[0])} is no number; correct it.")
    return amounts
