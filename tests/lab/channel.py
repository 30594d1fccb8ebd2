"""The connection to a guest's agent, shared by any number of threads."""

import itertools
import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from .process import Kind, Process
from .tools import LabError

HEADER = struct.Struct("<IIiI")


class Channel:
    def __init__(self, connection: socket.socket, explain_loss: Callable[[], str]) -> None:
        self._connection = connection
        self._explain_loss = explain_loss
        self._sending = threading.Lock()
        self._ids = itertools.count(1)
        self._agent = Process("the guest", partial(self.send, 0))
        self._jobs = {0: self._agent}
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def wait_until_up(self) -> None:
        try:
            self._agent.pid
        except LabError:
            raise LabError(self._explain_loss()) from None

    def send(self, job: int, kind: Kind, value: int = 0, data: bytes = b"") -> None:
        try:
            with self._sending:
                self._connection.sendall(HEADER.pack(job, kind, value, len(data)) + data)
        except OSError:
            raise LabError(self._explain_loss()) from None

    def start(self, label: str, kind: Kind, value: int, data: bytes,
              on_output: Callable[[bytes], None] | None = None) -> Process:
        job = next(self._ids)
        process = self._jobs[job] = Process(label, partial(self.send, job), on_output)
        self.send(job, kind, value, data)
        return process

    def kill_all(self) -> None:
        doomed = [process for job, process in self._jobs.copy().items() if job]
        self.send(0, Kind.KILL_ALL)
        for process in doomed:
            process.wait()

    def close(self) -> None:
        """Call once the guest is gone."""
        self._reader.join()
        self._connection.close()

    def _read(self) -> None:
        with self._connection.makefile("rb") as stream, suppress(ConnectionError):
            while len(header := stream.read(HEADER.size)) == HEADER.size:
                job, kind, value, length = HEADER.unpack(header)
                data = stream.read(length)
                if job in self._jobs:
                    process = self._jobs.pop(job) if kind == Kind.EXITED else self._jobs[job]
                    process.handle(Kind(kind), value, data)
        for process in self._jobs.copy().values():
            process.lose(self._explain_loss())
