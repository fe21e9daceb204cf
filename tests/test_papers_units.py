"""Saving, resuming and spreading the units of work."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from anidash.errors import Cancelled
from anidash.papers import claims, units
from anidash.papers.units import Unit, run_units
from anidash.parallel.progress import SILENT, Reporter


@pytest.fixture
def calls():
    return []


@pytest.fixture
def work(calls):
    def draw(report, *data, seed, notes=()):
        report(0.5, "Drawing")
        calls.append(seed)
        return {"values": np.random.default_rng(seed).random(3, np.float32), "gap": np.nan}

    return [Unit(f"Draw {seed}", draw, {"seed": seed}) for seed in range(4)]


def test_an_interrupted_run_does_only_the_rest_and_gives_the_same(work, calls, tmp_path):
    with pytest.raises(Cancelled):
        run_units(work, None, Reporter(lambda update: update.message == "Draw 2"), tmp_path)
    assert calls == [0, 1]
    fractions = []
    resumed = run_units(work, None, Reporter(lambda one: fractions.append(one.fraction)), tmp_path)
    assert calls == [0, 1, 2, 3]
    assert fractions == [0.5, 0.625, 0.75, 0.875, 1]
    assert resumed == run_units(work, None, SILENT)


def changed(key, value):
    return lambda text: json.dumps(json.loads(text) | {key: value}).encode()


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: b"",
        lambda text: text[: len(text) // 2],
        lambda text: b"\xff\xfe\x00" + text,
        lambda text: b"[1, 2]",
        lambda text: b"{}",
        changed("result", {"values": [0.1, 0.2, 0.3], "gap": None}),
        changed("format", units.FORMAT + 1),
        changed("made_by", {}),
        changed("made_by", units.library_versions() | {"version": 1, "numpy": "1.0"}),
        changed("made_by", units.library_versions() | {"code": "of no release"}),
        changed("unit", {"settings": []}),
    ],
)
def test_a_damaged_file_is_computed_again_and_mended(work, calls, tmp_path, damage):
    first = run_units(work[:1], None, SILENT, tmp_path)
    (file,) = tmp_path.iterdir()
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    assert run_units(work[:1], None, SILENT, tmp_path) == first
    assert (calls, file.read_bytes()) == ([0, 0], whole)


def test_raising_a_units_version_computes_it_again_and_no_other(work, calls, tmp_path):
    run_units(work[:2], None, SILENT, tmp_path)
    for _ in range(2):
        run_units([work[0], replace(work[1], version=2)], None, SILENT, tmp_path)
    assert calls == [0, 1, 1]


def test_notes_in_other_words_change_no_result(work, calls, tmp_path):
    for notes in ["'a' is constant."], ["'a' never changes."]:
        run_units([replace(work[0], settings={"seed": 0, "notes": notes})], None, SILENT, tmp_path)
    assert calls == [0]


def test_results_of_other_tables_are_not_reused(work, calls, tmp_path):
    table = pd.DataFrame({"a": [1.0, 2.0], "b": ["x", "y"]})
    others = [
        table.assign(a=[1.0, 2.0 + 1e-12]),
        table.assign(b=["x", "z"]),
        table.rename(columns={"a": "c"}),
        table.astype({"b": "category"}),
        table[::-1],
    ]
    for frame in [table, *others, table.copy()]:
        run_units([replace(work[0], data=(frame,))], None, SILENT, tmp_path)
    assert len(calls) == 1 + len(others)


def test_two_processes_give_and_save_what_one_gives(tmp_path):
    work = [
        Unit("", claims.stability, {"seed": seed, "correlation": 0.5}, seconds=1 + seed)
        for seed in range(3)
    ]
    assert run_units(work, 2, SILENT, tmp_path) == run_units(work, 1, SILENT)
    assert len(list(tmp_path.iterdir())) == 3


def test_the_list_of_experiments_loads_nothing_heavy():
    code = "import sys, anidash.papers.table; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
