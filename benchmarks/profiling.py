"""The time that each line of some functions takes, for code too fine-grained for cProfile."""

import linecache
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np


def line_times(work, folder):
    """Seconds on each line under ``folder`` during ``work()``, by (function, text of the line).

    A line counts at its median time, so that other programs' turns on the core do not show. The
    cost of tracing, taken as that of the quickest line, is subtracted.
    """
    spans, place, since = defaultdict(list), None, 0

    def on_line(frame, event, _):
        nonlocal place, since
        spans[place].append(time.perf_counter_ns() - since)
        at = frame.f_back if event == "return" else frame
        place = None if event == "call" else (at.f_code, at.f_lineno, event, at.f_lasti)
        since = time.perf_counter_ns()
        return on_line

    def on_call(frame, event, argument):
        inside = frame.f_code.co_filename.startswith(str(folder))
        return on_line(frame, event, argument) if inside else None

    sys.settrace(on_call)
    try:
        work()
    finally:
        sys.settrace(None)
    del spans[None]
    tracing, totals = min(np.median(times) for times in spans.values()), Counter()
    for (code, number, *_), times in spans.items():
        if Path(code.co_filename).is_relative_to(folder):
            text = linecache.getline(code.co_filename, number).strip()
            totals[code.co_qualname, text] += (np.median(times) - tracing) * len(times) / 1e9
    return totals
