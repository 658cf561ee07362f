"""Following a file across restarts and rotations gives the lines of one unbroken reading."""

import gzip
import itertools
import json
import os
import shutil
import subprocess
import time

import numpy as np
import pandas as pd
import pytest

from egm_core.early import resuming, tailing
from egm_core.errors import UserError
from egm_core.steps.live import Follower
from egm_core.store import kinds
from tests.support import EGM, ROOT, SAMPLE_LOG

OPTIONS = {"confidence": 0.5, "steady": 1}


@pytest.fixture(scope="module")
def lines():
    """Several machines in play at once, with credit left to be rebuilt, so that every row counts."""
    log = pd.read_csv(SAMPLE_LOG, dtype=str).drop(columns="credit")
    turn = log.groupby("machine_id").cumcount().sort_values(kind="stable")
    return log.loc[turn.index[:1200]].to_csv(index=False).encode().splitlines(keepends=True)


@pytest.fixture(scope="module")
def expected(trained, lines):
    found = list(Follower(trained, **OPTIONS).read([b"".join(lines)]))
    assert len(found) > 8
    return found


class Venue:
    """A log that is written and rotated, and a follower that is stopped or only held up meanwhile."""

    def __init__(self, workspace, folder, lines, restarts):
        self.workspace, self.header, self.rows, self.restarts = workspace, lines[0], iter(lines[1:]), restarts
        self.log, self.out, self.notices = folder / "floor.csv", folder / "out.jsonl", []
        self.clock = itertools.count(10**9)
        self.write(0, header=True)

    def write(self, rows, name="floor.csv", header=False):
        with (self.log.parent / name).open("ab") as file:
            file.write(self.header * header + b"".join(itertools.islice(self.rows, rows)))
        os.utime(self.log.parent / name, (now := next(self.clock), now))

    def rotate(self, to=None, copy=False, header=True):
        for number in (3, 2, 1):
            for old in self.log.parent.glob(f"floor.csv.{number}*"):
                old.rename(old.with_name(old.name.replace(f".{number}", f".{number + 1}")))
        (shutil.copy2 if copy else shutil.move)(self.log, self.log.with_name(to or "floor.csv.1"))
        self.log.write_bytes(b"")
        self.write(0, header=header)

    def pack(self, name):
        plain, packed = self.log.with_name(name), self.log.with_name(f"{name}.gz")
        packed.write_bytes(gzip.compress(plain.read_bytes()))
        shutil.copystat(plain, packed)
        plain.unlink()

    def follow(self, stop=lambda: True, **options):
        follower = Follower(self.workspace, notice=self.notices.append, **OPTIONS | options)
        list(follower.follow(self.log, stop, self.out))
        return follower

    def play(self, story):
        """The follower has read all that there is wherever the story yields."""
        steps = story(self)
        if self.restarts:
            for _ in steps:
                self.follow()
            return self.follow()
        polls = itertools.count(1)
        return self.follow(lambda: next(polls) % 8 == 0 and next(steps, "over") == "over")

    def written(self):
        return [json.loads(line) for line in self.out.read_bytes().splitlines()]

    @property
    def losses(self):
        return " ".join(text for text in self.notices if not text.startswith("Resuming"))


def unnumbered(found):
    return [line | {"line": 0} for line in found]


@pytest.fixture(params=[True, False], ids=["restarted", "held up"])
def venue(request, trained, lines, tmp_path, monkeypatch):
    monkeypatch.setattr(tailing, "POLL_SECONDS", 0)
    return Venue(trained, tmp_path, lines, request.param)


def late_rows_in_the_old_file(venue):
    venue.rotate()
    yield
    venue.write(300, "floor.csv.1")
    yield


def two_rotations(venue):
    venue.write(100)
    venue.rotate()
    venue.write(300)
    venue.rotate()
    yield from ()


def packed(venue):
    yield from two_rotations(venue)
    venue.pack("floor.csv.1")
    venue.pack("floor.csv.2")


def dated(venue):
    for day in (1, 2):
        venue.write(200)
        venue.rotate(f"floor-2025010{day}.csv")
    (venue.log.parent / "other.csv").write_bytes(venue.header + b"X,2025-01-06 00:00:00,cash_in,5,,,,\n")
    yield from ()


def stopped_at_a_header(venue):
    venue.rotate()
    yield
    yield from two_rotations(venue)


def no_line_end(venue):
    venue.write(50)
    venue.log.write_bytes(venue.log.read_bytes().rstrip())
    yield
    venue.rotate()
    venue.write(50)
    yield


def replaced_by_a_longer_copy(venue):
    shutil.copy(venue.log, venue.log.with_name("sync"))
    venue.write(300, "sync")
    venue.log.with_name("sync").replace(venue.log)
    yield


def copied_and_emptied(venue):
    venue.write(100)
    venue.rotate(copy=True, header=False)
    venue.write(400)  # past the old length
    yield


def copied_and_emptied_twice(venue):
    for _ in range(2):
        venue.write(200)
        venue.rotate(copy=True, header=False)
    venue.log.write_bytes(bytes(9_000))
    yield from ()


STORIES = [late_rows_in_the_old_file, two_rotations, packed, dated, stopped_at_a_header, no_line_end,
           replaced_by_a_longer_copy, copied_and_emptied, copied_and_emptied_twice]  # fmt: skip


def between(story):
    def whole(venue):
        venue.write(200)
        yield
        yield from story(venue)
        venue.write(9_999)
        yield

    return whole


@pytest.mark.parametrize("story", STORIES)
def test_no_row_is_lost_and_no_decision_repeated(venue, expected, story):
    counts = venue.play(between(story)).counts
    assert (counts["rows_read"], counts["rows_skipped"]) == (1200, 0)
    assert unnumbered(venue.written()) == unnumbered(expected)
    assert ("was copied to floor.csv" in venue.losses) if "emptied" in story.__name__ else not venue.losses


def emptied(venue):
    venue.write(100)
    venue.log.write_bytes(b"")
    yield from ()


def middle_file_deleted(venue):
    yield from two_rotations(venue)
    venue.log.with_name("floor.csv.1").unlink()


def middle_file_damaged(venue):
    yield from packed(venue)
    venue.log.with_name("floor.csv.1.gz").write_bytes(b"\x1f\x8b no more")


def oddly_named(venue):
    for name in ("floor.older", "floor.old"):
        venue.write(100)
        venue.rotate(name)
    yield from ()


def overwritten(venue):
    for _ in range(2):
        venue.write(100)
        venue.rotate("old.csv")
    yield from ()


@pytest.mark.parametrize(("story", "said"), [
    (emptied, "after line 201 are lost"), (middle_file_deleted, "floor.csv.1 is missing"),
    (middle_file_damaged, "floor.csv.1.gz cannot be read"), (oddly_named, "floor.old may hold"), (overwritten, " lost"),
])  # fmt: skip
def test_rows_that_cannot_be_recovered_are_reported(venue, story, said):
    counts = venue.play(between(story)).counts
    assert said in venue.losses
    assert counts["gaps"] == 1
    assert 800 <= counts["rows_read"] < 1200


def test_a_file_without_a_header_keeps_its_own_line_numbers(venue, expected):
    venue.play(between(copied_and_emptied))
    assert venue.written()[-1]["line"] == expected[-1]["line"] - 301


@pytest.mark.parametrize("share", [1e-9, 1e9], ids=["saved seldom", "saved always"])
def test_kills_at_any_moment_leave_each_line_once(trained, lines, tmp_path, monkeypatch, share):
    monkeypatch.setattr(resuming, "SAVING_SHARE", share)
    monkeypatch.setattr(tailing, "CHUNK_BYTES", 3_001)
    venue, random, whole = Venue(trained, tmp_path, lines, True), np.random.default_rng(0), b"".join(lines)
    for size in np.sort(random.integers(2_000, len(whole), 8)):
        venue.log.write_bytes(whole[:size])
        found = Follower(trained, endings=True, **OPTIONS).follow(venue.log, lambda: True, venue.out)
        list(itertools.islice(found, random.integers(1, 4)))
        found.close()
        with venue.out.open("ab") as file:
            file.write(b'{"event": "deci'[: random.integers(15)])
    venue.log.write_bytes(whole)
    venue.follow(endings=True)
    unbroken = Follower(trained, endings=True, **OPTIONS).read([whole])
    written = venue.written()
    assert written == list(itertools.islice(unbroken, len(written)))
    assert {line["event"] for line in unbroken} <= {"ended", "unfinished"}  # those that only the log's end gives


def test_without_its_state_it_reads_again_and_still_repeats_nothing(trained, lines, expected, tmp_path):
    venue = Venue(trained, tmp_path, lines, True)
    venue.write(600)
    venue.follow()
    (tmp_path / "out.jsonl.state").write_text("{")
    with pytest.raises(UserError, match="is damaged"):
        venue.follow()
    (tmp_path / "out.jsonl.state").unlink()
    venue.write(600)
    venue.follow()
    assert venue.written() == expected


def test_a_new_model_decides_no_session_again(trained, lines, tmp_path):
    venue = Venue(trained, tmp_path, lines, True)
    for run in trained.results(kinds.CLASSIFIERS):
        venue.write(600)
        counts = venue.follow(classifiers=run).counts
    decided = [(line["machine_id"], line["start"]) for line in venue.written() if line["event"] == "decided"]
    assert len(set(decided)) == len(decided) == counts["decided"] > 5


def test_another_file_or_another_followers_is_left_alone(trained, lines, tmp_path):
    venue = Venue(trained, tmp_path, lines, True)
    venue.out.write_text("My notes")
    with pytest.raises(UserError, match="something other than decisions"):
        venue.follow()
    assert venue.out.read_text() == "My notes"
    venue.out.unlink()
    with resuming.open_output(venue.out, None), pytest.raises(UserError, match="Another program"):
        venue.follow()


def test_the_command_resumes_after_a_kill_and_takes_a_feed_sent_again(trained, lines, expected, tmp_path):
    venue = Venue(trained, tmp_path, lines, True)
    options = ["--follow", "--out", venue.out, "--confidence", "0.5", "--steady", "1", "--workspace", trained.path]
    venue.write(600)
    with subprocess.Popen([*EGM, "classify", venue.log, *options], cwd=ROOT) as process:
        while process.poll() is None and not (venue.out.exists() and venue.out.stat().st_size):
            time.sleep(0.01)
        process.kill()
    venue.write(300)
    venue.follow()
    subprocess.run([*EGM, "classify", "-", *options], input=b"".join(lines), cwd=ROOT, check=True)
    assert venue.written() == expected
