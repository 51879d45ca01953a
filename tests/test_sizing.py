"""The pilot, self-training and `time_limit`."""

from types import SimpleNamespace

import numpy as np
import pytest
from small import classifier, regressor, same, table

from interpretabnet import InterpreTabNetRegressor
from interpretabnet.estimators import jobs
from interpretabnet.kernels.runtime import kernels_compile
from interpretabnet.train import length, loop

X, value, label = table()


@pytest.fixture
def clock(monkeypatch):
    """A clock on which each step of training takes one second, and nothing else takes any time."""
    kernels_compile()  # or the real seconds of compiling would be added to the limit
    clock, draw = SimpleNamespace(now=0, monotonic=lambda: clock.now), loop.draw_noise

    def slow(*args):
        clock.now += 1
        return draw(*args)

    monkeypatch.setattr(loop, "draw_noise", slow)
    for module in (length, jobs):
        monkeypatch.setattr(module, "time", clock)
    return clock


@pytest.mark.parametrize("extra", [{}, {"steps_per_epoch": 500}, {"pretrain_epochs": 1000}])
@pytest.mark.filterwarnings("ignore::interpretabnet.train.length.TimeLimitWarning")
def test_a_time_limit_is_used_and_ends_annealed(clock, extra):
    model = classifier(time_limit=60, max_epochs=1000, patience=1000, **extra).fit(X, label)
    assert 51 <= clock.now <= 60
    assert model.history_["learning_rate"].iloc[-1] < 0.05 * model.learning_rate
    assert model.score(X, label) > 0.85 and model.feature_importances_.argmax() == 0


def test_unlabelled_rows_obey_the_time_limit(clock):
    classifier(time_limit=100).fit(X, label, X_unlabeled=table(3000, seed=1)[0])
    assert 85 <= clock.now <= 100


@pytest.mark.parametrize(("make", "y"), [(classifier, np.c_[label, X["kind"]]), (regressor, value)])
def test_self_training_keeps_what_the_labels_taught(make, y, capsys):
    model = make(verbose=1).fit(X[:100], y[:100], X_unlabeled=table(300, seed=1)[0])
    assert "Self-training" in (shown := capsys.readouterr().out) and "Pretraining" not in shown
    assert model.score(X[100:], y[100:]) > make().fit(X[:100], y[:100]).score(X[100:], y[100:]) - 0.1


def test_a_time_limit_too_short_to_learn_warns(clock):
    with pytest.warns(length.TimeLimitWarning, match="only 2. steps"):
        classifier(time_limit=25, max_epochs=100, patience=100).fit(X, label)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{"time_limit": 300}, {"time_limit": 150, "patience": 1}], ids=str)
def test_a_time_limit_that_leaves_enough_steps_is_quiet(clock, options):
    classifier(**{"max_epochs": 1000, "patience": 1000} | options).fit(X, label)


def test_a_generous_time_limit_changes_nothing(clock):
    assert same(classifier(time_limit=1e6).fit(X, label), classifier().fit(X, label), X)


def test_the_pilot_gives_depth_to_a_hard_table_and_members_to_a_noisy_one():
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, size=(5000, 3))
    noisy, hard = (
        InterpreTabNetRegressor(random_state=0, callback=lambda record: True).fit(X, y)
        for y in (X[:, 0] + 3 * rng.normal(size=5000), np.sin(X.prod(axis=1)))
    )
    assert hard.network_.shape.n_independent > noisy.network_.shape.n_independent
    assert hard.network_.shape.n_members < noisy.network_.shape.n_members
    assert hard.partial_fit(X[:100], X[:100, 0]).network_.shape.n_independent > 1


def test_the_masks_of_a_tangled_table_start_wide_open(monkeypatch):
    spread = {}
    for kind in ("hard", "tangled"):
        monkeypatch.setattr("interpretabnet.estimators.sizing._pilot", lambda job, dataset, kind=kind: kind)
        masks = classifier(n_members=1, max_epochs=1, learning_rate=1e-4).fit(X, label).explain(X).masks
        spread[kind] = np.std(masks)
    assert spread["tangled"] < spread["hard"] / 4
