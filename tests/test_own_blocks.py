"""A user's own activation, mask and attention work wherever the built-in ones do."""

from unittest import mock

import numpy as np
import onnxruntime
import pytest
import torch
from sklearn.base import clone
from small import classifier, same, table
from torch import nn

from interpretabnet import load, stability_study
from interpretabnet.formats.onnx import onnx_inputs

X, _, y = table()
BLOCKS = {
    "activation": nn.functional.gelu,
    "mask": lambda scores: scores.softmax(-1),
    "attention": lambda n_in, n_out: nn.Sequential(nn.Linear(n_in, n_out), nn.BatchNorm1d(n_out)),
}


@pytest.fixture(scope="module")
def model():
    return classifier(**BLOCKS, n_steps=1, pretrain_epochs=1).fit(X, y)


def test_it_learns_explains_and_clones(model):
    assert model.score(X, y) > 0.85 and same(clone(model).fit(X, y), model, X)
    explanation, reasons = model.explain(X), model.contributions(X[:5])
    assert np.allclose(explanation.importance.sum(axis=1), 1) and (explanation.masks[0] > 0).all(axis=None)
    assert np.allclose(reasons.sum(axis=1) + reasons.attrs["baseline"], model.predict_proba(X[:5])[:, 1], atol=1e-5)


def test_a_study_and_a_pretrained_encoder(model):
    assert stability_study(model, X, y, n_models=2).importances.shape == (2, 4)
    tuned = clone(clone(model).set_params(pretrained=model.pretrain(X), pretrain_epochs=0)).fit(X, y)
    assert tuned.score(X, y) > 0.85


def test_files(model, tmp_path):
    with pytest.warns(UserWarning, match=r"Open the file with load"):
        model.save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match=r"load\(path, activation=..., attention=...\)"):
        load(tmp_path / "model.zip", mask=BLOCKS["mask"])
    assert same(load(tmp_path / "model.zip", **BLOCKS).fit(X, y), load(tmp_path / "model.zip", **BLOCKS), X)
    model.to_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    _, probabilities, importance = session.run(None, onnx_inputs(model, X))
    assert np.allclose(probabilities, model.predict_proba(X), atol=1e-4)
    assert np.allclose(importance, model.explain(X).importance, atol=1e-3)


@pytest.mark.parametrize(
    "block",
    [
        {"mask": torch.sigmoid},
        {"mask": lambda scores: scores.softmax(0)},
        {"activation": lambda x: x.sum(-1)},
        {"attention": lambda n_in, n_out: nn.Linear(n_in, n_out + 1)},
    ],
    ids=["not shares", "wrong axis", "wrong shape", "wrong width"],
)
def test_a_wrong_block_is_refused_before_training(block):
    with pytest.raises(ValueError, match=next(iter(block))):
        classifier(**block, callback=pytest.fail).fit(X, y)


def test_the_torch_backend_runs_the_taught_code():
    fast = classifier(max_epochs=2).fit(X, y)
    expected = fast.predict_proba(X)
    with mock.patch("interpretabnet.nn.attentive_transformer.select", side_effect=ZeroDivisionError):
        assert np.array_equal(fast.predict_proba(X), expected)
        for call in (lambda: clone(fast).fit(X, y), lambda: fast.predict(X)):
            fast.set_params(backend="torch")
            with pytest.raises(ZeroDivisionError):
                call()
    assert np.allclose(fast.predict_proba(X), expected, atol=1e-4)
