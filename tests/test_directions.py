"""Directions hold for every input and in every form of a model; special values stand outside them."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch
from small import classifier, regressor, same, table

from interpretabnet import TabNetRegressor, load, stability_study
from interpretabnet.formats.onnx import onnx_inputs

X, value, _ = table(400)
X = X.assign(a=X["a"].mask(X.index % 8 == 0, -7).mask(X.index % 8 == 1, -8))
value = np.select([X["a"] == -7, X["a"] == -8], [4, -1], value) + np.sin(3 * X["b"].to_numpy())
DIRECTIONS = {"a": 1, "b": -1}
OPTIONS = {"monotonic_cst": DIRECTIONS, "special_values": {"a": [-7, -8]}}
GRID = np.r_[-1e30, np.sinh(np.linspace(-9, 9, 120)), 1e30]


def output(model):
    return (lambda rows: model.predict_proba(rows)[:, 1]) if hasattr(model, "classes_") else model.predict


def assert_directions(predict, directions=DIRECTIONS):
    for column, direction in directions.items():
        found = predict(X.iloc[np.repeat(np.arange(8), len(GRID))].assign(**{column: np.tile(GRID, 8)})).reshape(8, -1)
        assert (direction * np.diff(found) >= -1e-5 * (1 + np.abs(found[:, 1:]))).all()


@pytest.fixture(scope="module")
def model():
    return classifier(**OPTIONS, n_steps=1).fit(X, value > 0)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", [classifier, regressor, TabNetRegressor])
def test_random_weights(kind, seed):
    fitted = kind(**OPTIONS, max_epochs=1, backend=["auto", "torch"][seed % 2]).fit(X[:60], value[:60] > 0)
    generator = torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for weight in fitted.network_.parameters():
            weight.normal_(0, 0.5, generator=generator)
    assert_directions(output(fitted))


def test_more_training_and_files(model, tmp_path):
    model.save(tmp_path / "model.zip")
    loaded = load(tmp_path / "model.zip")
    assert same(loaded, model, X) and loaded.special_values == OPTIONS["special_values"]
    for _ in range(5):
        loaded.partial_fit(X, value < 0)  # the opposite of what the directions say
    assert_directions(output(loaded))
    for name, words in {"monotonic_cst": "monotonic_cst is", "special_values": "special_values must be"}.items():
        with pytest.raises(ValueError, match=words):
            load(tmp_path / "model.zip").set_params(**{name: None}).partial_fit(X, value > 0)
    model.to_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert_directions(lambda rows: session.run(None, onnx_inputs(model, rows))[1][:, 1])
    _, probabilities, importance = session.run(None, onnx_inputs(model, X))
    assert np.allclose(probabilities, model.predict_proba(X), atol=1e-4)
    assert np.allclose(importance, model.explain(X).importance, atol=1e-3)


def test_reasons_follow_the_directions_and_cover_every_column(model):
    rows = X[X["a"] > -7][:40]
    reasons, explanation = model.contributions(rows), model.explain(rows)
    for column, direction in DIRECTIONS.items():
        assert (direction * reasons[column] * np.sign(rows[column] - reasons.attrs["reference"][column]) > -1e-6).all()
        assert not explanation.masks[0][column].any()
    assert reasons.attrs["reference"]["a"] == pytest.approx(X["a"][X["a"] > -7].median(), abs=0.05)
    assert np.allclose(explanation.importance.sum(axis=1), 1, atol=1e-5) and model.feature_importances_.argmax() == 0


def test_a_code_is_outside_the_order(model):
    risk = output(model)(X.iloc[[2] * 3].assign(a=[-8, -7, -6.9], b=0.0))
    assert risk[1] > 0.8 and risk[0] < 0.4 and risk[2] < 0.2


def test_every_column_constrained_pretraining_and_a_study():
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["up", "down"])
    y = numbers["up"] - 2 * numbers["down"]
    fitted = regressor(monotonic_cst=[1, -1], pretrain_epochs=1).fit(numbers, y)
    assert fitted.score(numbers, y) > 0.9 and fitted.feature_importances_[1] > fitted.feature_importances_[0]
    assert stability_study(fitted, numbers, y, n_models=2).importances.shape == (2, 2)
