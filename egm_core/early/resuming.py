"""A file of announcements that holds each once, and the state from which scoring goes on after a restart."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from egm_core import windows
from egm_core.errors import UserError

FORMAT = 1
SAVING_SHARE = 0.005  # of the time. Saving seldom loses nothing: it only leaves more to score again.


class Output:
    """Lines are written before the state is, so whatever is scored again after a kill is known by its line.

    `state` is what was saved for the same `source`, if anything.
    """

    def __init__(self, path: Path, file: IO[bytes], source: Any) -> None:
        self.path, self.file, self.source, self.due = path, file, source, 0.0
        self.state_path = path.with_name(f"{path.name}.state")
        stored = self._load()
        self.state = stored if source and stored.get("source") == source else {}
        self.ahead = set(self.state.get("ahead", ()))  # lines that are written, but not yet scored again
        written = self.state.get("written", 0)
        end = file.seek(written if written <= file.seek(0, os.SEEK_END) else 0)
        for line in file:
            if not line.endswith(b"\n") and b'{"event"'.startswith(line[:8]):  # a kill cut it short
                file.truncate(end)
                break
            end += len(line)
            try:
                self.ahead.add(_identity(json.loads(line)))
            except (ValueError, KeyError, TypeError):
                if line.strip() and not stored:
                    raise UserError(f"{path} holds something other than decisions.", "Choose another file.") from None

    def add(self, announcement: dict[str, Any]) -> bool:
        """Write it, unless it is there."""
        if self.ahead and _identity(announcement) in self.ahead:
            return False
        self.file.write(json.dumps(announcement).encode() + b"\n")
        self.file.flush()
        return True

    def save(self, state: dict[str, Any]) -> None:
        began, written = time.monotonic(), self.file.seek(0, os.SEEK_END)
        os.fsync(self.file.fileno())
        draft = self.state_path.with_suffix(".new")
        with draft.open("w", encoding="utf-8") as file:
            own = {"format": FORMAT, "source": self.source, "written": written, "ahead": list(self.ahead)}
            file.write(json.dumps(own | state))
            file.flush()
            os.fsync(file.fileno())
        windows.move(draft, self.state_path)
        self.due = began + (time.monotonic() - began) / SAVING_SHARE

    def _load(self) -> dict[str, Any]:
        try:
            stored = json.loads(self.state_path.read_bytes())
            if stored["format"] == FORMAT:
                return stored
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError):
            pass
        remedy = "Delete it: the log is then scored from its start, and no decision is written twice."
        raise UserError(f"{self.state_path} is damaged, or from a newer release.", remedy)


@contextmanager
def open_output(path: Path, source: Any) -> Iterator[Output]:
    with path.open("a+b") as file:
        try:
            lock = FileLock(f"{path}.lock").acquire(timeout=0)
        except Timeout:
            raise UserError(f"Another program is writing decisions to {path}.", "Stop it first.") from None
        with lock:
            yield Output(path, file, source)


def _identity(line: dict[str, Any]) -> str:
    """The same under a persona's new name. A session is decided once, and may change at each check."""
    at = line["transactions"] if line["event"] == "changed" else line.get("rule")
    key = line["event"], line["machine_id"], line["player_id"], line["start"], at
    return hashlib.blake2b(repr(key).encode(), digest_size=8).hexdigest()
