"""Random tables in random layouts read back equal, or are refused with an option that helps."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from anidash.errors import InputError
from anidash.io.reading import read_table

NAMES = ["mass", "Höhe", "flow rate", "pH", "温度", "x1", "dose (mg)", "Q2", "масса", "yield"]
UNITS = ["{} kg", "${}", "{} zł", "kr {}", "{}%", "{} sq ft", "{} µg/L"]
ABOVE = [
    ["Field trial 7"],
    ["Exported:", "2024-03-01"],
    ["Gain", "12"],
    ["Operator", "A. N. Other"],
    ["# made by the logger"],
    ["Mesures du mois de mai, station nord"],
    ["TOA5", "Hill", "CR1000", "1234", "Std.32", "CPU:met", "5678", "Hourly", "x"],
    [],
]
DESCRIPTIONS = [
    lambda j: ["kg", "m/s", "°C", "%"][j % 4],
    lambda j: f"What is your answer to part {j}?",
    lambda j: f'{{"ImportId":"QID{j}"}}',
    lambda j: "Avg",
]
LABELS = ["All", "Gesamt", "Razem", "合计", "Итого", "Moyenne", "Σ", "Overall"]
SUMMARIES = [["sum"], ["mean"], ["mean", "std", "count"], ["sum", "mean"], ["min", "max", "mean"]]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_table(rng):
    """A column of labels, then two of numbers, then any."""
    n = pick(rng, [8, 25, 60, 350])
    numbers = [
        lambda: rng.normal(50, 20, n).round(2),
        lambda: rng.integers(0, 500, n),
        lambda: np.where(np.arange(n) % 5 == 3, np.nan, rng.lognormal(2, 1, n).round(2)),
    ]
    labels = [
        lambda: np.resize(["red", "light blue", "a, b"], n),
        lambda: [f"S{i:03}" for i in range(n)],
        lambda: pd.date_range("2021-03-13", periods=n, freq="D", unit="us"),
    ]
    makers = [pick(rng, labels), pick(rng, numbers), pick(rng, numbers)]
    makers += [pick(rng, numbers + labels) for _ in range(rng.integers(4))]
    return pd.DataFrame(
        dict(zip(rng.permutation(NAMES).tolist(), (m() for m in makers), strict=False))
    )


def random_file(rng, table):
    """The content, and the options that say all about it."""
    separator, decimal = pick(rng, [",.", ";,", "\t.", "\t,", "|.", ";.", (None, ".")])
    numeric = [name for name in table if table[name].dtype.kind in "if"]
    units = {name: pick(rng, UNITS) if rng.random() < 0.3 else "{}" for name in numeric}

    def cell(name, value):
        if pd.isna(value):
            return ""
        if name not in units:
            return value if separator is None else str(value).removesuffix(" 00:00:00")
        if separator is None and units[name] == "{}":
            return value
        text = f"{value:.2f}" if isinstance(value, float) else str(value)
        return units[name].format(text.replace(".", decimal))

    rows = [pick(rng, ABOVE) for _ in range(rng.integers(5))] + [list(table)]
    options = {"header_row": len(rows)}
    for k in rng.permutation(len(DESCRIPTIONS))[: rng.integers(4)]:
        rows.append([DESCRIPTIONS[k](j) for j in range(table.shape[1])])
    options["first_row"] = len(rows) + 1
    rows += [list(map(cell, table, row)) for row in table.itertuples(index=False)]
    options["last_row"] = len(rows)
    if rng.random() < 0.6:
        rows += [[]] * rng.integers(2)
        for label, how in zip(rng.permutation(LABELS).tolist(), pick(rng, SUMMARIES), strict=False):
            values = {name: cell(name, np.asarray(table[name].agg(how)).item()) for name in numeric}
            rows.append([label, *(values.get(name, "") for name in table.columns[1:])])
    if rng.random() < 0.3:
        rows += [[], ["Source: our own measurements"]]

    if separator is None:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(file := io.BytesIO())
        return file.getvalue(), options
    if rng.random() < 0.3:
        width = max(map(len, rows))
        rows = [row + [""] * (width - len(row)) for row in rows]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue().encode(), options


def check(seed):
    """Whether the file was read with no help."""
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    content, options = random_file(rng, table)
    try:
        frame, named = read_table(io.BytesIO(content)), {}
    except InputError as error:
        named = {name: value for name, value in options.items() if name in str(error)}
        assert named, error
        frame = read_table(io.BytesIO(content), **named)
    pd.testing.assert_frame_equal(frame, table, check_exact=True, obj=f"Seed {seed}")
    if seed % 4 == 0:
        pd.testing.assert_frame_equal(read_table(io.BytesIO(content), **options), table)
    return not named


@pytest.mark.parametrize("start", range(0, 100, 20))
def test_no_layout_is_misread(start):
    assert sum(check(seed) for seed in range(start, start + 20)) >= 18


@pytest.mark.parametrize("start", [0, 60])
def test_no_record_is_taken_for_a_summary(start):
    """Coarse numbers equal their column's mean, median or extreme all the time."""
    for seed in range(start, start + 60):
        rng = np.random.default_rng(seed)
        n = pick(rng, [12, 30, 100])
        names = ["".join(rng.choice(list("bcdfgh"), 6)) for _ in range(n)]
        table = pd.DataFrame({"who": pick(rng, [names, sorted(rng.choice(list("ABCDEFG"), n))])})
        for j in range(rng.integers(1, 5)):
            values = pick(rng, [rng.integers(0, 2, n), rng.integers(1, 6, n), rng.poisson(1, n)])
            table[f"c{j}"] = np.where(rng.random(n) < 0.03 * j, np.nan, values)
        assert len(read_table(io.BytesIO(table.to_csv(index=False).encode()))) == n, seed
