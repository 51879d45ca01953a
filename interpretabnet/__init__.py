"""TabNet and InterpreTabNet, with explanations that are measured to be stable and faithful."""

__version__ = "0.1.0"

from interpretabnet.estimators.models import (
    InterpreTabNetClassifier,
    InterpreTabNetRegressor,
    TabNetClassifier,
    TabNetRegressor,
)
from interpretabnet.explain.effects import effects
from interpretabnet.explain.interactions import interactions
from interpretabnet.explain.faithfulness import faithfulness
from interpretabnet.explain.reason_stability import reason_stability
from interpretabnet.explain.reasons import leading_reasons, plot_waterfall, to_shap
from interpretabnet.explain.stability import interpre_stability
from interpretabnet.explain.study import stability_study
from interpretabnet.estimators.importing import from_pytorch_tabnet
from interpretabnet.estimators.loading import load
from interpretabnet.table.cells import LaterRowsWarning, TableWarning
from interpretabnet.table.files import read_table

__all__ = [
    "InterpreTabNetClassifier",
    "InterpreTabNetRegressor",
    "LaterRowsWarning",
    "TabNetClassifier",
    "TabNetRegressor",
    "TableWarning",
    "effects",
    "faithfulness",
    "from_pytorch_tabnet",
    "interactions",
    "interpre_stability",
    "leading_reasons",
    "load",
    "plot_waterfall",
    "read_table",
    "reason_stability",
    "stability_study",
    "to_shap",
]
