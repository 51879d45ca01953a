"""Counts, amounts and quantiles work with everything that the squared error does."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.metrics import r2_score
from small import classifier, regressor, same, table

from interpretabnet import load
from interpretabnet.formats.onnx import onnx_inputs

rng = np.random.default_rng(0)
X = table(1500)[0]
X = X.assign(
    b=X["b"].mask(X.index % 5 == 0, -7), grade=pd.Categorical(rng.choice(list("ZAM"), 1500), list("ZAQM"), True)
)
mean = np.exp(0.5 * X["a"] + (X["b"] == -7) + 0.2 * X["grade"].cat.codes).to_numpy()
years = rng.uniform(0.2, 2, 1500)
rates = rng.poisson(mean * years) / years
TARGETS = {"poisson": rates, "gamma": mean * rng.gamma(3, 1 / 3, 1500), "tweedie": rates * rng.gamma(3, 1 / 3, 1500)}
OPTIONS = {"monotonic_cst": {"a": 1, "grade": 1}, "special_values": [-7], "n_steps": 1, "n_independent": 0}


@pytest.mark.parametrize("loss", TARGETS)
def test_a_mean_is_learned_and_balanced(loss, tmp_path):
    y = TARGETS[loss]
    model = regressor(loss=loss, **OPTIONS).fit(X, y, years)
    predicted = model.predict(X)
    assert r2_score(mean, predicted) > 0.75 and predicted.min() > 0
    assert years @ predicted == pytest.approx(years @ y, rel=1e-3)
    reasons = model.contributions(X[:5])
    np.testing.assert_allclose(reasons.sum(axis=1) + reasons.attrs["baseline"], predicted[:5], rtol=1e-4)
    model.save(tmp_path / "model.zip")
    loaded = load(tmp_path / "model.zip")
    assert same(loaded, model, X)
    loaded.partial_fit(X[:20], y[:20], sample_weight=years[:20])
    assert loaded.predict(X).sum() == pytest.approx(predicted.sum(), rel=0.05)
    with pytest.raises(ValueError, match="loss, power and quantile must be the same"):
        loaded.set_params(loss="squared_error").partial_fit(X, y)


def test_an_ordered_category_keeps_its_direction_in_onnx_too(tmp_path):
    model = regressor(loss="poisson", **OPTIONS).fit(X, rates, years)
    for _ in range(3):
        model.partial_fit(X, rates * np.exp(-X["grade"].cat.codes.astype(float)))  # against the direction
    model.to_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    rows = X.iloc[np.repeat(np.arange(20), 5)].assign(grade=[*"ZAQM", None] * 20)
    exported = session.run(None, onnx_inputs(model, rows))[0]
    np.testing.assert_allclose(exported, model.predict(rows), rtol=1e-3)
    assert np.diff(exported.reshape(20, 5)[:, :4]).min() > -1e-6


@pytest.mark.parametrize("quantile", [0.1, 0.9])
def test_a_quantile_covers_its_share(quantile):
    y = TARGETS["gamma"]
    model = regressor(loss="quantile", quantile=quantile).fit(X[:1000], y[:1000])
    assert np.mean(y[1000:] <= model.predict(X[1000:])) == pytest.approx(quantile, abs=0.06)


def test_a_stream_and_unlabelled_rows():
    stream = regressor(loss="poisson")
    for rows in np.array_split(np.tile(np.arange(1500), 4), 12):
        stream.partial_fit(X.iloc[rows], rates[rows], sample_weight=years[rows])
    taught = regressor(loss="poisson").fit(X[:700], rates[:700], years[:700], X_unlabeled=X[700:])
    for model in (stream, taught):
        assert r2_score(mean, model.predict(X)) > 0.5


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (regressor(loss="poisson"), rates - 1, "needs values of at least 0"),
        (regressor(loss="gamma"), rates, "needs values above 0"),
        (regressor(loss="tweedie", power=2.5), rates, "needs values above 0"),
        (regressor(loss="tweedie", power=0.5), rates, "power must be"),
        (regressor(loss="quantile", quantile=90), rates, "quantile must be"),
        (regressor(loss="Poisson"), rates, "loss must be"),
        (regressor(positive_class=1), rates, "for a classifier"),
        (classifier(loss="poisson"), rates > 0, "for regressors"),
    ],
)
def test_what_a_loss_cannot_take_is_refused(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
