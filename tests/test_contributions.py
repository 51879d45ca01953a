"""`model.contributions` on fitted models of each kind."""

import warnings
from itertools import permutations
from pathlib import Path

import matplotlib.pyplot as plt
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
    plot_waterfall,
    reason_stability,
    to_shap,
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


def test_a_model_without_landmarks_says_what_to_do():
    old = load(Path(__file__).parent / "saved_models/version_1/InterpreTabNetRegressor.zip")
    with pytest.raises(ValueError, match="Fit it again, or pass as background"):
        old.contributions(pd.DataFrame(np.nan, [0], old.schema_.names), cutoff=0.3)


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


def test_refits_explain_the_class_of_interest_from_the_cutoff(mixed):
    X = mixed[0][["a", "b"]]
    labels = np.where(X["a"] > 0.5, "bad", "good")
    model, seen = InterpreTabNetClassifier(positive_class="bad", **SMALL | {"max_epochs": 20}), []

    def contributions(refit, rows):
        seen.append((refit.model_.positive, rows["a"].min()))
        return refit.contributions(rows)

    reason_stability(model, X, labels, 2, random_state=0, contributions=contributions)
    assert len(seen) == 2 and all(positive == "bad" and least > 0 for positive, least in seen)
    found = reason_stability(model, X, labels, 2, random_state=0, cutoff=0.5, groups=np.arange(200) // 2)
    assert found["same first reason"] > 0.8


@pytest.fixture(scope="module")
def explained(mixed):
    X, y = mixed[0].reset_index(drop=True), mixed[1]
    model = InterpreTabNetRegressor(**SMALL).fit(X, y)
    return model, X[:30], model.contributions(X[:30])


def assert_own_values(reasons, X):
    for row, name, value in zip(reasons.index, reasons["column"], reasons["value"], strict=True):
        assert value == X.loc[row, name] or (pd.isna(value) and pd.isna(X.loc[row, name]))


def test_rearranged_contributions_keep_their_own_values(explained):
    model, X, found = explained
    ordered = found.sort_values("a")
    for changed in (ordered, ordered[ordered["b"] > 0], found.iloc[::-1, ::-1], pd.concat([found[20:], found[:25]])):
        assert_own_values(leading_reasons(changed, X), X)
        expected = model.predict(X.loc[changed.index])
        explanation = to_shap(changed, X)
        np.testing.assert_allclose(explanation.base_values + explanation.values.sum(axis=1), expected, atol=0.01)
        np.testing.assert_array_equal(explanation[:, "a"].data, X["a"][changed.index])
        assert plot_waterfall(changed, X).lines[0].get_xdata()[-1] == pytest.approx(expected[0], abs=0.01)
    plt.close("all")
    for table in (X.to_numpy(), X.to_numpy()[ordered.index], X.loc[ordered.index].reset_index(drop=True)):
        assert_own_values(leading_reasons(ordered, table), X)
    assert_own_values(leading_reasons(found.drop(columns="a"), X), X)
    parts = [model.contributions(part.to_numpy()) for part in (X[:10], X[10:])]
    assert_own_values(leading_reasons(pd.concat(parts, ignore_index=True), X), X)


@pytest.mark.parametrize("show", [leading_reasons, plot_waterfall, to_shap])
def test_contributions_that_lost_their_rows_are_refused(explained, show):
    model, X, found = explained
    for changed, table in [
        (found.sort_values("a").reset_index(drop=True), X),
        (found.sort_values("a").reset_index(drop=True), X.to_numpy()),
        (found[5:].reset_index(drop=True), X),
        (found, X.sort_values("a").reset_index(drop=True)),
        (found.iloc[:, ::-1], X.to_numpy()),
    ]:
        with pytest.raises(ValueError, match="rows that were explained"):
            show(changed, table)
    with pytest.raises(ValueError, match="different models, outputs or references"):
        show(pd.concat([found, model.contributions(X[:2], background=X[:3])]))


@pytest.mark.parametrize("show", [plot_waterfall, to_shap])
def test_contributions_that_no_longer_add_up_are_refused(explained, show):
    found = explained[2]
    dropped, zeroed, summed = found.drop(columns="a"), found.clip(lower=0), found.assign(all=found.sum(axis=1))
    for changed in (dropped, zeroed, summed, 100 * found, found / 2, found.abs(), found.mul(found["a"], axis=0)):
        with pytest.raises(ValueError, match=r"no longer add up|attrs hold the baseline"):
            show(changed)


def test_cells_with_one_wording_are_one_reason(credit, tmp_path):
    model, X = credit
    X = X[:20]
    lines = [f"PAY_{month},,Late payments" for month in range(1, 7)]
    (tmp_path / "codes.csv").write_text("\n".join(["column,value,reason", *lines, "*,1,A value of 1"]))
    found = model.contributions(X)
    reasons = leading_reasons(found, X, top=23, codes=tmp_path / "codes.csv")
    sums = reasons.pivot(columns="column", values="contribution").fillna(0)
    late = found.filter(regex=r"PAY_\d").where(X != 1, 0).sum(axis=1)
    np.testing.assert_allclose(sums["Late payments"], late, atol=1e-12)
    np.testing.assert_allclose(sums["A value of 1"], found.where(X == 1, 0).sum(axis=1), atol=1e-12)
    np.testing.assert_allclose(sums["LIMIT_BAL"], found["LIMIT_BAL"])
    assert reasons["contribution"].abs().groupby(level=0).is_monotonic_decreasing.all()
