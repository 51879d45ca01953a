"""From the same weights and on the same batches, our training follows pytorch-tabnet's step by step."""

from functools import partial

import numpy as np
import pytest
import torch
from pytorch_tabnet.tab_model import TabNetClassifier as Peer

from interpretabnet import from_pytorch_tabnet
from interpretabnet.train.batches import Batch
from interpretabnet.train.objectives import Supervised, cross_entropy
from interpretabnet.train.optimiser import Optimiser, TrainConfig

GHOSTS, ROWS = 4, 32
STEPS = 4  # each magnifies the rounding errors about tenfold


@pytest.mark.filterwarnings("ignore:::pytorch_tabnet")
@pytest.mark.parametrize("mask_type", ["sparsemax", "entmax"])
def test_the_losses_agree_at_every_step(tmp_path, mask_type):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(GHOSTS * ROWS, 6)).astype(np.float32)
    X[:, 2] = rng.integers(4, size=len(X))
    y = np.digitize(X[:, 0] * X[:, 1] + (X[:, 2] == 1), [0, 1])
    peer = Peer(n_d=12, n_steps=4, gamma=1.5, lambda_sparse=0.05, cat_idxs=[2], cat_dims=[4], mask_type=mask_type)
    peer.fit(X, y, max_epochs=0, batch_size=len(X), virtual_batch_size=ROWS, compute_importance=False)
    model = from_pytorch_tabnet(peer.save_model(str(tmp_path / "start")))

    cells = torch.from_numpy(model.model_.encoding.cells(model.schema_.read(X)))
    table = Batch(cells, torch.tensor(y[:, None]).float(), torch.ones(len(X)))
    objective = Supervised(model.network_, partial(cross_entropy, n_classes=[3]), peer.lambda_sparse).train()
    optimiser = Optimiser(objective, TrainConfig(learning_rate=peer.optimizer_params["lr"], clip_norm=peer.clip_value))
    peer.network.train()
    ours, theirs = [], []
    for _ in range(STEPS):
        order = torch.from_numpy(rng.permutation(len(X)))
        losses, penalty, _ = objective(table.take(order.view(GHOSTS, 1, ROWS)))
        optimiser.step(loss := losses.mean((0, 2)) + penalty, torch.ones(1))
        ours.append(loss.item())
        theirs.append(peer._train_batch(torch.from_numpy(X)[order], torch.from_numpy(y)[order])["loss"])
    assert theirs[-1] < 0.8 * theirs[0]
    np.testing.assert_allclose(ours, theirs, rtol=1e-3)
