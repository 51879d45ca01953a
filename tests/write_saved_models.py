"""Write a small model of each kind, with its outputs, into saved_models/version_N for the current format version.

Run it once for each new version of the format. The files of a released version are never written again.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import interpretabnet
from interpretabnet.formats.saving import VERSION

FOLDER = Path(__file__).parent / "saved_models"


def table(rows):
    """Columns of every kind, made without random numbers so that they never change."""
    return pd.DataFrame(
        {
            "amount": np.where(rows % 7, 1000 * np.sin(rows), np.nan),
            "town": [["Oslo", "Łódź", None][i % 3] if i < 200 else "unseen" for i in rows],
            "code": rows % 4,
            "owner": rows % 5 < 2,
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(rows, unit="D"),
        }
    )


def outputs(model):
    X = table(np.arange(194, 202))
    explanation = model.explain(X)
    found = {
        "predict": model.predict(X),
        "importance": explanation.importance,
        "spread": explanation.spread,
        "feature_importances_": model.feature_importances_,
        "feature_importances_std_": model.feature_importances_std_,
        "best_epoch_": model.best_epoch_,
        "loss": model.history_["loss"],
    }
    if hasattr(model, "classes_"):
        found["predict_proba"] = model.predict_proba(X)
    return {name: np.asarray(value).tolist() for name, value in found.items()}


if __name__ == "__main__":
    X = table(np.arange(200))
    amount = X["amount"].fillna(0)
    targets = {
        "InterpreTabNetClassifier": np.array(["low", "middle", "high"])[np.digitize(amount, [-400, 400])],
        "InterpreTabNetRegressor": amount + 500 * X["owner"],
        "TabNetClassifier": np.c_[amount > 0, X["owner"]],
        "TabNetRegressor": np.c_[amount, X["code"]],
    }
    constraints = {"monotonic_cst": {"amount": 1}, "special_values": {"amount": [0]}}
    folder = FOLDER / f"version_{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    for kind, y in targets.items():
        model = getattr(interpretabnet, kind)(
            n_d=2, n_a=2, n_steps=2, n_members=2, max_epochs=5, random_state=0,
            categorical_features=["code"], feature_groups=[["town", "opened"]],
            **(constraints if kind == "InterpreTabNetRegressor" else {}),
        ).fit(X, y)  # fmt: skip
        model.save(folder / f"{kind}.zip")
        (folder / f"{kind}.json").write_text(json.dumps(outputs(model)) + "\n")
