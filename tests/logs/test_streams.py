"""A live stream is asked what its file would be, and what is only chance or a start does not end it."""

import time

import pytest

from egm_core.early.tailing import Tail
from egm_core.errors import Question
from egm_core.logs.mapping import Mapping
from egm_core.logs.stream import LogStream
from tests.logs.reading import START, gather, log, money


@pytest.mark.parametrize("lines", [1, 500])
@pytest.mark.parametrize(
    ("header", "rows", "choice", "expected"),
    [
        ("user,bet,win", ["a,1,0", "a,1,200"], "keep", (60, 6000)),
        ("user,bet", ["a,-2", "a,-2", "a,5"], "wins", (120, 150)),
        ("egm,bet,net", ["1,2,2", "1,2,2", "1,2,-3"], "house", (180, 150)),
    ],
)
def test_a_stream_is_asked_what_its_file_would_be(tmp_path, header, rows, choice, expected, lines):
    written = log(tmp_path, header, rows * 30).read_bytes().splitlines(keepends=True)

    def follow(answers):
        stream = LogStream("input", lambda header: Mapping().answered(answers), "UTC")
        return gather([stream.feed(b"".join(written[at : at + lines])) for at in range(0, len(written), lines)])

    with pytest.raises(Question) as raised:
        follow({})
    assert money(follow({raised.value.key: choice})) == expected


SOUND = {
    "free spins first": ["1,A7,bonus,0,10"] * 25 + ["1,A7,bet,1,0"] * 40,
    "a dry spell": (["1,A7,bet,1,0"] * 4 + ["1,A7,bet,1,2"]) * 90,
}


@pytest.mark.parametrize("case", SOUND)
def test_luck_ends_no_stream(tmp_path, case):
    path = log(tmp_path, "egm,card,event,amount,win", SOUND[case])
    assert len(LogStream("input", lambda header: Mapping(), "UTC").feed(path.read_bytes()).rows) == len(SOUND[case])


def test_a_stream_is_not_in_the_future_after_two_days(tmp_path, monkeypatch):
    lines = log(tmp_path, "egm,bet", ["1,1"] * 60, step=4_001).read_bytes().splitlines(keepends=True)
    stream = LogStream("input", lambda header: Mapping(), "UTC")
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", START.timestamp)
        stream.feed(b"".join(lines[:2]))
    assert len(stream.feed(b"".join(lines[2:])).rows) == 59


def test_a_card_that_moves_in_the_repeated_hour_ends_no_stream():
    clocks = [f"2021-11-07 01:{minute:02}:00" for minute in range(60)]
    rows = [f"{clock},{machine},A7,1\n" for machine in "12" for clock in clocks]
    stream = LogStream("input", lambda header: Mapping(), "America/Halifax")
    assert len(stream.feed("".join(["timestamp,egm,card,bet\n", *rows]).encode()).rows) == 120


def test_a_line_that_was_skipped_does_not_end_a_restart(tmp_path):
    def rows_after(stakes, places):
        path = log(tmp_path, "egm,bet", [f"1,{stake}" for stake in stakes])
        tail = Tail(path, lambda: LogStream("input", lambda header: Mapping(), "UTC"), pytest.fail, places)
        return gather(tail.batches(lambda: True)).column("amount"), tail.places

    places = []
    for stakes, new in ((["$1"], [100]), (["$1", "€2", "$3"], [300]), (["$1", "€2", "$3", "$4"], [400])):
        amounts, places = rows_after(stakes, places)
        assert amounts == new


def test_a_large_floors_first_second_ends_no_stream(tmp_path):
    path = log(tmp_path, "egm,game,bet", [f"{machine},G{1000 + machine},1" for machine in range(300)], step=0)
    assert len(LogStream("input", lambda header: Mapping(), "UTC").feed(path.read_bytes()).rows) == 300
