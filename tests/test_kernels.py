"""Each CPU kernel gives the values, gradients and statistics of the course's code.

The sizes are no multiple of a vector's length, except for the tiles of 128 rows that inference uses.
"""

import copy

import pytest
import torch

from interpretabnet.kernels.backend import set_backend
from interpretabnet.nn.activations import Activation
from interpretabnet.nn.attentive_transformer import AttentiveTransformer
from interpretabnet.nn.encoder import Encoder
from interpretabnet.nn.ghost_norm import InputNorm
from interpretabnet.nn.members import Architecture
from interpretabnet.nn.network import ColumnEmbeddings

modes = pytest.mark.parametrize(("training", "rows"), [(True, 37), (True, 144), (False, 37), (False, 128)])


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def fused(node):
    return node is not None and ("Fused" in node.name() or any(fused(below) for below, _ in node.next_functions))


def compare(block, run, inputs, tolerance=1e-4):
    """Move the weights off their starting values, and call `run(block)` with each backend."""
    for parameter in block.parameters():
        parameter.data += torch.randn_like(parameter) / 8
    found = []
    for twin in (set_backend(copy.deepcopy(block), "auto"), block):
        outputs, noise = run(twin), torch.Generator().manual_seed(0)
        assert fused(outputs[0].grad_fn) == (twin is not block)
        loss = sum((out * torch.randn(out.shape, generator=noise)).sum() for out in outputs)
        leaves = [*inputs, *(p for p in twin.parameters() if p.requires_grad)]
        found.append([*outputs, *torch.autograd.grad(loss, leaves, materialize_grads=True), *twin.buffers()])
    for fast, taught in zip(*found, strict=True):
        assert fast.shape == taught.shape
        assert not fast.numel() or (fast - taught).abs().max() <= tolerance * taught.abs().max().clamp(min=1)


@modes
@pytest.mark.parametrize(("shared", "own"), [(2, 2), (0, 1), (1, 0), (0, 3)])
def test_feature_transformer(shared, own, training, rows):
    shape = Architecture(n_members=3, n_d=5, n_a=6, n_steps=1, n_shared=shared, n_independent=own)
    encoder = Encoder(shape, [0, 0, 1, 2, 2, 2, 3]).train(training)
    encoder.share.uniform_(0.5, 1)
    x, mask = torch.randn(2, 3, 7, rows, requires_grad=True), torch.rand(2, 3, 4, rows, requires_grad=True)
    compare(encoder, lambda e: e.transformers(0, x), [x])
    compare(encoder, lambda e: e.transform(1, x, mask), [x, mask])


@modes
@pytest.mark.parametrize("alpha", [1.5, 2])
@pytest.mark.parametrize("attention", ["linear", "mlp"])
def test_attentive_transformer(attention, alpha, training, rows):
    block = AttentiveTransformer(Architecture(n_members=3, n_a=6, alpha=alpha, attention=attention), 11).train(training)
    a, prior = torch.randn(2, 3, 6, rows, requires_grad=True), (torch.rand(2, 3, 11, rows) + 0.3).requires_grad_()
    compare(block, lambda b: b(a, prior), [a, prior], 1e-3)
    hidden = (torch.rand(prior.shape) < 0.3).float().index_fill(2, torch.tensor(0), 0)
    compare(block, lambda b: b(a, prior, hidden), [a, prior], 1e-3)


@pytest.mark.parametrize("alpha", [1.5, 2])
@pytest.mark.parametrize(("features", "scale"), [(1, 1), (2000, 0.01), (7, 0), (7, 1e4)])
def test_one_feature_many_features_ties_and_huge_scores(features, scale, alpha):
    block = AttentiveTransformer(Architecture(n_members=3, n_a=6, alpha=alpha), features).eval()
    inputs = scale * torch.randn(2, 3, 6, 37), torch.ones(2, 3, features, 37)
    taught = block(*inputs)[0]
    torch.testing.assert_close(set_backend(block, "auto")(*inputs)[0], taught, atol=5e-3, rtol=0)


@pytest.mark.parametrize("members", [1, 3], ids=["the same rows", "each member's rows"])
@pytest.mark.parametrize(("width", "n_bins"), [(1, 0), (3, 5)])
def test_embeddings(width, n_bins, members):
    block = ColumnEmbeddings(Architecture(n_members=3, embedding_dim=width, n_bins=n_bins), [0, 4, 0, 2])
    position = torch.rand(2, members, 37, 4) * torch.tensor([n_bins + 1, 5, n_bins + 1, 3])
    position[..., 1::2] = position[..., 1::2].floor()
    cells = torch.stack([torch.randn_like(position), position], dim=3)
    compare(block, lambda b: [b(cells)], [])


@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_weighted_linear_unit(scale):
    x = (scale * torch.randn(4, 2, 3, 5, 37)).requires_grad_()
    compare(Activation(Architecture(n_members=3, activation="wlu")), lambda b: [b(x)], [x])


@pytest.mark.parametrize(("active", "training"), [(False, True), (False, False), (True, False)])
def test_input_norm(active, training):
    norm, x = InputNorm(3, 5, active=active).train(training), torch.randn(2, 3, 5, 37, requires_grad=True)
    norm.running.uniform_(0.5, 2)
    compare(norm, lambda b: [b(x)], [x])


@pytest.mark.parametrize("ghosts", [5, 19])
def test_gradients_do_not_depend_on_the_threads_or_on_which_are_asked_for(ghosts):
    encoder = set_backend(Encoder(Architecture(n_members=3, attention="mlp", activation="wlu"), range(6)), "auto")
    x, before, found = torch.randn(ghosts, 3, 6, 32, requires_grad=True), torch.get_num_threads(), []
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            found.append(torch.autograd.grad(encoder(x).decisions.sum(), [x, *encoder.parameters()]))
    finally:
        torch.set_num_threads(before)
    torch.testing.assert_close(*found, rtol=0, atol=0)
    for i, leaf in enumerate([x, *encoder.parameters()]):
        assert torch.equal(torch.autograd.grad(encoder(x).decisions.sum(), leaf)[0], found[0][i])
    compare(set_backend(encoder, "torch").eval(), lambda e: e.transformers(0, x), [x])
