import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from sklearn import preprocessing

from egm_core.errors import UserError
from egm_core.tables.scaling import SCALERS, Scaler

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"stake": RNG.lognormal(0, 1, 2_000), "pace": RNG.normal(10, 2, 2_000), "same": 0.1})


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("standard", preprocessing.scale),
        ("minmax", preprocessing.minmax_scale),
        ("normalizer", preprocessing.normalize),
    ],
)
def test_the_thesis_scalers_equal_scikit_learns(name, theirs):
    varying = FRAME[["stake", "pace"]]
    np.testing.assert_allclose(Scaler.fit(varying, name).transform(varying), theirs(varying), atol=1e-12)


def test_the_default_shortens_long_tails_and_only_standardises_the_rest():
    stake, pace, same = Scaler.fit(FRAME).transform(FRAME).T
    assert stats.skew(stake) < stats.skew(FRAME["stake"]) / 2
    assert (stake.argsort() == FRAME["stake"].argsort()).all()
    np.testing.assert_allclose(pace, stats.zscore(FRAME["pace"]))
    np.testing.assert_allclose(same, 0, atol=1e-12)


def test_the_default_is_the_same_in_cents_and_dollars():
    cents = FRAME * 100
    np.testing.assert_allclose(Scaler.fit(cents).transform(cents), Scaler.fit(FRAME).transform(FRAME), atol=1e-9)


def test_winsorizing_clips_new_rows_at_the_fitted_percentiles():
    scaler = Scaler.fit(pd.DataFrame({"x": np.arange(101)}), "none", winsorize=5)
    assert scaler.transform(pd.DataFrame({"x": [-9, 50, 1e9]})).ravel().tolist() == [5, 50, 95]


@given(
    arrays(
        float, st.tuples(st.integers(1, 30), st.just(2)), elements=st.integers(-(10**9), 10**9).map(lambda n: n / 100)
    ),
    st.sampled_from(list(SCALERS)),
    st.sampled_from([0, 10]),
)
def test_a_stored_scaler_gives_the_same_finite_numbers_by_column_name(values, name, winsorize):
    frame = pd.DataFrame(values, columns=["a", "b"])
    before = frame.copy()
    scaler = Scaler.fit(frame, name, winsorize)
    stored = Scaler.from_json(json.loads(json.dumps(scaler.to_json(), allow_nan=False)))
    assert np.isfinite(scaler.transform(frame)).all()
    assert (stored.transform(frame[["b", "a"]].assign(other="x")) == scaler.transform(frame)).all()
    assert frame.equals(before)


def test_a_missing_value_is_refused():
    with pytest.raises(UserError, match="missing for pace"):
        Scaler.fit(FRAME).transform(FRAME.assign(pace=np.nan))
