"""Where libraries keep their caches when the home folder cannot be written, as under a service account."""

import os
import stat
import sys
import tempfile
from pathlib import Path

PREFIX = "egm-cache-"
# Left alone, Numba raises if the package is read-only too, Keras trusts /tmp/.keras, and Matplotlib warns.
VARIABLES = {"NUMBA_CACHE_DIR": "numba", "KERAS_HOME": "keras", "MPLCONFIGDIR": "matplotlib"}


def place_caches() -> None:
    """Send the caches to a private folder if they have no home. A folder that the user named is kept."""
    unplaced = [name for name in VARIABLES if not os.environ.get(name)]
    if not unplaced or _home_is_writable():
        return
    folder = private_folder(Path(tempfile.gettempdir()))
    os.environ.update({name: str(folder / VARIABLES[name]) for name in unplaced})
    if numba := sys.modules.get("numba"):  # a notebook may have imported it first
        numba.config.reload_config()


def private_folder(parent: Path) -> Path:
    """This user's folder in a shared one, made under a random name the first time.

    Numba's cache is pickles, which run as code. So a folder is used again only if nobody else could have written in it.
    """
    for folder in sorted(parent.glob(f"{PREFIX}*")):
        try:
            found = folder.lstat()
        except FileNotFoundError:
            continue
        closed = stat.S_ISDIR(found.st_mode) and found.st_mode & 0o777 == 0o700
        if closed and sys.platform != "win32" and found.st_uid == os.geteuid():
            return folder
    return Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))


def _home_is_writable() -> bool:
    try:
        home = Path.home()
    except RuntimeError:  # a container's user may have no entry in the password file
        return False
    caches = home / "Library/Caches" if sys.platform == "darwin" else os.environ.get("XDG_CACHE_HOME", home / ".cache")
    numba = Path(caches, "numba")
    nearest = next((folder for folder in (numba, *numba.parents) if os.access(folder, os.F_OK)), numba)
    return os.access(home, os.W_OK) and os.access(nearest, os.W_OK)
