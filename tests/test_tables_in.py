"""Tables and targets as they come, through the public estimators."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from small import SMALL, classifier, regressor, same, table

from interpretabnet import LaterRowsWarning, TabNetClassifier, TabNetRegressor, load, read_table
from interpretabnet.report import define_problem, fit_model
from interpretabnet.table.schema import Schema

pytestmark = pytest.mark.filterwarnings("error")
X, value, label = table()
a, positive = X["a"], X["a"] > 0
days = pd.to_timedelta((100 * a).round(), unit="D")
COLUMNS = {
    "text": positive.map({True: "hoch", False: "低"}),
    "category": pd.cut(a, [-9, 0, 9]),
    "boolean": positive,
    "nullable boolean": positive.astype("boolean").mask(X["b"] > 1.5),
    "nullable integer": (100 * a).astype(int).astype("Int64").mask(X["b"] > 1.5),
    "arrow text": positive.astype("string[pyarrow]").mask(X["b"] > 1.5),
    "decimal": a.map(Decimal),
    "date": pd.Timestamp("2020-01-01", tz="Europe/Paris") + days,
    "duration": days.mask(X["b"] > 1.5),
    "missing or not": X["b"].mask(positive),
    "huge": a * 1e300,
    "tiny": a * 1e-300,
    "far from zero": a + 1e12,
    "one wild cell": a.mask(a.index == 3, 1e30),
}


@pytest.fixture(scope="module")
def model():
    return classifier().fit(X, label)


@pytest.mark.parametrize("kind", COLUMNS)
def test_every_kind_of_column_is_learned_from(kind):
    frame = pd.DataFrame({"signal": COLUMNS[kind], "noise": X["c"], "constant": 7, "empty": None, "word": "same"})
    fitted = classifier().fit(frame, positive)
    assert fitted.score(frame, positive) > 0.85
    importance = fitted.explain(frame).importance
    assert importance.columns.equals(frame.columns) and np.allclose(importance.sum(axis=1), 1)


@pytest.mark.parametrize("name", ["a", "kind"])
def test_one_column(name):
    y = positive if name == "a" else X["kind"]
    fitted = classifier(scoring=lambda model, X, y: model.score(X, y)).fit(X[[name]], y)
    assert fitted.score(X[[name]], y) > 0.9 and fitted.feature_importances_.tolist() == [1]


def test_thirty_rows_train():
    assert classifier(max_epochs=60, patience=60, batch_size=1024).fit(X[:30], label[:30]).score(X, label) > 0.7


def test_nothing_to_learn_gives_the_base_rate():
    frame, y = pd.DataFrame({"constant": 1.0, "empty": np.nan}, range(200)), np.arange(200) % 4 == 0
    fitted = classifier(max_epochs=30, patience=30).fit(frame, y)
    assert fitted.predict_proba(frame)[:, 1] == pytest.approx(0.25, abs=0.15)
    assert fitted.feature_importances_.sum() == pytest.approx(1)


def test_polars_and_lists_give_the_model_that_pandas_gives(model):
    frame = pl.from_pandas(X)
    assert same(classifier().fit(frame, pl.Series(label)), model, frame)
    assert list(model.explain(frame).importance) == list(X)
    assert same(classifier().fit(X.to_numpy().tolist(), label.tolist()), model, X.to_numpy())


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array, sparse.dok_matrix])
def test_sparse_gives_the_model_that_dense_gives(form):
    dense = X[["a", "b", "c"]].clip(lower=0).to_numpy()
    assert same(
        classifier(max_epochs=2).fit(form(dense), label), classifier(max_epochs=2).fit(dense, label), form(dense)
    )


def test_columns_in_another_order(model):
    turned = X.iloc[::-1, ::-1].set_axis([f"row {i}" for i in range(200)])
    assert np.array_equal(model.predict_proba(turned), model.predict_proba(X)[::-1])
    importance = model.explain(turned).importance
    assert importance.index.equals(turned.index) and importance.columns.equals(turned.columns)
    assert np.array_equal(importance, model.explain(X).importance.iloc[::-1, ::-1])


def test_a_row_does_not_depend_on_its_neighbours(model):
    crowd = pd.concat([X.assign(a=1e9, kind=None), X])
    for method in (model.predict_proba, model.embed, lambda rows: model.explain(rows).importance.to_numpy()):
        with pytest.warns(LaterRowsWarning):
            assert np.allclose(method(X[7:8]), method(crowd)[207:208], atol=1e-6, rtol=0)


def test_unseen_levels_and_missing_cells_are_predicted(model):
    with pytest.warns(LaterRowsWarning):
        unseen, missing = (model.predict_proba(X.assign(kind=X["kind"].mask(a > 1, kind))) for kind in ("new", None))
        wild = model.predict_proba(X.assign(a=np.nan, b=-1e308))
    assert np.array_equal(unseen, missing) and np.isfinite(wild).all()


def test_declared_codes_in_any_order():
    codes = np.c_[a, X["kind"].map({"p": 50, "q": -1, "r": 900}), X["b"], X["c"] > 0]
    one, other = (classifier(max_epochs=2, categorical_features=order).fit(codes, label) for order in ([3, 1], [1, 3]))
    assert same(one, other, codes)
    assert list(one.schema_.describe()["kind"]) == ["number", "category"] * 2


def test_the_seed_decides_the_model(model):
    assert same(classifier().fit(X, label), model, X)
    assert not same(classifier(random_state=1).fit(X, label), model, X)


@pytest.mark.parametrize(
    "y",
    [
        positive,
        pd.Series(np.where(positive, 2**62 + 1, 2**62)),
        positive * 2.0 - 1,
        pd.Series(label, dtype="category"),
        positive.astype("Int8"),
        positive.map({True: pd.Timestamp("2020"), False: pd.Timestamp("2021")}),
        positive.map({True: "one", False: 2}),
    ],
    ids=lambda y: str(y.dtype),
)
def test_labels_come_back_as_they_went_in(y):
    fitted = classifier().fit(X, y)
    assert fitted.score(X, y) == (fitted.predict(X) == y.to_numpy()).mean() > 0.85


def test_several_class_targets():
    y = pd.DataFrame({"sign": positive.astype(int), "kind": X["kind"]})
    fitted = classifier(max_epochs=20).fit(X, y)
    assert ((fitted.predict(X) == y.to_numpy()).mean(axis=0) > 0.85).all()
    assert [part.shape for part in fitted.predict_proba(X)] == [(200, 2), (200, 3)]
    assert fitted.score(X, y) == (fitted.predict(X) == y.to_numpy()).all(axis=1).mean()


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_the_scale_of_a_target_does_not_matter(scale):
    unscaled, scaled = (regressor(scoring="neg_mean_squared_error").fit(X, y) for y in (value, scale * (value + 1000)))
    assert unscaled.score(X, value) > 0.8 and unscaled.predict(X).shape == (200,)
    assert np.allclose(scaled.predict(X) / scale - 1000, unscaled.predict(X), atol=0.02)


def test_several_numeric_targets():
    y = np.c_[value * 1e6, X["b"] * 1e-6]
    assert regressor(max_epochs=25).fit(X, y).score(X, y) > 0.7


def test_a_constant_target_is_predicted():
    assert regressor(max_epochs=2).fit(X, np.full(200, 0.003)).predict(X) == pytest.approx(0.003)


def test_the_published_network_takes_raw_columns():
    raw, settings = X.assign(a=a * 1e6 + 1e8, b=X["b"].mask(X["c"] > 1)), SMALL | {"max_epochs": 30}
    assert TabNetClassifier(**settings).fit(raw, label).score(raw, label) > 0.8
    assert TabNetRegressor(**settings).fit(raw, value * 1e5).score(raw, value * 1e5) > 0.7


@pytest.mark.parametrize("importance", ["effect", "weighted", "sum"])
def test_rows_sum_to_one_and_add_up_to_the_global_importances(importance):
    """In so narrow a network, every step's output is zero for some rows."""
    fitted = TabNetClassifier(**SMALL | {"n_d": 1, "max_epochs": 2, "importance": importance}).fit(X, label)
    rows = fitted.explain(X).importance
    assert np.allclose(rows.sum(axis=1), 1)
    if importance != "effect":  # whose global importances are measured
        assert np.allclose(rows.mean(), fitted.feature_importances_, atol=1e-6)


def test_a_group_shares_one_mask_entry():
    explanation = classifier(max_epochs=2, feature_groups=[["kind", "b"]]).fit(X, label).explain(X)
    for frame in explanation.masks:
        assert frame["kind"].equals(frame["b"]) and np.allclose(frame.sum(axis=1), 1)


def test_a_mostly_unseen_column_warns_once(model):
    for rows in (X.assign(kind="other"), X[:1].assign(kind=1)):
        with pytest.warns(UserWarning, match="'kind' has values that were not seen in training") as caught:
            model.predict(rows)
            list(model.schema_.chunks(rows, 7))
        assert len(caught) == 2
    model.predict(X[:2].assign(kind="new"))
    names = X.assign(kind=[f"name{i}" for i in range(200)])
    Schema.fit(names[:100]).read(names[100:])


def test_a_code_matches_in_any_spelling():
    for levels in (["1", "2"], ["1.0", "2.0"], [1, 2]):
        schema = Schema.fit(pd.DataFrame({"code": levels}), ["code"])
        assert schema.read([["2.0"], ["2"], [2], [2.0]]).ravel().tolist() == [1] * 4


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A file with every spelling that must travel, a model of it after saving, and its probabilities."""
    folder, rng = tmp_path_factory.mktemp("exported"), np.random.default_rng(0)
    columns = {
        "months": np.where(positive, rng.integers(40, size=200), rng.choice([-7, -8], 200)),
        "debt": [f"{number:.2f} €".replace(".", ",") if number < 1 else "?" for number in X["b"]],
        "limit": rng.choice(["1.234", "980", "25.500"], 200),
        "opened": (pd.Timestamp("2020-02-03") + pd.to_timedelta(range(0, 1000, 5), "D")).strftime("%d.%m.%y"),
        "tenure": rng.choice(["2 years", "5 years", "10+ years"], 200),
        "postcode": rng.choice(["01067", "10115"], 200),
        "town": rng.choice([" Köln", "NAT"], 200),
        "late": label,
    }
    pd.DataFrame(columns).to_csv(path := folder / "loans.csv", sep=";", index=False, encoding="cp1252")
    problem = define_problem(path, "late", missing="-7,-8,?", encoding="cp1252")
    fitted = fit_model(problem, "smoke", verbose=0)
    fitted.save(folder / "model.zip")
    return (
        path,
        load(folder / "model.zip"),
        fitted.predict_proba(pd.concat([problem.X_train, problem.X_test]).sort_index()),
    )


def test_how_the_file_was_read_travels_with_the_model(exported):
    path, saved, expected = exported
    assert list(saved.schema_.describe()["kind"]) == ["number"] * 3 + ["date"] + ["category"] * 3
    with pytest.warns(UserWarning, match="'debt' looks like numbers"):
        tables = [read_table(path, encoding=saved.schema_.file_format.encoding)]
    tables += [pd.read_csv(path, sep=";", encoding="cp1252", dtype=dtype) for dtype in (str, {"limit": str})]
    for rows in tables:
        assert np.allclose(saved.predict_proba(rows.drop(columns="late")), expected, atol=1e-6)
    with pytest.warns(LaterRowsWarning, match="'limit' is far outside.*decimal="):
        saved.predict(pd.read_csv(path, sep=";", encoding="cp1252").drop(columns="late"))


@pytest.mark.parametrize("sep", [";", "\t"])
def test_a_file_of_one_row_scores_alike_or_says_why_not(exported, tmp_path, sep):
    path, saved, expected = exported
    header, *lines = path.read_text("cp1252").replace(";", sep).splitlines()
    alike = 0
    for line, probabilities in zip(lines[:12], expected, strict=False):
        (tmp_path / "one.csv").write_text(f"{header}\n{line}\n", "utf-8")
        try:
            found = saved.predict_proba(read_table(tmp_path / "one.csv", date_format="%d.%m.%y").drop(columns="late"))
        except (ValueError, UserWarning) as message:
            assert "decimal=" in str(message)
        else:
            assert np.allclose(found, probabilities, atol=1e-6)
            alike += 1
    assert alike


def test_a_level_that_was_read_as_missing_is_pointed_out(tmp_path):
    (path := tmp_path / "heating.csv").write_text("fuel,rooms\n" + "None,1\nGas,-9\n" * 20)
    table = read_table(path, missing=[-9])
    with pytest.warns(LaterRowsWarning, match="'fuel' is blank.*read it as the training file was read"):
        assert np.isnan(Schema.fit(table).read(pd.read_csv(path))[1, 1])
    filled = table.fillna(-9)
    assert Schema.fit(filled).read(filled)[1, 1] == -9
