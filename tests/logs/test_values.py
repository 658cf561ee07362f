"""Numbers and times in their usual spellings, and the doubts that must not be guessed away."""

from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from egm_core.errors import Question, UserError
from tests.logs.reading import bets, read, times, write


@pytest.mark.parametrize(
    ("text", "cents"),
    {
        "2e3": 200_000, "1,234.50": 123_450, "1.234,50": 123_450, "1 234,5": 123_450, "1'234.50": 123_450,
        "1,23,456.00": 12_345_600, "1.234.567": 123_456_700, "12,5": 1_250, ".5": 50, "0.500": 50, "5,-": 500,
        "US$ 5": 500, "5.10 CAD": 510, "kr. 5,50": 550, "５.５": 550, "+5": 500, "−$5": 500, "$(5.00)": 500,
        "5.00-": 500, "0.30000000000000004": 30, "19.99": 1_999, "9999999999.99": 999_999_999_999,
    }.items(),
)  # fmt: skip
def test_an_amount_is_exact_in_any_spelling(tmp_path, text, cents):
    assert read(bets(tmp_path, [text])).column("amount") == [cents]


@pytest.mark.parametrize(
    "text", ["1,2,3", "12 34", "5%", "5k", "--5", "(5", "0x10", "1.2.3", "1,23.4", "about 5", "1_0"]
)
def test_what_is_nearly_a_number_is_rejected(tmp_path, text):
    assert read(bets(tmp_path, ["1", text])).reasons == {3: "The amount is not a number"}


def test_three_decimals_are_asked_about(tmp_path):
    path = bets(tmp_path, ["5", "1.250"])
    with pytest.raises(
        Question, match=r"“1.250” in “amount” on line 3 could have a decimal mark or a thousands separator"
    ):
        read(path)
    assert read(path, decimal=".").column("amount") == [500, 125]
    assert read(path, decimal=",").column("amount") == [500, 125_000]


@pytest.mark.parametrize(("last", "cents"), [("2.5", 125), ("2,5", 125_000)])
def test_the_last_row_of_a_file_can_settle_the_decimal_mark(tmp_path, small_blocks, last, cents):
    assert read(bets(tmp_path, ["1.250"] * 60 + [last])).column("amount") == [cents] * 60 + [250]


def test_two_decimal_marks_matter_only_beside_a_doubtful_value(tmp_path):
    assert read(bets(tmp_path, ["1.5", "2,5"])).column("amount") == [150, 250]
    with pytest.raises(Question, match="the file has both ways"):
        read(bets(tmp_path, ["1.5", "2,5", "1.250"]))


@pytest.mark.parametrize(
    "text",
    [
        "2021-03-14T15:04:05Z", "2021-03-14 11:04:05-04:00", "2021-03-14T20:34:05+0530", "2021-03-14 15:04:05 UTC",
        "2021-03-14 15:04:05.000000000", "2021/3/14 15:04:05", "14/03/2021 15:04:05", "3/14/2021 3:04:05 PM",
        "3/14/21, 3:04:05\u202fp.m.", "14.03.2021 15.04.05", "14-Mar-21 15:04:05", "March 14th, 2021 at 3:04:05 pm",
        "Sun, 14 Mar 2021 16:04:05 +0100", "Sun Mar 14 15:04:05 UTC 2021", "14 März 2021 15:04:05",
        "14MAR2021:15:04:05",
        "20210314150405", "20210314T150405Z", "2021年3月14日 15:04:05", "1615734245", "1615734245000", "1615734245.0",
        "1615734245000000000", "44269.6278356481", "44269,62784", "14-MAR-21 03.04.05.000000 PM",
    ],
)  # fmt: skip
def test_a_time_in_any_spelling(tmp_path, text):
    assert read(times(tmp_path, [text])).column("timestamp") == ["2021-03-14T15:04:05"]


def test_midnight_noon_and_fractions(tmp_path):
    values = ["3/14/2021 12:00 AM", "3/14/2021 12:00 PM", "3/14/2021 24:00", "March 14, 2021", "3/14/2021 1:02:03,25"]
    assert read(times(tmp_path, values)).column("timestamp") == [
        "2021-03-14T00:00:00", "2021-03-14T12:00:00", "2021-03-15T00:00:00", "2021-03-14T00:00:00",
        "2021-03-14T01:02:03.250000",
    ]  # fmt: skip


@pytest.mark.parametrize(
    "text", ["3/14/2021 25:00", "3/14/2021 13:00 PM", "3/14/2021 10:61", "10:00:00", "42", "3/14/2021 10:00 XYZT"]
)
def test_what_is_nearly_a_time_is_rejected(tmp_path, text):
    assert list(read(times(tmp_path, ["3/14/2021 10:00", text])).reasons) == [3]


@pytest.mark.parametrize(
    ("date", "time"),
    [
        ("2021-03-14 00:00:00", "1899-12-30 15:04:05"),
        ("20210314", "150405"),
        ("44269", "0.6278356481"),
        ("2021-03-13", "2021-03-14 15:04:05"),
    ],
)
def test_a_date_and_a_time_in_two_columns(tmp_path, date, time):
    found = read(write(tmp_path, "player,date,time,amount", f"P1,{date},{time},1", f"P1,{date},,1"))
    assert (found.column("timestamp"), list(found.reasons)) == (["2021-03-14T15:04:05"], [3])


def test_a_clock_kept_as_a_number_gets_its_zero_back(tmp_path):
    found = read(write(tmp_path, "player,date,time,amount", "P1,14 March 2021,13205,1"))
    assert found.column("timestamp") == ["2021-03-14T01:32:05"]


@pytest.mark.parametrize("midnight", ["", " 00:00:00"])
def test_dates_without_times_are_refused(tmp_path, midnight):
    with pytest.raises(Question, match="no time of day"):
        read(times(tmp_path, [f"2021-03-{day}{midnight}" for day in range(14, 20)]))


def test_day_or_month_first_is_asked(tmp_path):
    path = times(tmp_path, ["05/05/2021 10:00", "03/04/2021 10:00"])
    with pytest.raises(Question, match="“03/04/2021 10:00” in “timestamp” on line 3 could have the day or the"):
        read(path)
    assert read(path, date_order="dmy").column("timestamp")[1] == "2021-04-03T10:00:00"
    assert read(path, date_order="mdy").column("timestamp")[1] == "2021-03-04T10:00:00"


@pytest.mark.parametrize(("last", "first"), [("13/04/2021", "2021-04-03"), ("04/13/2021", "2021-03-04")])
def test_the_last_rows_of_a_file_can_settle_the_date_order(tmp_path, small_blocks, last, first):
    found = read(times(tmp_path, ["03/04/2021 10:00"] * 60 + [f"{last} 10:01", f"{last} 10:02"]))
    assert found.column("timestamp")[:60] == [f"{first}T10:00:00"] * 60


def test_a_late_row_can_unsettle_it(tmp_path, small_blocks):
    with pytest.raises(Question, match=r"both ways: “13/04/2021 10:00” .* line 2 and “04/13/2021 10:00” .* line 64"):
        read(times(tmp_path, ["13/04/2021 10:00"] * 2 + ["03/04/2021 10:00"] * 60 + ["04/13/2021 10:00"]))


def test_daily_files_settle_the_order_together(tmp_path):
    days = [times(tmp_path, [f"{day}/04/2021 10:00"] * 2, f"{day}.csv") for day in (12, 13)]
    assert read(*days).column("timestamp")[::2] == ["2021-04-12T10:00:00", "2021-04-13T10:00:00"]


def test_an_order_that_the_file_contradicts_is_asked_about(tmp_path):
    path = times(tmp_path, ["03/04/2021 10:00", "03/13/2021 10:00", "03/14/2021 10:00"])
    with pytest.raises(Question, match="does not fit the chosen date order"):
        read(path, date_order="dmy")
    assert list(read(path, date_order="dmy", answers={"misfits": "reject"}).reasons) == [3, 4]


def test_a_format_reads_any_other_time(tmp_path):
    path = times(tmp_path, ["2021|073|15h04", "2021|073|15h05", "soon"])
    with pytest.raises(UserError, match=r"“2021\|073\|15h04” in “timestamp” on line 2.*--time-format"):
        read(path)
    found = read(path, zone="Asia/Tokyo", time_format="%Y|%j|%Hh%M")
    assert (found.column("timestamp")[0], list(found.reasons)) == ("2021-03-14T06:04:00", [4])
    with pytest.raises(UserError, match="“%Q” is not a time format"):
        read(path, time_format="%Q")


FORMATS = [
    f"{date}{gap}{clock}"
    for date in ("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%Y/%m/%d", "%d %B %Y", "%a, %b %d, %Y", "%Y%m%d")
    for gap in (" ", "T", ", ")
    for clock in ("%H:%M:%S", "%H.%M.%S", "%I:%M:%S %p", "%H:%M:%S.%f", "%H:%M:%S%z", "%I.%M.%S.%f %p %z")
]


@given(st.sampled_from(FORMATS), st.datetimes(datetime(1990, 1, 1), datetime(2025, 1, 1)), st.integers(-11, 12))
def test_what_strftime_writes_is_read_back(tmp_path, form, time, hours):
    time = time.replace(microsecond=time.microsecond * ("%f" in form), tzinfo=UTC)
    shown = time.astimezone(timezone(timedelta(hours=hours * ("%z" in form))))
    assert read(times(tmp_path, [f"{shown:{form}}"]), date_order="dmy").column("timestamp") == real([(0, time)])


ZONE = "America/Halifax"
AUTUMN = datetime(2021, 11, 7, 5, tzinfo=UTC)  # when 02:00 became 01:00


def on_the_clock(folder, plays):
    lines = (f"{machine},{time.astimezone(ZoneInfo(ZONE)):%Y-%m-%d %H:%M:%S},1" for machine, time in plays)
    return write(folder, "machine,time,amount", *lines)


def run(machine, start, end):
    return [(machine, AUTUMN + timedelta(minutes=minute)) for minute in range(start, end, 2)]


def real(plays):
    return [time.isoformat()[:-6] for _, time in plays]


def test_the_skipped_hour_is_rejected_and_gaps_across_it_are_real(tmp_path):
    found = read(times(tmp_path, ["2021-03-14 01:59:50", "2021-03-14 02:30:00", "2021-03-14 03:00:10"]), zone=ZONE)
    assert found.column("timestamp") == ["2021-03-14T05:59:50", "2021-03-14T06:00:10"]
    assert found.reasons == {3: "The clocks of America/Halifax skipped this time"}


@pytest.mark.parametrize("order", [1, -1])
def test_each_machines_order_places_the_repeated_hour(tmp_path, small_blocks, order):
    plays = [*run("through", -90, 90), *run("into", -70, -40), *run("out of", 40, 70), *run("across", -5, 5)][::order]
    assert read(on_the_clock(tmp_path, plays), zone=ZONE).column("timestamp") == real(plays)


@given(st.lists(st.tuples(st.integers(-120, 120), st.integers(1, 60)), max_size=5))
def test_a_floor_in_time_order_places_every_machine(tmp_path, visits):
    plays = [play for number, (start, length) in enumerate(visits) for play in run(number, start, start + length)]
    plays = sorted([*plays, *run("a", -90, 90), *run("b", -89, 90)], key=lambda play: play[1])
    assert read(on_the_clock(tmp_path, plays), zone=ZONE).column("timestamp") == real(plays)


def test_a_repeated_time_that_order_cannot_place_is_asked_about(tmp_path):
    plays = [*run("M1", -200, -190), *run("M1", 20, 24)]
    path = on_the_clock(tmp_path, plays)
    with pytest.raises(Question, match="line 7 came twice in America/Halifax"):
        read(path, zone=ZONE)
    assert read(path, zone=ZONE, repeated_hour="second").column("timestamp") == real(plays)
    assert list(read(path, zone=ZONE, repeated_hour="reject").reasons) == [7, 8]


def test_an_offset_overrules_the_zone(tmp_path):
    found = read(times(tmp_path, ["2021-11-07 01:30 ADT", "2021-11-07 01:30 AST", "2021-11-07T01:30Z"]), zone=ZONE)
    assert found.column("timestamp") == ["2021-11-07T04:30:00", "2021-11-07T05:30:00", "2021-11-07T01:30:00"]
