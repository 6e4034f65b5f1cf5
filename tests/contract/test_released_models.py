"""Models that earlier releases saved still open, predict and go on learning as they did."""

import json

import numpy as np
import pytest
from contract.released import FOLDER, cases, replay

from winnow.store import FORMAT_VERSION


def test_every_case_has_a_saved_model():
    folder = FOLDER / f"v{FORMAT_VERSION}"
    lacking = [name for name, *_ in cases() if not (folder / f"{name}.model").exists()]
    assert not lacking, "Write them with: PYTHONPATH=tests python -m contract.released"


@pytest.mark.parametrize("path", sorted(FOLDER.glob("v*/*.model")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_model_opens_and_continues(path):
    sequel = json.loads(path.with_suffix(".json").read_text())
    found = replay(path, sequel["X"], sequel["y"])
    assert found.keys() == sequel["answers"].keys()
    for when, expected in sequel["answers"].items():
        # Processors round differently, and some state is in single precision.
        np.testing.assert_allclose(found[when], expected, rtol=1e-3, atol=1e-4, err_msg=when)
