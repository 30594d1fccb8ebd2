"""A command in a guest: running, and finished."""

import json
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from .tools import LabError
from .wait import wait_for

START_TIMEOUT = 60


class Kind(IntEnum):
    """The messages of guest/agent.c."""

    RUN = 0
    READ = 1
    WRITE = 2
    INPUT = 3
    SIGNAL = 4
    KILL_ALL = 5
    STARTED = 6
    OUTPUT = 7
    EXITED = 8


@dataclass(frozen=True)
class Result:
    command: str
    rc: int  # negative: killed by that signal
    stdout: str
    stderr: str

    def json(self) -> Any:
        return json.loads(self.stdout)

    def __str__(self) -> str:
        return f"{self.command}: exit {self.rc}\n{self.stdout}{self.stderr}"


class CommandFailed(AssertionError):
    def __init__(self, result: Result) -> None:
        super().__init__(str(result))
        self.result = result


class Process:
    def __init__(self, command: str, send: Callable[[Kind, int, bytes], None],
                 on_output: Callable[[bytes], None] | None = None) -> None:
        self.command = command
        self.rc: int | None = None
        self._send = send
        self._on_output = on_output
        self._pid = 0
        self._output = {1: bytearray(), 2: bytearray()}
        self._started = threading.Event()
        self._exited = threading.Event()
        self._lost = ""

    @property
    def pid(self) -> int:
        self._started.wait(START_TIMEOUT)
        if not self._pid:
            raise LabError(f"{self.command}: did not start. {self._lost}")
        return self._pid

    @property
    def running(self) -> bool:
        return not self._exited.is_set()

    @property
    def stdout(self) -> str:
        return self._output[1].decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self._output[2].decode(errors="replace")

    def send(self, data: bytes) -> None:
        """Add to its standard input. Empty data ends the input."""
        self._send(Kind.INPUT, 0, data)

    def signal(self, number: int, group: bool = False) -> None:
        self._send(Kind.SIGNAL, -number if group else number, b"")

    def wait(self, timeout: float | None = 60, check: bool = False) -> Result:
        if not self._exited.wait(timeout):
            raise TimeoutError(
                f"{self.command}: still running after {timeout} s\n{self.stdout}{self.stderr}")
        if self.rc is None:
            raise LabError(f"{self.command}: {self._lost}")
        result = Result(self.command, self.rc, self.stdout, self.stderr)
        if check and result.rc:
            raise CommandFailed(result)
        return result

    def wait_for_output(self, text: str, timeout: float = 20) -> None:
        def seen() -> bool:
            return text in self.stdout or text in self.stderr

        wait_for(lambda: seen() or not self.running, timeout, what=f"{text!r} from {self.command}")
        if not seen():
            raise CommandFailed(self.wait())

    def stop(self, timeout: float = 10) -> Result:
        """SIGTERM to its process group, and SIGKILL if it outlasts the timeout."""
        self.signal(signal.SIGTERM, group=True)
        if not self._exited.wait(timeout):
            self.signal(signal.SIGKILL, group=True)
        return self.wait()

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def handle(self, kind: Kind, value: int, data: bytes) -> None:
        """Take in a message from the guest."""
        if kind == Kind.STARTED:
            self._pid = value
            self._started.set()
        elif kind == Kind.OUTPUT and self._on_output and value == 1:
            self._on_output(data)
        elif kind == Kind.OUTPUT:
            self._output[value] += data
        else:
            self.rc = value
            self._exited.set()

    def lose(self, reason: str) -> None:
        self._lost = reason
        self._started.set()
        self._exited.set()
