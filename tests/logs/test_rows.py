"""Every row is accepted or set aside, on its own line."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from egm_core.errors import Question, UserError
from egm_core.logs.files import blocks
from egm_core.logs.mapping import Mapping
from egm_core.logs.stream import LogStream
from tests.logs.reading import HEADER, gather, write
from tests.logs.reading import read as read_any

TIME = "2021-03-04 10:00:00"
# A line's text, and the cents that it stakes, or None if it must be rejected.
GOOD = st.builds(
    lambda machine, cents, spell: (f"{machine},{TIME},bet,{spell.format(cents / 100)},", cents),
    st.sampled_from(["M1", "007", "é", '"a,b"', '"two\nlines"', '"say ""hi"""', " M1 "]),
    st.integers(0, 10**7),
    st.sampled_from(["{:.2f}", "{}", '"${:,.2f}"', "{:.9e}", " {:.2f}"]),
)
BAD = st.sampled_from(
    [
        f"M1,{TIME},bet,x,",
        "M1,yesterday,bet,1,",
        f"M1,{TIME}",
        f"M1,{TIME},bet,1,2,3",
        f",{TIME},bet,1,",
        f"M1,{TIME},bet,inf,",
    ]
).map(lambda text: (text, None))
BLANK = st.sampled_from(["", " ", ",,,,"]).map(lambda text: (text, "blank"))
LINES = st.lists(st.one_of(GOOD, GOOD, BAD, BLANK), max_size=25)


def read(*paths, answers=None, **given):
    """These files are about lines, not play: their rows share one time, and any number of them may be bad."""
    try:
        return read_any(*paths, answers=answers or {}, **given)
    except Question as question:
        if not question.key.startswith(("same:", "payback:", "rejects:")):
            raise
        return read(*paths, answers={**(answers or {}), question.key: list(question.choices)[-1]}, **given)


def build(lines, line_end):
    """The file, and what a plain count of its lines says that it holds."""
    texts, stakes, rejected = ["A title", "", HEADER, *[f"M1,{TIME},bet,0.50,"] * 3], {4: 50, 5: 50, 6: 50}, []
    for text, cents in lines:
        line = len(texts) + 1
        texts += text.split("\n")
        if cents is None:
            rejected.append(line)
        elif cents != "blank":
            stakes[line] = cents
    return (line_end.join(texts) + line_end).encode(), stakes, rejected


@given(LINES, st.sampled_from(["\n", "\r\n", "\r"]), st.integers(5, 2_000))
def test_blocks_of_any_size_agree_with_a_plain_count(tmp_path, lines, line_end, size):
    content, stakes, rejected = build(lines, line_end)
    (tmp_path / "log.csv").write_bytes(content)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", size)
        fast = read(tmp_path / "log.csv")
    assert dict(zip(fast.column("line"), fast.column("amount"), strict=True)) == stakes
    assert list(fast.reasons) == rejected


@given(LINES, st.sampled_from(["\n", "\r\n"]), st.integers(1, 300))
def test_a_stream_gives_the_same_rows_however_its_bytes_arrive(lines, line_end, size):
    content, stakes, rejected = build(lines, line_end)
    faults = ["timestamp:timeismissingorcannotberead", "amount:amountisnotanumber"]
    faults += ["machineid:rowhasnomachineandnoplayer", "rowhasfewercellsthantheheader", "rowhasmorecellsthantheheader"]
    answers = {f"rejects:{fault}{share}": "reject" for fault in faults for share in ("", ":most")}
    stream = LogStream("input", lambda header: Mapping(answers=answers), "UTC")
    found = gather([*(stream.feed(content[at : at + size]) for at in range(0, len(content), size)), stream.close()])
    assert dict(zip(found.column("line"), found.column("amount"), strict=True)) == stakes
    assert list(found.reasons) == rejected


def test_a_json_stream_takes_up_a_key_that_comes_later():
    stream = LogStream("input", lambda header: Mapping(), "UTC")
    start = b'{"machine": "M1", "timestamp": "2021-03-04 10:00:00", "amount": 1'
    found = gather([stream.feed(start + b"}\n"), stream.feed(start), stream.feed(b', "win": 5}'), stream.close()])
    assert found.column("win") == [None, 500]


@pytest.mark.parametrize(
    "bad", ["M1,01/02/2025 10:00,bet,1,", f"M1,{TIME},bet,€1,", f"M1,{TIME},coin in,1,", "x" * 2_500_000], ids=range(4)
)
@pytest.mark.parametrize("size", [65_536, 10**7])
def test_one_bad_line_does_not_end_a_stream(bad, size):
    stream, good = LogStream("input", lambda header: Mapping(), "UTC"), f"M1,{TIME},bet,$1.50,\n"
    first, rest = stream.feed(f"{HEADER}\n{good}".encode()), f"{good}{bad}\n{good}".encode()
    found = gather([first, *(stream.feed(rest[at : at + size]) for at in range(0, len(rest), size))])
    assert (found.column("line"), list(found.reasons)) == ([2, 3, 5], [4])


def test_a_bad_first_row_does_not_end_a_stream():
    stream = LogStream("input", lambda header: Mapping(), "UTC")
    found = gather(stream.feed(f"{line}\n".encode()) for line in (HEADER, f"M1,{TIME},bet,x,", f"M1,{TIME},bet,1,"))
    assert (found.column("line"), list(found.reasons)) == ([3], [2])


def test_a_stream_places_the_repeated_hour_by_arrival():
    stream = LogStream("input", lambda header: Mapping(), "America/Halifax")
    lines = [HEADER, *(f"M1,2021-11-07 {clock},bet,1," for clock in ("01:59", "01:00", "01:30", "01:59", "02:00"))]
    found = gather([stream.feed(f"{line}\n".encode()) for line in lines])
    assert [time[11:16] for time in found.column("timestamp")] == ["04:59", "05:00", "05:30", "05:59", "06:00"]


def test_a_stream_with_the_wrong_columns_says_so_at_its_first_row():
    stream = LogStream("input", lambda header: Mapping(), "UTC")
    assert stream.feed(b"a,b,c\n") is None
    with pytest.raises(UserError, match="Its columns are: a, b, c"):
        stream.feed(b"M1,2021-03-04 10:00:00,5\n")


def test_a_stray_quote_spoils_only_its_own_line(tmp_path):
    good = f"M1,{TIME},bet,1.00,"
    found = read(write(tmp_path, HEADER, good, f'"M1,{TIME},bet,2.00,', good, f'22" cab,{TIME},bet,3.00,', good))
    assert found.column("line") == [2, 4, 5, 6]
    assert found.reasons == {3: "A quotation mark is opened and not closed"}


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (f"M1,{TIME},bet,,", "The amount is missing"),
        (f"M1,{TIME},win,,", "The amount is missing"),
        (f"M1,{TIME},bet,0.005,", "fraction of a cent"),
        (f"M1,{TIME},bet,1e30,", "is above"),
        (f"M1,{TIME},bet,1,-3", "below zero"),
        (f"M1,{TIME},cash_in,1,3", "A cash row has a win"),
        (f"M1,{TIME},win,2,3", "two different prizes"),
        (f"M1,{TIME},teleport,1,", "Unknown event “teleport”"),
        (f"M1,{TIME},,1,", "The event is missing"),
        (f"1.23457E+15,{TIME},bet,1,", "A spreadsheet has rounded"),
        ("M1,2021-02-30 10:00:00,bet,1,", "The time is missing or cannot be read"),
        ("M1,1970-01-01 00:00:05,bet,1,", "before 1972"),
        (f"Total,{TIME},bet,x,", "not a number"),
    ],
)
def test_a_rejected_row_keeps_its_line_reason_and_text(tmp_path, row, reason):
    found = read(write(tmp_path, HEADER, f"M1,{TIME},bet,1.50,", row, f"M1,{TIME},bet,1.50,"))
    [reject] = found.rejects
    assert (reject["line"], reject["text"], found.column("line")) == (3, row, [2, 4])
    assert reason in reject["reason"]


def test_an_unquoted_comma_in_an_amount_does_not_become_a_win(tmp_path):
    found = read(
        write(tmp_path, HEADER, f"M1,{TIME},bet,1,250.00,", f"M1,{TIME},bet,1.50,", f"M1,{TIME},bet,2,500.00,")
    )
    assert (found.column("amount"), list(found.reasons)) == ([150], [2, 4])


def test_a_last_line_with_no_line_end_is_whole_only_if_it_looks_like_the_rest(tmp_path):
    above = [HEADER, *(f"M1,{TIME},bet,1.0,{win}" for win in ("", "2.5", "10.25", "3.0"))]
    for last, cents in [("", 0), ("125.5", 12_550)]:
        assert read(write(tmp_path, *above, f"M1,{TIME},bet,1.0,{last}", end="")).column("win")[-1] == cents
    with pytest.raises(UserError, match="stops in the middle of line 6"):
        read(write(tmp_path, *above, f"M1,{TIME},bet,1.0,12", end=""))


def test_win_rows_carry_their_prize_as_the_win(tmp_path):
    rows = [f"M1,{TIME},{event},{amount}" for event, amount in [("bet", 1), ("win", 5), ("jackpot handpay", 900)]]
    found = read(write(tmp_path, "machine,time,event,amount", *rows))
    assert [(row["event"], row["amount"], row["win"], row["hand_paid"]) for row in found.rows] == [
        ("bet", 100, 0, 0),
        ("win", 0, 500, 0),
        ("win", 0, 90_000, 90_000),
    ]


def test_ids_stay_text_and_lose_only_what_cannot_be_seen(tmp_path):
    ids = ["007", "7", " 7 ", '="007"', "Cafe\u0301", "Gold\xa0Rush", "NULL"]
    found = read(write(tmp_path, "machine;player;time;amount", *(f"M1;{one};{TIME};1" for one in ids)))
    assert found.column("player_id") == ["007", "7", "7", "007", "Café", "Gold Rush", None]
