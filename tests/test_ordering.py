import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from egm_core.ordering import order_by

NUMBERS = st.integers(-2, 2) | st.integers(-(2**63), 2**63 - 1)


@given(st.lists(st.tuples(NUMBERS, st.integers(-128, 127), NUMBERS), max_size=40))
def test_rows_come_as_a_stable_sort_gives_them(rows):
    keys = [np.array([row[n] for row in rows], kind) for n, kind in enumerate((np.int64, np.int8, np.int64))]
    assert order_by(*keys).tolist() == sorted(range(len(rows)), key=rows.__getitem__)
