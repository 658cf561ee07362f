import numpy as np
import pandas as pd
import pytest

from egm_core.errors import UserError
from egm_core.tables.columns import as_numbers, as_times
from egm_core.tables.reading import read_table
from tests.logs.reading import write
from tests.support import shared


def test_numbers_are_numbers_and_codes_stay_text(tmp_path):
    path = write(
        tmp_path, "Survey", "", "id;age;spend;answer;card", "007;30;1.234,5 €;Never;12", ";;;;", "7;NA;2.000;NA;13",
        "Total;;3.234,5;;", encoding="cp1252",
    )  # fmt: skip
    table = read_table(path, ["CARD"])
    expected = {
        "id": ["007", "7"],
        "age": [30, None],
        "spend": [1234.5, 2000],
        "answer": ["Never", None],
        "card": ["12", "13"],
    }
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected, index=[0, 2]))
    assert list(read_table(path, lines=True).index) == [4, 6]
    assert list(read_table(path, verbatim=True).loc[2]) == ["7", "NA", "2.000", "NA", "13"]


def test_a_table_with_no_header_keeps_its_first_row(tmp_path):
    assert read_table(write(tmp_path, "1.5,2", "3,4")).to_dict("list") == {"Column 1": [1.5, 3], "Column 2": [2, 4]}


@pytest.mark.parametrize("header", [",a,b", "id,2019,2020", "0,1,2"])
def test_a_header_may_have_numbers_and_gaps(tmp_path, header):
    assert read_table(write(tmp_path, header, "x,5,7", "y,6,9")).shape == (2, 3)


def test_three_decimals_are_decimals_between_commas_and_a_doubt_between_semicolons(tmp_path):
    assert read_table(write(tmp_path, "a,b", "1.234,5"))["a"][0] == 1.234
    with pytest.raises(UserError, match="thousands separator"):
        read_table(write(tmp_path, "a;b", "1.234;5"))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["a,b"], "no rows"),
        (["a,b", "1,2", "3", "4,5"], "Line 3 .* fewer cells"),
        (["a,b", "$1,2", "€1,2"], "currency"),
    ],
)
def test_a_table_is_never_read_in_part(tmp_path, lines, cause):
    with pytest.raises(UserError, match=cause):
        read_table(write(tmp_path, *lines))


@pytest.mark.parametrize("name", ["skillcraft/players.csv", "roulette/screens.csv", "clusters/hepta.csv"])
def test_public_tables_read_as_pandas_reads_them(name):
    pd.testing.assert_frame_equal(read_table(shared(name)), pd.read_csv(shared(name)), check_dtype=False)


def test_columns_as_numbers_and_times():
    np.testing.assert_array_equal(as_numbers(pd.Series(["$1,200.50", "x", None])), [1200.5, np.nan, np.nan])
    times = as_times(pd.Series(["1/7/2019 10:20:00 PM", "2019-01-07 10:00", "12/30/2019", None]), "America/Halifax")
    expected = ["2019-01-08 02:20", "2019-01-07 14:00", "2019-12-30 04:00", None]
    pd.testing.assert_series_equal(times, pd.Series(pd.to_datetime(expected, utc=True)))
