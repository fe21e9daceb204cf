"""Whether each of the selector's numeric constants has a test that fails without it.

    python benchmarks/constants.py [NAME ...]

In a copy of the source, one constant at a time gets the value that switches its rule off.
"""

import ast
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from joblib import Parallel, delayed

ROOT = Path(__file__).parents[1]
TESTS = "choose", "selection_steps", "selector", "constraints", "stored"
NO_LIMIT = 10**9
OFF = {
    "account": {"RARE_CLASS": 0},
    "association": {
        "FALSE_SHARE": 1,
        "MOST_PARTNERS": NO_LIMIT,
        "DEGREE": 1,
        "RANKED_AT_ONCE": NO_LIMIT,
    },
    "blending": {
        "DOUBT": 0,
        "WORTH_TRAINING": -1,
        "NETWORK_INPUTS": NO_LIMIT,
        "NETWORK_ITEMS": 0,
        "SLIGHT": 0,
    },
    "changes": {
        "MOST_MEASURED": NO_LIMIT,
        "FEWEST_ADDED": 0,
        "MOST_SWAPS": NO_LIMIT,
        "COVERED": 0,
        "NEAR_COPY": 2,
        "PROOF": 0,
    },
    "choose": {
        "OF_THE_LOSS": NO_LIMIT,
        "OF_GUESSING": NO_LIMIT,
        "SHOWN": 0,
        "ROUNDING": 0,
        "BLUR": 1e-9,
        "NEIGHBOURS": 1,
    },
    "deciding": {"CONTENDER": 0, "MOST_RESCUED": 1},
    "decision": {"NEXT_TO_NOTHING": 0},
    "elimination": {
        "ONE_BY_ONE": 1,
        "UNLINKED": 1,
        "LINKED": -99,
        "LEAST_SAY": 0,
        "WIDEST": NO_LIMIT,
    },
    "judging": {"WORTH_REPEATING": 0},
    "learners/ani": {"STEP": 1.0, "CLEAR_GAIN": 1 - 1e-9, "LEADING": 0, "CLEAN": 99, "REVIVE": 0},
    "learners/linear": {"MANY_ROWS": 0, "MOST_STEPS": NO_LIMIT},
    "learners/own": {"PERMUTED_ROWS": NO_LIMIT, "MOST_PERMUTED": NO_LIMIT},
    "learners/trees": {
        "SPAN": 0.3,
        "TREE_ROWS": NO_LIMIT,
        "IN_SAMPLE": 0,
        "MOST_LOOKS": NO_LIMIT,
        "PROGRESS": 0,
        "SLACK": 0,
    },
    "limits": {"LUCK": 0},
    "scoring": {"BLOCKS": 1},
    "search": {"MOST_TRIALS": NO_LIMIT, "MEASURED": NO_LIMIT, "MOST_AT_ONCE": 1},
    "selecting": {"FORMAT": 0},
    "settings": {"FEWEST_ROWS": 0},
    "signal": {"JOINT_CHANCE": 1, "SPREAD": 1, "SHUFFLES": 1, "CELLS_AT_ONCE": NO_LIMIT},
    "tolerances": {
        "TOLERATED_RISE": 0,
        "LEAST_BRIER": 0,
        "WIDEST": NO_LIMIT,
        "ROWS_ALONE": 1,
        "ROWS_JOINTLY": 1,
        "MOST_ALONE": NO_LIMIT,
    },
    "trimming": {"COPY": 2},
    "workspace": {
        "FOLDS": 2,
        "LONG_TABLE": NO_LIMIT,
        "JUDGED_ROWS": 0,
        "MOST_ROWS": NO_LIMIT,
        "MOST_CELLS": NO_LIMIT,
    },
}


def constants():
    folder = ROOT / "anidash/selection"
    for path in sorted(folder.rglob("*.py")):
        for node in ast.parse(path.read_text()).body:
            match node:
                case ast.Assign([ast.Name(name)], ast.Constant(int() | float())):
                    yield path.relative_to(folder).with_suffix("").as_posix(), name


def first_failure(module, name):
    with tempfile.TemporaryDirectory() as folder:
        for part in "anidash", "tests":
            shutil.copytree(ROOT / part, Path(folder, part))
        path = Path(folder, f"anidash/selection/{module}.py")
        line = f"{name} = {OFF[module][name]}"
        path.write_text(re.sub(f"(?m)^{name} = .*", line, path.read_text()))
        command = [sys.executable, "-m", "pytest", "-xq", *(f"tests/test_{t}.py" for t in TESTS)]
        printed = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    failure = re.search(r"(?m)^(?:FAILED|ERROR) (\S+)", printed)
    print(f"{module}.{name}: {failure[1] if failure else 'NO TEST FAILS'}", flush=True)
    return bool(failure)


if __name__ == "__main__":
    wanted = [pair for pair in constants() if pair[1] in sys.argv or len(sys.argv) == 1]
    held = Parallel(-1, prefer="threads")(delayed(first_failure)(*pair) for pair in wanted)
    print(f"{sum(held)} of {len(held)} constants have a test that fails without them")
