"""An answer or a setting that was saved with one file does not spoil the next."""

import pytest

from egm_core.errors import Question
from tests.logs.reading import answering, log, money, read, write


def test_saved_signs_do_not_make_every_stake_a_win(tmp_path):
    assert money(answering(log(tmp_path, "user,amount", ["a,2", "a,3"]), ("amount|2", "positive"), signs="wins")) == (
        5,
        0,
    )


@pytest.mark.parametrize(
    ("row", "saved"),
    [("a,2023-05-17 10:00:07,-2,USD", {"signs": "positive"}), ("a,2023-05-17 10:00:07,2,EUR", {"currency": "USD"}),
     ("a,2093-05-17 10:00:07,2,USD", {"answers": {"future:time": "reject"}})],
)  # fmt: skip
def test_a_saved_choice_does_not_take_most_of_a_file_unasked(tmp_path, row, saved):
    path = write(tmp_path, "user,time,bet,currency", "a,2023-05-17 10:00:01,5,USD", *[row] * 3)
    with pytest.raises(Question, match="sets aside 3 of 4 rows") as raised:
        read(path, **saved)
    assert money(read(path, **saved | {"answers": saved.get("answers", {}) | {raised.value.key: "reject"}})) == (5, 0)


# Name -> header, and for each of two nights the rows and the answer.
NIGHTS = {
    "another fault": ("user,bet", ["a,2"] * 15 + ["a,"] * 5, "reject", ["a,2"] * 15 + ["a,two"] * 5, "reject"),
    "most rows": ("user,bet", ["a,2"] * 15 + ["a,"] * 5, "reject", ["a,2"] + ["a,"] * 19, "reject"),
    "another payback": ("user,bet,win", ["a,1,2"] * 90, "keep", ["a,1,90"] * 90, "keep"),
    "the other side": ("user,bet,net", ["a,2,2", "a,2,-3"] * 2, "house", ["a,2,-2", "a,2,3"] * 2, "player"),
    "another balance": (
        "egm,bet,balance", ["1,1,20", "1,2,19", "1,4,17", "1,1,13"], "before", ["1,1,19", "1,2,17", "1,4,13"], "after"
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", NIGHTS)
def test_a_saved_answer_excuses_only_what_it_was_given_for(tmp_path, case):
    header, *nights = NIGHTS[case]
    answers = {}
    for rows, choice in (nights[:2], nights[2:]):
        with pytest.raises(Question) as raised:
            read(path := log(tmp_path, header, rows), answers=answers)
        assert choice in raised.value.choices
        answers[raised.value.key] = choice
        assert read(path, answers=answers).rows


def test_seconds_since_1970_are_not_moved_by_a_saved_answer(tmp_path):
    with pytest.raises(Question, match="fit 1970 as well"):
        read(write(tmp_path, "user,time,bet", "a,1400000000,2"), answers={"future:time": "1960_utc"})


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_encoding_does_not_spoil_a_file_saved_again(tmp_path, encoding):
    path = write(tmp_path, "egm,time,bet", "Łódź,2023-05-17 20:11:07,2", encoding=encoding)
    assert read(path, encoding="cp1250").column("machine_id") == ["Łódź"]
