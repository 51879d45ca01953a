"""`model.contributions` on fitted models of each kind."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from interpretabnet import InterpreTabNetClassifier, InterpreTabNetRegressor, TabNetClassifier, leading_reasons, load
from interpretabnet.datasets import load_credit

SMALL = {"max_epochs": 3, "n_members": 2, "random_state": 0, "verbose": 0}


@pytest.fixture(scope="module")
def credit():
    X, y = (part[:300] for part in load_credit())
    return InterpreTabNetClassifier(**SMALL).fit(X, y), X


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 3)), [f"r{i}" for i in range(200)], ["a", "b", "c"])
    X["home"] = rng.choice(["own", "rent", "share"], 200, p=[0.2, 0.6, 0.2])
    y = 1000 * (X["a"] * X["b"] + (X["home"] == "own"))
    X.loc[::7, "c"] = np.nan
    return X, y


def total(contributions):
    return contributions.sum(axis=1) + contributions.attrs["baseline"]


def test_they_add_up_to_the_probability_of_the_positive_class(credit):
    model, X = credit
    found = model.contributions(X[:20])
    np.testing.assert_allclose(total(found), model.predict_proba(X[:20])[:, 1], atol=1e-6)
    typical = pd.DataFrame([found.attrs["reference"]])
    assert found.attrs["baseline"] == pytest.approx(model.predict_proba(typical)[0, 1], abs=1e-6)
    np.testing.assert_allclose(model.contributions(X[:20], class_label=0), -found, atol=1e-6)


def test_a_row_is_explained_alike_in_any_company_and_column_order(credit):
    model, X = credit
    alone = model.contributions(X.iloc[[11], ::-1])
    assert list(alone.columns) == list(X.columns[::-1])
    pd.testing.assert_frame_equal(alone[X.columns], model.contributions(X[:20]).loc[[11]], atol=1e-7)


def test_a_loaded_model_gives_the_same_reasons(mixed, tmp_path):
    X, y = mixed
    model = InterpreTabNetClassifier(**SMALL).fit(X, y > 0)
    model.save(tmp_path / "model.zip")
    found, expected = (each.contributions(X[:9]) for each in (load(tmp_path / "model.zip"), model))
    assert found.equals(expected) and found.attrs == expected.attrs and found.attrs["reference"]["home"] == "rent"


def test_they_are_the_exact_shapley_values_of_a_small_table(mixed):
    X, y = mixed[0][["a", "b", "c"]].fillna(0), mixed[1]
    model = InterpreTabNetRegressor(**SMALL).fit(X, y)
    exact = np.zeros((6, 3))
    for order in permutations(range(3)):
        for reference in X[-5:].to_numpy():
            mixture = np.tile(reference, (6, 1))
            for j in order:
                before = model.predict(mixture)
                mixture[:, j] = X.iloc[:6, j]
                exact[:, j] += (model.predict(mixture) - before) / 30
    found = model.contributions(X[:6], background=X[-5:])
    np.testing.assert_allclose(found, exact, atol=1e-2)
    assert found.attrs["baseline"] == pytest.approx(model.predict(X[-5:]).mean(), abs=1e-2)


def test_a_target_keeps_its_units_and_a_group_is_one_reason(mixed, tmp_path):
    X, y = mixed
    model = InterpreTabNetRegressor(feature_groups=[["a", "c"]], **SMALL).fit(X, pd.DataFrame({"p": -y, "q": y}))
    found = model.contributions(X[:30], target="q")
    np.testing.assert_allclose(total(found), model.predict(X[:30])[:, 1], atol=1e-2)
    assert found.index.equals(X.index[:30]) and found["a"].equals(found["c"])
    assert ((found["home"] == 0) == (X["home"][:30] == "rent")).all()
    assert set(leading_reasons(found, X)["column"]) == {"a + c", "b", "home"}
    found.to_parquet(tmp_path / "reasons.parquet")
    assert pd.read_parquet(tmp_path / "reasons.parquet").attrs == found.attrs


def test_one_of_several_classes_must_be_chosen(mixed):
    X, y = mixed[0][["a", "b"]].to_numpy(), mixed[0]["home"]
    with pytest.raises(NotFittedError):
        TabNetClassifier().contributions(X)
    model = TabNetClassifier(**SMALL).fit(X, y)
    with pytest.raises(ValueError, match=r"class_label.*'own', 'rent', 'share'"):
        model.contributions(X)
    found = model.contributions(X[:9], class_label="share")
    np.testing.assert_allclose(total(found), model.predict_proba(X[:9])[:, 2], atol=1e-6)
