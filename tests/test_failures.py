"""What cannot be used is refused, with a message that names the cause."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from small import classifier, regressor, table
from torch.nn import functional as F

pytestmark = pytest.mark.filterwarnings("error")
X, value, label = table()
third = X.index == 3


@pytest.fixture(scope="module")
def model():
    return classifier(max_epochs=1).fit(X, label)


@pytest.fixture
def before_training():
    with mock.patch("interpretabnet.estimators.fitting.Trainer", side_effect=AssertionError("refused too late")):
        yield


@pytest.mark.usefixtures("before_training")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": X.assign(b=X["b"].mask(third, np.inf))}, "'b' contains infinity"),
        ({"X": X.assign(b=X["b"].astype(str).mask(third, "n/a?"))}, r"'b' looks like numbers.*'n/a\?'"),
        ({"X": X.set_axis(list("abbc"), axis=1)}, r"duplicate column names: \['b'\]"),
        ({"X": X["a"]}, "one column"),
        ({"X": X[:0]}, "X is empty"),
        ({"X": X[:150]}, "X has 150 rows but y has 200"),
        ({"y": label[:150]}, "X has 200 rows but y has 150"),
        ({"y": ["yes"] * 200}, "only one class, 'yes'"),
        ({"y": value}, "Use a regressor"),
        ({"y": pd.Series(label, name="paid").mask(third)}, "'paid' is missing.*position 3"),
        ({"sample_weight": -value}, "sample_weight cannot be negative"),
        ({"sample_weight": [1, 2]}, "sample_weight has shape"),
        ({"X_val": X}, "X_val and y_val must be given together"),
        ({"y_val": label}, "X_val and y_val must be given together"),
        ({"X_val": X[:9], "y_val": label}, "X_val has 9 rows but y_val has 200"),
        ({"X_val": X[:1], "y_val": ["maybe"]}, "y_val.*'maybe', which is not among the classes"),
        ({"groups": [1, 2]}, "groups needs one label for each of the 200 rows"),
        ({"groups": ["all"] * 200}, "one group"),
        ({"X_val": X.drop(columns="b"), "y_val": label}, "(?s)X_val.*missing:\n- b"),
        ({"X_unlabeled": X.assign(c=np.inf)}, "X_unlabeled.*'c' contains infinity"),
        ({"X": sparse.csr_array((200, 10_001))}, "10,001 columns and the limit is 10,000"),
        ({"X": sparse.csr_array((10**6, 9000)), "y": np.arange(10**6) % 2}, "9,000,000,000 cells and the limit is"),
        ({"X": np.eye(1001, 1), "y": np.arange(1001)}, "1,001 classes and the limit is 1,000"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_bad_data(arguments, message):
    with pytest.raises(ValueError, match=message):
        classifier().fit(**{"X": X, "y": label} | arguments)


@pytest.mark.usefixtures("before_training")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gamma": -1}, "gamma must be a number of at least 1, not -1"),
        ({"n_steps": 2.5}, "n_steps must be a whole number"),
        ({"learning_rate": np.nan}, "learning_rate must be"),
        ({"device": "cuda:99"}, "device='cuda:99' cannot be used"),
        ({"categorical_features": ["a"]}, "'a'.*not a whole-number code"),
        ({"categorical_features": ["z"]}, "categorical_features has 'z'"),
        ({"feature_groups": [["a", "b"], ["b"]]}, "'b' is in feature_groups more than once"),
        ({"class_weight": {"Yes": 2}}, "class_weight has 'Yes'"),
        ({"scoring": "auc"}, "'scoring' parameter.*Got 'auc'"),
        ({"scoring": f1_score}, "make_scorer"),
        ({"loss": lambda outputs, truth: F.cross_entropy(outputs.detach(), truth)}, "has a gradient"),
        ({"loss": lambda outputs, truth: outputs.sum(0)}, "one for each row"),
        ({"loss": F.cross_entropy, "class_weight": {"no": 2}}, "reduction='none'"),
        ({"lambda_unsup": 0.1}, "needs X_unlabeled"),
        ({"pretrained": classifier()}, "what `pretrain` returned"),
        ({"distributed": True}, "torchrun"),
        ({"n_d": 100_000}, "weights and the limit is"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_bad_parameters(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        classifier(**options).fit(X, label)


@pytest.mark.parametrize(
    ("y", "message"),
    [(np.where(third, np.nan, value), "missing"), (np.where(third, np.inf, value), "infinity"), (label, "numbers")],
    ids=["nan", "inf", "text"],
)
def test_bad_numeric_targets(y, message):
    with pytest.raises(ValueError, match=f"target y.*{message}"):
        regressor().fit(X, y)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (X.drop(columns="b"), "missing:\n- b"),
        (X.rename(columns={"b": "B"}), "(?s)unseen at fit time:\n- B.*missing:\n- b"),
        (X.assign(extra=1), "unseen at fit time:\n- extra"),
        (np.zeros((2, 5)), "5 features, but InterpreTabNetClassifier is expecting 4"),
        (X.assign(c=-np.inf), "'c' contains infinity"),
        (X.assign(c="high"), "'c' must hold numbers, but has the cell 'high'"),
    ],
    ids=["missing", "renamed", "extra", "wide", "infinite", "text"],
)
def test_bad_rows_after_fitting(model, rows, message):
    for method in (model.predict, model.explain, model.embed, lambda rows: model.partial_fit(rows, label[: len(rows)])):
        with pytest.raises(ValueError, match=message):
            method(rows)


@pytest.mark.parametrize("method", ["predict", "predict_proba", "explain", "embed"])
def test_an_unfitted_model_says_so(method):
    with pytest.raises(NotFittedError):
        getattr(classifier(), method)(X)


@pytest.mark.parametrize(
    "options",
    [
        {"learning_rate": 1e4},
        {"learning_rate": 1e30, "optimizer": "sgd", "clip_norm": None},
        {"learning_rate": 1e6, "batch_size": 256, "max_epochs": 1},
        {"learning_rate": 1e6, "batch_size": 256, "max_epochs": 1, "early_stopping": False},
        {"loss": lambda outputs, truth: torch.log(outputs - truth)},
    ],
    ids=["adam", "sgd", "in the only step", "unvalidated", "loss"],
)
def test_divergence_gives_no_model(options):
    model = regressor(**options)
    with pytest.raises(ValueError, match=r"diverged.*learning_rate|learning_rate.*diverged"):
        model.fit(X, value)
    assert not hasattr(model, "feature_importances_")


def test_a_score_that_is_never_a_number_gives_no_model():
    with pytest.raises(ValueError, match="never a finite number"):
        classifier(scoring=lambda model, X, y: np.nan, max_epochs=2).fit(X, label)


def test_options_that_exclude_each_other():
    with pytest.raises(ValueError, match="mixup and lambda_unsup"):
        classifier(mixup=0.2, lambda_unsup=0.1).fit(X, label, X_unlabeled=X)
    with pytest.raises(ValueError, match="class_weight is for classifiers"):
        regressor(class_weight="balanced").fit(X, value)
    with pytest.raises(ValueError, match="only one class, 'no'"):
        classifier().fit(X, label, label == "no")
