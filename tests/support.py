"""What tests share: the outside data, and the command as a user runs it."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from egm_core.cli.main import main

ROOT = Path(__file__).parents[1]
SAMPLE_LOG = ROOT / "sample_data" / "simulated_log.csv"
EGM = [sys.executable, "-m", "egm_core.cli"]


def shared(name):
    """A file of the public data beside the checkout. The test skips where it is absent."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"../shared/data/{name} is not here; public data is not part of the project")
    return path


def egm(workspace, *arguments):
    """Run a command with --json and return what it printed."""
    outcome = _invoke(workspace, *arguments, "--json")
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout)


def egm_error(workspace, *arguments):
    """Run a command that must fail with a message, and return the message."""
    outcome = _invoke(workspace, *arguments)
    assert outcome.exit_code != 0, outcome.output
    return outcome.stderr


def _invoke(workspace, *arguments):
    words = ["--workspace", workspace.path, *arguments]
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def listening(command, port, **options):
    """Run a server until the block ends."""
    process = subprocess.Popen([str(word) for word in command], **options)
    try:
        for _ in range(1200):
            assert process.poll() is None, "the server exited"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield process
    finally:
        process.kill()
        process.wait()
