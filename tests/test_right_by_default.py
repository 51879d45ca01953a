"""Inputs on which a default could give a confident wrong answer."""

import zipfile

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.metrics import r2_score
from small import classifier, regressor, same, table

from interpretabnet import TabNetRegressor, leading_reasons, load
from interpretabnet.formats.onnx import onnx_inputs

X, value, label = table(400)


def test_importances_follow_the_prediction_among_near_copies():
    rng = np.random.default_rng(0)
    size = rng.normal(size=1500)
    near = pd.DataFrame({name: size + 0.3 * rng.normal(size=1500) for name in "wxyz"})
    model = regressor().fit(near, 3 * near["w"] + near["x"])
    shuffled = [near.assign(**{name: rng.permutation(near[name])}) for name in near]
    change = np.array([np.mean((model.predict(rows) - model.predict(near)) ** 2) for rows in shuffled])
    np.testing.assert_allclose(model.feature_importances_, change / change.sum(), atol=0.04)
    assert model.explain(near).importance.mean().idxmax() == "w"


def test_a_wide_table_finds_its_few_columns():
    rng = np.random.default_rng(0)
    wide = rng.normal(size=(1500, 120))
    model = regressor(n_bins=0).fit(wide, 2 * wide[:, 70] + wide[:, 5])
    assert model.feature_importances_.argsort()[::-1][:2].tolist() == [70, 5]
    assert model.feature_importances_[[70, 5]].sum() > 0.8 and model.feature_importances_.sum() == pytest.approx(1)


@pytest.mark.parametrize("bad", ["no", "yes"])
def test_the_class_of_interest_lasts_through_files_and_refits(bad, tmp_path):
    classifier(positive_class=bad).fit(X, label).save(tmp_path / "model.zip")
    for model in (load(tmp_path / "model.zip"), clone(load(tmp_path / "model.zip")).fit(X, label)):
        risk = model.predict_proba(X)[:, list(model.classes_).index(bad)]
        declined = X[risk > 0.9][:10]
        reasons = model.contributions(declined, cutoff=0.5)
        np.testing.assert_allclose(reasons.sum(axis=1) + reasons.attrs["baseline"], risk[declined.index], atol=1e-5)
        assert leading_reasons(reasons, declined, top=1, sign=1)["column"].mode()[0] == "a"


@pytest.mark.parametrize(("y", "known"), [(label, False), (1 + (value > 0), False), (value > 0, True)])
def test_a_cutoff_never_guesses_the_class(y, known):
    model = classifier().fit(X, y)
    if known:
        assert model.contributions(X[:1], cutoff=0.5).attrs["output"].endswith("True")
        return
    with pytest.raises(ValueError, match="positive_class"):
        model.contributions(X[:1], cutoff=0.5)


@pytest.mark.parametrize("make", [regressor, classifier])
def test_rows_of_weight_zero_take_no_part(make):
    out = np.arange(400) % 20 == 0
    y = value if make is regressor else label.astype(object)
    spoilt = X.assign(a=X["a"].mask(out, np.inf), kind=X["kind"].mask(out, "test"))
    wild = np.where(out, np.resize([999999, np.nan, 7], 400), y)
    weighed, dropped = make().fit(spoilt, wild, 1.0 * ~out), make().fit(X[~out], y[~out])
    assert same(weighed, dropped, X) and np.array_equal(weighed.landmarks_, dropped.landmarks_, equal_nan=True)


def test_weights_count_in_a_levels_mean():
    rng = np.random.default_rng(0)
    zone, true_rate = rng.integers(100, size=2000), rng.lognormal(0, 0.6, 100)
    years = np.where(rng.random(2000) < 0.5, 0.005, 2)
    zones = pd.DataFrame({"zone": pd.Categorical(np.arange(100))})
    model = regressor().fit(zones.iloc[zone], rng.poisson(true_rate[zone] * years) / years, years)
    assert r2_score(true_rate, model.predict(zones)) > 0.7


@pytest.mark.parametrize("sign", [1, -1])
def test_a_target_keeps_its_sign(sign, tmp_path):
    counts = sign * np.random.default_rng(0).poisson(np.exp(2 * value - 2))
    model = regressor(n_steps=1, n_independent=0).fit(X, counts)
    far = X.assign(a=10 * X["a"])
    assert (sign * model.predict(far) >= 0).all() and model.predict(X).sum() == pytest.approx(counts.sum(), rel=1e-3)
    reasons = model.contributions(far[:20])
    np.testing.assert_allclose(reasons.sum(axis=1) + reasons.attrs["baseline"], model.predict(far[:20]), atol=1e-4)
    if sign == 1:
        model.to_onnx(tmp_path / "model.onnx")
        exported = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, onnx_inputs(model, far))[0]
        assert exported.min() >= 0 and np.allclose(exported, model.predict(far), rtol=1e-3, atol=1e-3)


def test_a_later_chunk_with_the_other_sign_lifts_the_floor():
    model = regressor().partial_fit(X, np.abs(value))
    for _ in range(8):
        model.partial_fit(X, value - 2)
    assert model.predict(X).mean() < 0


def test_weights_in_the_place_of_classes_are_refused():
    for model in (regressor(), TabNetRegressor(max_epochs=1).fit(X, value)):
        with pytest.raises(ValueError, match="sample_weight="):
            model.partial_fit(X, value, np.ones(400))
    with pytest.raises(ValueError, match="sample_weight="):
        classifier().partial_fit(X, 1 * (value > 0), np.arange(400) % 2)
    assert list(classifier().partial_fit(X, label, label).classes_) == ["no", "yes"]


@pytest.mark.parametrize("block", [lambda x: torch.nn.functional.dropout(x, 0.1), lambda x: x - x.mean(0)])
def test_a_block_that_mixes_rows_is_refused_before_training(block):
    with pytest.raises(ValueError, match="another answer in another batch"):
        classifier(activation=block, callback=pytest.fail).fit(X, label)


@pytest.mark.filterwarnings("ignore::interpretabnet.TableWarning")
@pytest.mark.parametrize("pretrained", [False, True])
def test_a_saved_model_holds_no_addresses(pretrained, tmp_path):
    people = X.assign(email=[f"person{i}@example.org" for i in range(400)])
    model = classifier(max_epochs=1, n_steps=1, n_independent=0, pretrain_epochs=1)
    model.set_params(pretrained=model.pretrain(people) if pretrained else None).fit(people, label)
    model.save(tmp_path / "model.zip")
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        assert not any(b"example.org" in archive.read(name) for name in archive.namelist())
    assert same(load(tmp_path / "model.zip"), model, people) and not model.contributions(people[:3])["email"].any()


def test_a_series_of_flags_goes_by_its_labels():
    codes = pd.DataFrame({"amount": np.arange(400) % 9, "plan": np.arange(400) % 3})
    model = regressor(max_epochs=1, categorical_features=pd.Series({"plan": True, "amount": False})).fit(codes, value)
    assert model.schema_.describe()["kind"].to_dict() == {"amount": "number", "plan": "category"}
