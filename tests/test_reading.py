import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from anidash.errors import InputError
from anidash.io import formats, limits
from anidash.io.reading import read_table

HEADER = "size,price,city\n"
ROWS = "3,12.5,Zürich\n4,-7.25,Oslo\n15,1300.5,Oslo\n6,0.5,Zürich\n"
CLEAN = HEADER + ROWS
TABLE = pd.DataFrame(
    {
        "size": [3, 4, 15, 6],
        "price": [12.5, -7.25, 1300.5, 0.5],
        "city": ["Zürich", "Oslo", "Oslo", "Zürich"],
    }
)


def read(content, **options):
    return read_table(
        io.BytesIO(content.encode() if isinstance(content, str) else content), **options
    )


def notes(frame):
    return " ".join(frame.attrs["notes"])


def column(cells, **options):
    """Read cells beside a column that settles nothing."""
    return read("v;k\n" + "".join(f"{cell};k\n" for cell in cells), **options)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


SAME = {
    "clean": CLEAN,
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "mac lines": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "tildes": CLEAN.replace(",", "~"),
    "tildes and decimal commas": CLEAN.replace(",", "~").replace(".", ","),
    "carets": CLEAN.replace(",", "^"),
    "colons": CLEAN.replace(",", ":"),
    "spaces": CLEAN.replace(",", " "),
    "aligned with spaces": " " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces before quotes": CLEAN.replace(",", ", ").replace("Oslo", '"Oslo"'),
    "spaces after quotes": CLEAN.replace("Oslo", '"Oslo" '),
    "blank rows": "\n" + CLEAN.replace("Oslo\n", "Oslo\n\n  \n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators on data": HEADER + ROWS.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "separate accents": CLEAN.replace("ü", "u\u0308", 1),
    "thousands": CLEAN.replace("1300.5", '"1,300.5"'),
    "accounting": CLEAN.replace("-7.25", "(7.25)"),
    "typographic minus": CLEAN.replace("-", "−"),
    "full-width digits": CLEAN.replace("15", "１５"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32")},
    **{name: CLEAN.encode(name) for name in ("utf-16-le", "utf-16-be")},
}


@pytest.mark.parametrize("form", SAME)
def test_forms_that_need_no_remark(form):
    frame = read(SAME[form])
    pd.testing.assert_frame_equal(frame, TABLE)
    assert frame.attrs["notes"] == []


@pytest.mark.parametrize(
    ("content", "remark"),
    [
        ("Sales in May\n\n" + CLEAN, "Sales in May"),
        ("Sales in May\n\n" + CLEAN.replace(",", "~"), "Sales in May"),
        ("Sales,,\n,,\n" + CLEAN, "Sales"),
        ("Exported:,2024-01-01\nBy,Lab 3\n" + CLEAN, "2 rows above"),
        ("Made in May, by hand, at home\n\n" + CLEAN, "Made in May"),
        ('"Best" sales\n' + CLEAN, "Best"),
        ("Figures,Figures,Place\n" + CLEAN, "Figures"),
        (HEADER + "m,EUR,\n" + ROWS, "units"),
        (HEADER + ",EUR,\n" + ROWS, "units"),
        (CLEAN + "Total,1306.25,\n", "Total"),
        (CLEAN + "7,326.6,Average\n\nSource: our shop\n", "2 rows under"),
        (CLEAN.replace("15,", HEADER + "15,"), "repeated the column names"),
        (CLEAN.replace("Oslo", "OSLO", 1), "'OSLO' as 'Oslo'"),
        (CLEAN.encode("cp1252"), "gives 'Zürich'"),
    ],
)
def test_forms_that_get_a_note(content, remark):
    frame = read(content)
    pd.testing.assert_frame_equal(frame, TABLE)
    assert remark in notes(frame)


@pytest.mark.parametrize("value", ["12:3{}", "ftp://site{}", "m^{}", '"Doe, J{}"', '"1,{}"'])
def test_a_separator_in_the_values_of_a_lone_column_parts_nothing(value):
    frame = read("v\n" + "".join(value.format(i) + "\n" for i in range(6)))
    assert (list(frame), len(frame)) == (["v"], 6)


@pytest.mark.parametrize("separator", ",;\t")
def test_lines_in_quotes_are_refused_by_their_cause(separator):
    lines = CLEAN.replace(",", separator).splitlines()
    with pytest.raises(InputError, match="Each line is in quotes"):
        read("".join(f'"{line}"\n' for line in lines))


def test_one_row_in_quotes_is_refused_but_a_remark_is_not():
    with pytest.raises(InputError, match="Line 3 is in quotes as a whole"):
        read(CLEAN.replace("4,-7.25,Oslo", '"4,-7.25,""Oslo, east"""'))
    pd.testing.assert_frame_equal(read(CLEAN + '\n"Source: Ek, Li, 2020"\n'), TABLE)


def test_a_caret_in_every_line_leaves_the_commas_to_part_them():
    frame = read("area m^2,price\n" + "".join(f"{i} m^2,{i * i}\n" for i in range(6)))
    assert frame["price"].tolist() == [0, 1, 4, 9, 16, 25]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_far_into_the_file(encoding):
    frame = read(("a,b\n" + "1,x\n" * 100_000 + "2,café\n").encode(encoding))
    assert frame.b.iloc[-1] == "café"


@pytest.mark.parametrize(
    ("encoding", "names", "cities"),
    [
        ("cp1250", "miasto,wielkość", ["Łódź", "Gdańsk"]),
        ("cp1251", "город,вес", ["Москва", "Тверь"]),
        ("cp1253", "πόλη,βάρος", ["Αθήνα", "Πάτρα"]),
        ("cp1254", "şehir,ağırlık", ["İzmir", "Muğla"]),
        ("gbk", "城市,重量", ["北京", "上海"]),
        ("big5", "城市,重量", ["台北", "高雄"]),
        ("euc_kr", "도시,무게", ["서울", "부산"]),
        ("shift_jis", "都市,重さ", ["東京", "大阪"]),
    ],
)
def test_other_code_pages_ask_for_the_encoding(encoding, names, cities):
    content = (names + "".join(f"\n{cities[i % 2]},{i * i}" for i in range(20))).encode(encoding)
    frame = read(content, encoding=encoding)
    assert (",".join(frame), frame.iloc[:2, 0].tolist()) == (names, cities)
    try:
        message = notes(read(content))
    except InputError as error:
        message = str(error)
    assert "encoding option" in message


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("word", ["Größe", "m²", "Año", "µg/m³", "Ação", "Sýrland", "£", "élèves"])
def test_western_words_are_never_taken_for_another_script(word, encoding):
    rows = "".join(f"{i}.5,{i * i}\r\n" for i in range(60))
    assert list(read(f"{word},n\r\n{rows}".encode(encoding))) == [word, "n"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_cut_inside_a_character(encoding):
    with pytest.raises(InputError, match="cut short inside a character"):
        read("t,room\n1,Küche\n2,Büro\n3,Kü".encode(encoding)[:-1])


def test_the_missing_codes_of_stata_and_sas():
    frame = read("pay,kids,suffix\n.a,1,.c\n2400.5,.B,.h\n.z,2,.c\n1800,._,.h\n")
    assert frame.isna().sum().tolist() == [2, 2, 0]
    assert (frame.pay.sum(), frame.kids.sum()) == (4200.5, 3)


def test_the_separator_can_be_told():
    for separator, given in ("§", "§"), ("\t", "tab"), (" ", "space"), ("/", "/"):
        pd.testing.assert_frame_equal(read(CLEAN.replace(",", separator), separator=given), TABLE)
    assert read("a;b,c\n1;2,3\n", separator=",").to_dict("list") == {"a;b": ["1;2"], "c": [3]}
    with pytest.raises(InputError, match="one character"):
        read(CLEAN, separator="ab")


def test_the_encoding_can_be_told():
    content = "город,n\nМосква,1\nТверь,2\n".encode("cp1251")
    assert read(content, encoding="cp1251")["город"].tolist() == ["Москва", "Тверь"]
    with pytest.raises(InputError, match="encoding option"):
        read(content, encoding="utf-8")
    for name in ("nonsense", "hex"):
        with pytest.raises(InputError, match="no encoding"):
            read(content, encoding=name)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,5", "2.000", "3"], [1234.5, 2000, 3]),
        (["1,234.5", "2,000", "3"], [1234.5, 2000, 3]),
        (["1 234,5", "2\u00a0000"], [1234.5, 2000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["1,234", "0,500"], [1.234, 0.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["$5", "-$1,200.50", "($3)", "$(4)"], [5, -1200.5, -3, -4]),
        (["12%", "7,5 %"], [12, 7.5]),
        (["5 kg", "7kg"], [5, 7]),
        (["5-", "+7", "1e3", "1,5E-2"], [-5, 7, 1000, 0.015]),
        (["1.5", "inf", "-Infinity"], [1.5, np.inf, -np.inf]),
        (["1", "NA", "n/a", "?", "-", "#DIV/0!", "Null", "", "Missing"], [1] + [np.nan] * 8),
        ([""] * 40 + ["2.5"], [np.nan] * 40 + [2.5]),
        (["0"] * 40 + ["1,234", "2,5"], [0] * 40 + [1.234, 2.5]),
        (["0,5"] * 40 + ["1.234"], [0.5] * 40 + [1234]),
        (["1e-03", "2", "inf"], [0.001, 2, np.inf]),
        (["1"] * 40 + ["2.5"], [1] * 40 + [2.5]),
        (["0.1234567890123456789"], [0.12345678901234568]),
    ],
)
def test_numbers(cells, values):
    np.testing.assert_array_equal(column(cells).v, values)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "012", "7"],
        ["0x10", "0x11"],
        ["1" * 30, "2" * 30],
        ["1", "2", "3", "4+"] * 5,
        ["5 kg", "7 g", "2 t"],
        ["1st", "2nd", "3rd"],
        ["3A", "4A", "5A"],
        ["1.2.10", "1.3.11"],
        ["10.100.200.250", "10.100.200.251", "10.0.0.1"],
        ["10-20", "20-30"],
        ["None", "Mild", "unknown", "-"],
        ["NA", "EU", "AS"],
        ["AA", "Aa", "aa"],
        ["AABB", "AaBb", "aabb"],
        ["yes", "no"],
        ["50-", "55-", "60-"],
        ["1", "2-", "2", "3"],
        ["038.9", "401.9", "428.0"],
        ["250.00", "250.0", "401.9"] * 3,
        ["1E1", "2E7", "3E12"],
        *([form.format(i * i) for i in range(4, 40)] for form in ("HPV {}", "US {}", "{}A")),
        [f"I{i}.83" for i in range(10, 70)],
        ["1K", "3M", "1B"],
        [*map(str, range(100, 150)), "207a"],
        [*map(str, range(1, 23)), "X", "Y"],
        [*(f"{i}.5 MPa" for i in range(30)), "900.0 mPa"],
        [*(f"{i}.5 kg" for i in range(30)), "500.0 g"],
        [*(f"{i}.5 N" for i in range(30)), "12.5 S"],
        [*(f"{i}.25" for i in range(30)), "64.19 CR"],
        ["12 years", "7 years", "3 years", "1 month"],
        ["12%", "15%", "7.5%", "0.5"],
        ["<=3cm", ">3cm"],
        ["2010-11", "2011-12"],
        ["Jan-20", "Jan-21", "Jan-22"],
        [*(f"{day} Jan 2024" for day in range(1, 30)), "3 Ago 2024"],
        ["Na", "K", "Chloride"],
    ],
)
def test_text_that_must_stay_as_it_is(cells):
    assert column(cells).v.tolist() == cells


def test_long_integers_keep_every_digit():
    big = 2**62 + 1
    assert column([big, 1]).v.tolist() == [big, 1]
    assert column([big, ""]).v.tolist() == [big, pd.NA]
    assert column([f"+{big}", "missing"]).v.tolist() == [big, pd.NA]


def test_booleans():
    assert column(["TRUE", "false", "True"]).v.tolist() == [True, False, True]
    assert column(["TRUE", "", "FALSE"]).v.tolist() == [True, pd.NA, False]


def test_stray_text_among_numbers_is_missing_and_named():
    frame = column(["1.5", "2.5", "about 3", "4.5"])
    np.testing.assert_array_equal(frame.v, [1.5, 2.5, np.nan, 4.5])
    assert "'about 3'" in notes(frame)


def test_a_measurement_that_stays_text_is_named():
    frame = column([f"{i} kg" for i in range(20)] + [f"{i} lb" for i in range(20)])
    assert "one unit" in notes(frame)


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01"],
        ["2024/1/31", "2024/2/1"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/2024", "2/1/2024"],
        ["31.01.24", "01.02.24"],
        ["31 Jan 2024", "1-Feb-24"],
        ["January 31, 2024", "Thu, Feb 1st 2024"],
        ["1/31/2024 12:00 AM", "2024-02-01T00:00"],
    ],
)
def test_dates(cells):
    assert column([*cells, ""]).v.tolist() == [*pd.to_datetime(["2024-01-31", "2024-02-01", None])]


@pytest.mark.parametrize("spelling", ["%m/%d/%Y %I:%M:%S %p", "%d %b %Y, %H:%M:%S", "%d.%m.%Y %X"])
def test_times_of_day(spelling):
    moments = pd.date_range("2024-01-13 00:05:09", periods=24, freq="25h")
    assert column(moments.strftime(spelling)).v.tolist() == moments.tolist()


def test_words_that_may_mean_zero_are_named():
    assert "'none' as missing" in notes(column(["1", "none", "2"]))


def test_a_wide_table_gets_few_notes():
    frame = read(",".join(f"c{j}" for j in range(30)) + "\n" + ",".join(["$5"] * 30))
    assert len(frame.attrs["notes"]) == 13
    assert "18 more" in notes(frame)


def test_zones_become_utc():
    moments = column(["2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00"]).v
    assert moments.tolist() == [pd.Timestamp(f"2024-03-31T0{hour}:00Z") for hour in (0, 1)]


def test_an_impossible_date_is_not_turned_round():
    frame = column(["2024-01-05", "2024-13-01", "2024-01-07"])
    assert frame.v.isna().tolist() == [False, True, False]
    assert "2024-13-01" in notes(frame)


def test_dates_that_became_serial_numbers_are_named():
    frame = read("order date,n\n45293,45293\n45298,45298\n")
    assert "'order date'" in notes(frame)
    assert "'n'" not in notes(frame)


def test_ambiguous_numbers_need_an_option_or_another_column():
    for cell, decimal, thousands in (("1,234", ",", "."), ("1.234", ".", ",")):
        with pytest.raises(InputError, match=f"'v'.*'{cell}'.*decimal option"):
            column([cell, "5"])
        assert column([cell, "5"], decimal=decimal).v.tolist() == [1.234, 5]
        assert column([cell, "5"], decimal=thousands).v.tolist() == [1234, 5]
    frame = read("a;b\n1.234;0,5\n")
    assert frame.a.tolist() == [1234]
    assert "'a' with a decimal comma" in notes(frame)
    assert read("a,b\n1.234,5\n").a.tolist() == [1.234]
    assert "decimal point" in notes(read("a\tb\n1.234\t5\n"))


def test_ambiguous_dates_need_an_option_or_another_column():
    with pytest.raises(InputError, match=r"'v'.*'01/02/2024'.*day_first option"):
        column(["01/02/2024"])
    assert column(["01/02/2024"], day_first=True).v[0].month == 2
    assert column(["01/02/2024"], day_first=False).v[0].month == 1
    assert read("a,b\n01/02/2024,13/02/2024\n").a[0].month == 2
    with pytest.raises(InputError, match=r"13/02/2024.*02/13/2024"):
        column(["13/02/2024", "02/13/2024"])


@pytest.mark.parametrize(
    ("content", "names", "n_rows"),
    [
        ("a,a,b,a (2)\n1,2,3,4\n", ["a", "a (3)", "b", "a (2)"], 1),
        (",a,b\n0,1.5,x\n1,2.5,y\n", ["unnamed", "a", "b"], 2),
        (",a\n0,1.5\n1,2.5\n", ["unnamed", "a"], 2),
        ('"a" "b"\n"1" 1.5 2\n"2" 2.5 3\n', ["unnamed", "a", "b"], 2),
        ("a,,b\n1,2,3\n", ["a", "column 2", "b"], 1),
        (
            "a,,,,,y\n1,2,3,4,5,6\n2,1,3,3,3,1\n",
            ["a", *(f"column {j}" for j in range(2, 6)), "y"],
            2,
        ),
        ("5.1,3.5,red\n4.9,3.0,red\n4.7,3.2,blue\n", ["x1", "x2", "x3"], 3),
        ("0.3,1.5,1\n0.1,0.2,0\n", ["x1", "x2", "x3"], 2),
        ("0,1,2\n0.1,0.2,0\n0.5,0.1,1\n", ["0", "1", "2"], 2),
        ("0,1,target\n0.1,0.2,0\n0.5,0.1,1\n", ["0", "1", "target"], 2),
        ("land,2019,2020\nPeru,1,2\nChad,3,4\n", ["land", "2019", "2020"], 2),
        ("400,402,kind\n1,2,a\n3,4,b\n", ["400", "402", "kind"], 2),
        ("# of rooms,price\n1,2\n3,4\n", ["# of rooms", "price"], 2),
        ("age:,sex:\n1,f\n3,m\n", ["age:", "sex:"], 2),
        ('"weight\n(kg)",y\n1,2\n', ["weight (kg)", "y"], 1),
        ("name,colour\nAnn,\nBob,red\nCy,blue\n", ["name", "colour"], 3),
        ("how,v\nmean,1\nmax,2\nmin,3\n", ["how", "v"], 3),
        ("who,v\nAnn,1\nBob,2\nCy,5\nMax,3\n", ["who", "v"], 4),
        ("a,b\n1,x\n", ["a", "b"], 1),
    ],
)
def test_names_and_rows(content, names, n_rows):
    frame = read(content)
    assert (list(frame.columns), len(frame)) == (names, n_rows)


def test_a_last_row_of_sums_with_no_label():
    frame = read("a,b,c\n" + "".join(f"{i},{i * i},x\n" for i in range(1, 7)) + "21,91,\n")
    assert frame.a.tolist() == [1, 2, 3, 4, 5, 6]
    assert "sums" in notes(frame)


def test_a_short_row_is_padded_and_named():
    frame = read(CLEAN + "8,2.5\n")
    assert frame.iloc[-1].isna().tolist() == [False, False, True]
    assert "line 6" in notes(frame)


def test_quoted_line_breaks():
    frame = read("n,text\n" + "".join(f'{i},"a,\nb ""{i}"""\n' for i in range(3000)))
    assert frame.text.tolist() == [f'a,\nb "{i}"' for i in range(3000)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n ,\n", "empty"),
        (HEADER, "no rows"),
        (CLEAN + "1,2,5,Oslo\n", "Line 6 has 4 cells"),
        (CLEAN.replace("12.5", "12,5"), "Line 2 has 4 cells"),
        (CLEAN.replace(".", ","), "Line 2 has 4 cells"),
        (CLEAN.replace("Oslo", '"Oslo', 1), "Line 3 has a quotation mark"),
        (CLEAN.replace("Oslo", '"Oslo'), "Line 3 has a quotation mark"),
        ('[{"a": 1}]', "JSON"),
        (b"%PDF-1.4", "PDF"),
        (b"\xd0\xcf\x11\xe0", "damaged"),
        (bytes(range(128)) * 9, "not text"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1\x15 cut short", "damaged"),
        pytest.param("a," * 50_001 + "\n", "50,000 columns", id="wide"),
        pytest.param("a" * 10_000_001, "Line 1 is longer", id="long line"),
    ],
)
def test_refusals_name_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_sources(tmp_path):
    path = tmp_path / "misnamed.xlsx"
    path.write_bytes(CLEAN.encode())
    with path.open("rb") as file, path.open("rb", buffering=0) as raw:
        for source in (path, str(path), file, file, raw):
            pd.testing.assert_frame_equal(read_table(source), TABLE)
    for source in (tmp_path, tmp_path / "absent.csv", io.StringIO(CLEAN), None):
        with pytest.raises(InputError, match="path"):
            read_table(source)


def test_limits_on_bytes_and_rows(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    for content in (CLEAN, TABLE.to_parquet()):
        with pytest.raises(InputError, match="3 rows"):
            read(content)
    monkeypatch.setattr(formats, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read(CLEAN)


def test_workbook_with_a_cover_sheet_and_an_offset_table():
    rows = [[], [None, "Sales"], [], *([None, *row] for row in [TABLE, *TABLE.values])]
    content = saved(workbook(Cover=[["a", "b"], [1, 2]], Data=rows))
    frame = read(content)
    pd.testing.assert_frame_equal(frame, TABLE)
    assert "'Data'" in notes(frame)
    assert "'Cover'" in notes(frame)
    assert read(content, sheet="cover").b.tolist() == [2]
    with pytest.raises(InputError, match="'Cover' or 'Data'"):
        read(content, sheet="other")


def test_workbook_cells_keep_their_values():
    day, moment = datetime.date(2024, 2, 1), datetime.datetime(2024, 2, 1, 8, 30)
    rows = [
        ["number", "mixed", "code", "when", "flag", "text"],
        [1.234, 1.234, "007", day, True, 1.25],
        [5.678, "2,5", "012", moment, False, "abc"],
    ]
    assert read(saved(workbook(Data=rows))).to_dict("list") == {
        "number": [1.234, 5.678],
        "mixed": [1.234, 2.5],
        "code": ["007", "012"],
        "when": [pd.Timestamp(day), moment],
        "flag": [True, False],
        "text": ["1.25", "abc"],
    }


def test_workbooks_that_would_exhaust_memory():
    book = workbook(Data=[["a", "b"], [1, 2]])
    content = saved(book)
    book["Data"]["XFD1048576"] = 1
    with pytest.raises(InputError, match="row 1,048,576 and column 16,384"):
        read(saved(book))
    with zipfile.ZipFile(file := io.BytesIO(content), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * 60_000_000)
    with pytest.raises(InputError, match="unpacks to 60 MB"):
        read(file.getvalue())


def test_a_workbook_that_repeats_one_long_text(monkeypatch):
    monkeypatch.setattr("anidash.io.workbook.MAX_WORKBOOK_BYTES", 500_000)
    with pytest.raises(InputError, match="unpacks"):
        read(saved(workbook(Data=[["a", "b"]] + [[1, "x" * 30_000]] * 100)))


def test_parquet_keeps_types_and_a_named_index():
    table = TABLE.assign(
        big=pd.array([2**62 + 1, None, 1, 2]), kind=pd.Categorical([1, 2, 1, 2]).astype(str)
    )
    pd.testing.assert_frame_equal(read(table.to_parquet()), table)
    pd.testing.assert_frame_equal(read(table.set_index("size").to_parquet()), table)
    pq.write_table(pa.table([[2**62 + 1, None], [1, 2]], names=["a", "a"]), file := io.BytesIO())
    assert read_table(file).to_dict("list") == {"a": [2**62 + 1, None], "a (2)": [1, 2]}


@pytest.mark.parametrize("cell", ["x" * 10_000, ["x" * 10_000]], ids=["text", "list"])
def test_parquet_that_repeats_one_long_text(monkeypatch, cell):
    monkeypatch.setattr(formats, "MAX_BYTES", 1_000_000)
    with pytest.raises(InputError, match="unpacks"):
        read(pd.DataFrame({"text": [cell] * 200}).to_parquet())
