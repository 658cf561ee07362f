"""`egm app` and `egm demo`."""

import os
import signal
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

import click

from egm_core.access import read_policy
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.errors import UserError

LOOPBACK = "127.0.0.1"


def server_options(command: Any) -> Any:
    options = [
        click.option("--port", type=click.IntRange(1, 65535), help="Default: 8501, or the next free one."),
        click.option("--host", default=LOOPBACK, show_default=True, help="Any but a loopback address needs login."),
        click.option("--no-browser", is_flag=True, help="Do not open a browser."),
        click.option(
            "--login",
            type=click.Path(exists=True, dir_okay=False, resolve_path=True),
            help="A .toml file with the login provider and the roles. Nobody gets in without signing in.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return common_options(command)


@click.command()
@server_options
def app(**options: Any) -> None:
    """Open the dashboard."""
    _serve({}, **options)


@click.command()
@server_options
def demo(**options: Any) -> None:
    """Open the dashboard on a simulated floor with every page filled. It is kept apart from your own data."""
    from egm_core.jobs.demo import start_building
    from egm_core.steps.demo import demo_of, is_built

    if not is_built(workspace := demo_of(console.open_workspace())):
        start_building(workspace)
    _serve({"EGM_START_IN_DEMO": "1"}, **options)


def _serve(environment: dict[str, str], port: int | None, host: str, no_browser: bool, login: str | None) -> None:
    if login:
        _check_login(Path(login))
    package = Path(__file__).parents[1]
    script = next(path for path in (package / "dashboard" / "app.py", package.parent / "app.py") if path.exists())
    # The config file beside the script holds the other settings. These two must win over any environment variable.
    settings = {"server.address": host, "browser.gatherUsageStats": "false", "server.port": port}
    settings |= {"server.headless": "true" if no_browser else None, "secrets.files": login}
    command = [sys.executable, "-m", "streamlit", "run", str(script)]
    command += [f"--{name}={value}" for name, value in settings.items() if value]
    os.environ.update(environment, EGM_WORKSPACE=str(console.open_workspace().path))
    if login:
        os.environ["EGM_REQUIRE_LOGIN"] = "1"
        # Streamlit keeps the whole ID token in cookies, and by default has no room for Entra ID's 200 groups.
        os.environ.setdefault("WEBSOCKETS_MAX_LINE_LENGTH", "16384")
    if os.name == "nt":  # there, exec returns to the prompt and leaves the server behind
        server = subprocess.Popen(command)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server hears Ctrl+C too, and ends in its own time
        sys.exit(server.wait())
    os.execv(sys.executable, command)


def _check_login(file: Path) -> None:
    if file.suffix != ".toml":
        raise UserError(f"The login file's name must end in .toml, and {file.name} does not.")
    try:
        read_policy(tomllib.loads(file.read_text(encoding="utf-8")))
    except ValueError as error:
        raise UserError(
            f"{file.name} is not valid TOML: {error}.", "Save it as UTF-8, with no byte order mark."
        ) from error
