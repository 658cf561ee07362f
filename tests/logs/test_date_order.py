"""A date's order may come from earlier files or from those beside it, but only where the dates then make sense."""

from itertools import count

import pandas as pd
import pytest

from egm_core.errors import Question
from egm_core.steps import arrivals
from egm_core.steps.ingest import ingest, open_logs
from egm_core.steps.nightly import update
from egm_core.store import kinds


@pytest.fixture
def logs(tmp_path):
    """A file for each date, with play of its own."""
    numbers = count(1)

    def write(date):
        number, path = next(numbers), tmp_path / f"{date.replace('/', '-')}.csv"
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


@pytest.mark.parametrize(("start", "end"), [("2025-09-30", "2025-11-10"), ("2025-09-01", "2025-09-28")])
def test_weeks_of_earlier_or_later_files_raise_no_question(workspace, logs, start, end):
    ingest(workspace, logs("29/09/2025"))
    dates = pd.DatetimeIndex(sorted(pd.date_range(start, end), key=lambda date: (date.day, date.month)))  # as by name
    readers = open_logs(workspace, logs(*dates.strftime("%d/%m/%Y")))
    assert [next(one.batches()).rows["timestamp"][0].as_py().date() for one in readers] == list(dates.date)


@pytest.mark.parametrize("usual", [["01/02/2025"], ["31/01/2025", "01/02/2025"]])
def test_an_answer_about_a_swapped_file_holds_for_it_alone(workspace, logs, usual):
    ingest(workspace, logs("30/01/2025"))
    files = logs(*usual, "02/03/2025")
    with pytest.raises(Question) as raised:
        ingest(workspace, files)
    assert "02-03-2025.csv" in raised.value.text
    assert "--date-order" not in str(raised.value)
    counts = ingest(workspace, files, answers={raised.value.key: "mdy"})
    assert days(counts)[-2:] == ["01 Feb", "03 Feb"]
    assert counts["imports"][-1]["details"]["mapping"]["date_order"] == "mdy"  # which a study's replay reads it with
    assert days(ingest(workspace, logs("04/02/2025"))) == ["04 Feb"]


def test_an_order_given_for_a_swapped_file_does_not_misdate_the_next_nights(workspace, logs, tmp_path, monkeypatch):
    monkeypatch.setattr(arrivals, "QUIET_SECONDS", 0)
    ingest(workspace, logs("31/01/2025"))
    night = update(workspace, logs("02/01/2025", "03/02/2025"), mapping={"date_order": "mdy"})
    assert days({"imports": night.imports}) == ["01 Feb"]
    assert [(name, type(error)) for name, error in night.problems] == [("03-02-2025.csv", Question)]


def test_an_answer_about_one_file_does_not_hold_for_its_namesake(workspace, logs, tmp_path):
    ingest(workspace, logs("28/02/2025"))
    venues = [tmp_path / "north", tmp_path / "south"]
    for venue, file in zip(venues, logs("03/02/2025", "04/03/2025"), strict=True):
        venue.mkdir()
        file.rename(venue / "day.csv")
    with pytest.raises(Question) as raised:
        ingest(workspace, venues)
    assert days(ingest(workspace, venues, answers={raised.value.key: "mdy"})) == ["02 Mar", "04 Mar"]
