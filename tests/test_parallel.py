"""One answer, whether the work stays here, goes to other processes, or goes to a cluster."""

import json
import os
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info

import anidash as ad
from anidash.core.progress import SILENT
from anidash.core.workers import run_tasks


@pytest.fixture(scope="module")
def long_table():
    X = np.random.default_rng(0).standard_normal((12_000, 5))
    return X, X[:, 0] * X[:, 1] > 0


def fitted(table, n_jobs, progress=None):
    settings = {"noise_variance": [0.01, 0.1, 1], "max_steps": 150, "random_state": 0}
    return ad.ANIClassifier(n_jobs=n_jobs, **settings).fit(*table, progress=progress)


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as local, Client(local) as client:
        yield client


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_n_jobs_does_not_change_the_answer(long_table):
    one, two = (fitted(long_table, n_jobs).networks_.parameters for n_jobs in (1, 2))
    assert np.array_equal(one, two)


def test_n_jobs_does_not_change_the_verdicts_on_a_wide_table():
    X = np.random.default_rng(0).standard_normal((100, 1100))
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
    assert run_tasks([task, task], 2, SILENT, "", large) == [(large, 1)] * 2


def test_a_cluster_gives_the_local_answer_although_a_worker_is_killed(long_table, cluster):
    victims = [psutil.Process(pid) for pid in cluster.run(os.getpid).values()][:1]

    def sabotage(update):
        if victims and update.fraction > 0.3:
            victims.pop().kill()

    with joblib.parallel_config(backend="dask"):
        spread = fitted(long_table, -1, sabotage)
    assert not victims
    assert tasks_done(cluster) > 0
    assert np.array_equal(spread.networks_.parameters, fitted(long_table, 1).networks_.parameters)


def test_the_scheduler_option_uses_the_cluster(long_table, cluster, tmp_path):
    X, y = long_table
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_parquet(tmp_path / "long.parquet")
    cluster.wait_for_workers(2)
    before = tasks_done(cluster)
    arguments = ["rank", "long.parquet", "--target=y", "--json", "--scheduler"]
    command = [sys.executable, "-m", "anidash", *arguments, cluster.scheduler.address]
    columns = json.loads(subprocess.check_output(command, cwd=tmp_path))["columns"]
    assert {column["name"] for column in columns[:2]} == {"x0", "x1"}
    assert tasks_done(cluster) > before
