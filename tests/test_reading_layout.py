"""Finding the table in files as instruments, surveys and spreadsheets write them."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from anidash.errors import InputError
from anidash.io.options import Options
from anidash.io.reading import read_file

RNG = np.random.default_rng(0)
N = 30
IRIS = load_iris(as_frame=True)
TABLE = pd.DataFrame(
    {
        "site": RNG.choice(["north", "south"], N),
        "a": RNG.normal(20, 3, N).round(2),
        "b": RNG.integers(100, 900, N),
        "y": RNG.normal(5, 1, N).round(2),
    }
)
NAMES, ROWS = "site,a,b,y\n", TABLE.to_csv(index=False, header=False, lineterminator="\n")
NUMBERS = TABLE[["a", "b", "y"]]
PEOPLE = TABLE.assign(site=[f"{a}{b}" for a in "BDFGHK" for b in ("an", "el", "im", "or", "ut")])


def read(text, **options):
    return read_file(io.BytesIO(text.encode()), Options(**options))


def notes(reading):
    return " ".join(reading.frame.attrs["notes"])


def line(label, values):
    return ",".join([label, *(f"{value:.2f}" for value in values)]) + "\n"


HEADS = {
    "logger": (
        '"TOA5","Hill","CR1000","1234","CR1000.Std.32","CPU:met.CR1","5678","Hourly"\n'
        + NAMES
        + '"","Deg C","W/m^2","%"\n"","Avg","Avg","Smp"\n',
        2,
    ),
    "logger as wide as its table": ("TOA5,Hill,1234,5678\n" + NAMES + ",C,W,m\n,Avg,Avg,Smp\n", 2),
    "survey": (
        NAMES
        + 'Where?,"How warm, roughly?",How many?,How good?\n'
        + ",".join(f'"{{""ImportId"":""QID{j}""}}"' for j in range(4))
        + "\n",
        1,
    ),
    "types and roles": (NAMES + "discrete,continuous,continuous,continuous\nclass,,,\n", 1),
    "role of a number": (NAMES + "d,c,c,c\n,,,class\n", 1),
    "settings": ("Gain,3\nRate,50\nPoints,30\nStart,2024-01-31 07:00\n" + NAMES, 5),
    "padded settings": ("Gain,3,,\nRate,50,,\nPoints,30,,\n,,,\n" + NAMES, 5),
    "a table of settings": ("Serial,Gain,Rate,Range\nX1,3,50,10\n\n" + NAMES, 4),
    "many settings": ("".join(f"Setting {i},{i}\n" for i in range(120)) + NAMES, 121),
    "a sentence as wide as the table": ("Made in May, by hand, at home, by us\n" + NAMES, 2),
    "comments": ("# Made by the logger\n# gain: 3, rate: 50\n" + NAMES, 3),
    "names in two tiers": ("site,Measured,,y\n,a,b,\n", 2),
    "a name on two lines": ('"Sales\nin May"\n' + NAMES + "-,[°C],[1/s],[-]\n", 2),
}


@pytest.mark.parametrize("head", HEADS)
def test_what_stands_above_the_values(head):
    text, header_row = HEADS[head]
    first_row = len(pd.read_csv(io.StringIO(text), names=range(9), skip_blank_lines=False)) + 1
    guessed = read(text + ROWS)
    told = read(text + ROWS, header_row=header_row, first_row=first_row)
    for reading in guessed, told, read(text + ROWS, first_row=first_row):
        pd.testing.assert_frame_equal(reading.frame, TABLE)
        assert (reading.header_row, reading.first_row) == (header_row, first_row)
    assert all("_row option" in note for note in guessed.frame.attrs["notes"])
    assert notes(guessed)
    assert not notes(told)


def test_a_survey_of_words_alone():
    answers = pd.DataFrame(
        {q: RNG.choice(["agree", "neutral", "disagree"], N) for q in ("q1", "q2")}
    )
    text = "q1,q2\nIs it good?,Is it cheap?\n" + answers.to_csv(index=False, header=False)
    pd.testing.assert_frame_equal(read(text).frame, answers)


def test_a_first_record_with_no_numbers_is_kept():
    for first in (
        "north,,,",
        "north,error,error,error",
        "east,,,",
        "river,ND,ND,ND",
        "river,BDL,BDL,3",
    ):
        assert len(read(f"{NAMES}{first}\n{ROWS}").frame) == N + 1


def test_two_tables_are_a_question():
    text = "k,l,m,n\n" + "x,1,2,3\n" * 4 + "\n" + NAMES + ROWS
    with pytest.raises(InputError, match=r"Row 7 .*header_row"):
        read(text)
    pd.testing.assert_frame_equal(read(text, header_row=7).frame, TABLE)
    assert read(text, header_row=1, last_row=5).frame.shape == (4, 4)


def test_rows_can_be_told_far_down_and_without_names():
    text = "noise, of; any\twidth\n" * 2000 + NAMES + ROWS + "more, of, it, at, the, end\n"
    frame = read(text, header_row=2001, last_row=2001 + N).frame
    pd.testing.assert_frame_equal(frame, TABLE)
    reading = read("2019,2020\n1,2\n", first_row=1)
    assert (reading.header_row, reading.frame.x1.tolist()) == (None, [2019, 1])
    assert list(read("5.5,2.5\n1,2\n3,4\n", header_row=1).frame) == ["5.5", "2.5"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"header_row": 0}, "from 1"),
        ({"first_row": 2.0}, "from 1"),
        ({"header_row": True}, "from 1"),
        ({"header_row": 3, "first_row": 3}, "must come after"),
        ({"first_row": 5, "last_row": 4}, "must come after"),
        ({"header_row": 99}, "Row 99 is empty"),
        ({"first_row": 99}, "no values from row 99"),
        ({"header_row": N + 1}, "no rows"),
        ({"transpose": "no"}, "True or False"),
    ],
)
def test_rows_that_cannot_be(options, cause):
    with pytest.raises(InputError, match=cause):
        read(NAMES + ROWS, **options)


def test_samples_across():
    text = "gene,s1,s2,s3,s4\ngroup,case,control,case,control\n"
    text += "".join(f"g{i},{i}.5,{i}.25,7,{-i}\n" for i in range(1, 6))
    assert "transpose option" in notes(read(text))
    for reading in read(text, transpose=True), read("Run 4\n\n" + text, transpose=True):
        assert list(reading.frame) == ["gene", "group", "g1", "g2", "g3", "g4", "g5"]
        assert reading.frame.iloc[1, :3].tolist() == ["s2", "control", 1.25]
        assert reading.frame.g2.tolist() == [2.5, 2.25, 7, -2]
    assert list(read(text, transpose=True, first_row=3, last_row=4).frame) == ["gene", "g1", "g2"]
    pd.testing.assert_frame_equal(read(TABLE.T.to_csv(header=False), transpose=True).frame, TABLE)


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
@pytest.mark.parametrize("header", ["a b y", "a,b,y", "Made by the model, run 4\na b y"])
def test_names_in_a_comment(delimiter, header):
    np.savetxt(text := io.StringIO(), NUMBERS, delimiter=delimiter, header=header, footer="the end")
    pd.testing.assert_frame_equal(read(text.getvalue()).frame, NUMBERS, check_dtype=False)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (
            "tags (a;b),u,v,y\n" + "a;b,0.1,0.2,1\n" * 3,
            {"tags (a;b)": "a;b", "u": 0.1, "v": 0.2, "y": 1},
        ),
        ("tags (a|b),u\n" + "a|b,c\n" * 3, {"tags (a|b)": "a|b", "u": "c"}),
        ("name,scores\n" + "Ann,1;2;3\n" * 3, {"name": "Ann", "scores": "1;2;3"}),
        ("x, mm;y, mm\n" + "1,5;2,5\n" * 3, {"x, mm": 1.5, "y, mm": 2.5}),
        ("By us, in May\nOn Monday, late\nx;y\n" + "Oslo;2,5\n" * 3, {"x": "Oslo", "y": 2.5}),
        ("mass\n4,81\n5,07\n6\n", {"mass": 4.81}),
        ("pay\n1,234.50\n12,345,678\n", {"pay": 1234.5}),
        ("at\n2024-01-31 07:00\n2024-02-01 08:00\n", {"at": pd.Timestamp("2024-01-31 07:00")}),
    ],
)
def test_a_separator_inside_the_cells(text, first):
    assert read(text).frame.iloc[0].to_dict() == first


FEET = {
    **{word: line(word, NUMBERS.sum()) for word in ("All", "Overall", "Yhteensä", "总计", "")},
    "mean": line("Keskiarvo", NUMBERS.mean()),
    "statistics": line("Mean", NUMBERS.mean()) + line("SD", NUMBERS.std()) + "N,30,30,30\n",
    "count first": "N,30,30,30\n" + line("Median", NUMBERS.median()) + line("Mean", NUMBERS.mean()),
    "described": NUMBERS.describe().to_csv(header=False),
    "one sum": f"All,,{TABLE.b.sum()},\n",
    "sums and a mean": line("All", [TABLE.a.sum(), TABLE.b.sum(), TABLE.y.mean()]),
    "among remarks": "\nSummary\n" + line("All", NUMBERS.sum()) + "\nPrinted:,2024-01-31\n",
}


@pytest.mark.parametrize("table", [TABLE, PEOPLE], ids=["levels", "names"])
@pytest.mark.parametrize("foot", FEET)
def test_summaries_are_known_by_their_arithmetic(table, foot):
    reading = read(table.to_csv(index=False) + FEET[foot])
    pd.testing.assert_frame_equal(reading.frame, table)
    assert "last_row option" in notes(reading)


def test_a_record_is_not_a_summary_for_its_name():
    for name in ("Total", "Mean", "Max"):
        reading = read(PEOPLE.to_csv(index=False) + f"{name},19.5,411,5.5\n")
        assert (len(reading.frame), notes(reading)) == (N + 1, "")


def test_the_last_row_can_be_told():
    assert len(read(NAMES + ROWS + FEET["All"], last_row=N + 2).frame) == N + 1


def test_a_total_that_does_not_add_up_is_a_question():
    with pytest.raises(InputError, match=rf"Row {N + 2} .*last_row"):
        read(NAMES + ROWS + line("All", 1.1 * NUMBERS.sum()))


@pytest.mark.parametrize("label", ["Total", "Yhteensä"])
def test_a_total_in_the_first_row(label):
    pd.testing.assert_frame_equal(read(NAMES + line(label, NUMBERS.sum()) + ROWS).frame, TABLE)


@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize(("label", "how"), [("Mean", "mean"), ("Medel {}", "mean"), ("", "sum")])
def test_a_summary_for_each_group(label, how, above):
    parts = [part for _, part in TABLE.groupby("site")]
    text = NAMES
    for part in parts:
        rows = part.to_csv(index=False, header=False)
        summary = line(label.format(part.site.iloc[0]), part[["a", "b", "y"]].agg(how))
        text += summary + rows if above else rows + summary
    pd.testing.assert_frame_equal(read(text).frame, pd.concat(parts, ignore_index=True))


def test_rows_of_words_with_no_names():
    words = pd.DataFrame({f"x{j + 1}": RNG.choice(["oak", "ash"], 80) for j in range(3)})
    pd.testing.assert_frame_equal(read(words.to_csv(index=False, header=False)).frame, words)


def test_a_line_as_wide_as_the_names_is_a_question():
    text = "Hill,Oslo,Norway,Campbell\n" + NAMES + ",C,W,m\n" + ROWS
    with pytest.raises(InputError, match=r"row 1 .* row 2 .*header_row"):
        read(text)
    pd.testing.assert_frame_equal(read(text, header_row=2).frame, TABLE)


def test_a_row_that_may_be_units_is_a_question():
    with pytest.raises(InputError, match="first_row option to 2 or 3"):
        read(NAMES + "Ort,Grad,Stück,Punkte\n" + ROWS, header_row=1)


def test_joined_files_with_columns_in_another_order_are_refused():
    with pytest.raises(InputError, match=f"Row {N + 2} .* another order"):
        read(NAMES + ROWS + TABLE[["site", "y", "a", "b"]].to_csv(index=False))


def test_subtotals_and_their_total():
    parts = [part for _, part in TABLE.groupby("site")]
    text = "".join(
        part.to_csv(index=False, header=False) + line("Summa", part[["a", "b", "y"]].sum())
        for part in parts
    )
    reading = read(NAMES + text + line("Allt", NUMBERS.sum()))
    pd.testing.assert_frame_equal(reading.frame, pd.concat(parts, ignore_index=True))
    assert "Skipped 3 rows" in notes(reading)


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"n": range(20), "cells": 2 ** np.arange(20)}),
        pd.DataFrame({"u": [-1, 1, -1, 1, 0, 0], "v": [-1, -1, 1, 1, 0, 0]}),
        PEOPLE.assign(a=np.arange(N) // 2, b=0, y=1),
        pd.concat([TABLE, TABLE.tail(1)], ignore_index=True),
        IRIS.frame.assign(name=IRIS.target_names[IRIS.target]),
        pd.DataFrame({"treated": [0] * 60 + [1] * 40, "arm": ["control"] * 60 + ["drug"] * 40}),
        pd.DataFrame({"city": ["Oslo", "Lima", "Rome", "Bern"], "n": [1, 2, 4, 7]}),
        pd.DataFrame(
            [["west", 1, 5, 2, 4], ["west", 5, 1, 4, 2]] * 6 + [["east", 3, 3, 3, 3]]
        ).add_prefix("q"),
    ],
    ids=["doubling", "centres", "ties", "a repeated row", "iris", "arms", "cities", "ratings"],
)
def test_records_that_happen_to_fit(table):
    pd.testing.assert_frame_equal(read(table.to_csv(index=False)).frame, table)


@pytest.mark.parametrize(
    "last", ["north,error,error,error", "east,19.5,411,", "north,,,", "P30,withdrawn,,"]
)
def test_a_last_record_with_gaps_is_kept(last):
    assert len(read(f"{NAMES}{ROWS}{last}\n").frame) == N + 1


def test_settings_above_two_columns():
    rows = "time,mass\n1,2\n3,4\n5,1\n"
    assert list(read("Operator,Ann\nGain,3\n" + rows).frame) == ["time", "mass"]
    with pytest.raises(InputError, match="header_row"):
        read("Operator,Ann\n" + rows)
    assert read(rows.replace("\n", "\ns,kg\n", 1)).frame.mass.tolist() == [2, 4, 1]


def test_names_that_are_years_can_repeat():
    frame = read("land,2019,2020\nPeru,1,2\nChad,5,3\nland,2019,2020\nMali,2,2\n").frame
    assert (list(frame), len(frame)) == (["land", "2019", "2020"], 3)


def test_a_surveys_choices_under_its_questions_are_names():
    rows = (
        f"{900 + 7 * i},{'Car' * (i % 2)},{'Bus' * (i % 3 > 0)},{TABLE.b[i]}\n" for i in range(N)
    )
    frame = read("Respondent,Which?,,Age\n,Car,Bus,Open-Ended Response\n" + "".join(rows)).frame
    assert list(frame) == ["Respondent", "Which?", "Bus", "Age"]
    assert frame.Age.tolist() == TABLE.b.tolist()


@pytest.mark.parametrize("empty", ["site", "a", "b", "y"])
@pytest.mark.parametrize("side", ["<", ">"])
def test_a_blank_among_aligned_columns_does_not_move_the_cells_after_it(empty, side):
    table = TABLE.assign(**{empty: TABLE[empty].where(TABLE.index % 7 > 0)})
    rows = [list(table), *table.astype(object).fillna("").to_numpy()]
    frame = read("".join("".join(f"{c:{side}9}" for c in row) + "\n" for row in rows)).frame
    pd.testing.assert_frame_equal(frame, table, check_dtype=False)


def test_spaces_part_a_table_of_mostly_words():
    table = TABLE[["site", "y"]].assign(kind=["oak", "ash"] * 15, sex=["f", "m", "m"] * 10)
    frame = read(table.to_csv(index=False, sep=" ")).frame
    pd.testing.assert_frame_equal(frame, table, check_dtype=False)


def test_a_rule_under_the_names_is_no_row():
    frame = read((NAMES + "---,---,---,---\n" + ROWS).replace(",", "|")).frame
    pd.testing.assert_frame_equal(frame, TABLE, check_dtype=False)


def test_a_short_second_table_is_not_joined_to_the_first():
    text = NAMES + ROWS + "\nprobe,gain,offset,drift\nleft,1.5,20,0.3\nright,1.7,25,0.1\n"
    with pytest.raises(InputError, match=r"Row 33 .* second table.*last_row"):
        read(text)
    pd.testing.assert_frame_equal(read(text, last_row=31).frame, TABLE, check_dtype=False)
    assert read(text, header_row=33).frame.gain.tolist() == [1.5, 1.7]


@pytest.mark.parametrize("spelling", ['="{}"', "'{}", "'{}'", "{} ± 0.25", "{}+/-1", "{:.3f}D+00"])
def test_a_number_is_read_through_a_guard_a_margin_or_a_fortran_exponent(spelling):
    cells = (f"{spelling.format(a)},{b}\n" for a, b in zip(TABLE.a, TABLE.b, strict=True))
    reading = read("a,b\n" + "".join(cells))
    assert reading.frame.a.tolist() == TABLE.a.tolist()
    assert ("without their margin" in notes(reading)) == ("±" in spelling or "/" in spelling)
