"""Steps for jobs that do not end well. Each job's process imports this file, so it imports little."""

import pkgutil
import subprocess
import sys
import time

from egm_core import windows
from egm_core.errors import Question
from egm_core.store import kinds


def forever(workspace, *, progress):
    with workspace.draft(kinds.SWEEP, [], {}):
        progress(0.5, "Halfway", curve=[1, 2])
        time.sleep(600)


def unsure(workspace, *, progress):
    raise Question("Whose net is it?", "net", {"player": "The player's", "house": "The house's"})


def faulty(workspace, *, progress):
    raise RuntimeError(f"A child ended with {subprocess.call([sys.executable, '-c', 'exit(3)'])}")


def hang_in_commit(workspace, *, step, arguments, progress):
    """Run a real step until it holds the lock, has moved its files in, and has not yet committed."""
    move = windows.move

    def move_and_hang(source, target):
        move(source, target)
        if target.parent == workspace.path / "results":
            progress(0.99, "Committing")
            time.sleep(600)

    windows.move = move_and_hang
    pkgutil.resolve_name(f"egm_core.steps.{step}")(workspace, **arguments)
