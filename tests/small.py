"""Small tables, and models that train on them in a moment whatever the defaults are."""

import numpy as np
import pandas as pd

from interpretabnet import InterpreTabNetClassifier, InterpreTabNetRegressor

SMALL = {
    "n_d": 8, "n_a": 8, "n_steps": 2, "n_shared": 1, "n_independent": 1, "n_members": 2, "batch_size": 64,
    "virtual_batch_size": 64, "max_epochs": 12, "patience": 12, "early_stopping": True, "validation_fraction": 0.125,
    "learning_rate": 0.03, "schedule": "cosine", "steps_per_epoch": None, "device": "cpu", "random_state": 0,
}  # fmt: skip


def classifier(**changes):
    return InterpreTabNetClassifier(**SMALL | changes)


def regressor(**changes):
    return InterpreTabNetRegressor(**SMALL | changes)


def table(n=200, seed=0):
    """A table, a number that follows from its columns `a` and `kind`, and that number's sign."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"]).assign(kind=rng.choice(["p", "q", "r"], n))
    value = X["a"] + (X["kind"] == "p") - 1 / 3
    return X, value.to_numpy(), np.where(value > 0, "yes", "no")


def same(one, other, X):
    """Whether two models answer exactly alike."""
    answers = [getattr(model, "predict_proba", model.predict)(X) for model in (one, other)]
    return np.array_equal(*answers) and np.array_equal(one.feature_importances_, other.feature_importances_)
