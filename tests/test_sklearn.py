"""The estimators keep scikit-learn's contract, and leave the program that calls them as it was."""

import multiprocessing
import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest
import shap
import torch
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingRegressor, VotingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from small import SMALL, classifier, regressor, same, table

from interpretabnet import TabNetClassifier, TabNetRegressor

X, value, label = table()
numbers = X[["a", "b", "c"]]
TINY = SMALL | {"n_steps": 1, "n_independent": 0, "max_epochs": 6, "learning_rate": 0.05}
LONGER = TINY | {"max_epochs": 15}


@pytest.fixture(scope="module")
def model():
    return classifier(max_epochs=3).fit(X, label)


@parametrize_with_checks(
    [classifier(**LONGER), regressor(**TINY), TabNetClassifier(**TINY), TabNetRegressor(**LONGER)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "Repeating a row changes the batches; weighing it does not."
        for kind in ("dense", "sparse")
    },
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_pipeline_keeps_names_and_gives_the_arrays_result():
    named = make_pipeline(StandardScaler(), classifier(max_epochs=2)).set_output(transform="pandas").fit(numbers, label)
    plain = make_pipeline(StandardScaler(), classifier(max_epochs=2)).fit(numbers, label)
    assert list(named[-1].feature_names_in_) == ["a", "b", "c"] and not hasattr(plain[-1], "feature_names_in_")
    assert np.array_equal(named.predict_proba(numbers), plain.predict_proba(numbers))


def test_shaps_kernel_explainer_and_arrow_tables():
    fitted = classifier(max_epochs=1).fit(pa.Table.from_pandas(numbers), label)
    explainer = shap.KernelExplainer(fitted.predict_proba, numbers[:5])
    values = explainer.shap_values(numbers[:2], silent=True)
    assert np.allclose(values.sum(1) + explainer.expected_value, fitted.predict_proba(numbers[:2]), atol=1e-5)
    assert list(fitted.feature_names_in_) == ["a", "b", "c"]
    turned = numbers[["c", "a", "b"]]
    assert fitted.explain(pa.Table.from_pandas(turned)).importance.equals(fitted.explain(turned).importance)
    assert fitted.contributions(pa.Table.from_pandas(turned[:3])).equals(fitted.contributions(turned[:3]))


def test_a_search_scores_by_auc():
    search = GridSearchCV(classifier(), {"batch_size": [32, 64]}, scoring="roc_auc", cv=2, error_score="raise")
    assert search.fit(X, label).cv_results_["mean_test_score"].min() > 0.8


@pytest.mark.parametrize(
    ("wrapper", "y"),
    [
        (VotingClassifier([("net", classifier()), ("line", LogisticRegression())], voting="soft"), label),
        (CalibratedClassifierCV(classifier(), cv=2), label),
        (StackingRegressor([("net", regressor())], LinearRegression(), cv=2), value),
    ],
    ids=["voting", "calibration", "stacking"],
)
def test_wrappers(wrapper, y):
    assert wrapper.fit(numbers, y).score(numbers, y) > 0.6


def test_a_clone_with_every_kind_of_parameter_trains_the_same_model(tmp_path):
    columns = {"categorical_features": np.array(["kind"]), "feature_groups": [("b", "c")]}
    original = classifier(
        **columns, pretrained=classifier(pretrain_epochs=1, **columns).pretrain(X), max_epochs=np.int64(2),
        class_weight={"yes": 2}, loss=torch.nn.CrossEntropyLoss(reduction="none"), scoring=get_scorer("roc_auc"),
        callback=[].append, device=torch.device("cpu"), random_state=np.random.RandomState(1), warm_start=np.False_,
    )  # fmt: skip
    copy = clone(original).set_params(checkpoint=tmp_path)
    assert same(original.fit(X, label), copy.fit(X, label), X)
    assert same(pickle.loads(pickle.dumps(copy)), copy, X) and "Classifier" in copy._repr_html_()


def test_new_parameters_wait_for_the_next_fit_which_starts_afresh(model):
    changed = pickle.loads(pickle.dumps(model)).set_params(n_d=4, n_members=3, n_bins=2, alpha=2, n_steps=1)
    assert same(changed, model, X) and changed.explain(X).importance.equals(model.explain(X).importance)
    other, y = numbers.to_numpy(), np.arange(200) % 3
    assert same(changed.fit(other, y), clone(changed).fit(other, y), other)
    assert not hasattr(changed, "feature_names_in_") and changed.embed(other).shape == (200, 12)
    with pytest.raises(ValueError, match="importance must be"):
        changed.set_params(importance="gain").explain(other)


@pytest.mark.parametrize("warm_start", [False, True])
def test_a_failed_fit_leaves_the_earlier_model(model, warm_start):
    trying = pickle.loads(pickle.dumps(model)).set_params(warm_start=warm_start)
    with pytest.raises(ValueError, match="infinity"):
        trying.fit(X.assign(b=np.inf), label)
    with (
        mock.patch("interpretabnet.estimators.fitting.swap_effects", side_effect=MemoryError),
        pytest.raises(MemoryError),
    ):
        trying.fit(X[:100], label[:100])  # after training, while measuring importances
    with pytest.raises(ValueError, match="diverged"):
        trying.set_params(learning_rate=1e9).fit(X, label)
    assert same(trying, model, X) and trying.history_.equals(model.history_)


def test_the_callers_random_numbers_and_arrays_are_untouched():
    def states():
        return pickle.dumps([random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()])

    arrays = [numbers.to_numpy("float32", copy=True), value.astype("float32"), np.arange(200.0)]
    for array in arrays:
        array.flags.writeable = False
    before = states()
    fitted = regressor(max_epochs=1, pretrain_epochs=1, mixup=0.2).fit(*arrays, X_unlabeled=arrays[0])
    fitted.explain(arrays[0])
    assert states() == before


@contextmanager
def doubles():
    torch.set_default_dtype(torch.float64)
    try:
        yield
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    "mode", [torch.no_grad, torch.inference_mode, partial(torch.autocast, "cpu"), partial(torch.device, "meta")]
)
def test_the_callers_torch_mode_changes_nothing(model, mode):
    with mode():
        inside = clone(model).fit(X, label)
        assert same(inside, model, X)
        stream = clone(model).partial_fit(X, label)
    assert len(stream.partial_fit(X, label).history_) == 2


def test_a_default_dtype_of_float64(model):
    expected = model.predict_proba(X)
    with doubles():
        assert np.array_equal(model.predict_proba(X), expected)
        fitted = classifier(pretrain_epochs=1, lambda_unsup=0.1, unsup_batch_size=64).fit(X, label, X_unlabeled=X)
        assert fitted.score(X, label) > 0.8 and np.allclose(fitted.explain(X).importance.sum(axis=1), 1)


def test_threads_fit_and_predict_at_once(model):
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda _: same(clone(model).fit(X, label), model, X), range(3)))


@pytest.mark.skipif(sys.platform != "linux", reason="Forking is only safe on Linux.")
def test_a_forked_child_fits_after_its_parent_has():
    parent = TabNetClassifier(**TINY).fit(X, label)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        child = pool.apply_async(clone(parent).fit, (X, label)).get(timeout=300)
    assert np.allclose(child.predict_proba(X), parent.predict_proba(X), atol=0.05)
