"""Processor time and memory of `read_table`, on files of one size and of ten times the rows.

    python benchmarks/reading.py [--against FOLDER]

FOLDER holds another version's source, which then reads the same files. Each file is read in a
process of its own; the time is the least of three readings, and the memory is what the first adds
to the process's peak. Linux only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

MEASURE = """
import io, re, sys, time
from anidash import read_table

def status(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000

read_table(io.BytesIO(b"a,b\\n1.5,x\\n2,y\\n"))
before, seconds = status("VmRSS"), []
for attempt in range(3):
    start = time.process_time()
    shape = read_table(sys.argv[1]).shape
    seconds.append(time.process_time() - start)
    if not attempt:
        memory = status("VmHWM") - before
print(min(seconds), memory, *shape)
"""


def numbers(n, d=20):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(n, d)).round(5)).add_prefix("x")


def mixed(n):
    rng = np.random.default_rng(0)
    moments = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 10**8, n), "s")
    return numbers(n, 5).assign(
        count=rng.integers(0, 1000, n),
        city=rng.choice(["Oslo", "Zürich", "Lima, Peru"], n),
        moment=moments,
        day=moments.strftime("%d/%m/%Y"),
        price=[f"${value:,.2f}" for value in rng.lognormal(6, 1, n)],
    )


def with_total(n, path):
    table = numbers(n)
    table.loc["Total"] = table.sum().round(5)
    table.to_csv(path, index_label="row", sep=";", decimal=",")


FILES = {
    "CSV, 20 numbers": (20_000, "csv", lambda n, path: numbers(n).to_csv(path, index=False)),
    "CSV, 10 mixed": (20_000, "csv", lambda n, path: mixed(n).to_csv(path, index=False)),
    "CSV, decimal commas and a total": (20_000, "csv", with_total),
    "CSV, 2,000 numbers": (100, "csv", lambda n, path: numbers(n, 2000).to_csv(path, index=False)),
    "xlsx, 10 mixed": (2000, "xlsx", lambda n, path: mixed(n).to_excel(path, index=False)),
    "Parquet, 10 mixed": (20_000, "parquet", lambda n, path: mixed(n).to_parquet(path)),
}


def measure(source, path):
    environment = os.environ | {"PYTHONPATH": str(source)}
    command = [sys.executable, "-c", MEASURE, path]
    seconds, memory, *shape = subprocess.check_output(command, cwd=source, env=environment).split()
    return f"{float(seconds):.3f} s, {float(memory):.0f} MB", shape


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    against = parser.parse_args().against
    sources = [Path(__file__).resolve().parents[1], *([against.resolve()] if against else [])]
    with tempfile.TemporaryDirectory() as folder:
        for name, (n, suffix, write) in FILES.items():
            for rows in n, 10 * n:
                write(rows, path := Path(folder, f"table.{suffix}"))
                figures, shapes = zip(*(measure(source, path) for source in sources), strict=True)
                assert all(int(shape[0]) == rows for shape in shapes), shapes
                print(f"| {name} | {rows:,} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
