"""`model.contributions` on fitted models of each kind."""

import copy
import warnings
from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.exceptions import NotFittedError

from interpretabnet import (
    InterpreTabNetClassifier,
    InterpreTabNetRegressor,
    TabNetClassifier,
    leading_reasons,
    load,
    reason_stability,
)
from interpretabnet.datasets import load_credit
from interpretabnet.estimators import contributions as module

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
    assert model.contributions(X[:9], class_label="share", cutoff=0.9).attrs["baseline"] < 0.9


def test_sampled_values_are_near_the_exact_ones(credit):
    X, y = credit[1].iloc[:, :9], credit[1]["PAY_1"] > 0
    model = InterpreTabNetClassifier(**SMALL | {"n_members": 4}).fit(X, y)
    exact, sampled = (model.contributions(X[:8], n_evaluations=n) for n in (512, 256))
    assert 0 < np.linalg.norm(sampled - exact) < 0.05 * np.linalg.norm(exact)
    assert sampled.eq(0).equals(X[:8].eq(pd.Series(sampled.attrs["reference"])))


def test_a_cutoff_compares_with_rows_just_below_it(credit, tmp_path):
    model, X = credit
    risk = model.predict_proba(X)[:, 1]
    cutoff = float(np.quantile(risk, 0.9))
    declined = X[risk >= cutoff]
    found = model.contributions(declined, cutoff=cutoff)
    assert np.median(risk) < found.attrs["baseline"] < cutoff
    np.testing.assert_allclose(total(found), risk[risk >= cutoff], atol=1e-6)
    adverse = leading_reasons(found, top=4, sign=1)
    assert (adverse["contribution"] > 0).all() and set(adverse.index) == set(declined.index)
    assert not (model.landmarks_[:, None] == model.schema_.read(X)).all(axis=2).any()

    model.save(tmp_path / "model.zip")
    alone = load(tmp_path / "model.zip").contributions(declined[-1:], cutoff=cutoff)
    np.testing.assert_allclose(alone, found[-1:], atol=1e-7)
    assert alone.attrs == found.attrs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoff": 30}, "probability below 1"),
        ({"cutoff": "0.3"}, "probability below 1"),
        ({"cutoff": np.nan}, "probability below 1"),
        ({"cutoff": 0}, "no typical row below"),
        ({"cutoff": 0.3, "background": [[0] * 23]}, "either background or cutoff"),
    ],
)
def test_a_bad_cutoff_is_refused(credit, options, message):
    with pytest.raises(ValueError, match=message):
        credit[0].contributions(credit[1][:1], **options)


def test_a_model_without_landmarks_says_what_to_do(credit):
    old = copy.copy(credit[0])
    del old.landmarks_
    with pytest.raises(ValueError, match="Fit it again, or pass as background"):
        old.contributions(credit[1][:1], cutoff=0.3)


def test_signs_follow_the_directions_and_codes_are_named(credit, tmp_path):
    X = credit[1].assign(PAY_2=credit[1]["PAY_2"].mask(credit[1].index % 3 == 0, -7))
    directions = {"PAY_1": 1, "AGE": 1, "LIMIT_BAL": -1, "PAY_AMT1": -1}
    model = InterpreTabNetClassifier(monotonic_cst=directions, special_values={"PAY_2": [-7]}, **SMALL)
    found = model.fit(X, X["PAY_1"] > 0).contributions(X[:60], n_evaluations=1)
    for name, direction in directions.items():
        signs = direction * np.sign(X[name][:60] - found.attrs["reference"][name])
        assert (signs * found[name]).min() > -1e-7 and (signs * found[name]).max() > 0

    # What the reasons need survives separate calls, concat and Parquet.
    pd.concat([model.contributions(part, n_evaluations=1) for part in (X[:9], X[9:60])]).to_parquet(tmp_path / "a.pq")
    reasons = leading_reasons(found, X, top=23)
    pd.testing.assert_frame_equal(leading_reasons(pd.read_parquet(tmp_path / "a.pq"), X, top=23), reasons, atol=1e-7)
    assert reasons.loc[[0]].set_index("column").loc["PAY_2", "value"] == "-7 (code)"


def test_a_large_call_says_its_cost_before_it_starts(credit, monkeypatch):
    model, X = credit
    monkeypatch.setattr(module, "_LARGE_CALL", 0)
    monkeypatch.setattr(module, "shapley_values", lambda *_: pytest.fail("The work began before the warning."))
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match=r"need \d+ predictions.*seconds"):
        model.contributions(X[:2])


def test_reasons_are_compared_between_refits(mixed):
    X, y = mixed[0], mixed[0]["a"]
    model = InterpreTabNetRegressor(**SMALL | {"max_epochs": 20})
    found = reason_stability(model, pa.table(X.reset_index(drop=True)), y, 2, random_state=0, top=2)
    assert found["same first reason"] > 0.8 and found.index[1] == "first 2 in common"
