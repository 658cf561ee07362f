import numpy as np
import pandas as pd
import pytest

from egm_core.errors import Question, UserError
from egm_core.tables.choosing import choose_columns
from egm_core.tables.reading import read_table
from egm_core.tables.values import as_numbers, as_times
from tests.logs.reading import write
from tests.support import shared


def test_numbers_are_numbers_and_codes_stay_text(tmp_path):
    path = write(
        tmp_path, "Survey", "", "id;age;spend;answer;card", "007;30;1.234,5 €;Never;12", ";;;;", "7;NA;2.000;NA;13",
        "Total;;3.234,5;;", encoding="cp1252",
    )  # fmt: skip
    table = read_table(path)
    expected = {
        "id": ["007", "7"],
        "age": [30, None],
        "spend": [1234.5, 2000],
        "answer": ["Never", None],
        "card": [12, 13],
    }
    pd.testing.assert_frame_equal(table.frame, pd.DataFrame(expected, index=[4, 6]))
    assert list(table.rows) == [0, 2]
    assert list(table.written.to_pylist()[1].values()) == ["7", "NA", "2.000", "NA", "13"]
    assert "start on line 4" in table.notes[0] and "line 7 (“Total”)" in table.notes[1]


def test_a_table_with_no_header_keeps_its_first_row(tmp_path):
    assert read_table(write(tmp_path, "1.5,2", "3,4")).frame.to_dict("list") == {
        "Column 1": [1.5, 3],
        "Column 2": [2, 4],
    }


@pytest.mark.parametrize("header", [",a,b", "id,2019,2020", "0,1,2"])
def test_a_header_may_have_numbers_and_gaps(tmp_path, header):
    assert read_table(write(tmp_path, header, "x,5,7", "y,6,9")).frame.shape == (2, 3)


def test_three_decimals_are_decimals_between_commas_and_a_doubt_between_semicolons(tmp_path):
    assert read_table(write(tmp_path, "a,b", "1.234,5")).frame["a"][2] == 1.234
    with pytest.raises(UserError, match="thousands separator"):
        read_table(write(tmp_path, "a;b", "1.234;5"))
    for answer, value in (("point", 1.234), ("comma", 1234)):
        assert read_table(write(tmp_path, "a;b", "1.234;5"), answers={"decimal": answer}).frame["a"][2] == value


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
    frame = read_table(shared(name)).frame.reset_index(drop=True)
    pd.testing.assert_frame_equal(frame, pd.read_csv(shared(name)), check_dtype=False)


def test_columns_as_numbers_and_times():
    np.testing.assert_array_equal(as_numbers(pd.Series(["$1,200.50", "x", None])), [1200.5, np.nan, np.nan])
    times = as_times(
        pd.Series(["1/7/2019 10:20:00 PM", "2019-01-07 10:00", "12/30/2019", None]), "America/Halifax", "mdy"
    )
    expected = ["2019-01-08 02:20", "2019-01-07 14:00", "2019-12-30 04:00", None]
    pd.testing.assert_series_equal(times, pd.Series(pd.to_datetime(expected, utc=True)))


PEOPLE = ["name,stake,minutes", "Ada,2,30", "Bo,3.5,45", "Cy,10,150"]


@pytest.mark.parametrize("place", [1, 3, 4])
@pytest.mark.parametrize("row", ["Sum,11,140", "Total,4,20", "Mean,9,100"])
def test_a_record_named_like_a_total_is_kept(tmp_path, row, place):
    table = read_table(write(tmp_path, *PEOPLE[:place], row, *PEOPLE[place:]))
    assert len(table.frame) == 4
    assert table.notes == [f"Kept, though named like a total: line {place + 1} (“{row.split(',')[0]}”)."]


@pytest.mark.parametrize(
    "lines", [["name,stake", "Ada,2", "Printed,4"], [*PEOPLE[:2], ",4,20"], [*PEOPLE[:2], "name,4,20"]]
)
def test_a_last_row_like_the_others_is_kept(tmp_path, lines):
    table = read_table(write(tmp_path, *lines))
    assert (table.frame["stake"].tolist(), table.notes) == ([2, 4], [])


@pytest.mark.parametrize(
    "row",
    [
        "Sum,15.5,225",
        "Total:,15.50,",
        ",15.5,225",
        "Average,5.17,75",
        "Total,,",
        "Printed by Jo,,",
        "Sum,15.5",
        "3 rows",
        PEOPLE[0],
    ],
)
def test_a_row_that_is_no_record_is_left_out_and_reported(tmp_path, row):
    table = read_table(write(tmp_path, *PEOPLE, row))
    assert table.frame["stake"].tolist() == [2, 3.5, 10]
    assert len(table.notes) == 1 and table.notes[0].startswith("Left out as totals or notes: line 5")


def test_subtotals_add_up_their_own_rows(tmp_path):
    rows = ["North total,15.5,225", "Di,1,5", "Ed,2,6", "South total,3,11", "Grand total,18.5,236"]
    table = read_table(write(tmp_path, *PEOPLE, *rows))
    assert table.frame["name"].tolist() == ["Ada", "Bo", "Cy", "Di", "Ed"]
    assert list(table.rows) == [0, 1, 2, 3, 4]


def test_a_total_that_does_not_add_up_is_asked_about(tmp_path):
    path = write(tmp_path, *PEOPLE, "Total,900,8000")
    with pytest.raises(Question, match="Line 5, “Total”"):
        read_table(path)
    assert [len(read_table(path, answers={"totals": answer}).frame) for answer in ("drop", "keep")] == [3, 4]


def workbook(tmp_path, **sheets):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for title, columns in sheets.items():
            pd.DataFrame(columns).to_excel(book, sheet_name=title, index=False)
    return tmp_path / "book.xlsx"


def test_the_first_sheet_with_a_table_is_read_and_named(tmp_path):
    small, large = {"a": [5, 7], "b": [3, 4]}, {"x": range(9), "y": 2}
    path = workbook(tmp_path, About={"Notes": ["By Jo"]}, Players=small, Machines=large)
    table = read_table(path)
    assert table.frame.to_dict("list") == small
    assert table.notes == ["Of the sheets of book.xlsx, read Players and not About, Machines."]
    assert len(read_table(path, answers={"sheet": "machines"}).frame) == 9
    with pytest.raises(UserError, match="Its sheets are: About, Players, Machines"):
        read_table(path, answers={"sheet": "Venues"})


def test_sheets_with_the_same_columns_are_asked_about(tmp_path):
    path = workbook(tmp_path, May={"a": [5, 7], "b": [3, 4]}, June={"a": [8], "b": [9]})
    with pytest.raises(Question) as asked:
        read_table(path)
    read = {choice: read_table(path, answers={"sheet": choice}).frame for choice in asked.value.choices}
    assert {choice: frame["a"].tolist() for choice, frame in read.items()} == {
        "May": [5, 7],
        "June": [8],
        "all": [5, 7, 8],
    }
    assert read["all"].index.is_unique


def test_a_word_in_most_rows_is_a_category(tmp_path):
    table = read_table(write(tmp_path, "scope (all),stake", "Total,1", "Total,2", "Total,3", "Part,1"))
    assert (len(table.frame), table.notes) == (4, [])


def test_percentages_are_numbers_unless_some_lack_the_sign(tmp_path):
    frame = read_table(write(tmp_path, "night;mixed", "12,5 %;40%", "NA;0,5", "100%;1%")).frame
    np.testing.assert_array_equal(frame["night"], [12.5, np.nan, 100])
    assert frame["mixed"].tolist() == ["40%", "0,5", "1%"]


def test_a_spreadsheets_error_takes_no_measurement_out_unseen(tmp_path):
    rows = [f"{100 + 3 * n},{n * n}.5,North" for n in range(5)]
    frame = read_table(write(tmp_path, "player,stake,venue", *rows, "#N/A,#DIV/0!,#REF!")).frame
    assert frame.loc[7].isna().tolist() == [True, False, True]
    with pytest.raises(UserError, match="line 7 has “#DIV/0!”"):
        choose_columns(frame).check()


def test_an_answer_empties_no_cell_that_does_not_fit_it(tmp_path):
    with pytest.raises(UserError, match="line 3 does not fit a decimal comma"):
        read_table(write(tmp_path, "a;b", "1,5;1", "2.5;2", "1.234;3"), answers={"decimal": "comma"})


def test_a_folder_of_parquet_files_is_one_table_with_its_partition_columns(tmp_path):
    parts = {"venue=North/year=2023": [1, 2], "venue=North/year=2024": [None], "venue=South%20End/year=2024": [1.125]}
    folder = tmp_path / "run=1" / "players"
    for place, stakes in parts.items():
        (folder / place).mkdir(parents=True)
        pd.DataFrame({"stake": stakes}).to_parquet(folder / place / "part-0.parquet")
    expected = {"stake": [1, 2, None, 1.125], "venue": ["North"] * 3 + ["South End"], "year": [2023, 2023, 2024, 2024]}
    pd.testing.assert_frame_equal(read_table(folder).frame, pd.DataFrame(expected, index=[1, 2, 3, 4]))
    pd.DataFrame({"other": [1]}).to_parquet(folder / "other.parquet")
    with pytest.raises(UserError, match="have different columns"):
        read_table(folder)
