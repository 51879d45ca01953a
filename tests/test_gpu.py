"""The CUDA path. Without a GPU these are skipped."""

import pickle
from unittest import mock

import numpy as np
import pytest
import torch
from small import classifier, table
from torch.nn import functional as F

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA device."),
    pytest.mark.filterwarnings("error:The step cannot be recorded"),
]
X, _, label = table(600)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mixup": 0.2, "optimizer": "sgd"},
        {"optimizer": "muon"},
        {"monotonic_cst": {"a": 1}},
        {"pretrain_epochs": 1},
        {"lambda_unsup": 0.1},
        {"alpha": 1.7},
    ],
    ids=str,
)
def test_a_replayed_step_trains_as_an_eager_one_does(options):
    def fit():
        model = classifier(device="cuda", max_epochs=2, **{"pretrain_epochs": 0} | options)
        return model.fit(X, label, X_unlabeled=X)

    replayed = fit()
    with mock.patch("interpretabnet.train.loop.CudaGraphStep", lambda step: step):
        eager = fit()
    assert np.allclose(replayed.history_, eager.history_, atol=0.01)
    assert np.allclose(replayed.predict_proba(X), eager.predict_proba(X), atol=0.02)


def test_mixed_precision_keeps_accuracy():
    full, half = (classifier(device="cuda", mixed_precision=mixed).fit(X, label) for mixed in (False, True))
    assert half.score(X, label) > max(full.score(X, label) - 0.03, 0.9)
    assert not half.history_.equals(full.history_)


@pytest.mark.parametrize(("trained", "used"), [("cuda", "cpu"), ("cpu", "auto")])
def test_a_model_moves_between_devices(trained, used):
    model = classifier(device=trained, scoring="roc_auc").partial_fit(X, label)
    moved = pickle.loads(pickle.dumps(model)).set_params(device=used)
    assert np.allclose(moved.predict_proba(X), model.predict_proba(X), atol=1e-4)
    assert np.allclose(moved.explain(X).importance, model.explain(X).importance, atol=1e-3)
    assert moved.partial_fit(X, label).set_params(warm_start=True).fit(X, label).score(X, label) > 0.9
    assert all(tensor.is_cpu for tensor in moved.network_.state_dict().values())


def test_a_custom_loss_runs_at_every_step():
    calls = []

    def reads_back(outputs, truth):
        calls.append(truth.max().item())
        return F.cross_entropy(outputs, truth)

    assert classifier(device="cuda", loss=reads_back).fit(X, label).score(X, label) > 0.9 and len(calls) > 100
    assert torch.cuda.current_stream() == torch.cuda.default_stream()
