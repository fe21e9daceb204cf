import csv
import io

import numpy as np
import pandas as pd
import pytest

from anidash.io.export import to_csv
from anidash.io.reading import read_table


def cells(frame, **dialect):
    return list(csv.reader(io.StringIO(to_csv(frame).decode("utf-8-sig"), newline=""), **dialect))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_formulas_stay_text(text, dtype):
    assert cells(pd.DataFrame({text: pd.Series([text], dtype=dtype)})) == [["'" + text]] * 2


def test_no_other_separator_frees_a_formula():
    rows = cells(pd.DataFrame({"a": ["x;=1+1", "x\t=1+1"]}), delimiter=";")
    assert rows == [["a"], ["x;=1+1"], ["x\t=1+1"]]


def test_values_are_written_as_they_were_read():
    text = (
        "code,big,gaps,real,day,flag,word\n"
        "007,4611686018427387905,3,-0.1,2024-01-31,True,é\n"
        "012,,,1e-300,2024-02-01,False,\n"
    )
    frame = read_table(io.BytesIO(text.encode()))
    assert cells(frame) == list(csv.reader(io.StringIO(text)))
    pd.testing.assert_frame_equal(read_table(io.BytesIO(to_csv(frame))), frame)


def test_float32_gains_no_digits():
    assert cells(pd.DataFrame({"a": np.float32([0.1])}))[1] == ["0.1"]


def test_codes_and_durations_are_written_as_they_were_typed():
    text = "zone,lap\n3,0:00:09.58\n,-26:00:00\n"
    frame = read_table(io.BytesIO(text.encode()), types={"zone": "category"})
    assert cells(frame) == list(csv.reader(io.StringIO(text)))
