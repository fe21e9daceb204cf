"""One answer, whether the work stays here, goes to other processes, or goes to a cluster."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import dask
import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info, threadpool_limits

import anidash as ad
from anidash.discovery import associated, needed
from anidash.papers.units import Unit, run_units
from anidash.parallel.progress import SILENT
from anidash.parallel.workers import run_tasks
from anidash.selection import eliminate

LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@pytest.fixture(scope="module")
def long_table():
    X = np.random.default_rng(0).standard_normal((12_000, 5))
    return X, X[:, 0] * X[:, 1] > 0


def fitted(table, n_jobs, progress=None):
    settings = {"noise_variance": [0.01, 0.1, 1], "max_steps": 150, "random_state": 0}
    return ad.ANIClassifier(n_jobs=n_jobs, **settings).fit(*table, progress=progress)


@pytest.fixture(scope="module")
def alone(long_table):
    return fitted(long_table, 1).networks_.parameters


@pytest.fixture(scope="module")
def cluster():
    settings = {
        # The scheduler gives up on a task once it has seen this many workers die under it.
        "distributed.scheduler.allowed-failures": 1,
        # A worker that is absent this long after a death, even through another, is never restarted.
        "distributed.deploy.lost-worker-timeout": "1h",
    }
    with (
        dask.config.set(settings),
        LocalCluster(n_workers=2, **LOCAL) as local,
        Client(local) as client,
    ):
        yield client
        # Closing times out on a worker that is still being started again.
        client.wait_for_workers(2, timeout=120)


@contextmanager
def losing_a_worker(client):
    """Work goes to the cluster. Yields a progress callback that kills a worker part of the way."""
    client.wait_for_workers(2, timeout=120)
    victims = [psutil.Process(pid) for pid in client.run(os.getpid).values()][:1]
    before = finished_tasks(client)

    def sabotage(update):
        if victims and update.fraction > 0.3 and finished_tasks(client) > before:
            victims.pop().kill()

    with joblib.parallel_config(backend="dask"):
        yield sabotage
    assert not victims


@contextmanager
def on_cluster(client):
    client.wait_for_workers(2, timeout=120)
    before = finished_tasks(client)
    with joblib.parallel_config(backend="dask"):
        yield
    assert finished_tasks(client) > before


def finished_tasks(client):
    groups = client.cluster.scheduler.task_prefixes.values()
    return sum(group.state_counts["memory"] for group in list(groups))


def test_n_jobs_does_not_change_the_answer(long_table, alone):
    assert np.array_equal(fitted(long_table, 2).networks_.parameters, alone)


def test_n_jobs_does_not_change_the_verdicts_on_a_wide_table(monkeypatch):
    monkeypatch.setattr(eliminate, "MAX_FEATURES", 20)
    X = np.random.default_rng(0).standard_normal((100, 60))
    selectors = (
        ad.ANISelector(learners=("trees", "linear"), n_jobs=n, random_state=0) for n in (1, 2)
    )
    one, two = (selector.fit(X, X[:, 7]).verdicts_ for selector in selectors)
    assert one.equals(two)


@pytest.mark.parametrize("large", [False, True])
def test_only_large_jobs_leave_the_process_and_each_has_one_blas_thread(large):
    def task(_):
        pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
        return os.getpid() != parent, min(pool["num_threads"] for pool in pools)

    parent = os.getpid()
    with threadpool_limits(2):
        assert run_tasks([task, task], 2, SILENT, "", large) == [(large, 1)] * 2


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_processes_run_under_either_back_end_with_one_accelerate_thread(backend, monkeypatch):
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "8")

    def task(_):
        return {"away": os.getpid() != parent, "threads": os.environ["VECLIB_MAXIMUM_THREADS"]}

    parent, expected = os.getpid(), [{"away": True, "threads": "1"}] * 2
    with joblib.parallel_config(backend=backend, n_jobs=2):
        assert run_tasks([task, task], None, SILENT, "", large=True) == expected
        assert run_units([Unit("a run", task, {})] * 2, 2, SILENT) == expected


def test_ctrl_c_cannot_cut_off_a_workers_result():
    def task(_):
        return signal.getsignal(signal.SIGINT)

    assert run_tasks([task, task], 2, SILENT, "", large=True) == [signal.SIG_IGN] * 2


def test_a_back_end_that_cannot_stream_results_still_runs():
    class Whole(joblib.parallel.ThreadingBackend):
        supports_return_generator = False

    with joblib.parallel_config(backend=Whole()):
        assert run_tasks([lambda _: "a", lambda _: "b"], 2, SILENT, "", large=True) == ["a", "b"]


def test_a_cluster_gives_the_local_answer_although_a_worker_is_killed(long_table, alone, cluster):
    with losing_a_worker(cluster) as progress:
        spread = fitted(long_table, -1, progress)
    assert np.array_equal(spread.networks_.parameters, alone)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {
            "learners": "linear",
            "max_features": 2,
            "costs": {"a": 5, "b": 2, "c": 1, "d": 1},
            "budget": 4,
        },
    ],
    ids=["every learner", "constrained"],
)
def test_a_cluster_selects_as_one_process_does(cluster, settings):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((120, 4)), columns=list("abcd"))
    y = 2 * X.a + X.b + X.c + 0.3 * rng.standard_normal(120)
    here, there = (ad.ANISelector(**settings, n_jobs=n, random_state=0) for n in (1, -1))
    with on_cluster(cluster):
        there.fit(X, y)
    here.fit(X, y)
    assert set(there.kept_) == set("bc" if settings else "abc")
    pd.testing.assert_frame_equal(there.verdicts_, here.verdicts_, check_exact=True)
    pd.testing.assert_frame_equal(there.curve_, here.curve_, check_exact=True)
    assert np.array_equal(there.predict(X), here.predict(X))


def test_a_cluster_discovers_as_one_process_does(cluster, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 12))
    y = X[:, 0] + X[:, 1] ** 2 + rng.standard_normal(200)
    # A small table then splits into tasks as a large one does.
    monkeypatch.setattr(associated, "COLUMNS_AT_ONCE", 4)
    monkeypatch.setattr(needed, "MIN_PARALLEL_CELLS", 0)
    with on_cluster(cluster):
        there = ad.discover(X, y, n_jobs=-1, random_state=0)
    here = ad.discover(X, y, n_jobs=1, random_state=0)
    assert {"x0", "x1"} <= set(there.needed)
    pd.testing.assert_frame_equal(there.table, here.table, check_exact=True)


def test_the_scheduler_option_uses_the_cluster_whatever_the_jobs(long_table, cluster, tmp_path):
    X, y = long_table
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_parquet(tmp_path / "long.parquet")
    before = finished_tasks(cluster)
    arguments = ["rank", "long.parquet", "--target=y", "--json", "--jobs=1", "--scheduler"]
    command = [sys.executable, "-m", "anidash", *arguments, cluster.scheduler.address]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert {column["name"] for column in json.loads(done.stdout)["columns"][:2]} == {"x0", "x1"}
    assert finished_tasks(cluster) > before
    assert "--jobs has no effect with --scheduler" in done.stderr


def test_a_tasks_own_error_comes_back_from_the_cluster(cluster):
    with joblib.parallel_config(backend="dask"), pytest.raises(ZeroDivisionError):
        run_tasks([lambda _: 1, lambda _: 1 / 0], -1, SILENT, "", large=True)


def test_workers_that_lack_anidash_get_a_sentence(long_table, cluster):
    def hide(dask_worker):
        names = [name for name in sys.modules if name.partition(".")[0] == "anidash"]
        dask_worker.hidden = {name: sys.modules.pop(name) for name in names}
        sys.modules["anidash"] = None

    def restore(dask_worker):
        del sys.modules["anidash"]
        sys.modules.update(dask_worker.hidden)

    cluster.wait_for_workers(2, timeout=120)
    cluster.run(hide)
    try:
        with (
            joblib.parallel_config(backend="dask"),
            pytest.raises(ad.InputError, match="install the same anidash"),
        ):
            fitted(long_table, -1)
    finally:
        cluster.run(restore)


def test_a_task_that_ends_every_worker_gets_a_sentence(cluster):
    with joblib.parallel_config(backend="dask"), pytest.raises(ad.InputError, match="more memory"):
        run_tasks([lambda _: 1, lambda _: os._exit(1)], -1, SILENT, "", large=True)


def test_a_cluster_without_workers_or_without_its_scheduler_gets_a_sentence(long_table):
    with (
        LocalCluster(n_workers=0, **LOCAL) as empty,
        Client(empty, set_as_default=False) as client,
        joblib.parallel_config(backend="dask", client=client, wait_for_workers_timeout=0.2),
    ):
        with pytest.raises(ad.InputError, match="no workers"):
            fitted(long_table, -1)
        client.close()
        with pytest.raises(ad.InputError, match="no longer answers"):
            fitted(long_table, -1)
