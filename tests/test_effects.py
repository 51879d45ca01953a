"""Effect curves and interactions of our own estimators."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from small import classifier, regressor

from interpretabnet.explain.effects import effects
from interpretabnet.explain.interactions import interactions

pytestmark = pytest.mark.filterwarnings("error::interpretabnet.TableWarning")


@pytest.fixture(scope="module")
def lender():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"months": rng.integers(0, 60, 1500).astype(float), "region": rng.integers(1, 5, 1500)})
    log_odds = 1.5 - X["months"] / 15 + (X["region"] == 3)
    X.loc[:199, "months"], log_odds[:200] = -7, -3
    X.loc[200:399, "months"], log_odds[200:400] = np.nan, 2
    model = classifier(
        positive_class="bad",
        monotonic_cst={"months": 1},  # of "good", the second class
        special_values={"months": [-7]},
        categorical_features=["region"],
    )
    return model.fit(X, np.where(log_odds + rng.logistic(size=1500) > 0, "bad", "good")), X


def test_a_curve_follows_the_class_of_interest_with_codes_and_blanks_apart(lender):
    curves = effects(*lender)
    assert list(curves.table) == ["column", "value", "effect", "low", "high", "share"]
    assert curves.columns == ["months", "region"] and curves.explained > 0.9
    months = curves.table.query("column == 'months'")
    curve, code, blank = months[:-2], months.iloc[-2], months.iloc[-1]
    assert curve["value"].min() >= 0 and (np.diff(curve["effect"]) < 1e-6).all()
    assert code["value"] == -7 and code["effect"] < -0.15 and code["share"] == pytest.approx(2 / 15)
    assert pd.isna(blank["value"]) and blank["effect"] > 0.2
    assert ((months["low"] < months["effect"]) & (months["effect"] < months["high"])).all()

    ax = plt.figure().subplots()
    curves.plot("months", ax=ax)
    assert [label.get_text() for label in ax.get_xticklabels()][-2:] == ["-7", "missing"]
    assert len(ax.lines[0].get_xdata()) == len(curve) and ax.get_ylabel().endswith("of bad")
    plt.close("all")


def test_the_form_of_the_table_does_not_matter(lender):
    model, X = lender
    expected = effects(model, X).table
    for table in (X.iloc[:, ::-1], X.to_numpy(), X.set_axis([0] * len(X))):
        np.testing.assert_allclose(effects(model, table).table["effect"], expected["effect"], atol=1e-6)


def test_a_planted_factor_ranks_first_and_effects_are_relativities():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"age": rng.uniform(18, 60, 3000), "sex": rng.choice(["f", "m"], 3000), "van": rng.random(3000) < 0.5}
    )
    rate = 5 * np.where(X["van"], 2, 1) * np.where((X["age"] < 30) & (X["sex"] == "m"), 1.6, 1)
    exposure = rng.uniform(0.5, 1, 3000)
    model = regressor(loss="poisson").fit(X, rng.poisson(rate * exposure) / exposure, sample_weight=exposure)

    van = effects(model, X, sample_weight=exposure).table.query("column == 'van'")["effect"]
    assert van.iloc[1] / van.iloc[0] == pytest.approx(2, rel=0.1)
    pairs = pickle.loads(pickle.dumps(interactions(model, X, sample_weight=exposure)))
    assert pairs.iloc[0, :2].tolist() == ["age", "sex"] and pairs["strength"][0] > 5 * pairs["strength"][1]
    assert pairs.plot("sex", "van").axes[0].get_ylabel() == "Relativity"
    plt.close("all")


@pytest.mark.parametrize("sharpness", [1, 100])
def test_a_classifier_of_an_additive_truth_has_no_interactions(sharpness):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    model = classifier().fit(X, sharpness * X.sum(axis=1) + rng.logistic(size=3000) > 0)
    assert interactions(model, X)["strength"].max() < 0.02
