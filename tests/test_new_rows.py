"""New rows are read as the first ones were, and cells that nobody computed come back as typed."""

import csv
import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import anidash as ad
from anidash import cli

N = 150
TARGETS = ["number", "logarithm", "classes", "several", "mixed", "survival", "none"]
UNUSED = {
    "phone": ["+4791234000", "+47 22 33"],
    "version": ["1.10", "2.20"],
    "surname": ["Null", 'O\'Neil, "Jr"'],
    "lab": ["hemolysed", "<0.05", "1.50"],
    "seen": ["01/02/2024"],
}


def typed_columns(rng, comma):
    """By name: the cells as people type them, and their effect on the target."""

    def written(values, pattern="{:.2f}"):
        text = pd.Series(values).map(pattern.format)
        return text.str.translate(str.maketrans(",.", ".,")) if comma else text

    def level(*spellings):
        codes = rng.integers(len(spellings), size=N)
        return pd.Series(
            [rng.choice(spellings[code].split("|")) for code in codes]
        ), codes - codes.mean()

    size, price, dose, days = rng.normal(size=(4, N))
    dates = pd.Timestamp("2023-06-01") + pd.to_timedelta((100 * days).round(), "D")
    spelling = str(rng.choice(["%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d"]))
    gaps = rng.random((2, N)) < 0.08
    return {
        "size": (
            written(size).mask(gaps[0], rng.choice(["", "n/a", "-999", "555"])),
            size * ~gaps[0],
        ),
        "price": (written((5000 + 1200 * price).round(), "{:,.0f}"), price),
        "dose": (written(10 + dose, "{:.1f} mg").mask(gaps[1], "?"), dose * ~gaps[1]),
        "day": (pd.Series(dates.strftime(spelling)), days),
        "site": level("North|NORTH|north", "South|SOUTH", "Harbour"),
        "region": level("NA", "EU", "AS"),
        "smoker": level("N|n", "Y"),
        "flag": level("FALSE", "TRUE"),
        "ticked": level("", "x"),
        "zone": level("01", "1.10", "1.1"),
    }


def make_files(seed, folder):
    rng, kind = np.random.default_rng(seed), TARGETS[seed % len(TARGETS)]
    separator = [",", ";", "\t"][seed % 3]
    columns = typed_columns(rng, comma=separator == ";")
    signal = sum(effect / effect.std() for _, effect in columns.values()) + rng.normal(size=N)
    table = pd.DataFrame({name: cells for name, (cells, _) in columns.items()})
    table["y"] = (100 + 10 * signal).clip(1).round().astype(int)
    table["z"] = np.where(signal + rng.normal(size=N) > 0, "Größer", "kleiner")
    if kind == "several":
        table["z"] = (table.y + rng.normal(0, 9, N)).round().astype(int)
    options = {
        "types": {"smoker": "boolean", "ticked": "boolean", "zone": "category"},
        "missing": [555],
        "encoding": ["utf-8", "cp1250"][seed % 2],
        "decimal": "," if separator == ";" else ".",
    }

    def write(rows, name):
        rows.to_csv(folder / name, sep=separator, index=False, encoding=options["encoding"])
        return folder / name

    first = ad.read_table(write(table, "first.csv"), **options)
    y = {
        "classes": first.z,
        "several": first[["y", "z"]],
        "mixed": first[["y", "z"]],
        "survival": np.rec.fromarrays([np.arange(N) % 4 > 0, first.y], names="event,time"),
        "none": None,
    }.get(kind, first.y)
    X = first[list(columns)]
    settings = {"max_features": 9, "keep": list(X)[1:]} if kind == "none" else {"keep": list(X)}
    selector = ad.ANISelector(
        learners=("linear", "trees"),
        log_target=kind == "logarithm",
        explain=False,
        random_state=0,
        **settings,
    )
    selector.fit(X, y).save(folder / "d.anidash")
    return table, write, separator, selector, X


def predicted(selector, X):
    found = pd.DataFrame(selector.predict(X))
    return found[["size"]] if selector.task_ == "reconstruction" else found


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(len(TARGETS)))
def test_any_rows_of_the_first_file_are_predicted_as_when_fitting(seed, tmp_path):
    table, write, separator, selector, X = make_files(seed, tmp_path)
    rng, expected = np.random.default_rng(seed), predicted(selector, X)
    loaded = ad.load(tmp_path / "d.anidash")
    few = [rng.choice(N, count, replace=False) for count in (1, 2, 5)]
    for rows in np.arange(N), np.flatnonzero(table.region == "NA")[:4], *few:
        later = table.iloc[rows].assign(
            **{name: np.resize(cells, len(rows)) for name, cells in UNUSED.items()}
        )
        later = later[rng.permutation(later.columns)]
        path, output = write(later, "later.csv"), tmp_path / "out.csv"
        wanted = expected.iloc[rows].reset_index(drop=True)
        pd.testing.assert_frame_equal(predicted(loaded, loaded.read_table(path)), wanted, atol=1e-4)

        arguments = ["predict", tmp_path / "d.anidash", path, "--output", output]
        CliRunner().invoke(cli.anidash, list(map(str, arguments)), catch_exceptions=False)
        with output.open(encoding="utf-8-sig", newline="") as file:
            names, *lines = csv.reader(file, delimiter=separator)
        written = pd.DataFrame(lines, columns=names)
        assert written[later.columns].to_numpy().tolist() == later.astype(str).to_numpy().tolist()
        first = written.iloc[:, later.shape[1]]
        if wanted.dtypes.iloc[0].kind == "f":
            assert first.str.replace(",", ".").astype(float).tolist() == pytest.approx(
                wanted.iloc[:, 0], abs=1e-4
            )
        else:
            assert first.tolist() == wanted.iloc[:, 0].tolist()


def test_the_reduced_table_has_its_ids_and_cells_as_typed_with_formulas_inert(tmp_path):
    x = np.random.default_rng(0).normal(size=(2, 80))
    table = pd.DataFrame(
        {
            "id": [f"=00{k}" for k in range(80)],
            "x": [f"{v:+.2f}0" for v in x[0]],
            "luck": x[1],
            "y": x[0],
        }
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    command = [
        "select",
        str(tmp_path / "t.csv"),
        "--target=y",
        "--learners=linear",
        "--keep=x",
        "--output",
    ]
    CliRunner().invoke(cli.anidash, [*command, str(tmp_path / "o.csv")], catch_exceptions=False)
    written = pd.read_csv(tmp_path / "o.csv", dtype=str)
    assert list(written) == ["id", "x", "y"]
    assert written.x.equals(table.x) and written["id"].equals("'" + table["id"])
    with pytest.raises(ad.InputError, match="end the name in"):
        CliRunner().invoke(
            cli.anidash, [*command, str(tmp_path / "o.xlsx")], catch_exceptions=False
        )


@pytest.mark.parametrize("kind", ["number", "survival", "none"])
def test_a_saved_decision_holds_no_rows_value(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"salary": rng.uniform(3e4, 2e5, 60), "bonus": rng.uniform(1e3, 9e3, 60)})
    X["town"] = ["Lonely", *rng.choice(["East", "West", "South"], 59)]
    time = X.salary / 1e3 * rng.uniform(0.9, 1.1, 60)
    y = {
        "number": time,
        "survival": np.rec.fromarrays([np.ones(60, bool), time], names="event,time"),
    }.get(kind)
    with zipfile.ZipFile(
        io.BytesIO(ad.ANISelector(random_state=0).fit(X, y).to_bytes())
    ) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    arrays = [np.load(io.BytesIO(members[name])) for name in members if name.endswith("npy")]
    stored = [
        array[field] if field else array
        for array in arrays
        for field in array.dtype.names or [None]
    ]
    stored.append(np.array(re.findall(rb"\d+\.\d+", members["decision.json"]), float))
    numbers = np.concatenate([array.ravel() for array in stored]).astype(float)
    assert not np.isin([*X.salary, *X.bonus, *time], numbers).any()
    assert b"Lonely" not in members["decision.json"]


def test_load_takes_a_stream_keeps_the_output_and_refuses_trees_that_were_cut_short():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    X["flag"] = (X.b > 0).astype(object).mask(X.index == 3)
    selector = ad.ANISelector(learners="trees", keep="flag", random_state=0).set_output(
        transform="pandas"
    )
    content = selector.fit(X, X.a + X.b).to_bytes()
    stream = io.BufferedReader(io.BytesIO(content))
    stream.seekable = lambda: False
    assert ad.load(stream).transform(X).equals(selector.transform(X))
    with (
        zipfile.ZipFile(io.BytesIO(content)) as whole,
        zipfile.ZipFile(cut := io.BytesIO(), "w") as archive,
    ):
        for name in whole.namelist():
            archive.writestr(name, whole.read(name).partition(b"Tree=3")[0])
    with pytest.raises(ad.InputError, match="damaged"):
        ad.load(io.BytesIO(cut.getvalue()))
