"""Times, dates, units and limits in single columns, and the options that say what they are."""

import io

import numpy as np
import pandas as pd
import pytest

from anidash.data.cells import to_numbers
from anidash.data.encoding import fit_encoder
from anidash.errors import InputError
from anidash.io.reading import read_table
from anidash.targets.problem import prepare

NAN = np.nan


def column(cells, **options):
    text = "v\tk\n" + "".join(f"{cell}\tk\n" for cell in cells)
    return read_table(io.BytesIO(text.encode()), **options)


def notes(frame):
    return " ".join(frame.attrs["notes"])


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["52:37", "59:59", "1:00:01"], [3157, 3599, 3601]),
        (["3:45", "12:10", "1:02:03"], [225, 730, 3723]),
        (["1:23.45", "0:59.5"], [83.45, 59.5]),
        (["08:30", "09:15:20", "17:00"], [30_600, 33_320, 61_200]),
        (["03:15:09 PM", "12:00:01 AM", "12:30 p.m."], [54_909, 1, 45_000]),
        (["-0:30:00", "1200:00:00", ""], [-1800, 4_320_000, NAN]),
    ],
)
def test_times_and_durations(cells, seconds):
    values = column(cells).v
    np.testing.assert_allclose(to_numbers(values), seconds)
    np.testing.assert_allclose(to_numbers(values[:1]), seconds[:1])
    np.testing.assert_allclose(to_numbers(pd.Series(cells)), seconds)


@pytest.mark.parametrize(
    "spelling",
    [
        "%d%b%Y:%H:%M:%S",
        "%a %b %d %H:%M:%S %Y",
        "%Y-%b-%d %H:%M:%S",
        "%B %d, %Y at %I:%M:%S %p",
        "%Y/%m/%d %I:%M:%S %p",
        "%Y年%m月%d日 %H:%M:%S",
    ],
)
def test_more_spellings_of_a_moment(spelling):
    moments = pd.date_range("2021-01-01 07:00:09", periods=24, freq="361h")
    cells = [each.strftime(spelling) for each in moments]
    assert column(cells).v.tolist() == moments.tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ["2021-01-01 07:00:00 EST", "2021-07-01 08:00:00 EDT"],
        ["Fri Jan  1 13:00:00 CET 2021", "Thu Jul  1 14:00:00 CEST 2021"],
        ["01/Jan/2021:05:00:00 -0700", "01/Jul/2021:17:30:00 +0530"],
        ["Fri Jan 01 2021 13:00:00 GMT+0100 (Central European Time)", "2021-07-01 12:00 UTC"],
    ],
)
def test_named_zones(cells):
    assert column(cells).v.tolist() == [pd.Timestamp(f"2021-0{m}-01 12:00Z") for m in (1, 7)]


def test_a_zone_with_several_meanings_is_left_local():
    frame = column(["2021-01-01 07:00 IST", "2021-01-02 07:00 IST"])
    assert frame.v[0] == pd.Timestamp("2021-01-01 07:00")
    assert "'IST'" in notes(frame)


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["01/15/45", "07/08/70"], ["1945-01-15", "1970-07-08"]),
        (["15JAN99", "08JUL05"], ["1999-01-15", "2005-07-08"]),
        (["2020-01", "2020-02"], ["2020-01-01", "2020-02-01"]),
        (["Jan-20", "Feb-20"], ["2020-01-01", "2020-02-01"]),
        (
            ["3. Mai 2024", "1. Okt 2024", "9. März 2024"],
            ["2024-05-03", "2024-10-01", "2024-03-09"],
        ),
    ],
)
def test_short_years_months_and_german_names(cells, dates):
    assert column(cells).v.tolist() == pd.to_datetime(dates).tolist()


def test_a_short_year_that_may_come_first_is_a_question():
    cells = [f"21-01-{day:02}" for day in range(6, 26)]
    with pytest.raises(InputError, match="the day or the year first"):
        column(cells)
    assert column(cells, day_first=False).v[0] == pd.Timestamp("2021-01-06")
    assert column(cells, day_first=True).v[0] == pd.Timestamp("2006-01-21")


def test_times_with_and_without_a_zone_are_a_question():
    with pytest.raises(InputError, match="no time zone"):
        column(["2021-01-01 07:00+01:00", "2021-01-02 07:00"])


def test_na_among_letters_is_missing():
    for cells in ["Y", "N", "NA"], ["M", "F", "NA"]:
        assert column(cells).v.isna().tolist() == [False, False, True]


def test_the_encoder_keeps_codes_as_levels():
    table = pd.DataFrame({"subject": [*map(str, range(100, 150)), "207a"] * 3})
    assert fit_encoder(table).kinds != ["number"]


@pytest.mark.parametrize(
    "form",
    [
        "{} zł",
        "kr {}",
        "AUD {}",
        "{} sq ft",
        "Rs.{}",
        "{} руб.",
        "R$ {}",
        "{} m²",
        "{} mg/100 ml",
        "{}円",
    ],
)
def test_any_unit_that_a_column_shares(form):
    for numbers in (["120.50", "7.25", "1300.00"], ["1200", "85", "310"]):
        frame = column(map(form.format, numbers * 2))
        assert frame.v.tolist() == [*map(float, numbers * 2)]
        assert "types option" in notes(frame)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$12.50", "0", "$ -", "$7.25", "3"], [12.5, 0, 0, 7.25, 3]),
        (["12,50 €", "- €", "7,25 €"], [12.5, 0, 7.25]),
        (["12 years", "1 year", "3 years"], [12, 1, 3]),
        (["2 giorni", "1 giorno", "3 giorni"], [2, 1, 3]),
        (["12.5K", "1.9M", "950", "2B"], [12_500, 1_900_000, 950, 2e9]),
        (["£300k", "£1.2m"], [300_000, 1_200_000]),
        (["273.5K", "300.1K"], [273.5, 300.1]),
        (["$48,286", "$119,257"], [48_286, 119_257]),
        (["kr 48,286", "kr 950"], [48_286, 950]),
        (["12%", "0", "15%", "7.5%"], [12, 0, 15, 7.5]),
        (["295.1 K", "301.4 K", "288.0"], [295.1, 301.4, 288]),
        ([*range(60, 89), ">89"], [*range(60, 90)]),
        ([*range(60, 90), "90+"], [*range(60, 91)]),
    ],
)
def test_cells_that_leave_out_or_bend_the_unit(cells, values):
    np.testing.assert_array_equal(column(cells).v, values)


@pytest.mark.parametrize(
    "form", ["P{}", "P-{}", "ID {}", "Lot {}", "Sample {}", "{:03}A", "{}.jpg", "v1.{}", "{}-year"]
)
def test_labels_are_not_numbers_with_a_unit(form):
    cells = [form.format(i) for i in range(1, 31)]
    assert column(cells).v.tolist() == cells


def test_a_small_price_is_still_a_question():
    with pytest.raises(InputError, match="decimal option"):
        column(["1,459 €", "1,519 €"])


def test_detection_limits():
    measured = [0.07, 0.31, 0.12, 0.9, 0.55]
    frame = column(["<0.05"] * 8 + ["< 0.05", "≤0.1", *measured])
    assert frame.v.tolist() == [0.05] * 9 + [0.1, *measured]
    assert "10 cells past a detection limit" in notes(frame)
    frame = column([*measured, "<0.05"])
    assert frame.v.tolist() == [*measured, 0.05]
    assert "detection limit" in notes(frame)
    assert column(["<0.05"] * 8 + measured, missing="<0.05").v.isna().sum() == 8
    assert column(["1", "2", "3", ">3"] * 5).v[3] == ">3"


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["007", "012", "x"], "number", [7, 12, None]),
        (["1", "2", "4+"], "number", [1, 2, 4]),
        (["0:30", "1:00"], "number", [1800, 3600]),
        (["3", "1", ""], "category", [3, 1, None]),
        (["1.10", "1.1", "5 kg"], "category", ["1.10", "1.1", "5 kg"]),
        (["Oslo", "OSLO"], "category", ["Oslo", "OSLO"]),
        (["1e5", "2e3"], "identifier", ["1e5", "2e3"]),
        (["Y", "n", ""], "boolean", [True, False, None]),
        (["1", "0"], "boolean", [True, False]),
        (["x", "", "x"], "boolean", [True, False, True]),
        *(
            ([cell, ""], "date", [pd.Timestamp("2024-01-01"), None])
            for cell in ("20240101", "2024", "2024-01", "Jan 2024", "45292", "1704067200")
        ),
    ],
)
def test_chosen_types(cells, kind, values):
    found = column(cells, types={"V": kind}).v
    assert found.astype(object).where(found.notna(), None).tolist() == values


def test_the_choice_holds_through_encoding():
    n = np.arange(60)
    table = pd.DataFrame({"case": n, "index": n[::-1], "zone": n % 4, "mass": n**2 / 7, "y": n % 2})
    table["code"] = [f"c{i}" for i in n]
    types = {"case": "number", "zone": "category", "mass": "identifier", "code": "category"}
    for content in table.to_csv(index=False).encode(), table.to_parquet():
        frame = read_table(io.BytesIO(content), types=types)
        frame.loc[3, "y"] = NAN
        part = frame[frame.index < 50].sample(frac=1, random_state=0)
        problem = prepare(part.drop(columns="y"), part.y)
        assert problem.encoder.kinds == [
            "number",
            "identifier",
            "category",
            "identifier",
            "category",
        ]
        assert (problem.inputs.std(axis=0) > 0).all()
        assert fit_encoder(frame[["case"]]).kinds == ["number"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"types": {"w": "number"}}, "types option.*no column 'w'"),
        ({"types": {"v": "float"}}, "'number', 'category'"),
        ({"types": ["v"]}, "each column its type"),
        ({"missing": {"w": 1}}, "missing option.*no column 'w'"),
        *(({"types": {"v": k}}, f"cannot be a {k}.*'red'") for k in ("number", "date", "boolean")),
    ],
)
def test_choices_that_cannot_hold(options, cause):
    with pytest.raises(InputError, match=cause):
        column(["red", "green", "blue"], **options)


@pytest.mark.parametrize(
    ("cells", "missing"),
    [
        (["1.5", "-999", "-999.0", "-9.99e2"], [-999]),
        (["1,5", "-999,00", "-999", "-999"], "-999"),
        (["1,5", "-99,90", "-99,9", "-99,900"], ["-99,9"]),
        (["5 kg", "-999", "-999 kg", "refused"], [-999, "refused"]),
        (["red", "99", "refused", "99"], (99, "refused")),
        (["2024-01-31", "1900-01-01", "1900-01-01 00:00", "0"], ["1900-01-01", 0]),
    ],
)
def test_missing_codes(cells, missing):
    frame = column(cells, missing=missing)
    assert frame.v.isna().tolist() == [False, True, True, True]
    assert "3 cells" in notes(frame)


def test_a_code_that_is_nowhere_is_named():
    assert "changed nothing" in notes(column(["1", "2"], missing=[-999]))


def test_missing_codes_by_column():
    content = b"gust,temp\n-1,-1\n3,-999\n4,2\n"
    for missing in {"Gust": [-1], "temp": -999}, [-999, {"gust": [-1]}]:
        frame = read_table(io.BytesIO(content), missing=missing)
        assert frame.isna().to_numpy().tolist() == [[True, False], [False, True], [False, False]]
