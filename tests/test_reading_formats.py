"""Workbooks, Parquet, Feather, ARFF and compressed files; and what cannot be read."""

import bz2
import datetime as dt
import gzip
import io
import lzma
import os
import pickle
import signal
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt

from anidash import cli
from anidash.cli import reading as cli_reading
from anidash.data.cells import to_numbers
from anidash.data.encoding import fit_encoder
from anidash.errors import InputError
from anidash.io import files, formats
from anidash.io.options import Options
from anidash.io.reading import read_file, read_table, sheet_names

TABLE = pd.DataFrame({"size": [3, 4, 15], "price": [12.5, -7.25, 0.5], "city": ["Łódź", "b", "b"]})
CSV = TABLE.to_csv(index=False).encode()


def read(content, **options):
    return read_table(io.BytesIO(content), **options)


def notes(frame):
    return " ".join(frame.attrs["notes"])


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(rows, merged=(), number_format=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for cell in book.active["A"] if number_format else ():
        cell.number_format = number_format
    return written(book.save)


def parquet(table, **options):
    return written(lambda file: pq.write_table(pa.table(table), file, **options))


PACKERS = {
    "gzip": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": lambda content: zipped(table=content),
}


@pytest.mark.parametrize("packer", PACKERS)
def test_compressed_text(packer, monkeypatch):
    pack = PACKERS[packer]
    pd.testing.assert_frame_equal(read(pack(CSV)), TABLE)
    with pytest.raises(InputError, match="damaged"):
        read(pack(CSV)[:-12])
    monkeypatch.setattr(formats, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacks to more"):
        read(pack(CSV * 1000))


def test_feather(monkeypatch):
    table = TABLE.assign(kind=pd.Categorical(["u", "v", "u"]))
    pd.testing.assert_frame_equal(read(written(table.to_feather)), table)
    with pytest.raises(InputError, match="Feather file is damaged"):
        read(written(table.to_feather)[:-30])
    monkeypatch.setattr(formats, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="unpacks to more"):
        read(written(pd.DataFrame({"a": np.zeros(100_000)}).to_feather))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (written(lambda file: np.save(file, np.zeros(3))), "NumPy"),
        (pickle.dumps(TABLE), "pickle"),
        (b"\x1c" + bytes(7) + b"ENCRYPTEDSAV" + bytes(99), "SPSS file with a password"),
        (gzip.compress(b"RDX3\nX\n" + bytes(99)), "R data"),
        *((start + bytes(99), "picture") for start in (b"\x89PNG\r\n\x1a\n", b"GIF89a", b"II*\0")),
        (zipped(a=CSV, b=CSV), "zip archive of 2 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named(content, name):
    with pytest.raises(InputError, match=name):
        read(content)


ARFF = """% Plants, as 'measured'
@RELATION my plants

@attribute 'leaf length' REAL
@attribute\tseeds\tinteger
@attribute zone {1, 2, 3}
@attribute remark string
@attribute sown date "yyyy-MM-dd"
@attribute class {'sür, wet',dry}
@data
1.5,3,2,'it\\'s tall',2024-01-31,'sür, wet'
% A gap
?,4,1,?,?,dry
"""


def test_arff():
    frame = read(ARFF.encode())
    assert list(frame) == ["leaf length", "seeds", "zone", "remark", "sown", "class"]
    assert frame.iloc[0].tolist() == [
        1.5,
        3,
        "2",
        "it's tall",
        pd.Timestamp("2024-01-31"),
        "sür, wet",
    ]
    assert frame.iloc[1].isna().tolist() == [True, False, False, True, True, False]
    assert frame.zone.dtype == "category"
    sparse = b"@relation r\n@attribute a numeric\n@attribute b numeric\n@data\n{1 5}\n{0 2}\n"
    assert read(sparse).to_dict("list") == {"a": [0, 2], "b": [5, 0]}
    with pytest.raises(InputError, match=r"line 13.*nominal"):
        read(ARFF.replace(",dry\n", ",damp\n").encode())


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_parquet_text_encodings(encoding):
    content = parquet(TABLE, use_dictionary=False, column_encoding={"city": encoding})
    pd.testing.assert_frame_equal(read(content), TABLE)


def test_parquet_times_and_far_dates():
    far = [dt.datetime(9999, 12, 31), dt.datetime(1500, 1, 1)]
    times = {"even": [10**9, 2 * 10**9], "fine": [1, 10**9]}
    table = {name: pa.array(values, pa.time64("ns")) for name, values in times.items()}
    frame = read(parquet(table | {"far": far}, use_deprecated_int96_timestamps=True))
    assert frame.far.tolist() == far
    assert [to_numbers(frame[name]).tolist() for name in times] == [[1, 2], [1e-9, 1]]


def test_a_parquet_list_is_set_aside_by_name():
    lists = [[1, 2], [1, 2], [3]]
    backed = TABLE.assign(tags=pd.array(lists, pd.ArrowDtype(pa.list_(pa.int64()))))
    for content in backed.to_parquet(), parquet(TABLE.to_dict("list") | {"tags": lists}):
        frame = read(content)
        assert fit_encoder(frame).kinds == ["number", "number", "category", "identifier"]
        assert "'tags'" in notes(frame)


def test_options_on_a_typed_file():
    table = pd.DataFrame(
        {"a": np.float32([-99.9, 1]), "b": ["1,5", "x"], "c": [20240131, 20240201]}
    )
    frame = read(table.to_parquet(), missing=[-99.9, "x"], types={"b": "number", "c": "date"})
    assert frame.isna().sum().tolist() == [1, 1, 0]
    assert (frame.b[0], frame.c[0]) == (1.5, pd.Timestamp("2024-01-31"))
    across = pd.DataFrame({"gene": ["g1", "g2"], "s1": [1.234, 2], "s2": [3.5, 4]})
    assert read(across.to_parquet(), transpose=True).to_dict("list") == {
        "gene": ["s1", "s2"],
        "g1": [1.234, 3.5],
        "g2": [2, 4],
    }
    with pytest.raises(InputError, match="leave out the header_row"):
        read(table.to_parquet(), header_row=2)


@pytest.mark.parametrize("number_format", ["[h]:mm:ss.00", "mm:ss.00", "h:mm"])
def test_workbook_durations(number_format):
    seconds = [130_000, 9.58, 3600, *([-864, 1e10] if "[" in number_format else [])]
    rows = [["lap", "k"], *([value / 86_400, 1] for value in seconds)]
    frame = read(workbook(rows, number_format=number_format))
    np.testing.assert_allclose(to_numbers(frame.lap), seconds, atol=1e-3)
    with pytest.raises(InputError, match="too large"):
        read(workbook([["lap"], [1e11]], number_format="[h]:mm"))


def test_ods_and_xls():
    pd.testing.assert_frame_equal(
        read(written(lambda file: TABLE.to_excel(file, index=False, engine="odf"))), TABLE
    )
    sheet = (book := xlwt.Workbook()).add_sheet("Data")
    for (i, j), cell in np.ndenumerate(np.vstack([TABLE.columns, TABLE])):
        sheet.write(i, j, cell)
    pd.testing.assert_frame_equal(read(written(book.save)), TABLE)


def test_a_workbook_with_its_parts_elsewhere():
    with zipfile.ZipFile(io.BytesIO(workbook([list(TABLE), *TABLE.values.tolist()]))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    moved = {
        name.replace("xl/", "book/"): xml.replace(b"xl/", b"book/") for name, xml in parts.items()
    }
    pd.testing.assert_frame_equal(read(zipped(**moved)), TABLE)


def test_categories_stay_categories(tmp_path):
    table = pd.DataFrame({"zone": pd.Categorical([1, 2, 1]), "band": pd.cut([1, 5, 9], [0, 5, 10])})
    assert read(table[["zone"]].to_parquet()).zone.dtype == "category"
    table.to_feather(path := tmp_path / "bands")
    code = "import anidash, sys; print(*anidash.read_table(sys.argv[1]).band.cat.categories)"
    assert subprocess.check_output([sys.executable, "-c", code, path]) == b"0 to 5 5 to 10\n"
    # Once pandas has taught Arrow its intervals, as in writing them, it fails on such a file.
    with pytest.raises(InputError, match="intervals"):
        read_table(path)


def test_arff_dates_and_backslashes():
    head = '@relation r\n@attribute day date "yy-MM-dd"\n@attribute path string\n@data\n'
    frame = read((head + "21-03-05,'D:\\data'\n").encode())
    assert frame.iloc[0].tolist() == [pd.Timestamp("2021-03-05"), "D:\\data"]
    with pytest.raises(InputError, match="line 5, since it has 1 values"):
        read((head + "21-03-05\n").encode())


def test_workbook_numbers_do_not_pass_through_text():
    values = [0.1 + 0.7, 1e-300, 1.234, 2.0**60, -999]
    frame = read(workbook([["v", "k"], *([value, "k"] for value in values), ["n/a", "k"]]))
    np.testing.assert_allclose(frame.v, [*values, np.nan], rtol=1e-15)
    assert read(workbook([["v"], [1.5], [-999]]), missing=[-999]).v.isna().tolist() == [False, True]


def test_merged_cells():
    head = [["plot", "Before", None, "After", None], [None, "low", "high", "low", "high"]]
    body = [[{0: "east", 100: "west"}.get(i), i, i + 0.5, i % 7, i % 5] for i in range(200)]
    frame = read(workbook(head + body, ["A1:A2", "B1:C1", "D1:E1", "A3:A102", "A103:A202"]))
    assert list(frame) == ["plot", "low", "high", "low (2)", "high (2)"]
    assert frame["plot"].tolist() == ["east"] * 100 + ["west"] * 100


def test_formulas_with_no_saved_value():
    rows = [["a", "twice"], *([i, f"=2*A{i + 1}"] for i in range(1, 5))]
    assert "4 formulas with no saved value" in notes(read(workbook(rows)))
    assert not notes(read(workbook([["a", "b"], [1, 2]])))
    with pytest.raises(InputError, match="open the file in a spreadsheet"):
        read(workbook([["a", "b"], ["=1", "=2"]]))


def test_how_a_file_was_read():
    content = workbook([[], ["Sales"], list(TABLE), ["m", "EUR", None], *TABLE.values.tolist()])
    reading = read_file(io.BytesIO(content), Options(types={"size": "category"}))
    assert (reading.sheet, reading.header_row, reading.first_row) == ("Sheet", 3, 5)
    assert (sheet_names(io.BytesIO(content)), sheet_names(io.BytesIO(CSV))) == (["Sheet"], [])


@pytest.mark.parametrize(("separator", "decimal"), [";,", ";.", "\t,", ",,", ",."])
def test_a_table_goes_back_in_its_files_conventions(separator, decimal):
    table = TABLE.assign(city=['a "1.5"', "v1.5;b", "c"], tiny=[1.5e-9, 1e-9, 2.0])
    content = table.to_csv(index=False, sep=separator, decimal=decimal).encode()
    reading = read_file(io.BytesIO(content), Options())
    assert (reading.separator, reading.decimal) == (separator, decimal)
    back = pd.read_csv(io.BytesIO(reading.to_csv(reading.frame)), sep=separator, decimal=decimal)
    pd.testing.assert_frame_equal(back, table)


def run(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["anidash", *map(str, arguments)])
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit) as stop:
        cli.main()
    return stop.value.code, capsys.readouterr().err


def test_the_flags_reach_read_table(monkeypatch, capsys):
    given = {}

    def record(_source, **options):
        given.update(options)
        raise InputError("Seen.")

    monkeypatch.setattr("anidash.io.reading.read_table", record)
    flags = ["--header-row=2", "--first-row=4", "--last-row=9", "--transpose", "--missing", "-999"]
    flags += ["--missing=gust=-1", "--missing=<=5", "--separator=;"]
    flags += ["--types", "a=b, c=category,d=date", "--types=e=number"]
    assert run(monkeypatch, capsys, "rank", "f.csv", "--target=y", *flags)[0] == 2
    assert set(given) == set(cli_reading.READING)
    assert {name: value for name, value in given.items() if value} == {
        **{"header_row": 2, "first_row": 4, "last_row": 9, "transpose": True},
        **{"missing": ["-999", {"gust": ["-1"]}, "<=5"], "separator": ";"},
        **{"types": {"a=b, c": "category", "d": "date", "e": "number"}},
    }
    code, error = run(monkeypatch, capsys, "rank", "f.csv", "--target=y", "--types=a=float")
    assert (code, "COL=TYPE" in error) == (2, True)


@pytest.mark.parametrize("where", ["pyarrow.parquet.read_metadata", "anidash.methods.table.rank"])
@pytest.mark.parametrize(
    "error", [MemoryError(), pa.ArrowMemoryError("malloc"), OSError(12, "Cannot allocate memory")]
)
def test_a_lack_of_memory_is_one_sentence(monkeypatch, capsys, tmp_path, where, error):
    def fail(*_, **__):
        raise error

    TABLE.to_parquet(path := tmp_path / "table.parquet")
    monkeypatch.setattr(where, fail)
    code, message = run(monkeypatch, capsys, "rank", path, "--target=size")
    assert (code, message.count("\n"), "memory" in message) == (2, 1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="It limits the address space.")
def test_a_real_lack_of_memory(tmp_path):
    pq.write_table(pa.table({f"c{j}": np.zeros(10**6) for j in range(40)}), tmp_path / "t.parquet")
    code = (
        "import psutil, resource, anidash.cli, anidash.io.reading, anidash.methods.job\n"
        "room = psutil.Process().memory_info().vms + 150_000_000\n"
        "resource.setrlimit(resource.RLIMIT_AS, (room, room))\n"
        "anidash.cli.main()"
    )
    command = [sys.executable, "-c", code, "rank", tmp_path / "t.parquet", "--target=c0"]
    # Arrow's own allocator may have reserved all that it needs before the limit is set.
    environment = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stderr.count("\n"), "memory" in done.stderr) == (2, 1, True)


@pytest.mark.skipif(os.name == "nt", reason="It sets POSIX modes.")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_writing_over_a_file_keeps_its_mode(tmp_path, mode):
    (path := tmp_path / "kept.csv").touch()
    path.chmod(mode)
    files.write_whole(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", mode)


def test_a_fault_of_ours_is_not_blamed_on_the_workbook(monkeypatch):
    def fail(*_):
        raise ValueError("ours")

    monkeypatch.setattr("anidash.io.workbook.find_header", fail)
    with pytest.raises(ValueError, match="ours"):
        read(workbook([["a"], [1]]))


ENCRYPTED = {"META-INF/manifest.xml": "<manifest:encryption-data/>", "mimetype": "spreadsheet"}


@pytest.mark.parametrize(
    "content",
    [
        zipped(**ENCRYPTED, **{"content.xml": bytes(99)}),
        zipped(**ENCRYPTED, **{"encrypted-package": bytes(99)}),
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(999) + "EncryptedPackage".encode("utf-16-le"),
    ],
    ids=["ods", "ods encrypted as a whole", "xlsb"],
)
def test_a_password_is_named(content):
    with pytest.raises(InputError, match="with a password"):
        read(content)
