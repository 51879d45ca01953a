"""Copies of a row, and rows of one customer, do not leak the target into validation or into the encoding."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from imblearn.over_sampling import RandomOverSampler
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_validate
from small import classifier
from torch.nn import functional as F


def noisy_table(n, seed):
    """One true column, and a category of 600 levels that says nothing."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"true": rng.normal(size=n), "noise": [f"level {i}" for i in rng.integers(600, size=n)]})
    return X, (X["true"] + rng.normal(size=n) > 0.8).to_numpy()


X, y = noisy_table(800, 0)
X_test, y_test = noisy_table(3000, 1)
THRICE = np.repeat(np.arange(800), 3)
RELATED = X.iloc[THRICE].assign(true=lambda rows: rows["true"] + np.random.default_rng(2).normal(0, 0.01, 2400))


def auc(model):
    return roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])


@pytest.fixture(scope="module")
def original():
    return classifier().fit(X, y)


@pytest.mark.parametrize(
    "rows",
    [
        THRICE,
        RandomOverSampler(random_state=0).fit_resample(np.arange(800)[:, None], y)[0][:, 0],
        np.r_[np.arange(800), np.random.default_rng(0).integers(800, size=800)],
    ],
    ids=["repeated", "oversampled", "resampled"],
)
def test_copies_cost_no_accuracy(original, rows):
    model = classifier().fit(X.iloc[rows], y[rows])
    assert auc(model) > auc(original) - 0.02 and model.feature_importances_[1] < 0.2


def test_copies_under_a_loss_that_cannot_weigh_rows(original):
    assert auc(classifier(loss=F.cross_entropy).fit(X.iloc[THRICE], y[THRICE])) > auc(original) - 0.02


def test_groups_keep_related_rows_together(original):
    leaking, grouped = (classifier().fit(RELATED, y[THRICE], groups=groups) for groups in (None, THRICE.astype(str)))
    assert auc(leaking) < auc(original) - 0.03 and auc(grouped) > auc(original) - 0.02


def test_a_splitters_groups_reach_the_model():
    def nothing_is_split(model, rows, y):
        assert (rows.index.value_counts() == 3).all()
        return 0.0

    model, options = classifier(max_epochs=1, scoring=nothing_is_split), {"scoring": "accuracy", "error_score": "raise"}
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_validate(model, RELATED, y[THRICE], cv=GroupKFold(2), params={"groups": THRICE}, **options)
    assert len(found["test_score"]) == 2
