"""One lab at a time on a machine: two would starve each other and spoil their timing."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .tools import LabError

LOCK_FILE = "/tmp/roceguard-lab.lock"
_held = False


def _open_lock_file() -> int:
    # In a sticky directory, O_CREAT is refused on another user's file.
    try:
        return os.open(LOCK_FILE, os.O_RDONLY)
    except FileNotFoundError:
        return os.open(LOCK_FILE, os.O_RDONLY | os.O_CREAT, 0o444)


@contextmanager
def machine_lock() -> Iterator[None]:
    global _held
    if _held:
        raise LabError("this process already has a lab up: close it first")
    descriptor = _open_lock_file()
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("lab: another lab is running on this machine; waiting for it", file=sys.stderr)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        _held = True
        yield
    finally:
        _held = False
        os.close(descriptor)
