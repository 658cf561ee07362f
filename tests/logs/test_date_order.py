"""A date's order may come from earlier files or from those beside it, but only where the dates then make sense."""

from itertools import count

import pandas as pd
import pytest

from egm_core.errors import Question
from egm_core.steps.ingest import ingest, open_logs
from egm_core.store import kinds


@pytest.fixture
def logs(tmp_path):
    """A file for each date, with play of its own."""
    numbers = count(1)

    def write(date):
        path = tmp_path / f"{(number := next(numbers)):03}.csv"
        rows = [f"{date} 10:{minute:02}:07,M{number},{number + minute}" for minute in range(30)]
        path.write_text("\n".join(["timestamp,machine_id,bet", *rows, ""]), encoding="utf-8")
        return path

    return lambda *dates: [write(date) for date in dates]


def days(counts):
    return [f"{pd.Timestamp(one['first']):%d %b}" for one in counts["imports"]]


@pytest.mark.parametrize("first", [{}, {"date_order": "dmy"}], ids=["shown", "given"])
@pytest.mark.parametrize("late", ["05/01/2025", "07/06/2024"])
def test_an_answer_for_one_odd_file_does_not_settle_a_late_one(workspace, logs, first, late):
    ingest(workspace, logs("31/01/2025"), mapping=first)
    assert days(ingest(workspace, logs("02/01/2025"), answers={"date_order": "mdy"})) == ["01 Feb"]
    with pytest.raises(Question, match="not within 13 days"):
        ingest(workspace, logs(late))
    assert days(ingest(workspace, logs("05/01/2025"), answers={"date_order": "dmy"})) == ["05 Jan"]
    assert days(ingest(workspace, logs("02/02/2025", "03/02/2025"))) == ["02 Feb", "03 Feb"]


def test_an_order_that_was_given_and_never_disputed_settles_a_late_file(workspace, logs):
    ingest(workspace, logs("31/01/2025"), mapping={"date_order": "dmy"})
    assert days(ingest(workspace, logs("07/06/2024"))) == ["07 Jun"]


@pytest.mark.parametrize("first", [{}, {"date_order": "dmy"}], ids=["shown", "given"])
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "together", [("01/31/2025", "01/02/2025"), ("31/01/2025", "02/01/2025"), ("01/31/2025", "07/06/2024")]
)
def test_a_file_does_not_lend_its_order_to_one_that_would_then_lie_apart(workspace, logs, first, together, step):
    ingest(workspace, logs("30/01/2025"), mapping=first)
    with pytest.raises(Question):
        ingest(workspace, logs(*together[::step]))
    assert len(workspace.results(kinds.IMPORT)) == 1


@pytest.mark.parametrize(("start", "end"), [("2025-02-01", "2025-03-05"), ("2025-01-01", "2025-01-30")])
def test_weeks_of_earlier_or_later_files_raise_no_question(workspace, logs, start, end):
    ingest(workspace, logs("31/01/2025"))
    dates = pd.date_range(start, end)
    readers = open_logs(workspace, logs(*dates.strftime("%d/%m/%Y")))
    assert [next(one.batches()).rows["timestamp"][0].as_py().date() for one in readers] == list(dates.date)
