"""SPSS, Stata and SAS files."""

import gzip
import io
import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from anidash import InputError, read_table
from anidash.io import formats, limits, statistical

TABLE = pd.DataFrame(
    {"size": [3, 4, 15], "price": [12.5, np.nan, 0.5], "city": ["Sète", "b", None]}
)
WRITERS = {
    "sav": pyreadstat.write_sav,
    "zsav": lambda *given, **more: pyreadstat.write_sav(*given, compress=True, **more),
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
    "xpt 5": lambda *given, **more: pyreadstat.write_xport(*given, file_format_version=5, **more),
}


@pytest.fixture
def saved(tmp_path):
    def save(kind, table, **settings):
        WRITERS[kind](table, tmp_path / "table", **settings)
        return (tmp_path / "table").read_bytes()

    return save


def read(content, **options):
    return read_table(io.BytesIO(content), **options)


@pytest.mark.parametrize("kind", WRITERS)
def test_a_table_reads_as_its_csv_does(kind, saved):
    expected = read(TABLE.to_csv(index=False).encode())
    for content in saved(kind, TABLE), gzip.compress(saved(kind, TABLE)):
        pd.testing.assert_frame_equal(read(content), expected)


def test_an_old_stata_file():
    TABLE[["size", "price"]].to_stata(file := io.BytesIO(), write_index=False, version=114)
    pd.testing.assert_frame_equal(read(file.getvalue()), TABLE[["size", "price"]])


def test_declared_missing_codes_are_missing(saved):
    table = pd.DataFrame({"age": [30, 999, 41, -2], "job": ["a", "b", "NR", "a"]})
    declared = {"age": [{"lo": -9, "hi": -1}, 999], "job": ["NR"]}
    frame = read(saved("sav", table, missing_ranges=declared))
    assert frame.isna().to_numpy().T.tolist() == [[0, 1, 0, 1], [0, 0, 1, 0]]
    tagged = pd.DataFrame({"age": [30, "a", 41, "b"]})
    frame = read(saved("dta", tagged, missing_user_values={"age": ["a", "b"]}))
    np.testing.assert_array_equal(frame.age, [30, np.nan, 41, np.nan])


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_labels_make_a_category_only_if_every_value_has_one(kind, saved):
    table = pd.DataFrame({"arm": [2, 1, 2, np.nan], "pain": [1, 4, 7, 2], "why": [1, 8, 9, 1]})
    labels = {
        "arm": {1: "placebo", 2: "drug", 3: "unused"},
        "pain": {1: "none", 7: "worst"},
        "why": {1: "cost", 8: "other", 9: "other"},
    }
    content = saved(kind, table, variable_value_labels=labels)
    frame = read(content)
    assert frame.arm.cat.categories.tolist() == ["placebo", "drug"]
    assert frame.arm.cat.codes.tolist() == [1, 0, 1, -1]
    assert frame.pain.tolist() == [1, 4, 7, 2]
    assert frame.why.tolist() == ["cost", "other (8)", "other (9)", "cost"]
    assert read(content, types={"why": "number"}).why.tolist() == [1, 8, 9, 1]
    assert read(content, missing=["cost"]).why.isna().tolist() == [True, False, False, True]


@pytest.mark.parametrize(
    ("kind", "display_format", "number", "expected"),
    [
        ("sav", "ADATE10", 13_926_038_400, pd.Timestamp("2024-01-31")),
        ("sav", "MOYR8", 13_923_446_400, pd.Timestamp("2024-01-01")),
        ("sav", "DATETIME20", 13_926_042_000, pd.Timestamp("2024-01-31 01:00")),
        ("sav", "TIME8", 100_000, pd.Timedelta(seconds=100_000)),
        ("sav", "DOLLAR8.2", 12.5, 12.5),
        ("dta", "%tdDD/NN/CCYY", 23_406, pd.Timestamp("2024-01-31")),
        ("dta", "%tc", 86_400_500, pd.Timestamp("1960-01-02 00:00:00.5")),
        ("dta", "%tw", 53, pd.Timestamp("1961-01-08")),
        ("dta", "%tm", -1, pd.Timestamp("1959-12-01")),
        ("dta", "%tq", 5, pd.Timestamp("1961-04-01")),
        ("dta", "%ty", 2024, 2024),
        ("xpt", "YYMMDD10", 23_406, pd.Timestamp("2024-01-31")),
        ("xpt", "DATETIME20", 3600, pd.Timestamp("1960-01-01 01:00")),
        ("xpt", "TIME8", 3600, pd.Timedelta(hours=1)),
    ],
)
def test_dates_are_dates(kind, display_format, number, expected, saved):
    table = pd.DataFrame({"when": [number, np.nan], "k": [1, 2]})
    frame = read(saved(kind, table, variable_format={"when": display_format}))
    assert frame.when[0] == expected
    assert pd.isna(frame.when[1])


@pytest.mark.parametrize("kind", [*WRITERS, "sav with no count of rows"])
@pytest.mark.parametrize(("module", "limit"), [(limits, "MAX_ROWS"), (formats, "MAX_BYTES")])
def test_limits_hold_before_the_table_is_loaded(kind, module, limit, saved, monkeypatch):
    content = saved(
        kind if kind in WRITERS else "zsav", pd.DataFrame({"a": [1.0] * 5000, "b": 2.0})
    )
    if kind not in WRITERS:
        content = content[:80] + struct.pack("<i", -1) + content[84:]
        content = content.replace(struct.pack("<q", 5000), struct.pack("<q", -1))
        assert len(read(content)) == 5000
    monkeypatch.setattr(module, limit, 4000)
    monkeypatch.setattr(statistical, "column_names", lambda _: pytest.fail("It was loaded."))
    with pytest.raises(InputError, match="limit"):
        read(content)


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_that_was_cut_short_is_refused(kind, saved):
    content = saved(kind, pd.DataFrame({"a": np.sin(np.arange(500))}))
    with pytest.raises(InputError, match="damaged or cut short"):
        read(content[:-1001])


def test_a_native_sas_file_goes_to_its_reader():
    with pytest.raises(InputError, match="SAS file is damaged"):
        read(bytes(12) + b"\xc2\xea\x81\x60" + bytes(2000))


def test_a_transport_file_of_two_tables_is_refused(saved):
    content = saved("xpt 5", TABLE)
    with pytest.raises(InputError, match="2 tables"):
        read(content + content[240:])


def test_text_in_another_encoding_asks_for_it(saved):
    content = saved("xpt", TABLE).replace("Sète".encode(), "Sète ".encode("cp1252"))
    with pytest.raises(InputError, match="encoding option"):
        read(content)
    assert read(content, encoding="cp1252").city[0] == "Sète"
