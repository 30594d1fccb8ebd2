"""Connects this terminal, or a piped script, to a shell in a guest."""

import os
import select
import shlex
import shutil
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

from .host import Host
from .process import Process


@contextmanager
def _raw_terminal() -> Iterator[None]:
    saved = termios.tcgetattr(sys.stdin)
    tty.setraw(sys.stdin)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, saved)


def _show(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _feed(shell: Process) -> int:
    while shell.running:
        if select.select([sys.stdin], [], [], 0.1)[0]:
            data = os.read(sys.stdin.fileno(), 4096)
            shell.send(data)
            if not data:
                break
    return shell.wait(timeout=None).rc


def interact(host: Host) -> int:
    if not sys.stdin.isatty():
        return _feed(host.start("bash 2>&1", on_output=_show))
    columns, rows = shutil.get_terminal_size()
    terminal = shlex.quote(os.environ.get("TERM", "vt100"))
    inner = rf"stty rows {rows} cols {columns}; PS1='\h:\w# ' exec bash --norc"
    command = f"TERM={terminal} script --quiet --return --command {shlex.quote(inner)} /dev/null"
    with _raw_terminal():
        return _feed(host.start(command, on_output=_show))
