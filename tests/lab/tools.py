"""Running the build machine's programs."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import paths


class LabError(Exception):
    """The lab itself failed, as opposed to something under test."""


def run_tool(*command: str | Path, cwd: Path | None = None, stdin: str = "") -> str:
    environment = {"PATH": f"{os.environ['PATH']}:/usr/sbin", "LC_ALL": "C"}
    # The flags of an enclosing make must not reach the kernel's build.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    try:
        done = subprocess.run(command, cwd=cwd, input=stdin, env=inherited | environment,
                              capture_output=True, text=True)
    except FileNotFoundError:
        raise LabError(f"{command[0]} is missing: install tests/lab/packages.txt") from None
    if done.returncode:
        raise LabError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def cached(name: str, make: Callable[[Path], None]) -> Path:
    """Return a directory of the cache, having `make` fill it first if it is not there."""
    directory = paths.cache() / name
    if not directory.exists():
        with tempfile.TemporaryDirectory(dir=paths.cache(), prefix="partial-") as scratch:
            staged = Path(scratch) / name
            staged.mkdir()
            make(staged)
            try:
                staged.rename(directory)
            except OSError:
                if not directory.exists():  # Otherwise another run made it meanwhile.
                    raise
    return directory
