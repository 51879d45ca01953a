"""A study or a search gives the same result however joblib spreads it, a Dask cluster included."""

import os
from collections.abc import Iterator

import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from pandas.testing import assert_frame_equal
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier
from small import classifier, table

from interpretabnet.explain.study import StabilityStudy, stability_study


@pytest.fixture(scope="module")
def worker_pids() -> Iterator[set[int]]:
    """Run a cluster of two worker processes on this machine, and give their process ids."""
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        yield set(client.run(os.getpid).values())


def study(batched: bool = False, **options) -> StabilityStudy:
    """A small study of trees that remember where, and beside how many others, they were fitted."""

    # Local classes travel to the workers by value, so the workers need not import this file.
    class Tree(DecisionTreeClassifier):
        def fit(self, X, y):
            self.pid_ = os.getpid()
            return super().fit(X, y)

    class BatchedTree(Tree):
        def fit_together(self, models, tables):
            for model, rows in zip(models, tables, strict=True):
                model.fit(**rows).group_size_ = len(models)

    X, y = load_wine(return_X_y=True, as_frame=True)
    estimator = (BatchedTree if batched else Tree)(max_features=2)
    return stability_study(estimator, X, y, n_models=5, n_rows=100, random_state=0, **options)


@pytest.mark.parametrize("importance", ["auto", "permutation", lambda model, X, y: X.corrwith(y).abs()])
def test_a_cluster_gives_the_serial_result(worker_pids, importance):
    with parallel_config(backend="dask"):
        spread = study(importance=importance, n_jobs=-1)
    assert {model.pid_ for model in spread.models} <= worker_pids
    assert_frame_equal(spread.importances, study(importance=importance).importances, check_exact=True)


def test_each_worker_of_a_cluster_gets_one_batch(worker_pids):
    with parallel_config(backend="dask"):
        spread = study(batched=True, n_jobs=-1)
    assert {model.pid_ for model in spread.models} <= worker_pids
    assert [model.group_size_ for model in spread.models] == [3, 3, 3, 2, 2]
    assert_frame_equal(spread.importances, study().importances, check_exact=True)


def test_local_processes_give_the_serial_result():
    spread = study(batched=True, n_jobs=2)
    assert os.getpid() not in {model.pid_ for model in spread.models}
    assert_frame_equal(spread.importances, study().importances, check_exact=True)


def test_a_study_of_our_estimator_on_a_cluster(worker_pids):
    def importance(model, X, y):
        assert os.getpid() in worker_pids
        return model.feature_importances_

    (X, _, y), options = table(), {"n_models": 4, "n_rows": 150, "random_state": 0}
    with parallel_config(backend="dask"):
        spread = stability_study(classifier(max_epochs=3), X, y, importance=importance, n_jobs=-1, **options)
    serial = stability_study(classifier(max_epochs=3), X, y, **options)
    assert_frame_equal(spread.importances, serial.importances, atol=0.01)


def test_a_search_over_our_estimator_on_a_cluster(worker_pids):
    X, _, y = table()
    scoring = {"auc": "roc_auc", "pid": lambda model, X, y: os.getpid()}
    search = GridSearchCV(classifier(max_epochs=3), {"n_steps": [1, 2]}, scoring=scoring, refit=False, cv=2)
    serial = search.fit(X, y).cv_results_
    with parallel_config(backend="dask"):
        spread = search.set_params(n_jobs=-1).fit(X, y).cv_results_
    assert set(spread["split0_test_pid"]) <= worker_pids
    assert spread["mean_test_auc"] == pytest.approx(serial["mean_test_auc"], abs=0.01)
