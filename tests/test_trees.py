import numpy as np
import pandas as pd
import pytest

from egm_core.risk.model import Model
from egm_core.trees import Trees

STUMP = {"input": [1, -2, -2], "threshold": [0.5, -2, -2], "left": [1, -1, -1], "right": [2, -1, -1],
         "value": [0, 1.0, 2.0]}  # fmt: skip
LONE_LEAF = {"input": [-2], "threshold": [-2], "left": [-1], "right": [-1], "value": [10.0]}


def test_a_value_on_the_threshold_goes_left_and_the_trees_add_up():
    trees = Trees.join([LONE_LEAF, STUMP, STUMP])
    assert trees.total(np.array([[9, 0.5], [9, 0.6]])).tolist() == [12, 14]
    assert trees.total(np.empty((0, 2))).shape == (0,)
    assert trees.used() == {1}


def test_a_risk_model_of_format_1_keeps_its_answers():
    scaler = {"markers": ["a", "b"], "unit": [1, 1], "centre": [0, 0], "spread": [1, 1]}
    stored = {"kind": "boosting", "scaler": scaler, "coefficients": [], "trees": [STUMP, LONE_LEAF]}
    model = Model.from_json(stored | {"slope": 0.5, "intercept": -6})
    assert model.log_odds(pd.DataFrame({"a": [0, 0], "b": [0, 3]})) == pytest.approx([-0.5, 0])
    assert model.used() == ["b"]
