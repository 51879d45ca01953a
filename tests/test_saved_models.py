"""Every release opens the files of every earlier version of the format, and gets the same answers from them."""

import json

import numpy as np
import pytest
from write_saved_models import FOLDER, outputs

import interpretabnet
from interpretabnet.estimators import models
from interpretabnet.formats.saving import VERSION


@pytest.mark.parametrize("kind", models.__all__)
@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_saved_model_answers_as_it_did(version, kind):
    path = FOLDER / f"version_{version}" / f"{kind}.zip"
    model = interpretabnet.load(path)
    assert type(model).__name__ == kind
    found = outputs(model)
    recorded = json.loads(path.with_suffix(".json").read_text())
    if version < 3 and model.importance == "effect":  # these releases counted each mask twice
        del recorded["importance"], recorded["spread"]
    for name, expected in recorded.items():
        if np.asarray(expected).dtype.kind == "f":  # processors differ in the last digits
            np.testing.assert_allclose(found[name], expected, rtol=1e-4, atol=1e-4, err_msg=name)
        else:
            assert found[name] == expected, name
