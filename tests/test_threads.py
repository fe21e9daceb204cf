"""Tasks that share threads, and start tasks of their own."""

import threading
import time
import warnings
from functools import partial

import numpy as np
import pytest

import anidash as ad
from anidash.parallel.progress import SILENT, Reporter
from anidash.parallel.threads import run_in_threads, share
from anidash.parallel.workers import run_tasks


@pytest.mark.parametrize("n_jobs", [1, 2, 3])
def test_nested_tasks_keep_their_order_and_use_no_more_threads_than_asked(n_jobs):
    seen = set()

    def leaf(value):
        seen.add(threading.get_ident())
        time.sleep(0.002)
        return value

    def middle(value, _):
        return share([partial(leaf, (value, i)) for i in range(3)])

    def top(value, report):
        return run_in_threads([partial(middle, value + i) for i in range(2)], n_jobs, report)

    found = run_in_threads([partial(top, 10 * i) for i in range(4)], n_jobs, SILENT)
    assert found == [[[(10 * i + j, k) for k in range(3)] for j in range(2)] for i in range(4)]
    assert len(seen) <= n_jobs


def test_an_idle_thread_helps_a_single_task():
    meeting = threading.Barrier(2, timeout=60)
    (places,) = run_in_threads([lambda _: share([meeting.wait] * 2)], 2, SILENT)
    assert sorted(places) == [0, 1]


def test_a_helpers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_in_threads([lambda _: share([partial(time.sleep, 0.05), lambda: 1 / 0])], 2, SILENT)


def test_only_the_calling_thread_reports_and_stopping_ends_nested_tasks():
    callers = set()

    def endless(report):
        while True:
            report(0.5, "Working")
            time.sleep(0.001)

    def callback(update):
        callers.add(threading.get_ident())
        return update.fraction == 0.5

    with pytest.raises(ad.Cancelled):
        run_in_threads([partial(run_in_threads, [endless] * 2, 2)], 2, Reporter(callback))
    assert callers == {threading.get_ident()}


def test_tasks_cannot_leave_warnings_silenced():
    before = list(warnings.filters)
    run_in_threads([lambda _: warnings.simplefilter("ignore")], 2, SILENT)
    assert warnings.filters == before


def test_trees_grown_by_a_helper_print_nothing(capfd):
    X = np.random.default_rng(0).standard_normal((300, 4))
    ad.ANISelector(learners="trees", n_jobs=2, random_state=0).fit(X, X[:, 0] > 0)
    assert capfd.readouterr() == ("", "")


def test_stopping_does_not_wait_for_other_processes_to_finish(tmp_path):
    def task(_):
        (tmp_path / "begun").touch()
        time.sleep(60)
        (tmp_path / "finished").touch()

    with pytest.raises(ad.Cancelled):
        run_tasks([task, task], 2, Reporter(lambda _: (tmp_path / "begun").exists()), "", True)
    assert not (tmp_path / "finished").exists()
