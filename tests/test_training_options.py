"""Each option of training does what it says."""

from itertools import count

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.metrics import get_scorer, log_loss, make_scorer
from small import classifier, regressor, same, table
from torch.nn import functional as F

from interpretabnet import stability_study

pytestmark = pytest.mark.filterwarnings("error")
X, value, label = table()
X_val, value_val, label_val = table(100, seed=1)
three = pd.cut(value, [-9, -0.5, 0.5, 9], labels=["low", "mid", "top"]).astype(str)


def test_verbose_0_is_silent_and_1_draws_a_bar(capfd):
    classifier(max_epochs=2, scoring="precision").fit(X, label, X_unlabeled=X_val).explain(X)
    assert capfd.readouterr() == ("", "")
    classifier(pretrain_epochs=1, verbose=1, callback=lambda record: record["epoch"] == 2).fit(X, label)
    out, err = capfd.readouterr()
    pretraining, training = (line.rpartition("\r")[2] for line in out.rstrip().split("\n"))
    assert "Pretraining: 100%" in pretraining and "2/2" in training and "val_loss" in training and not err


def test_sample_weights_choose_between_rows_that_disagree():
    twice, weights = pd.concat([X, X]), np.repeat([1e-60, 2e-59], 200)
    assert regressor().fit(twice, np.r_[-value, value], weights).score(X, value) > 0.7
    assert classifier().fit(twice, np.r_[value < 0, value > 0], weights * 1e300).score(X, value > 0) > 0.85


def test_class_weights_move_the_probabilities():
    noise, rare = X[["b"]], np.arange(200) % 5 == 0
    plain, balanced, heavy = (
        classifier(class_weight=weights).fit(noise, rare).predict_proba(noise)[:, 1].mean()
        for weights in (None, "balanced", {True: 30})
    )
    assert plain < 0.35 < balanced < 0.65 < heavy


@pytest.mark.parametrize("scoring", ["roc_auc", "neg_log_loss", "balanced_accuracy"])
def test_the_weights_kept_are_those_that_scored_best_on_x_val(scoring):
    model = classifier(n_members=1, scoring=scoring, class_weight={"no": 3}, patience=2, max_epochs=100)
    history = model.fit(X, label, X_val=X_val[X.columns[::-1]], y_val=label_val).history_
    best = history.sort_values(["val_score", "val_loss"], ascending=[False, True]).index[0]
    assert model.best_epoch_[0] == best == len(history) - 2
    assert get_scorer(scoring)(model, X_val, label_val) == pytest.approx(history["val_score"].max(), abs=1e-4)


@pytest.mark.parametrize(
    "scoring",
    ["roc_auc", "roc_auc_ovo", "neg_log_loss", "f1_macro", make_scorer(log_loss, greater_is_better=False,
     response_method="predict_proba", labels=["low", "mid", "rare", "top"])],
    ids=lambda scoring: str(scoring)[:12],
)  # fmt: skip
def test_a_scorer_when_a_class_is_missing_from_the_validation_rows(scoring):
    y = np.where(np.arange(200) == 0, "rare", three)
    assert np.isfinite(classifier(scoring=scoring, max_epochs=2).fit(X, y).history_["val_score"]).all()


@pytest.mark.parametrize("scoring", ["roc_auc", "f1", "average_precision"])
def test_a_scorer_when_some_members_hold_out_no_positive_row(scoring):
    y = np.where(value > np.sort(value)[-4], "fraud", "fair")
    model = classifier(scoring=scoring, n_members=8, max_epochs=2).fit(X, y)
    assert np.isfinite(model.history_["val_score"]).all() and model.best_epoch_.all()


@pytest.mark.parametrize("scoring", ["accuracy", "f1", "recall"])
def test_the_loss_breaks_the_ties_of_a_scorer_that_a_rare_class_leaves_flat(scoring):
    rows = table(1000)[0]
    y = np.random.default_rng(0).random(1000) < np.where(rows["a"] > 0, 0.07, 0.01)
    model = classifier(scoring=scoring, batch_size=256, patience=3).fit(rows, y)
    assert (model.best_epoch_ > 1).all()
    assert model.predict_proba(rows)[:, 1].mean() == pytest.approx(y.mean(), abs=0.02)


def test_members_that_share_their_validation_rows_are_judged_together():
    model = regressor(n_members=4).fit(X, value, X_val=X_val, y_val=value_val)
    assert len(set(model.best_epoch_)) == 1
    alone = np.square(model.model_.member_outputs(X_val)[..., 0] - value_val).mean() / value.var()
    together = np.square(model.predict(X_val) - value_val).mean() / value.var()
    assert abs(model.history_["val_loss"].min() - together) < abs(model.history_["val_loss"].min() - alone)


def test_a_scoring_function_sees_the_rows_that_it_scores():
    def scorer(model, rows, y):
        assert np.array_equal(y, label[rows.index])
        return model.score(rows, y)

    assert classifier(scoring=scorer).fit(X, label, np.arange(200)).history_["val_score"].max() > 0.8


def test_a_custom_loss_is_what_is_minimised():
    def pinball(outputs, truth):  # on a large scale, which is no sign of divergence
        return 1e6 * torch.maximum(0.9 * (truth - outputs), 0.1 * (outputs - truth))

    assert (regressor(loss=pinball).fit(X[["b"]], value).predict(X[["b"]]) > value).mean() > 0.75
    assert classifier(loss=F.multi_margin_loss).fit(X, three).score(X, three) > 0.7


def test_a_callback_sees_each_epoch_and_only_true_stops_it():
    seen = []

    def callback(record):
        seen.append(record)
        return np.float64(record["epoch"]) == 3 or len(seen)

    history = classifier(callback=callback).fit(X, label).history_
    pd.testing.assert_frame_equal(pd.DataFrame(seen).set_index("epoch"), history, atol=1e-6)
    assert len(history) == 3


@pytest.mark.parametrize(("schedule", "optimizer"), [("exponential", "sgd"), ("plateau", "adam"), ("cosine", "adamw")])
def test_the_rate_follows_its_schedule(schedule, optimizer):
    falling = count(0, -1)  # no epoch is better than the first
    flat = {"scoring": lambda model, X, y: next(falling)} if schedule == "plateau" else {"early_stopping": False}
    model = classifier(schedule=schedule, optimizer=optimizer, decay_every=1, decay_rate=0.5, max_epochs=6, **flat)
    rates = model.fit(X, label).history_["learning_rate"]
    assert rates.is_monotonic_decreasing and rates.iloc[-1] < 0.3 * rates.iloc[0]


@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "muon", "dropout": 0.1},
        {"mixup": 0.2, "optimizer": "sgd", "input_norm": True, "schedule": "plateau", "decay_every": 1},
        {"monotonic_cst": {"a": 1}, "feature_groups": [["b", "c"]]},
        {"pretrain_epochs": 2, "attention": "mlp", "activation": "prelu"},
        {"lambda_unsup": 0.1, "unsup_batch_size": 64},
        {"alpha": 1.7, "batch_size": 50, "virtual_batch_size": 17},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_replayed_step_trains_exactly_as_an_eager_one_does(options, monkeypatch):
    def fit():
        return classifier(max_epochs=3, **{"pretrain_epochs": 0} | options).fit(X, label, X_unlabeled=X_val)

    replayed = fit()
    monkeypatch.setattr("interpretabnet.train.loop.CpuReplayStep", lambda step: step)
    assert same(replayed, fit(), X)


def test_mixup_makes_a_less_certain_model():
    plain, mixed = (classifier(mixup=mixup).fit(X, label) for mixup in (0, 4))
    assert mixed.score(X, label) > 0.85
    assert mixed.predict_proba(X).max(axis=1).mean() < plain.predict_proba(X).max(axis=1).mean()


@pytest.mark.parametrize(
    "options", [{}, *({"lambda_unsup": 0.2, "unsup_weights": kind} for kind in ("uniform", "importance"))], ids=str
)
def test_unlabeled_rows_teach(options):
    model = classifier(unsup_batch_size=64, **options)
    one, other = (clone(model).fit(X, label, X_unlabeled=X_val.assign(kind="new", b=b)) for b in (X_val["a"], 0))
    assert one.score(X_val, label_val) > 0.8 and not same(one, other, X)


def test_pretrain_once_and_fine_tune_twice():
    twins = X.assign(b=X["a"], c=-X["a"])
    pretrained = classifier(pretrain_epochs=40, patience=40).pretrain(twins)
    assert pretrained.history["val_loss"].min() < 0.85  # the mean of each column scores 1
    first = classifier(pretrained=pretrained).fit(twins, label)
    assert regressor(pretrained=pretrained).fit(twins, value).score(twins, value) > 0.8
    assert first.score(twins, label) > 0.85 and same(clone(first).fit(twins, label), first, twins)
    with pytest.raises(ValueError, match=r"gamma is 2\.5, but the pretrained encoder"):
        classifier(pretrained=pretrained, gamma=2.5).fit(twins, label)


def test_rare_levels_still_count_after_pretraining():
    shop = np.arange(400) % 50
    frame, settings = pd.DataFrame({"shop": [f"shop {i}" for i in shop]}), {"target_encoding": True, "max_epochs": 5}
    pretrained = classifier(pretrain_epochs=1, **settings).pretrain(frame)
    assert classifier(pretrained=pretrained, **settings).fit(frame, shop % 2).score(frame, shop % 2) > 0.9


def test_a_study_trained_as_one_run_agrees_with_separate_fits():
    class OneByOne(type(classifier())):
        @staticmethod
        def fit_together(models, tables):
            for model, rows in zip(models, tables, strict=True):
                model.fit(**rows)

    model = classifier(max_epochs=6, patience=1)
    together, apart = (
        stability_study(each, X, label, n_models=3, n_rows=150, random_state=0)
        for each in (model, OneByOne(**model.get_params()))
    )
    pd.testing.assert_frame_equal(together.importances, apart.importances, atol=0.01)
    for one, other in zip(together.models, apart.models, strict=True):
        assert np.allclose(one.predict_proba(X), other.predict_proba(X), atol=0.02)
        assert abs(len(one.history_) - len(other.history_)) <= 1  # rounding may tip a close epoch
