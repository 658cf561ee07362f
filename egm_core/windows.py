"""Where Windows differs: it guards a file that is open, shares Ctrl+C across a console, and quotes in its own way.

Each function here is the plain call on any other system.
"""

import errno
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, TypeVar

Outcome = TypeVar("Outcome")

WINDOWS = sys.platform == "win32"
PATIENCE_SECONDS = 10.0
_NEW_PROCESS_GROUP, _NO_WINDOW = 0x200, 0x0800_0000  # `subprocess` has these names on Windows alone


def patiently(action: Callable[[], Outcome]) -> Outcome:
    """Do something to a file that a page, another command or a virus scanner may have open for a moment."""
    deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.001
    while True:
        try:
            return action()
        except PermissionError:
            if not WINDOWS or time.monotonic() > deadline:
                raise
        time.sleep(pause)
        pause = min(2 * pause, 0.05)


def move(source: Path, target: Path) -> None:
    """Rename a file or a folder in one step, in place of any file of that name."""
    try:
        patiently(lambda: source.replace(target))
    except PermissionError as error:
        if not WINDOWS:
            raise
        cause = "This is open in another program, or is read-only. Close it there, then try again"
        raise PermissionError(errno.EACCES, cause, str(target if target.exists() else source)) from error


def remove(file: Path) -> None:
    """Delete a file, if it is there."""
    patiently(lambda: file.unlink(missing_ok=True))


def open_shared(file: Path) -> IO[bytes]:
    """Open a file to read, unbuffered, leaving its writer free to rename or delete it."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        read_write_delete = 0x7
        try:
            handle = _winapi.CreateFile(
                str(file), _winapi.GENERIC_READ, read_write_delete, 0, _winapi.OPEN_EXISTING, 0, 0
            )
        except OSError as error:
            error.filename = str(file)
            raise
        return os.fdopen(msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT), "rb", buffering=0)
    return file.open("rb", buffering=0)


def apart() -> dict[str, Any]:
    """Options for `Popen`, for a process that outlives Ctrl+C in this terminal, and the terminal's closing."""
    # A hidden console of its own, since with none at all each of its children would open a window.
    return {"creationflags": _NEW_PROCESS_GROUP | _NO_WINDOW} if WINDOWS else {"start_new_session": True}


def shell_word(text: str) -> str:
    """One word of a command that a user may paste. Windows' command prompt knows only double quotes."""
    quoted = shlex.quote(text)
    if not WINDOWS or quoted == text:
        return quoted
    return '"' + subprocess.list2cmdline([f" {text}"])[2:]  # the space makes it quote < and & too
